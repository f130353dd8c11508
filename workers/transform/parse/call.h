/* A transform's arguments, matched to its parameters and checked. */
#pragma once

#include "workers/transform/chance.h"
#include "workers/transform/parse/value.h"

enum { PF_MAX_PARAMETERS = 10, PF_MAX_SIZE_ARGUMENT = 65535 };

typedef struct pf_call {
    pf_scanner *scanner;
    pf_text name;
    const char *const *parameters; /* ends with NULL */
    pf_value values[PF_MAX_PARAMETERS];
    bool named; /* an argument has its keyword */
    bool typed; /* it has a module or a positional or quoted argument, so it was not printed */
    struct pf_recipe_step *step; /* that it is read into, if it takes one */
} pf_call;

/* Fails if there is none of that name. */
bool pf_find_parameter(const pf_call *call, pf_text keyword, int *parameter);

/* Reads the brackets after the name, if there are any, into `values`. */
bool pf_scan_call(pf_call *call);

/* Fails: the argument is missing, or is not what `wanted` describes. */
PINFEED_PRINTF(3)
void pf_argument_error(const pf_call *call, int parameter, const char *wanted, ...);
#define pf_fail_argument(...) (pf_argument_error(__VA_ARGS__), pf_false())

/* Whether the call may be a printed one that has left this argument out. */
bool pf_may_be_unprinted(const pf_call *call, int parameter);

/* Fails for such an argument. `remedy` says who leaves it out, and what to add. */
bool pf_fail_unprinted(const pf_call *call, int parameter, const char *remedy);

/* Neither absent nor None. */
bool pf_is_given(const pf_call *call, int parameter);

/* Whether the value holds numbers, all of them whole and from `low` to `high`. */
bool pf_is_whole(const pf_value *value, int low, int high);

/* These leave their result as it is if the argument is absent. None is false. */
bool pf_read_bool(const pf_call *call, int parameter, bool *result);
bool pf_read_number(const pf_call *call, int parameter, double low, double high, double *result);
bool pf_read_whole(const pf_call *call, int parameter, int low, int high, int *result);
bool pf_read_choice(const pf_call *call, int parameter, const char *const *choices, int *result);

/* (low, high), both from `least` to `most`, which may be infinite. */
bool pf_read_range(const pf_call *call, int parameter, double least, double most, pf_range *result);
bool pf_read_log_range(const pf_call *call, int parameter, pf_log_range *result);

typedef enum pf_interpolation {
    PF_MODE_NEAREST,
    PF_MODE_NEAREST_EXACT,
    PF_MODE_BILINEAR,
    PF_MODE_BICUBIC,
    /* Only for resizing. */
    PF_MODE_LANCZOS,
    PF_MODE_BOX,
    PF_MODE_HAMMING,
    PF_MODE_RANDOM /* timm's: bilinear or bicubic, by a coin */
} pf_interpolation;

bool pf_read_interpolation(const pf_call *call, int parameter, pf_interpolation *result);

/* (height, width), or one number for both. It must be given. */
bool pf_read_size(const pf_call *call, int parameter, int *width, int *height);

/* One number for each channel, or one for all. It must be given. They repeat to fill the result. */
bool pf_read_channels(const pf_call *call, int parameter, int channels,
                      double result[PINFEED_MAX_CHANNELS]);
