/* Which of a manifest's columns hold the paths, the labels and the masks. */
#pragma once

#include "workers/formats/table/manifest_table.h"

#define PF_NO_COLUMN SIZE_MAX

typedef enum pf_label_type {
    PF_LABEL_ANY,
    PF_LABEL_NAMES,
    PF_LABEL_I64,
    PF_LABEL_F32
} pf_label_type;

typedef struct pf_columns {
    size_t path;
    size_t mask; /* or PF_NO_COLUMN */
    size_t *labels;
    size_t label_count;
    pf_label_type label_type; /* as the options state it */
} pf_columns;

/* By the options, or else by the header and the first row, as long as they leave no doubt. Free
 * `labels` whether or not this succeeds. */
bool pf_columns_choose(pf_table table, const pinfeed_source_options *options, pf_columns *columns,
                       pinfeed_error *err);
