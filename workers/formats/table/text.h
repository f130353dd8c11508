/* A file's bytes as text. */
#pragma once

#include "workers/arrays/storage.h"

/* Whether a file that starts with these bytes is text, in whichever encoding. */
bool pf_text_detect(const uint8_t *lead, size_t size);

/* Loads the file, turns it from `encoding` into UTF-8, and gives the text between any byte order
 * mark and any DOS end-of-file mark. With no encoding, the bytes stay as they are. */
bool pf_text_load(pf_storage *file, const char *encoding, const char **start, const char **end,
                  pinfeed_error *err);

static inline bool pf_ends_line(char letter)
{
    return letter == '\n' || letter == '\r';
}

static inline const char *pf_line_end(const char *at, const char *end)
{
    while (at < end && !pf_ends_line(*at))
        at++;
    return at;
}

/* How many lines end from `at` up to `to`. */
static inline int64_t pf_line_ends(const char *at, const char *to)
{
    int64_t count = 0;
    for (; at < to; at++)
        count += *at == '\n' || (*at == '\r' && (at + 1 == to || at[1] != '\n'));
    return count;
}
