#include "lib/plan/layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/plan/first_image.h"
#include "lib/source/mask/masks.h"

enum { FIELD_ALIGN = 256 }; /* what DLPack asks for */
enum { USUAL_MASK_FILL = 255 };

static bool is_blank(const char *text)
{
    return !text || text[strspn(text, " \t\r\n")] == '\0';
}

static bool shape_values(pf_layout *layout, const pf_field *field, const pinfeed_config *config,
                         pf_warnings *warnings, pinfeed_error *err)
{
    if (!is_blank(config->transform))
        return pf_fail(
            err, PINFEED_ERROR_USAGE,
            "transform: a recipe needs images, or u8 arrays with 1 or 3 channels, and "
            "the field \"%s\" is neither; if a table lists images by their ids, set root "
            "to their folder",
            field->name);
    if (config->channels || config->layout != PINFEED_NCHW)
        pf_warn(warnings, "channels and layout apply only with a recipe: \"%s\" keeps its shape",
                field->name);
    pf_shape *shape = &layout->fields[0].shape;
    if (config->dtype && config->dtype != shape->dtype && !field->castable)
        return pf_fail(err, PINFEED_ERROR_USAGE, "dtype: the field \"%s\" can only be %s",
                       field->name, pinfeed_dtype_name(shape->dtype));
    if (config->dtype)
        shape->dtype = config->dtype;
    return true;
}

static bool shape_images(pf_layout *layout, const pinfeed_source *source,
                         const pf_settings *settings, pinfeed_error *err)
{
    const pinfeed_config *config = &settings->config;
    const pf_field *field = &source->fields[0];
    int channels = field->kind == PF_FIELD_PIXELS ? field->channels : 3;
    pf_recipe_options options = {
        .channels = config->channels ? config->channels : channels,
        .dtype = config->dtype,
        .layout = config->layout,
        .simd = settings->simd,
        .customs = config->custom_transforms,
        .custom_count = config->custom_transform_count,
        .max_bytes = config->max_recipe_bytes,
    };
    layout->recipe = pf_recipe_parse(config->transform, &options, err);
    if (!layout->recipe)
        return false;

    layout->decoded_channels = options.channels;
    pf_conversion *image = &layout->conversion;
    *image = (pf_conversion){
        .channels = pf_recipe_channels(layout->recipe),
        .dtype = pf_recipe_dtype(layout->recipe),
        .layout = config->layout,
        .map = pf_recipe_map(layout->recipe),
    };
    if (!pf_recipe_fixed_size(layout->recipe, &image->width, &image->height) &&
        !pf_first_image_size(source, settings, layout->recipe, &image->width, &image->height, err))
        return false;
    layout->convertible = pf_recipe_ends_in_map(layout->recipe);
    layout->fields[0].shape =
        config->layout == PINFEED_NCHW
            ? (pf_shape){image->dtype, 3, {image->channels, image->height, image->width}}
            : (pf_shape){image->dtype, 3, {image->height, image->width, image->channels}};
    return true;
}

static bool fits(int64_t number, pinfeed_dtype dtype)
{
    if (dtype == PINFEED_U8)
        return number >= 0 && number <= UINT8_MAX;
    return dtype == PINFEED_I64 || (number >= INT32_MIN && number <= INT32_MAX);
}

static bool shape_masks(pf_layout *layout, const pinfeed_source *source,
                        const pinfeed_config *config, pinfeed_error *err)
{
    pf_mask_layout mask = {
        .field = source->field_count - 1,
        .dtype = config->mask_dtype ? config->mask_dtype : PINFEED_I64,
        .fill = config->mask_fill ? *config->mask_fill : USUAL_MASK_FILL,
    };
    if (mask.dtype != PINFEED_U8 && mask.dtype != PINFEED_I32 && mask.dtype != PINFEED_I64)
        return pf_fail(err, PINFEED_ERROR_USAGE, "mask_dtype must be u8, i32 or i64");
    if (!fits(mask.fill, mask.dtype))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "mask_fill is %" PRId64 ", which does not fit the mask_dtype %s", mask.fill,
                       pinfeed_dtype_name(mask.dtype));
    if (config->upright_masks && config->ignore_exif)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "upright_masks cannot match photos that ignore_exif leaves as stored; set "
                       "only one");
    layout->mask = mask;
    layout->fields[mask.field].shape =
        (pf_shape){mask.dtype, 2, {layout->conversion.height, layout->conversion.width}};
    return true;
}

bool pf_layout_init(pf_layout *layout, const pinfeed_source *source, const pf_settings *settings,
                    pf_warnings *warnings, pinfeed_error *err)
{
    *layout = (pf_layout){
        .parts = PF_MAX(settings->device_count, 1),
        .field_count = source->field_count + 1,
        .fields = calloc((size_t)source->field_count + 1 + PF_MIX_FIELDS, sizeof(pf_place)),
    };
    if (!layout->fields)
        return pf_fail_memory(err);
    for (int i = 0; i < source->field_count; i++) {
        layout->fields[i].tensor.name = source->fields[i].name;
        layout->fields[i].shape = source->fields[i].shape;
    }
    layout->fields[source->field_count] = (pf_place){{.name = "index"}, {PINFEED_I64}};

    const pinfeed_config *config = &settings->config;
    pf_field_kind kind = source->fields[0].kind;
    if (kind == PF_FIELD_VALUES || (kind == PF_FIELD_PIXELS && is_blank(config->transform)))
        return shape_values(layout, &source->fields[0], config, warnings, err);
    if (!shape_images(layout, source, settings, err) ||
        (pf_source_find(source, PF_FIELD_MASK) >= 0 && !shape_masks(layout, source, config, err)) ||
        !pf_mix_add_fields(layout, source, settings, err))
        return false;
    bool wanted = pf_settings_managed(settings) && !config->host_convert &&
                  pf_device_has_kernel() && pf_dtype_is_float(layout->conversion.dtype);
    layout->device_converts = wanted && layout->convertible;
    if (wanted && !layout->convertible)
        pf_warn(warnings, "images are converted on the host: the recipe goes on to work on floats");
    return true;
}

void pf_layout_destroy(pf_layout *layout)
{
    pf_recipe_free(layout->recipe);
    free(layout->fields);
    *layout = (pf_layout){0};
}

static size_t staged_sample_bytes(const pf_layout *layout, int field)
{
    pf_shape shape = layout->fields[field].shape;
    if (field == 0 && layout->device_converts)
        shape.dtype = PINFEED_U8;
    return pf_shape_bytes(&shape);
}

static size_t column_bytes(size_t sample_bytes, int64_t rows)
{
    return pf_align(pf_mul(sample_bytes, (size_t)rows), FIELD_ALIGN);
}

pf_extent pf_layout_measure(const pf_layout *layout, int64_t rows)
{
    rows = pf_div_up(rows, layout->parts);
    size_t staged = 0;
    for (int i = 0; i < layout->field_count; i++)
        staged = pf_add(staged, column_bytes(staged_sample_bytes(layout, i), rows));
    size_t converted = column_bytes(pf_shape_bytes(&layout->fields[0].shape), rows);
    return (pf_extent){staged, layout->device_converts ? pf_add(staged, converted) : staged};
}

void pf_layout_arrange(pf_layout *layout, int64_t rows)
{
    rows = pf_div_up(rows, layout->parts);
    size_t offset = 0;
    for (int i = layout->field_count - 1; i >= 0; i--) {
        pf_place *place = &layout->fields[i];
        const char *name = place->tensor.name;
        place->tensor = pf_tensor_of(&place->shape, rows);
        place->tensor.name = name;
        place->tensor.offset = place->staged_offset = offset;
        place->staged_sample_bytes = staged_sample_bytes(layout, i);
        offset += column_bytes(place->staged_sample_bytes, rows);
    }
    if (layout->device_converts)
        layout->fields[0].tensor.offset = offset;
}

size_t pf_layout_staged_sample_bytes(const pf_layout *layout)
{
    size_t bytes = 0;
    for (int i = 0; i < layout->field_count; i++)
        bytes = pf_add(bytes, staged_sample_bytes(layout, i));
    return bytes;
}

size_t pf_layout_delivered_sample_bytes(const pf_layout *layout)
{
    size_t bytes = 0;
    for (int i = 0; i < layout->field_count; i++)
        bytes = pf_add(bytes, pf_shape_bytes(&layout->fields[i].shape));
    return bytes;
}

size_t pf_layout_staged_bytes(const pf_layout *layout, int64_t rows)
{
    const pf_place *last = &layout->fields[0];
    return last->staged_offset + last->staged_sample_bytes * (size_t)rows;
}

size_t pf_layout_delivered_bytes(const pf_layout *layout, int64_t rows)
{
    const pf_place *last = &layout->fields[0];
    return last->tensor.offset + pf_shape_bytes(&last->shape) * (size_t)rows;
}
