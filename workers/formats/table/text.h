/* Text as editors and spreadsheets save it. */
#pragma once

#include "workers/arrays/storage.h"

/* Whether a file that starts with these bytes is text: UTF-16, or any superset of ASCII. */
bool pf_text_detect(const uint8_t *lead, size_t size);

/* Loads the file, turns UTF-16 into UTF-8, and gives the text between any byte order mark and any
 * DOS end-of-file mark. */
bool pf_text_load(pf_storage *file, const char **start, const char **end, pinfeed_error *err);

/* For loaded text: takes each byte that is not UTF-8 for Windows-1252, and converts it. */
bool pf_text_make_utf8(pf_storage *file, const char **start, const char **end, bool *changed,
                       pinfeed_error *err);
