/* Writes JSON, one top-level value to a line.
 *
 *     json out = {.file = stdout};
 *     json_object(&out, NULL);
 *     json_integer(&out, "samples", 250);
 *     json_end(&out);
 *
 * `key` is NULL at the top and in an array. A failed write shows in ferror().
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct json {
    FILE *file;
    int depth;
    bool needs_comma;
    char closers[8]; /* of the open objects and arrays */
} json;

void json_object(json *out, const char *key);
void json_array(json *out, const char *key);
void json_end(json *out);

/* NULL is null. A byte NN that is not UTF-8 is written as \udcNN, which is how Python holds it in a
 * file name, so no path is changed or lost. */
void json_string(json *out, const char *key, const char *text);

void json_integer(json *out, const char *key, int64_t value);
void json_unsigned(json *out, const char *key, uint64_t value);
void json_bool(json *out, const char *key, bool value);

/* Reads back exactly. A whole number has no decimal point; what is not finite is null. */
void json_number(json *out, const char *key, double value);
