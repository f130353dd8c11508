/* Brace patterns, as a shell expands them: "{a,b}", "{8..12}" and "{008..012}". */
#pragma once

#include "workers/base/names.h"

enum { PF_MOST_EXPANSIONS = 1000000 };

/* Adds each name that the pattern stands for, in order. Other braces are plain text. */
bool pf_braces_expand(const char *pattern, pf_names *names, pinfeed_error *err);
