/* Assertions on error messages. */
#pragma once

#include <criterion/criterion.h>
#include <string.h>

#include "pinfeed.h"

static inline void expect_error(const pinfeed_error *err, pinfeed_status status, const char *words)
{
    cr_expect_eq(err->status, status, "status %d for: %s", err->status, err->message);
    cr_expect_not_null(strstr(err->message, words), "no \"%s\" in: %s", words, err->message);
}
