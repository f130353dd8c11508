#include "lib/source/callback/fields.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/config/sized.h"
#include "workers/kernels/pixel_math.h"

static bool add_field(pf_callback_fields *fields, const char *stem, const char *suffix,
                      pf_field field, pinfeed_error *err)
{
    char *name;
    if (asprintf(&name, "%s%s", stem, suffix) < 0)
        return pf_fail_memory(err);
    field.name = name;
    fields->all[fields->count++] = field;

    if (strcmp(name, "index") == 0)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "every batch already has a field `index`; choose another name");
    for (int i = 0; i < fields->count - 1; i++) {
        if (strcmp(fields->all[i].name, name) == 0)
            return pf_fail(err, PINFEED_ERROR_USAGE, "two fields would be called `%s`; rename one",
                           name);
    }
    return true;
}

static bool read_shape(const pinfeed_callback_field *field, pf_shape *shape, pinfeed_error *err)
{
    if (pinfeed_dtype_size(field->dtype) == 0)
        return pf_fail(err, PINFEED_ERROR_USAGE, "it has no type; set dtype");
    int least = field->padded ? 1 : 0;
    if (field->ndim < least || field->ndim >= PINFEED_MAX_DIMS)
        return pf_fail(err, PINFEED_ERROR_USAGE, "ndim is %d; it must be from %d to %d",
                       field->ndim, least, PINFEED_MAX_DIMS - 1);
    *shape = (pf_shape){field->dtype, field->ndim};
    for (int axis = 0; axis < PINFEED_MAX_DIMS; axis++) {
        int64_t length = field->shape[axis];
        if (axis < field->ndim ? length < 1 : length != 0)
            return pf_fail(err, PINFEED_ERROR_USAGE,
                           "shape[%d] is %lld and ndim is %d; give ndim lengths of at least 1",
                           axis, (long long)length, field->ndim);
        shape->dims[axis] = length;
    }
    if (pf_shape_bytes(shape) > PTRDIFF_MAX)
        return pf_fail(err, PINFEED_ERROR_USAGE, "the size of its shape overflows");
    return true;
}

static bool encode_float(double value, pinfeed_dtype dtype, uint8_t *element)
{
    float single = (float)value;
    uint16_t half = dtype == PINFEED_F16 ? pf_to_f16(single) : pf_to_bf16(single);
    const void *bits = dtype == PINFEED_F64   ? (void *)&value
                       : dtype == PINFEED_F32 ? (void *)&single
                                              : (void *)&half;
    memcpy(element, bits, pinfeed_dtype_size(dtype));
    bool overflowed = dtype == PINFEED_F16    ? (half & 0x7fff) == 0x7c00
                      : dtype == PINFEED_BF16 ? (half & 0x7fff) == 0x7f80
                                              : dtype == PINFEED_F32 && isinf(single);
    return isinf(value) || !overflowed;
}

static bool encode_integer(double value, pinfeed_dtype dtype, uint8_t *element)
{
    size_t size = pinfeed_dtype_size(dtype);
    bool is_signed =
        dtype == PINFEED_I8 || dtype == PINFEED_I16 || dtype == PINFEED_I32 || dtype == PINFEED_I64;
    double limit = dtype == PINFEED_BOOL ? 2 : ldexp(1, 8 * (int)size - is_signed);
    if (value != trunc(value) || value >= limit || value < (is_signed ? -limit : 0))
        return false;
    uint64_t bits = is_signed ? (uint64_t)(int64_t)value : (uint64_t)value;
    memcpy(element, &bits, size); /* the low bytes, on the little-endian hosts that we support */
    return true;
}

static bool encode_pad(const pinfeed_callback_field *field, uint8_t *element, pinfeed_error *err)
{
    if (!field->padded)
        return field->pad == 0 ||
               pf_fail(err, PINFEED_ERROR_USAGE, "it has a pad value; set `padded` too");
    bool fits = pf_dtype_is_float(field->dtype) ? encode_float(field->pad, field->dtype, element)
                                                : encode_integer(field->pad, field->dtype, element);
    return fits || pf_fail(err, PINFEED_ERROR_USAGE, "%s cannot hold the pad value %g",
                           pinfeed_dtype_name(field->dtype), field->pad);
}

static bool declare(pf_callback_fields *fields, const void *theirs, pinfeed_error *err)
{
    pinfeed_callback_field field;
    if (!pf_sized_read(&field, sizeof field, theirs, "pinfeed_callback_field", err))
        return false;
    if (!field.name || !*field.name)
        return pf_fail(err, PINFEED_ERROR_USAGE, "field %d has no name", fields->declared_count);

    pf_declared_field *declared = &fields->declared[fields->declared_count++];
    *declared = (pf_declared_field){fields->count, field.padded};
    pf_shape shape;
    if (!read_shape(&field, &shape, err) || !encode_pad(&field, declared->pad, err))
        return pf_fail_in(err, "field `%s`", field.name);
    return add_field(fields, field.name, "", (pf_field){.shape = shape}, err) &&
           (!field.padded ||
            add_field(fields, field.name, "_length", (pf_field){.shape = {PINFEED_I64}}, err));
}

bool pf_callback_fields_read(pf_callback_fields *fields, const pinfeed_callbacks *callbacks,
                             pinfeed_error *err)
{
    int least = callbacks->images ? 0 : 1;
    if (callbacks->field_count < least || callbacks->field_count > PINFEED_MAX_CALLBACK_FIELDS)
        return pf_fail(err, PINFEED_ERROR_USAGE, "field_count is %d; it must be from %d to %d",
                       callbacks->field_count, least, PINFEED_MAX_CALLBACK_FIELDS);
    if (callbacks->field_count > 0 && !callbacks->fields)
        return pf_fail(err, PINFEED_ERROR_USAGE, "field_count is %d, but `fields` is NULL",
                       callbacks->field_count);
    pf_field image = {.kind = PF_FIELD_ENCODED, .shape = {PINFEED_U8}};
    if (callbacks->images && !add_field(fields, "image", "", image, err))
        return false;

    /* The array's elements have the size that they had when the caller was compiled. */
    for (int i = 0; i < callbacks->field_count; i++) {
        if (!declare(fields, (const char *)callbacks->fields + i * callbacks->fields->size, err))
            return false;
    }
    return true;
}

void pf_callback_fields_free(pf_callback_fields *fields)
{
    for (int i = 0; i < fields->count; i++)
        free((char *)fields->all[i].name);
}
