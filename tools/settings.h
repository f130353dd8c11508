/* The options of every command that opens or plans a loader. */
#pragma once

#include "options.h"

typedef struct loader_settings {
    const char *path;
    pinfeed_source_options source;
    pinfeed_config config;
    int64_t epochs;
    int64_t batches; /* INT64_MAX for no limit */
    bool json;
} loader_settings;

/* parse_options for the command's `own` options and the shared ones. */
loader_settings parse_loader_options(const command *self, option_group own, char **arguments);

/* Tables that other commands share. */
extern const option folder_options[]; /* for a pinfeed_source_options */
extern const option limit_options[];  /* for a pinfeed_config */

/* Stores a pinfeed_dtype's number in an int64_t, for read_list. */
value_reader read_dtype_number;

/* Opens a source and passes on its warnings. */
pinfeed_source *open_source(const char *path, const pinfeed_source_options *options,
                            pinfeed_error *err);
