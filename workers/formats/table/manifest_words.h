/* What a word in a manifest suggests: an image's name, a column's usual one, or a misspelling. */
#pragma once

#include "workers/formats/table/csv_scan.h"

typedef enum pf_column_role {
    PF_COLUMN_OTHER,
    PF_COLUMN_PATH,
    PF_COLUMN_ID, /* may be a path without its extension, or just a row's number */
    PF_COLUMN_LABEL,
    PF_COLUMN_MASK,
} pf_column_role;

/* Case, spaces and punctuation do not count. */
pf_column_role pf_usual_role(pf_csv_cell name);

/* Also for formats that cannot be decoded, whose rows are bad samples and not stray text. */
bool pf_ends_like_image(pf_csv_cell text);

/* Writes a key, no longer than the name, that is the same for names that differ only in ASCII case,
 * signs, full-width forms, or how a Latin letter's accent is encoded. */
void pf_spelling_key(const char *name, char *key);
