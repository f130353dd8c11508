#include "lib/source/manifest/rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/size.h"
#include "workers/formats/gzip.h"
#include "workers/formats/table/text.h"

#define DETECTED_BYTES (64 * PF_KIB)

static bool expand_if_gzipped(pf_storage *file, pinfeed_error *err)
{
    char magic[sizeof PF_GZIP_MAGIC] = "";
    return pf_storage_read(file, 0, magic, PF_MIN(file->size, sizeof magic - 1), err) &&
           (strcmp(magic, PF_GZIP_MAGIC) != 0 || pf_gzip_expand(file, err));
}

bool pf_manifest_detect(pf_storage *file, bool is_said_to, bool *found, pinfeed_error *err)
{
    const char *start, *end;
    if (!expand_if_gzipped(file, err) ||
        !pf_storage_narrow(file, 0, PF_MIN(file->size, DETECTED_BYTES), err) ||
        !pf_text_load(file, &start, &end, err))
        return false;
    *found = (is_said_to && pf_text_detect((const uint8_t *)start, (size_t)(end - start))) ||
             pf_table_lists_images(start, end);
    return true;
}

static bool read_table(pf_manifest_rows *rows, const pf_table *table,
                       const pinfeed_source_options *options, pf_warnings *warnings,
                       pinfeed_error *err)
{
    pf_columns columns;
    pf_label_request labels = {*table, &columns, &rows->images, options->classes, warnings};
    bool ok =
        pf_columns_choose(*table, options, &columns, err) &&
        pf_paths_read(&rows->images, *table, columns.path, err) &&
        (columns.mask == PF_NO_COLUMN || pf_paths_read(&rows->masks, *table, columns.mask, err)) &&
        pf_labels_read(&rows->labels, &labels, err);
    free(columns.labels);
    rows->has_header = table->has_header;
    if (table->has_titles)
        pf_warn(warnings, "the samples start at line %" PRId64 "; the text above was left out",
                table->text.line);
    return ok;
}

bool pf_manifest_rows_read(pf_manifest_rows *rows, pf_storage *file,
                           const pinfeed_source_options *options, pf_warnings *warnings,
                           pinfeed_error *err)
{
    const char *start, *end;
    bool converted;
    if (!expand_if_gzipped(file, err) || !pf_text_load(file, &start, &end, err) ||
        !pf_text_make_utf8(file, &start, &end, &converted, err))
        return false;
    if (converted)
        pf_warn(warnings, "it is not UTF-8, and was read as Windows-1252");
    pf_table table;
    bool ok = pf_table_open(&table, start, end, options->path_column, err) &&
              read_table(rows, &table, options, warnings, err);
    pf_table_close(&table);
    return ok;
}

void pf_manifest_rows_free(pf_manifest_rows *rows)
{
    pf_paths_free(&rows->images);
    pf_paths_free(&rows->masks);
    pf_labels_free(&rows->labels);
}
