#include "workers/codec/format.h"

#ifdef HAVE_LIBTIFF
#include <errno.h>

#include "workers/base/tensor.h"
#include "workers/codec/tiff/blocks.h"

static uint32_t block_number(TIFF *handle, pf_rect place, int plane)
{
    return TIFFIsTiled(handle) ? TIFFComputeTile(handle, place.x, place.y, 0, (uint16_t)plane)
                               : TIFFComputeStrip(handle, place.y, (uint16_t)plane);
}

/* Finds a block that is not compressed, and lies whole in the file. Reading that cannot fail. */
static bool find_plain_block(const pf_tiff_page_job *self, pf_rect place, const uint8_t **planes)
{
    const pf_tiff_outline *page = self->page;
    if (page->compression != COMPRESSION_NONE || page->as_rgba)
        return false;
    TIFF *handle = self->file->handle;
    pf_bytes bytes = self->file->bytes;
    size_t size = TIFFIsTiled(handle) ? page->plane_size : page->row_size * place.height;
    for (int plane = 0; plane < page->planes; plane++) {
        uint32_t number = block_number(handle, place, plane);
        uint64_t start = TIFFGetStrileOffset(handle, number);
        if (TIFFGetStrileByteCount(handle, number) != size || pf_add(start, size) > bytes.size)
            return false;
        planes[plane] = bytes.data + start;
    }
    return true;
}

/* Whether libtiff would leave such a block's bytes as they are. */
static bool is_in_host_order(const pf_tiff_page_job *self)
{
    TIFF *handle = self->file->handle;
    uint16_t bit_order = 0;
    TIFFGetFieldDefaulted(handle, TIFFTAG_FILLORDER, &bit_order);
    return bit_order == FILLORDER_MSB2LSB &&
           (self->page->samples.bits <= 8 || !TIFFIsByteSwapped(handle));
}

static bool read_rgba(pf_tiff_file *file, pf_rect place, uint8_t *block)
{
    TIFFRGBAImage reader;
    char refusal[1024];
    if (!TIFFRGBAImageBegin(&reader, file->handle, true, refusal)) {
        snprintf(file->complaint, sizeof file->complaint, "%.150s", refusal);
        return false;
    }
    reader.req_orientation = reader.orientation;
    reader.row_offset = place.y;
    bool ok = TIFFRGBAImageGet(&reader, (uint32_t *)block, place.width, place.height);
    TIFFRGBAImageEnd(&reader);
    return ok;
}

static bool read_planes(const pf_tiff_page_job *self, pf_rect place)
{
    TIFF *handle = self->file->handle;
    tmsize_t size = (tmsize_t)self->page->plane_size;
    for (int plane = 0; plane < self->page->planes; plane++) {
        if ((TIFFIsTiled(handle) ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
                handle, block_number(handle, place, plane), self->block + plane * size, size) < 0)
            return false;
    }
    return true;
}

/* GDAL leaves out those that hold only its "no data" value, if asked to. So does a writer that is
 * stopped, so they cannot be filled in. */
static bool is_left_out(TIFF *handle, pf_rect place)
{
    uint32_t number = block_number(handle, place, 0);
    return !TIFFGetStrileOffset(handle, number) && !TIFFGetStrileByteCount(handle, number);
}

static bool explain_failure(const pf_tiff_page_job *self, pf_rect place)
{
    const pf_tiff_outline *page = self->page;
    pinfeed_error *err = self->job->err;
    if (is_left_out(self->file->handle, place))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the TIFF file is truncated or damaged, or sparse: a block has no data; "
                       "copy a sparse file with gdal_translate, which fills those in");
    if (errno != ENOMEM && page->compression == COMPRESSION_LERC &&
        page->samples.count > page->planes && pf_dtype_is_float(page->samples.dtype))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the TIFF file is truncated or damaged, or has NaN in interleaved LERC "
                       "bands, which this libtiff cannot read; save it with INTERLEAVE=BAND");
    return pf_tiff_fail(self->file, err);
}

static bool read_block(const pf_tiff_page_job *self, pf_rect place, const uint8_t **planes)
{
    pf_tiff_file *file = self->file;
    const pf_tiff_outline *page = self->page;
    for (int plane = 0; plane < page->planes; plane++)
        planes[plane] = self->block + plane * page->plane_size;
    /* A decoder that only warns of damage may leave part of the block unwritten. */
    memset(self->block, 0, pf_tiff_block_size(page));
    file->complaint[0] = '\0';
    errno = 0;
    if (!(page->as_rgba ? read_rgba(file, place, self->block) : read_planes(self, place)))
        return explain_failure(self, place);
    self->job->damaged |= file->complaint[0] != '\0';
    return true;
}

static pf_rect overlap(pf_rect a, pf_rect b)
{
    int x = PF_MAX(a.x, b.x), y = PF_MAX(a.y, b.y);
    int width = PF_MIN(a.x + a.width, b.x + b.width) - x;
    int height = PF_MIN(a.y + a.height, b.y + b.height) - y;
    return width > 0 && height > 0 ? (pf_rect){x, y, width, height} : (pf_rect){0};
}

static bool decode_block(const pf_tiff_page_job *self, pf_rect place)
{
    const pf_decode_job *job = self->job;
    pf_rect part = overlap(place, job->region);
    if (pf_rect_is_empty(part) && job->checked)
        return true;
    const uint8_t *planes[PINFEED_MAX_CHANNELS + 1];
    bool is_at_hand =
        find_plain_block(self, place, planes) && (pf_rect_is_empty(part) || is_in_host_order(self));
    if (!is_at_hand && !read_block(self, place, planes))
        return false;

    pf_tiff_run run = {
        .planes = planes,
        .first = part.x - place.x,
        .count = part.width,
        .step = job->pixels.pixel_stride,
        .alpha = self->alpha,
        .raw = job->raw,
    };
    for (int y = part.y; y < part.y + part.height; y++) {
        run.row_start = (y - place.y) * self->page->row_size;
        run.out = self->out + (y - job->region.y) * job->pixels.row_stride +
                  (part.x - job->region.x) * run.step;
        pf_tiff_convert(&self->page->samples, &run, self->simd);
    }
    return true;
}

bool pf_tiff_decode_page(const pf_tiff_page_job *self)
{
    const pf_tiff_outline *page = self->page;
    if (page->ycbcr && !page->as_rgba)
        TIFFSetField(self->file->handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    for (int y = 0; y < page->height; y += page->block_height) {
        int height = PF_MIN(page->block_height, page->height - y);
        for (int x = 0; x < page->width; x += page->block_width) {
            if (!decode_block(self, (pf_rect){x, y, page->block_width, height}))
                return false;
        }
    }
    return true;
}
#endif
