/* Where an array's elements lie in its bytes. */
#pragma once

#include "workers/base/error.h"

typedef struct pf_array_view {
    pinfeed_dtype dtype;
    bool swapped; /* stored in the other byte order */
    int ndim;
    int64_t shape[PINFEED_MAX_DIMS];
    int64_t strides[PINFEED_MAX_DIMS]; /* in bytes */
    int64_t origin;                    /* of the first element */
} pf_array_view;

#define PF_HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

typedef struct pf_shape_text {
    char text[PINFEED_MAX_DIMS * sizeof "-9223372036854775808, " + sizeof "[]"];
} pf_shape_text;

/* "[60000, 28, 28]", for messages. */
pf_shape_text pf_shape_text_of(const pf_array_view *view);

/* Of an image's three axes, whether the first counts the channels, and not the last. */
bool pf_has_channels_first(int64_t first, int64_t middle, int64_t last);

/* Sets the strides of an array with no gaps, and gives its size. Refuses one that is empty, or so
 * large that arithmetic on its offsets could overflow. */
bool pf_array_view_make_dense(pf_array_view *view, bool column_major, uint64_t *size,
                              pinfeed_error *err);

/* The same for an array that fills a file of `file_size` bytes from its origin to the end. */
bool pf_array_view_fill_file(pf_array_view *view, bool column_major, uint64_t file_size,
                             pinfeed_error *err);
