#include "workers/transform/ops/writer.h"

#include "workers/transform/operation.h"

void pf_pixel_ops_init(pf_pixel_ops *ops, pf_simd simd, const pf_pixel_map *map)
{
    ops->simd = simd;
    ops->convert = pf_convert_kernels_for(simd);
    ops->resize = pf_resize_kernels_for(simd);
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

void pf_write_floats(const pf_writer *writer, const float *planes, int channels)
{
    size_t area = (size_t)writer->width * (size_t)writer->height;
    if (writer->layout == PINFEED_NCHW && writer->dtype == PINFEED_F32) {
        memcpy(writer->data, planes, area * channels * sizeof(float));
        return;
    }
    for (int c = 0; c < channels; c++) {
        for (size_t i = 0; i < area; i++) {
            size_t at = writer->layout == PINFEED_NCHW ? c * area + i : i * channels + c;
            pf_store_float(writer->data, at, planes[c * area + i], writer->dtype);
        }
    }
}
