#include "workers/codec/png/libpng.h"

#include <png.h>

#include "workers/codec/format.h"

/* libpng's structs and read buffer, and zlib's state and window, with room for zlib-ng's. */
enum { FIXED_BYTES = 80 << 10 };

/* libpng is shown these parts of the file alone, so no other chunk can fail it or take memory. */
enum { HEAD, PALETTE, TRANSPARENCY, DATA, PARTS };

typedef struct reader {
    png_structp png;
    png_infop info;
    pf_bytes parts[PARTS];
    pf_arena arena;
    bool out_of_memory, out_of_data;
    pf_decode_job *job;
    const pf_png_outline *outline;
} reader;

/* ---- What libpng calls back ---- */

static void on_error(png_structp png, png_const_charp cause)
{
    reader *self = png_get_error_ptr(png);
    if (self->out_of_memory)
        pf_error_set(self->job->err, PINFEED_ERROR_MEMORY, "libpng: %s", cause);
    else if (self->out_of_data)
        pf_png_set_truncated(self->job->err);
    else
        pf_error_set(self->job->err, PINFEED_ERROR_DATA, "broken PNG: %s", cause);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp cause)
{
    (void)cause;
    reader *self = png_get_error_ptr(png);
    self->job->damaged = true;
}

static png_voidp take(png_structp png, png_alloc_size_t size)
{
    reader *self = png_get_mem_ptr(png);
    void *memory = pf_arena_take(&self->arena, size);
    self->out_of_memory |= !memory;
    return memory;
}

static void keep(png_structp png, png_voidp memory)
{
    (void)png, (void)memory;
}

static void read_bytes(png_structp png, png_bytep out, size_t size)
{
    reader *self = png_get_io_ptr(png);
    pf_bytes *part = self->parts;
    while (part->size == 0 && part < &self->parts[DATA])
        part++;
    size_t given = PF_MIN(size, part->size);
    memcpy(out, part->data, given);
    memset(out + given, 0, size - given);
    *part = pf_bytes_from(*part, given);

    self->out_of_data = given < size && !(png_get_io_state(png) & PNG_IO_CHUNK_CRC);
    if (self->out_of_data)
        png_error(png, "truncated");
}

/* ---- Decoding a region ---- */

/* The region's rows at full width, because an interlaced file fills them in several passes. */
static pf_image rows_at(uint8_t *memory, const pf_decode_job *job, const pf_png_outline *outline)
{
    return pf_dense_image(memory, outline->width, job->region.height,
                          pf_png_channels(outline, job->alpha), job->header.dtype);
}

static size_t rows_size(const pf_decode_job *job, const pf_png_outline *outline)
{
    return pf_padded_rows(rows_at(NULL, job, outline).row_stride, job->region.height);
}

/* Asks for the pixels of rows_at, and returns the number of passes. */
static int start(reader *self)
{
    png_structp png = self->png;
    self->info = png_create_info_struct(png);
    if (!self->info)
        png_error(png, "out of memory");
    png_set_read_fn(png, self, read_bytes);
    png_set_user_limits(png, PF_PNG_MAX_SIDE, PF_PNG_MAX_SIDE);
    png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
    /* Some encoders declare too small a window, and Pillow does not hold them to it. */
    png_set_option(png, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON);
    png_read_info(png, self->info);

    if (self->outline->indexed)
        png_set_packing(png);
    else
        png_set_expand_gray_1_2_4_to_8(png);
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        png_set_swap(png);
    if (!self->job->alpha)
        png_set_strip_alpha(png);
    else if (!self->outline->indexed)
        png_set_tRNS_to_alpha(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, self->info);
    return passes;
}

/* Every row is read, since any of them can fail the file. */
static void read_file(reader *self)
{
    int passes = start(self);
    uint8_t *rows = png_malloc(self->png, rows_size(self->job, self->outline));
    pf_image image = rows_at(rows, self->job, self->outline);
    ptrdiff_t stride = image.row_stride;
    if (png_get_rowbytes(self->png, self->info) != (size_t)stride)
        png_error(self->png, "its rows have an unexpected size");

    pf_rect region = self->job->region;
    for (int pass = 0; pass < passes; pass++) {
        for (int y = 0; y < self->outline->height; y++) {
            bool wanted = y >= region.y && y < region.y + region.height;
            png_read_row(self->png, wanted ? rows + (y - region.y) * stride : NULL, NULL);
        }
    }
    region.y = 0;
    self->job->pixels = pf_image_crop(image, region);
    self->job->ok = true;
}

/* Apart from its caller, because a function's own locals are undefined after a longjmp to it. */
static void try_read_file(reader *self)
{
    if (setjmp(png_jmpbuf(self->png)) == 0)
        read_file(self);
}

size_t pf_libpng_scratch(const pf_decode_job *job, const pf_png_outline *outline)
{
    /* libpng keeps two rows, rounded up to 8 pixels, of at least a byte a sample. */
    int samples = outline->samples + job->alpha;
    size_t row = ((size_t)outline->width + 8) * samples * (outline->depth == 16 ? 2 : 1);
    return FIXED_BYTES + 2 * pf_arena_cost(row) + pf_arena_cost(rows_size(job, outline));
}

void pf_libpng_decode(pf_decode_job *job, const pf_png_outline *outline)
{
    reader self = {
        .parts = {[HEAD] = outline->head, [PALETTE] = outline->palette, [DATA] = outline->data},
        .arena = job->scratch,
        .job = job,
        .outline = outline,
    };
    if (job->alpha && !outline->indexed)
        self.parts[TRANSPARENCY] = outline->transparency;
    self.png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &self, on_error, on_warning, &self,
                                        take, keep);
    if (!self.png) {
        pf_error_set(job->err, PINFEED_ERROR_MEMORY, "libpng could not start");
        return;
    }
    try_read_file(&self);
    png_destroy_read_struct(&self.png, &self.info, NULL);
    /* libpng only warns of a wrong deflate checksum that comes after the last row. */
    if (job->ok && job->damaged)
        job->ok = pf_png_check_data(outline, job->err);
}
