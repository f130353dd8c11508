#include "workers/codec/format.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MAX_SIDE = 1000000 };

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
    if ((int64_t)header->width * header->height <= options->max_pixels)
        return true;
    return pf_fail(
        err, PINFEED_ERROR_DATA,
        "the image is %d x %d, over the limit of %lld pixels; raise max_pixels to allow it",
        header->width, header->height, (long long)options->max_pixels);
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
        pf_padded_rows((size_t)job->region.width * job->channels, job->region.height));
}

uint8_t *pf_take_region(pf_decode_job *job)
{
    pf_rect region = job->region;
    uint8_t *pixels = pf_take_scratch(job, pf_region_cost(job));
    job->pixels = pf_image_packed(pixels, region.width, region.height, job->channels,
                                  region.width * job->channels);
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
