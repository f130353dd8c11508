/* Reads a recipe's text: its names and symbols, and errors that point into it. */
#pragma once

#include "workers/base/error.h"

typedef struct pf_text {
    const char *start;
    size_t length;
} pf_text;

/* For "%.*s". */
#define PF_TEXT(text) (int)((text).length < 60 ? (text).length : 60), (text).start

bool pf_text_is(pf_text text, const char *word);

/* Ignores letter case, and takes - for _: NEAREST_EXACT resembles "nearest-exact". */
bool pf_text_resembles(pf_text text, const char *word);

typedef struct pf_scanner {
    const char *text, *at;
    pinfeed_error *err;
} pf_scanner;

/* Sets a usage error that gives the column of `at`, and its line if the text has several. */
PINFEED_PRINTF(3)
void pf_scan_error(const pf_scanner *scanner, const char *at, const char *format, ...);
#define pf_fail_at(...) (pf_scan_error(__VA_ARGS__), pf_false())

/* Fails, saying that `wanted` should come next and what does. */
bool pf_scan_expected(pf_scanner *scanner, const char *wanted);

/* The next character that is neither space nor comment. */
char pf_scan_peek(pf_scanner *scanner);

/* These take what they look for if it is next. Of a.b.c, the name is c. */
bool pf_scan_take(pf_scanner *scanner, char symbol);
bool pf_scan_name(pf_scanner *scanner, pf_text *name);
bool pf_scan_keyword(pf_scanner *scanner, pf_text *name); /* a name and `=` */

/* The entry of `names`, which ends with NULL, that takes the fewest edits to reach. */
const char *pf_nearest_name(pf_text name, const char *const *names);
