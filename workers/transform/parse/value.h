/* An argument's value as Python spells it: a word, a number or a short sequence of numbers. */
#pragma once

#include "workers/transform/parse/scanner.h"

typedef enum pf_value_kind {
    PF_VALUE_ABSENT,
    PF_VALUE_WORD, /* a name or a string */
    PF_VALUE_NUMBER,
    PF_VALUE_TUPLE,
    PF_VALUE_LIST,
    PF_VALUE_ARRAY /* NumPy's or torch's: arithmetic acts on each of its numbers */
} pf_value_kind;

enum { PF_MAX_NUMBERS = PINFEED_MAX_CHANNELS };

typedef struct pf_value {
    pf_value_kind kind;
    pf_text text; /* as written */
    pf_text word;
    int count; /* of finite numbers */
    double numbers[PF_MAX_NUMBERS];
} pf_value;

bool pf_scan_value(pf_scanner *scanner, pf_value *value);
