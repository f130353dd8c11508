/* Figures that are easy to read. */
#pragma once

#include <stdint.h>

/* Returned by value, so that `printf("%s", format_bytes(n).text)` needs no buffer. */
typedef struct figure {
    char text[40];
} figure;

figure format_bytes(double bytes);     /* "512 B", "1.50 GiB" */
figure format_number(double number);   /* "0.25", "12.5", "1,281,167" */
figure format_count(int64_t count);    /* "3", "1,281,167" */
figure format_seconds(double seconds); /* "340 us", "12.5 ms", "3.20 s" */
figure format_wait(double seconds);    /* "0:07", "1:02:30" */

/* "s", unless `count` is 1. */
const char *plural(int64_t count);
