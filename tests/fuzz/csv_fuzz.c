/* A table is refused as bad input, or gives as many values as its shape says. */
#include "lib/source/array/table.h"
#include "tests/fuzz/arrays.h"

static void read_with(const uint8_t *data, size_t size, const char *member,
                      pinfeed_source_options options)
{
    pinfeed_error err = {0};
    pinfeed_array *array = pf_array_new(NULL);
    if (!array || !pf_storage_allocate(&array->bytes, size, NULL))
        abort();
    memcpy(array->bytes.owned, data, size);
    if (pf_array_read_table(array, (pf_array_place){"", member, !member, .options = &options},
                            &err))
        fuzz_report(array->view.shape[0] > 0 && array->bytes.size == array->view.shape[0] *
                                                                         array->table->width *
                                                                         sizeof(double)
                        ? NULL
                        : "the shape is not that of the values");
    else if (err.status != PINFEED_ERROR_DATA && err.status != PINFEED_ERROR_USAGE)
        fuzz_report(err.message);
    pinfeed_array_close(array);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_with(data, size, NULL, (pinfeed_source_options){.row_order = PINFEED_ROW_ORDER_DATE});
    read_with(data, size, "a,2-3",
              (pinfeed_source_options){.header = PINFEED_HEADER_YES, .missing = "."});
    read_with(data, size, "1", (pinfeed_source_options){.where = "2=1,a", .decimal = ","});
    read_with(data, size, NULL,
              (pinfeed_source_options){.encoding = "utf-16",
                                       .skip_rows = 1,
                                       .delimiter = "space",
                                       .header = PINFEED_HEADER_NO});
    return fuzz_array_file(data, size);
}
