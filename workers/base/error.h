/* Errors. A function that can fail returns false or NULL, and says why in `err`. */
#pragma once

#include "pinfeed.h"

/* Sets the status and the message, made safe to print. `err` may be NULL. */
PINFEED_PRINTF(3)
void pf_error_set(pinfeed_error *err, pinfeed_status status, const char *format, ...);

/* The same, with ": " and the system's words for `errnum` at the end. */
PINFEED_PRINTF(3) void pf_error_set_errno(pinfeed_error *err, int errnum, const char *format, ...);

/* Puts "subject: " before the message. A long subject is cut so that the cause survives. */
PINFEED_PRINTF(2) void pf_error_prefix(pinfeed_error *err, const char *format, ...);

static inline void pf_error_set_memory(pinfeed_error *err)
{
    pf_error_set(err, PINFEED_ERROR_MEMORY, "out of memory");
}

static inline bool pf_false(void)
{
    return false;
}

/* For `return pf_fail(...)`. Macros, so that compilers and analysers see the false. */
#define pf_fail(...) (pf_error_set(__VA_ARGS__), pf_false())
#define pf_fail_errno(...) (pf_error_set_errno(__VA_ARGS__), pf_false())
#define pf_fail_in(...) (pf_error_prefix(__VA_ARGS__), pf_false())
#define pf_fail_memory(err) (pf_error_set_memory(err), pf_false())

/* The first few things that the user should hear of. */
typedef struct pf_warnings {
    int count;
    char text[4][sizeof(((pinfeed_error *)0)->message)];
} pf_warnings;

PINFEED_PRINTF(2) void pf_warn(pf_warnings *warnings, const char *format, ...);
const char *pf_warning_at(const pf_warnings *warnings, int number);
