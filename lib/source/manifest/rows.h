/* What a manifest lists, read from its text without a look at the files. */
#pragma once

#include "lib/source/manifest/labels.h"
#include "lib/source/manifest/paths.h"

/* Starts zeroed. */
typedef struct pf_manifest_rows {
    pf_paths images; /* at least one */
    pf_paths masks;  /* as many, or none */
    pf_labels labels;
    bool has_header;
    bool only_counts; /* it has row numbers, and no labels */
} pf_manifest_rows;

/* It may change `file`. Errors and warnings leave naming the file to the caller. Free the rows
 * whether or not this succeeds. */
bool pf_manifest_rows_read(pf_manifest_rows *rows, pf_storage *file,
                           const pinfeed_source_options *options, pf_warnings *warnings,
                           pinfeed_error *err);

void pf_manifest_rows_free(pf_manifest_rows *rows);
