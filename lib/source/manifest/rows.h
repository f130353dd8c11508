/* What a manifest lists, read from its text without a look at the files. */
#pragma once

#include "lib/source/manifest/columns.h"
#include "lib/source/manifest/labels.h"

/* Starts zeroed. */
typedef struct pf_manifest_rows {
    pf_paths images; /* at least one */
    pf_paths masks;  /* as many, or none */
    pf_labels labels;
    pf_field_type coordinates;    /* what the labels were declared to be, if anything */
    const char *like_coordinates; /* as in pf_field */
    pf_requests requests;
    pf_named_columns *columns; /* for each of those */
    size_t request_count;
    bool has_header;
    bool only_counts; /* it has row numbers, and no labels */
} pf_manifest_rows;

/* The first may change `file`. Errors and warnings leave naming the file to the caller. Free the
 * rows whether or not these succeed. */
bool pf_manifest_rows_read(pf_manifest_rows *rows, pf_storage *file,
                           const pinfeed_source_options *options, pf_warnings *warnings,
                           pinfeed_error *err);
bool pf_manifest_rows_load(pf_manifest_rows *rows, const char *path,
                           const pinfeed_source_options *options, pf_warnings *warnings,
                           pinfeed_error *err);

void pf_manifest_rows_free(pf_manifest_rows *rows);
