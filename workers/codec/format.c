#include "workers/codec/format.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MAX_SIDE = 1000000, BANDS_A_PIXEL = 4 };

pf_image pf_dense_image(const uint8_t *data, int width, int height, int channels,
                        pinfeed_dtype dtype)
{
    return pf_image_packed_as(dtype, data, width, height, channels,
                              (ptrdiff_t)pf_value_size(dtype) * channels * width);
}

const char *pf_colour_name(int samples, int depth)
{
    static const char *const names[] = {"grey", "grey+alpha", "rgb", "rgba"};
    return samples == 1 && depth == 1 ? "bilevel" : names[samples - 1];
}

bool pf_check_sides(int64_t width, int64_t height, pinfeed_error *err)
{
    if (PF_MIN(width, height) >= 1 && PF_MAX(width, height) <= MAX_SIDE)
        return true;
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "the image is %lld x %lld, but a side must be from 1 to %d", (long long)width,
                   (long long)height, MAX_SIDE);
}

bool pf_check_pixels(const pf_header *header, const pf_probe_options *options, pinfeed_error *err)
{
    int64_t pixels = (int64_t)header->width * header->height;
    if (pixels > options->max_pixels)
        return pf_fail(
            err, PINFEED_ERROR_DATA,
            "the image is %d x %d, over the limit of %lld pixels; raise max_pixels to allow it",
            header->width, header->height, (long long)options->max_pixels);
    return pf_mul(pixels, header->channels) <= pf_mul(options->max_pixels, BANDS_A_PIXEL) ||
           pf_fail(err, PINFEED_ERROR_DATA,
                   "the image is %d x %d with %d bands, over the limit of %lld pixels of %d bands; "
                   "raise max_pixels to allow it",
                   header->width, header->height, header->channels, (long long)options->max_pixels,
                   BANDS_A_PIXEL);
}

void *pf_take_scratch(pf_decode_job *job, size_t size)
{
    void *taken = pf_arena_take(&job->scratch, size);
    if (!taken)
        pf_error_set_memory(job->err);
    return taken;
}

size_t pf_region_cost(const pf_decode_job *job)
{
    return pf_arena_cost(
        pf_padded_rows(job->region.width * pf_pixel_size(job), job->region.height));
}

uint8_t *pf_take_region(pf_decode_job *job)
{
    pf_rect region = job->region;
    uint8_t *pixels = pf_take_scratch(job, pf_region_cost(job));
    job->pixels =
        pf_dense_image(pixels, region.width, region.height, job->channels, job->header.dtype);
    return pixels;
}

bool pf_make_room_for_library(pf_decode_job *job, size_t size)
{
    uint8_t *room = pf_take_scratch(job, size);
    if (room && size >= PF_MIB) { /* less is not worth a system call */
        size_t page = (size_t)sysconf(_SC_PAGESIZE);
        size_t skipped = -(uintptr_t)room % page;
        (void)madvise(room + skipped, (size - skipped) / page * page, MADV_DONTNEED);
    }
    return room != NULL;
}
