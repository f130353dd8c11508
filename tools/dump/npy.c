#include "npy.h"

#include <inttypes.h>

enum { PREAMBLE_SIZE = 10, ALIGNMENT = 64, DICTIONARY_SIZE = 256 };

static char kind_of(pinfeed_dtype dtype)
{
    switch (dtype) {
    case PINFEED_BF16:
        return 'u';
    case PINFEED_BOOL:
        return 'b';
    default:
        return pinfeed_dtype_name(dtype)[0];
    }
}

static int format_dictionary(char *text, const pinfeed_tensor *field, int64_t rows)
{
    size_t size = pinfeed_dtype_size(field->dtype);
    char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
    int length = snprintf(text, DICTIONARY_SIZE,
                          "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (%" PRId64,
                          size == 1 ? '|' : native_order, kind_of(field->dtype), size, rows);
    for (int axis = 1; axis < field->ndim; axis++)
        length +=
            snprintf(text + length, DICTIONARY_SIZE - length, ", %" PRId64, field->shape[axis]);
    return length +
           snprintf(text + length, DICTIONARY_SIZE - length, "%s), }", field->ndim == 1 ? "," : "");
}

void npy_write_header(FILE *file, const pinfeed_tensor *field, int64_t rows)
{
    char text[DICTIONARY_SIZE];
    int longest = PREAMBLE_SIZE + format_dictionary(text, field, INT64_MAX) + 1;
    int length = (longest + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT - PREAMBLE_SIZE;
    format_dictionary(text, field, rows);
    fprintf(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, length & 0xff, length >> 8, length - 1, text);
}

int64_t npy_read_rows(FILE *file)
{
    int64_t rows;
    int found = fscanf(file,
                       "\x93NUMPY\x01%*3c{'descr': '%*[<>|a-z0-9]', 'fortran_order': False, "
                       "'shape': (%19" SCNd64,
                       &rows);
    return found == 1 ? rows : -1;
}
