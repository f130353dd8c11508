/* A NumPy array as an image: [H, W], [H, W, C] or [C, H, W]. */
#include "workers/formats/npy.h"
#include "workers/codec/format.h"
#include "workers/codec/values.h"

typedef struct outline {
    pf_values values; /* along the first row */
    int64_t width, height, bands;
    ptrdiff_t row_step, band_step;
} outline;

static bool read_outline(pf_bytes bytes, outline *file, pinfeed_error *err)
{
    pf_array_view view;
    if (!pf_npy_parse(&(pf_storage){.size = bytes.size, .data = bytes.data}, &view, err))
        return false;
    if (view.ndim != 2 && view.ndim != 3)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the array's shape is %s, and an image's is [H, W], [H, W, C] or [C, H, W]; "
                       "to read it as an array of samples, give the file's own path",
                       pf_shape_text_of(&view).text);
    int rows = view.ndim == 3 && pf_has_channels_first(view.shape[0], view.shape[1], view.shape[2]);
    int bands = rows ? 0 : 2;
    *file = (outline){
        .values = {bytes.data + view.origin, view.strides[rows + 1], view.dtype, view.swapped},
        .width = view.shape[rows + 1],
        .height = view.shape[rows],
        .bands = view.ndim == 3 ? view.shape[bands] : 1,
        .row_step = view.strides[rows],
        .band_step = view.strides[bands],
    };
    return pf_check_sides(file->width, file->height, err);
}

static bool recognises(pf_bytes file)
{
    return pf_bytes_match(file, 0, PF_NPY_MAGIC, sizeof PF_NPY_MAGIC - 1);
}

static bool probe(pf_bytes bytes, const pf_probe_options *options, pf_header *header,
                  pinfeed_error *err)
{
    (void)options;
    outline file;
    if (!read_outline(bytes, &file, err))
        return false;
    pinfeed_dtype stored = file.values.dtype;
    int depth = stored == PINFEED_BOOL ? 1 : 8 * (int)pinfeed_dtype_size(stored);
    bool multiband = file.bands != 1 && file.bands != 3;
    *header = (pf_header){
        .width = (int)file.width,
        .height = (int)file.height,
        .channels = (int)PF_MIN(file.bands, INT32_MAX - 1),
        .orientation = 1,
        .max_shrink = 1,
        .multiband = multiband,
        .colour = multiband ? PF_BANDS_NAME : pf_colour_name((int)file.bands, depth),
        .depth = depth,
        .stored = stored,
    };
    return true;
}

static void decode(pf_decode_job *job, pf_simd simd)
{
    outline file;
    uint8_t *out = pf_take_region(job);
    if (!out || !read_outline(job->file, &file, job->err))
        return;
    pf_rect region = job->region;
    pf_values row = file.values;
    for (int y = 0; y < region.height; y++, out += job->pixels.row_stride) {
        row.data = file.values.data + (region.y + y) * file.row_step + region.x * row.step;
        pf_copy_pixels(row, file.band_step, job->channels, region.width, out,
                       job->pixels.pixel_stride, simd);
    }
    job->ok = true;
}

const pf_codec pf_npy_codec = {recognises, probe, pf_region_cost, decode};
