/* A manifest is refused as bad input, or each of its rows has a path and a label in range. */
#include <string.h>

#include "lib/source/manifest/rows.h"
#include "tests/fuzz/fuzz.h"
#include "workers/base/size.h"

static const char *check_rows(const pf_manifest_rows *rows)
{
    const pf_labels *labels = &rows->labels;
    size_t count = rows->images.files.count;
    if (count == 0 || (rows->masks.files.count && rows->masks.files.count != count))
        return "there are no images, or not as many masks";
    for (size_t row = 0; row < count; row++) {
        char path[PATH_MAX];
        if (pf_paths_print(&rows->images, row, "", path, sizeof path) == 0 || strpbrk(path, "\\\n"))
            return "a path is empty or not plain";
        int64_t label = labels->spellings ? pf_labels_class(labels, row) : -1;
        if (label >= labels->class_count || (label < 0 && labels->class_names.count > 0))
            return "a label is out of range";
    }
    return NULL;
}

static pf_storage copy_of(const uint8_t *data, size_t size)
{
    pf_storage file;
    if (!pf_storage_allocate(&file, size, NULL))
        abort();
    memcpy(file.owned, data, size);
    return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const fields[] = {"t=2:tags", "v=2", "w=1-2:f32"};
    static const pinfeed_source_options choices[] = {
        {0},
        {.fields = fields, .field_count = PF_COUNT(fields)},
        {.label_columns = ":names"},
        {.label_columns = "2:i64"},
        {.path_column = "path", .label_columns = "2-3"},
        {.mask_column = "2", .label_columns = "none"},
        {.path_column = "2", .label_columns = "@folder", .encoding = "cp1252"},
        {.where = "3=train", .header = PINFEED_HEADER_YES, .missing = "."},
    };
    for (size_t n = 0; n < PF_COUNT(choices); n++) {
        pf_manifest_rows rows = {0};
        pf_warnings warnings = {0};
        pinfeed_error err = {0};
        pf_storage file = copy_of(data, size);
        if (pf_manifest_rows_read(&rows, &file, &choices[n], &warnings, &err))
            fuzz_report(check_rows(&rows));
        else if (err.status != PINFEED_ERROR_DATA && err.status != PINFEED_ERROR_USAGE)
            fuzz_report(err.message);
        pf_storage_close(&file);
        pf_manifest_rows_free(&rows);
    }
    return 0;
}
