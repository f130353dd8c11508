#include "lib/source/annotations/box_table.h"
#include "tests/fuzz/annotations.h"
#include "workers/base/size.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const pinfeed_source_options choices[] = {
        {0},
        {.path_column = "2", .label_columns = "1", .where = "3=1"},
    };
    for (size_t n = 0; n < PF_COUNT(choices); n++) {
        pinfeed_error err = {0};
        pf_annotations all = {.err = &err};
        pf_storage file;
        if (!pf_storage_allocate(&file, size, NULL))
            abort();
        memcpy(file.owned, data, size);
        fuzz_check_annotations(&all,
                               pf_box_table_read(&all, &file, &choices[n], &(pf_warnings){0}));
        pf_storage_close(&file);
    }
    return 0;
}
