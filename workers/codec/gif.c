/* The GIF format: a file's first frame, on its canvas. giflib reads all of that frame, a row at a
 * time, and nothing after it. */
#include "workers/codec/format.h"

#ifdef HAVE_GIFLIB
#include <gif_lib.h>

#include "workers/codec/values.h"

/* What giflib takes from malloc, rounded up. */
enum { LIBRARY_BYTES = 32 << 10 };

/* It must not move while it is open. */
typedef struct reader {
    GifFileType *gif; /* at the first frame's pixels */
    pf_bytes rest;
    bool out_of_data;
    int transparent; /* an index, or NO_TRANSPARENT_COLOR */
} reader;

static int read_bytes(GifFileType *gif, GifByteType *out, int size)
{
    reader *self = gif->UserData;
    size_t given = PF_MIN((size_t)size, self->rest.size);
    memcpy(out, self->rest.data, given);
    self->rest = pf_bytes_from(self->rest, given);
    self->out_of_data |= given < (size_t)size;
    return (int)given;
}

static bool fail(const reader *self, int code, pinfeed_error *err)
{
    if (self->out_of_data)
        return pf_fail(err, PINFEED_ERROR_DATA, "the GIF file is truncated");
    if (code == D_GIF_ERR_NOT_ENOUGH_MEM)
        return pf_fail_memory(err);
    const char *cause = GifErrorString(code);
    return pf_fail(err, PINFEED_ERROR_DATA, "the GIF file is damaged: %s",
                   cause ? cause : "it has no image");
}

static bool read_extension(reader *self)
{
    int kind;
    GifByteType *block; /* its size, and then its bytes */
    if (!DGifGetExtension(self->gif, &kind, &block))
        return false;
    GraphicsControlBlock control;
    if (block && kind == GRAPHICS_EXT_FUNC_CODE && DGifExtensionToGCB(*block, block + 1, &control))
        self->transparent = control.TransparentColor;
    while (block)
        if (!DGifGetExtensionNext(self->gif, &block))
            return false;
    return true;
}

/* As in Pillow, stray bytes between records do no harm. */
static bool next_record(reader *self, GifRecordType *type)
{
    static const char starts[] = {',', '!', ';'};
    while (self->rest.size > 0 && !memchr(starts, self->rest.data[0], sizeof starts))
        self->rest = pf_bytes_from(self->rest, 1);
    return DGifGetRecordType(self->gif, type);
}

static bool find_frame(reader *self)
{
    GifRecordType type;
    while (next_record(self, &type)) {
        if (type == IMAGE_DESC_RECORD_TYPE)
            return DGifGetImageDesc(self->gif);
        if (type != EXTENSION_RECORD_TYPE || !read_extension(self))
            break;
    }
    return false;
}

static void close_reader(reader *self)
{
    DGifCloseFile(self->gif, NULL);
}

static bool open_reader(reader *self, pf_bytes file, pinfeed_error *err)
{
    *self = (reader){.rest = file, .transparent = NO_TRANSPARENT_COLOR};
    int code = 0;
    self->gif = DGifOpen(self, read_bytes, &code);
    if (!self->gif)
        return fail(self, code, err);
    if (find_frame(self))
        return true;
    code = self->gif->Error;
    close_reader(self);
    return fail(self, code, err);
}

/* With no palette, the indices are levels of grey. */
static void read_palette(const reader *self, pf_palette *palette)
{
    const GifFileType *gif = self->gif;
    const ColorMapObject *map = gif->Image.ColorMap ? gif->Image.ColorMap : gif->SColorMap;
    for (int i = 0; i < (int)PF_COUNT(palette->colours); i++) {
        uint8_t *colour = palette->colours[i];
        memset(colour, map ? 0 : i, 3);
        if (map && i < map->ColorCount)
            memcpy(colour, &map->Colors[i], 3);
        colour[3] = i == self->transparent ? 0 : UINT8_MAX;
    }
}

/* Fills the region's indices. `line` has room for a row of the canvas. */
static bool read_frame(const reader *self, pf_rect region, uint8_t *line, uint8_t *indices)
{
    static const struct pass {
        int first, step;
    } whole[] = {{0, 1}, {0}}, interlaced[] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}, {0}};

    const GifImageDesc *frame = &self->gif->Image;
    int around = PF_MAX(self->transparent, 0); /* as in Pillow, which has no use for a background */
    memset(line, around, (size_t)region.x + region.width);
    memset(indices, around, pf_rect_area(region));
    for (const struct pass *pass = frame->Interlace ? interlaced : whole; pass->step; pass++) {
        for (int y = pass->first; y < frame->Height; y += pass->step) {
            if (!DGifGetLine(self->gif, line + frame->Left, frame->Width))
                return false;
            int row = frame->Top + y - region.y;
            if (row >= 0 && row < region.height)
                memcpy(indices + (size_t)row * region.width, line + region.x, region.width);
        }
    }
    return true;
}

/* ---- The format ---- */

static bool recognises(pf_bytes file)
{
    return pf_bytes_match(file, 0, "GIF87a", 6) || pf_bytes_match(file, 0, "GIF89a", 6);
}

static bool probe(pf_bytes file, const pf_probe_options *options, pf_header *header,
                  pinfeed_error *err)
{
    (void)options;
    reader self;
    if (!open_reader(&self, file, err))
        return false;
    GifImageDesc frame = self.gif->Image;
    *header = (pf_header){
        .width = PF_MAX(self.gif->SWidth, frame.Left + frame.Width),
        .height = PF_MAX(self.gif->SHeight, frame.Top + frame.Height),
        .channels = 3,
        .orientation = 1,
        .max_shrink = 1,
        .indexed = true,
        .has_alpha = self.transparent != NO_TRANSPARENT_COLOR,
        .colour = "palette",
        .depth = 8,
    };
    close_reader(&self);
    return pf_check_sides(frame.Width, frame.Height, err);
}

static size_t scratch(const pf_decode_job *job)
{
    return pf_region_cost(job) + pf_arena_cost(pf_rect_area(job->region)) +
           pf_arena_cost(job->header.width) + LIBRARY_BYTES;
}

static void decode(pf_decode_job *job, pf_simd simd)
{
    (void)simd;
    pf_rect region = job->region;
    uint8_t *out = pf_take_region(job);
    uint8_t *indices = job->raw ? out : pf_take_scratch(job, pf_rect_area(region));
    uint8_t *line = pf_take_scratch(job, job->header.width);
    reader self;
    if (!out || !indices || !line || !open_reader(&self, job->file, job->err))
        return;
    job->ok = read_frame(&self, region, line, indices) || fail(&self, self.gif->Error, job->err);
    pf_palette palette;
    read_palette(&self, &palette);
    close_reader(&self);
    for (ptrdiff_t y = 0; job->ok && !job->raw && y < region.height; y++)
        pf_look_up(&palette, indices + y * region.width, region.width, job->channels,
                   out + y * job->pixels.row_stride);
}

const pf_codec pf_gif_codec = {recognises, probe, scratch, decode};
#endif
