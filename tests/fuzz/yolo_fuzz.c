/* The input is taken both for a data.yaml and for a label file. */
#include "tests/fuzz/annotations.h"
#include "workers/base/size.h"
#include "workers/formats/annotations/yolo.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pf_cell text = {(const char *)data, size};
    pinfeed_error err = {0};
    pf_yolo forms[] = {{0}, {0}, {.keypoints = 2, .numbers_a_point = 2}, {.keypoints = 1, 3}};
    if (!pf_yolo_read_description(&forms[0], text, &err) && err.status != PINFEED_ERROR_DATA)
        fuzz_report(err.message);
    pf_names_free(&forms[0].classes);
    for (size_t n = 0; n < PF_COUNT(forms); n++) {
        pf_annotations all = {.err = &err};
        uint32_t image;
        fuzz_check_annotations(&all, pf_annotations_image(&all, "a", &image) &&
                                         pf_yolo_read(&forms[n], &all, image, text));
    }
    return 0;
}
