/* Text for people: messages on standard error, and figures that are easy to read. */
#pragma once

#include <stdio.h>

#include "pinfeed.h"

#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* The length of the valid UTF-8 character at `text`, with its value in `code`; 0 if invalid. */
size_t utf8_decode(const char *text, uint32_t *code);

/* Whether a terminal would obey this character instead of showing it. */
bool is_control(uint32_t code);

/* Writes the user's text, with controls and bytes that are not UTF-8 as \xNN. */
void print_text(FILE *out, const char *text);

/* One line on standard error, after "pinfeed: ". Any text is safe to pass. */
PRINTF(1) void complain(const char *format, ...);

/* Shows the library's error, and returns the exit status that it calls for. */
int report_error(const pinfeed_error *err);

/* Exits with `status`, or with a failure if standard output could not be written. */
_Noreturn void quit(int status);

/* Passes on what malloc or its kin returned, or quits if that is NULL. */
void *allocated(void *memory);

/* The array, with room for one more than its `count` elements. Only this may have allocated it. */
void *room_for_one(void *array, int64_t count, size_t element_size);

/* Returned by value, so that `printf("%s", format_bytes(n).text)` needs no buffer. */
typedef struct figure {
    char text[40];
} figure;

figure format_bytes(double bytes);     /* "512 B", "1.50 GiB" */
figure format_number(double number);   /* "0.25", "12.5", "1,281,167" */
figure format_count(int64_t count);    /* "3", "1,281,167" */
figure format_seconds(double seconds); /* "340 us", "12.5 ms", "3.20 s" */

/* "s", unless `count` is 1. */
const char *plural(int64_t count);
