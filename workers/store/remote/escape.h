/* Percent-encoding. */
#pragma once

#include <limits.h>
#include <stddef.h>

/* Holds a host, a path and a query of PATH_MAX each, however they are encoded. */
enum { PF_URL_SIZE = 10 * PATH_MAX };

/* What stays as it is, besides letters, digits and "-._~". */
#define PF_KEEP_IN_VALUE ""
#define PF_KEEP_IN_PATH "/"
#define PF_KEEP_IN_URL "/%:?@[]!$&'()*+,;=" /* for text that is encoded already, or nearly */

/* Writes up to three times `length` bytes and a zero, to which it returns a pointer. */
char *pf_escape(char *out, const char *text, size_t length, const char *kept);

/* In place. A plus becomes `plus`. */
void pf_unescape(char *text, char plus);
