#include "tests/fuzz/annotations.h"
#include "workers/formats/annotations/voc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pinfeed_error err = {0};
    pf_annotations all = {.err = &err};
    uint32_t image;
    pf_cell text = {(const char *)data, size};
    fuzz_check_annotations(&all, pf_annotations_image(&all, "a", &image) &&
                                     pf_voc_read(&all, image, text, size % 2));
    return 0;
}
