#include "padding.h"

#include <string.h>

pinfeed_tensor roomiest_field(const pinfeed_loader *loader, int number)
{
    pinfeed_tensor room = *pinfeed_describe_field_at(loader, number);
    if (pinfeed_describe_bucket(loader, 0))
        memset(room.shape, 0, sizeof room.shape);
    const pinfeed_bucket *bucket;
    for (int i = 0; (bucket = pinfeed_describe_bucket(loader, i)); i++) {
        const pinfeed_tensor *field = pinfeed_describe_bucket_field(loader, i, number);
        for (int axis = 0; bucket->samples > 0 && axis < room.ndim; axis++) {
            if (field->shape[axis] > room.shape[axis])
                room.shape[axis] = field->shape[axis];
        }
    }
    return room;
}

/* Of one step along `axis`. */
static size_t step_bytes(const pinfeed_tensor *field, int axis)
{
    size_t bytes = pinfeed_dtype_size(field->dtype);
    while (++axis < field->ndim)
        bytes *= (size_t)field->shape[axis];
    return bytes;
}

static void write_zeros(FILE *file, size_t count)
{
    static const char zeros[4096];
    for (size_t piece; count > 0; count -= piece)
        fwrite(zeros, 1, piece = count < sizeof zeros ? count : sizeof zeros, file);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as a tensor has axes
static void write_axis(FILE *file, const pinfeed_tensor *field, const char *values,
                       const pinfeed_tensor *room, int axis)
{
    size_t step = step_bytes(field, axis), padded_step = step_bytes(room, axis);
    size_t length = (size_t)field->shape[axis];
    if (step == padded_step)
        fwrite(values, step, length, file);
    for (size_t i = 0; step != padded_step && i < length; i++)
        write_axis(file, field, values + i * step, room, axis + 1);
    if (axis > 0)
        write_zeros(file, ((size_t)room->shape[axis] - length) * padded_step);
}

void write_padded(FILE *file, const pinfeed_tensor *field, const void *values,
                  const pinfeed_tensor *room)
{
    write_axis(file, field, values, room, 0);
}
