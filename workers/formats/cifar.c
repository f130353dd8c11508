#include "workers/formats/cifar.h"

#include <inttypes.h>

enum { SIDE = 32, RECORD_10 = 1 + PF_CIFAR_IMAGE_BYTES, RECORD_100 = 2 + PF_CIFAR_IMAGE_BYTES };

bool pf_cifar_detect(uint64_t size)
{
    return size > 0 && (size % RECORD_10 == 0 || size % RECORD_100 == 0);
}

static bool parse_as(const pf_storage *file, int label_count, pf_cifar *cifar, pinfeed_error *err)
{
    static const int classes[][2] = {[1] = {10}, [2] = {20, 100}};
    int64_t record_size = label_count + PF_CIFAR_IMAGE_BYTES;
    *cifar = (pf_cifar){label_count, (int64_t)file->size / record_size};
    for (int64_t record = 0; record < cifar->count; record++) {
        uint8_t labels[2];
        if (!pf_storage_read(file, (uint64_t)(record * record_size), labels, sizeof labels, err))
            return false;
        for (int label = 0; label < label_count; label++) {
            int value = labels[label];
            if (value >= classes[label_count][label])
                return pf_fail(err, PINFEED_ERROR_DATA,
                               "not a CIFAR batch: record %" PRId64 " has class %d, of only %d",
                               record, value, classes[label_count][label]);
        }
    }
    return true;
}

bool pf_cifar_parse(const pf_storage *file, pf_cifar *cifar, pinfeed_error *err)
{
    if (!pf_cifar_detect(file->size))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "truncated, or not a CIFAR batch: %" PRIu64
                       " bytes are not whole records of %d (CIFAR-10) or %d (CIFAR-100)",
                       file->size, RECORD_10, RECORD_100);
    return (file->size % RECORD_10 == 0 && parse_as(file, 1, cifar, err)) ||
           (file->size % RECORD_100 == 0 && parse_as(file, 2, cifar, err));
}

pf_array_view pf_cifar_images(const pf_cifar *cifar)
{
    return (pf_array_view){
        .dtype = PINFEED_U8,
        .ndim = 4,
        .shape = {cifar->count, 3, SIDE, SIDE},
        .strides = {cifar->label_count + PF_CIFAR_IMAGE_BYTES, SIDE * SIDE, SIDE, 1},
        .origin = cifar->label_count,
    };
}

pf_array_view pf_cifar_labels(const pf_cifar *cifar, int label)
{
    pf_array_view view = pf_cifar_images(cifar);
    view.ndim = 1;
    view.origin = label;
    return view;
}
