#include "workers/transform/ops/writer.h"

#include "workers/transform/operation.h"

void pf_pixel_ops_init(pf_pixel_ops *ops, pf_simd simd, const pf_pixel_map *map)
{
    ops->simd = simd;
    ops->convert = pf_convert_kernels_for(simd);
    ops->resize = pf_resize_kernels_for(simd);
    ops->floats = pf_float_kernels_for(simd);
    for (int c = 0; c < PF_MAX_CHANNELS; c++) {
        ops->band_map.scale[c] = map->scale[c % 3];
        ops->band_map.bias[c] = map->bias[c % 3];
        ops->no_map.scale[c] = 1;
        ops->no_map.bias[c] = -0.0F;
    }
    for (size_t i = 0; i < PF_COUNT(ops->packed_map.scale); i++) {
        ops->packed_map.scale[i] = map->scale[i % 3];
        ops->packed_map.bias[i] = map->bias[i % 3];
        for (int c = 0; c < 3; c++) {
            ops->plane_maps[c].scale[i] = map->scale[c];
            ops->plane_maps[c].bias[i] = map->bias[c];
        }
    }
}

/* Writes `count` values from element `at` on. */
static inline void store(const pf_writer *writer, size_t at, const uint8_t *values, size_t count,
                         const pf_run_map *map)
{
    const pf_convert_kernels *kernels = writer->ops->convert;
    if (writer->dtype == PINFEED_F32)
        kernels->store_f32((float *)writer->data + at, values, count, map, writer->stream);
    else if (writer->dtype == PINFEED_F16)
        kernels->store_f16((uint16_t *)writer->data + at, values, count, map, writer->stream);
    else if (writer->dtype == PINFEED_BF16)
        kernels->store_bf16((uint16_t *)writer->data + at, values, count, map, writer->stream);
    else
        kernels->store_u8((uint8_t *)writer->data + at, values, count, map, writer->stream);
}

/* Writes `count` pixels that lie side by side in each plane, from pixel `at` on. */
static void write_planes(const pf_writer *writer, size_t at, const uint8_t *planes,
                         ptrdiff_t plane_stride, int channels, size_t count)
{
    const pf_pixel_ops *ops = writer->ops;
    if (writer->layout == PINFEED_NCHW || channels == 1) {
        size_t area = (size_t)writer->width * (size_t)writer->height;
        for (int c = 0; c < channels; c++)
            store(writer, c * area + at, planes + c * plane_stride, count, &ops->plane_maps[c]);
        return;
    }
    for (size_t done = 0; done < count; done += PF_WRITER_PIXELS) {
        size_t part = PF_MIN(count - done, PF_WRITER_PIXELS);
        ops->convert->merge(writer->scratch->packed, planes + done, plane_stride, part);
        store(writer, 3 * (at + done), writer->scratch->packed, 3 * part, &ops->packed_map);
    }
}

/* Rearranges the rows as planes first: as many as fit at a time, or a piece of a long one. */
static void write_in_bands(const pf_writer *writer, int y, const pf_image *rows)
{
    int band_height = PF_MAX(PF_WRITER_PIXELS / rows->width, 1);
    for (int top = 0; top < rows->height; top += band_height) {
        for (int left = 0; left < rows->width; left += PF_WRITER_PIXELS) {
            pf_rect rect = {left, top, PF_MIN(rows->width - left, PF_WRITER_PIXELS),
                            PF_MIN(rows->height - top, band_height)};
            pf_image band = pf_image_crop(*rows, rect);
            pf_planes planes = {writer->scratch->planes, rect.width, PF_WRITER_PIXELS};
            pf_to_planes(writer->ops->convert, &planes, &band);
            write_planes(writer, (size_t)(y + top) * rows->width + left, planes.data,
                         planes.plane_stride, rows->channels, pf_rect_area(rect));
        }
    }
}

void pf_write(const pf_writer *writer, int y, const pf_image *rows)
{
    size_t at = (size_t)y * rows->width;
    size_t count = (size_t)rows->height * rows->width;
    bool one_run = rows->height == 1 || rows->row_stride == rows->width * rows->pixel_stride;
    bool packed = rows->channels == 3 && rows->pixel_stride == 3 && rows->channel_stride == 1;

    if (one_run && rows->pixel_stride == 1)
        write_planes(writer, at, rows->data, rows->channel_stride, rows->channels, count);
    else if (one_run && packed && writer->layout == PINFEED_NHWC)
        store(writer, 3 * at, rows->data, 3 * count, &writer->ops->packed_map);
    else
        write_in_bands(writer, y, rows);
}

/* ---- Floats ---- */

/* The most pixels whose floats fit one half of the scratch. */
static int piece_of(int channels)
{
    return PF_WRITER_PIXELS / channels / PF_BLOCK * PF_BLOCK;
}

static void store_floats(const pf_writer *writer, size_t at, const float *values, size_t count)
{
    uint8_t *to = (uint8_t *)writer->data + at * pf_value_size(writer->dtype);
    writer->ops->floats->store(to, writer->dtype, values, count, writer->stream);
}

/* Writes `count` pixels, from pixel `at` on. */
static void write_float_planes(const pf_writer *writer, size_t at, pf_float_rows planes,
                               int channels, int count)
{
    if (writer->layout == PINFEED_NCHW || channels == 1) {
        size_t area = (size_t)writer->width * (size_t)writer->height;
        for (int c = 0; c < channels; c++)
            store_floats(writer, c * area + at, planes.data + c * planes.stride, count);
        return;
    }
    float *packed = writer->scratch->packed_floats;
    for (int done = 0, most = piece_of(channels); done < count; done += most) {
        int part = PF_MIN(count - done, most);
        writer->ops->floats->merge(packed, (pf_float_rows){planes.data + done, planes.stride},
                                   channels, part);
        store_floats(writer, (at + done) * channels, packed, (size_t)part * channels);
    }
}

void pf_write_floats(const pf_writer *writer, int y, pf_float_rows row, int channels)
{
    write_float_planes(writer, (size_t)y * writer->width, row, channels, writer->width);
}

void pf_copy_floats(const pf_writer *writer, const pf_float_input *in)
{
    const pf_image *image = &in->image;
    int most = piece_of(image->channels);
    pf_float_rows planes = {writer->scratch->float_planes, most};
    for (int y = 0; y < image->height; y++) {
        for (int x = 0; x < image->width; x += most) {
            pf_image part =
                pf_image_crop(*image, (pf_rect){x, y, PF_MIN(image->width - x, most), 1});
            in->kernels->load(planes, &part, in->map);
            write_float_planes(writer, (size_t)y * image->width + x, planes, image->channels,
                               part.width);
        }
    }
}
