/* The user's text made safe to show, messages on standard error, and giving up. */
#pragma once

#include <stdio.h>

#include "pinfeed.h"

#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* The length of the valid UTF-8 character at `text`, with its value in `code`; 0 if invalid. */
size_t utf8_decode(const char *text, uint32_t *code);

/* Whether a terminal would obey this character, as it does U+202E, or would show nothing for it. */
bool is_control(uint32_t code);

/* Writes the user's text, with controls and bytes that are not UTF-8 as \xNN. */
void print_text(FILE *out, const char *text);

/* One line on standard error, after "pinfeed: ". Any text is safe to pass. */
PRINTF(1) void complain(const char *format, ...);

/* Exits with `status`, or with a failure if standard output could not be written. */
_Noreturn void quit(int status);

/* Passes on what malloc or its kin returned, or quits if that is NULL. */
void *allocated(void *memory);

/* The array, with room for one more than its `count` elements. Only this may have allocated it. */
void *room_for_one(void *array, int64_t count, size_t element_size);
