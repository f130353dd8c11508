#include "workers/codec/jpeg/turbo.h"

#include <setjmp.h>

#include "workers/codec/format.h"
#include "workers/codec/jpeg/memory.h"

#include <jerror.h>

enum {
    /* A narrower crop makes libjpeg choose another upsampler. */
    LEAST_CROP = 8,
    /* libjpeg writes an aligned row with stores that bypass the cache, and we read it at once. */
    MISALIGNMENT = 8,
};

typedef struct reader {
    struct jpeg_decompress_struct jpeg; /* first, so that callbacks can find the rest */
    struct jpeg_error_mgr errors;
    struct jpeg_source_mgr source;
    jmp_buf escape;
    pf_arena arena;
    pf_decode_job *job;
    const pf_jpeg_outline *outline;
    bool has_all_rows;
} reader;

/* ---- What libjpeg calls back ---- */

static void on_error(j_common_ptr jpeg)
{
    reader *self = (reader *)jpeg;
    char cause[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, cause);
    if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY)
        pf_error_set(self->job->err, PINFEED_ERROR_MEMORY, "libjpeg: %s", cause);
    else
        pf_error_set(self->job->err, PINFEED_ERROR_DATA, "broken JPEG: %s", cause);
    longjmp(self->escape, 1);
}

/* Warnings before the first scan, and about a sequential scan's unused fields, harm no pixel. */
static void on_message(j_common_ptr jpeg, int level)
{
    reader *self = (reader *)jpeg;
    if (level < 0 && self->jpeg.input_scan_number > 0 &&
        jpeg->err->msg_code != JWRN_NOT_SEQUENTIAL && jpeg->err->msg_code != JWRN_ADOBE_XFORM)
        self->job->damaged = true;
}

/* libjpeg's own source would make up the rest. As in Pillow, a file may end once it has given all
 * its rows. */
static boolean on_end_of_file(j_decompress_ptr jpeg)
{
    reader *self = (reader *)jpeg;
    self->job->ok = self->job->damaged = self->has_all_rows;
    if (!self->has_all_rows)
        pf_jpeg_set_truncated(self->job->err);
    longjmp(self->escape, 1);
}

static void skip_bytes(j_decompress_ptr jpeg, long count)
{
    size_t skipped = PF_MIN((size_t)PF_MAX(count, 0), jpeg->src->bytes_in_buffer);
    jpeg->src->next_input_byte += skipped;
    jpeg->src->bytes_in_buffer -= skipped;
}

static void do_nothing(j_decompress_ptr jpeg)
{
    (void)jpeg;
}

/* ---- Decoding a region ---- */

/* A progressive file that lacks some of its scans is smoothed across blocks. */
static bool is_smoothed(const struct jpeg_decompress_struct *jpeg)
{
    enum { SMOOTHED_COEFFICIENTS = 10 };
    for (int i = 0; jpeg->progressive_mode && i < jpeg->num_components; i++)
        for (int k = 1; k < SMOOTHED_COEFFICIENTS; k++)
            if (jpeg->coef_bits[i][k] != 0)
                return true;
    return false;
}

/* Smoothing would see a crop's edge, and before 3.0 cropping mishandles sampling factors of 4. */
static bool can_crop(const struct jpeg_decompress_struct *jpeg)
{
    return jpeg->max_h_samp_factor <= 2 && jpeg->max_v_samp_factor <= 2 && !is_smoothed(jpeg);
}

/* Returns the first column that rows will hold. The upsampler takes a crop's edge for the image's,
 * so the region gets a margin. */
static int crop_columns(j_decompress_ptr jpeg, pf_rect region)
{
    int width = (int)jpeg->output_width;
    int right = PF_MIN(PF_MAX(region.x + region.width + 1, LEAST_CROP), width);
    int left = PF_MAX(PF_MIN(region.x - 1, right - LEAST_CROP), 0);
    JDIMENSION first = left;
    JDIMENSION count = right - left;
    jpeg_crop_scanline(jpeg, &first, &count);
    return (int)first;
}

/* As in Pillow, the inks are taken to be inverted, whatever the file's markers say. */
static void cmyk_to_rgb(const uint8_t *in, uint8_t *out, int count)
{
    for (int i = 0; i < count; i++, in += 4, out += 3)
        for (int channel = 0; channel < 3; channel++)
            out[channel] = (uint8_t)((in[channel] * in[3] + 127U) / 255U);
}

static void discard_rows_until(j_decompress_ptr jpeg, JSAMPROW row, JDIMENSION end)
{
    while (jpeg->output_scanline < end)
        jpeg_read_scanlines(jpeg, &row, 1);
}

static size_t row_size(const pf_decode_job *job, const pf_jpeg_outline *outline)
{
    size_t width = pf_shrunk(outline->width, job->shrink);
    return MISALIGNMENT + width * outline->components + PF_PADDING;
}

static size_t region_size(const pf_decode_job *job)
{
    return pf_padded_rows((size_t)job->region.width * job->channels, job->region.height);
}

static void read_region(reader *self, JSAMPROW row)
{
    j_decompress_ptr jpeg = &self->jpeg;
    pf_decode_job *job = self->job;
    pf_rect region = job->region;
    int first_column = 0;
    if (can_crop(jpeg)) {
        first_column = crop_columns(jpeg, region);
        jpeg_skip_scanlines(jpeg, region.y);
    }
    discard_rows_until(jpeg, row, region.y);

    uint8_t *pixels = jpeg->mem->alloc_large((j_common_ptr)jpeg, JPOOL_IMAGE, region_size(job));
    ptrdiff_t stride = region.width * job->channels;
    const uint8_t *wanted = row + (region.x - first_column) * jpeg->output_components;
    for (int y = 0; y < region.height; y++) {
        jpeg_read_scanlines(jpeg, &row, 1);
        if (jpeg->out_color_space == JCS_CMYK)
            cmyk_to_rgb(wanted, pixels + y * stride, region.width);
        else
            memcpy(pixels + y * stride, wanted, stride);
    }
    job->pixels = pf_image_packed(pixels, region.width, region.height, job->channels, stride);
}

/* Whether the rows below the region can neither fail the file nor are wanted for their damage. */
static bool may_stop_early(const reader *self)
{
    if (self->outline->multi_scan)
        return true; /* starting has read it all */
    return !pf_rect_is_empty(self->job->region) &&
           self->jpeg.output_scanline < self->jpeg.output_height &&
           pf_jpeg_ends_plainly(self->outline);
}

static void read_file(reader *self)
{
    j_decompress_ptr jpeg = &self->jpeg;
    jpeg_create_decompress(jpeg);
    pf_jpeg_use_arena(jpeg, &self->arena);
    jpeg->src = &self->source;
    jpeg_read_header(jpeg, TRUE);
    jpeg->scale_num = 1;
    jpeg->scale_denom = self->job->shrink;
    jpeg_start_decompress(jpeg);

    JSAMPROW row =
        jpeg->mem->alloc_large((j_common_ptr)jpeg, JPOOL_IMAGE, row_size(self->job, self->outline));
    row += MISALIGNMENT;
    read_region(self, row);
    if (!may_stop_early(self)) {
        discard_rows_until(jpeg, row, jpeg->output_height);
        self->has_all_rows = true;
        jpeg_finish_decompress(jpeg);
    }
    self->job->ok = true;
}

/* Apart from its caller, because a function's own locals are undefined after a longjmp to it. */
static void try_read_file(reader *self)
{
    if (setjmp(self->escape) == 0)
        read_file(self);
}

size_t pf_jpeg_turbo_scratch(const pf_decode_job *job, const pf_jpeg_outline *outline)
{
    return pf_arena_cost(pf_jpeg_memory_bound(outline, job->shrink)) +
           pf_arena_cost(row_size(job, outline)) + pf_arena_cost(region_size(job));
}

/* Each file gets a new decoder: a used one would lend its tables to a file that lacks them. */
void pf_jpeg_turbo_decode(pf_decode_job *job, const pf_jpeg_outline *outline)
{
    reader self = {
        .source =
            {
                .next_input_byte = job->file.data,
                .bytes_in_buffer = job->file.size,
                .init_source = do_nothing,
                .fill_input_buffer = on_end_of_file,
                .skip_input_data = skip_bytes,
                .resync_to_restart = jpeg_resync_to_restart,
                .term_source = do_nothing,
            },
        .arena = job->scratch,
        .job = job,
        .outline = outline,
    };
    self.jpeg.err = jpeg_std_error(&self.errors);
    self.errors.error_exit = on_error;
    self.errors.emit_message = on_message;
    try_read_file(&self);
    jpeg_destroy_decompress(&self.jpeg);
}
