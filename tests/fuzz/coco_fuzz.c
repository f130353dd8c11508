#include "tests/fuzz/annotations.h"
#include "workers/formats/annotations/coco.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pinfeed_error err = {0};
    pf_annotations all = {.err = &err}, categories = all;
    fuzz_check_annotations(&all, pf_coco_read(&all, &(pf_storage){size, data}));
    fuzz_check_annotations(&categories,
                           pf_coco_read_categories(&categories, &(pf_storage){size, data}));
    return 0;
}
