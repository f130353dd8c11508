/* One bright value shows that an image is not too dim, and two colours that it is not blank. The
 * region nearly always has them. Only if it does not is the rest of the image searched. */
#include "workers/codec/loss.h"

#include "workers/codec/format.h"
#include "workers/codec/values.h"

enum {
    /* The search decodes the image in strips of this size, or larger ones if those are too many. */
    STRIP_BYTES = 4 << 20,
    MOST_STRIPS = 16,
    /* An 8-bit level that is out of the lowest sixteenth, however it was rounded. */
    BRIGHT_LEVEL = 17,
};

#define FLOATS_REMEDY "deliver floats (--dtype f32, with no ToDtype(torch.uint8))"

/* ---- The header ---- */

static bool has_room(const pf_header *header, int channels)
{
    if (channels == header->channels + header->has_alpha || channels == header->channels)
        return true;
    bool may_be_opaque = header->has_alpha || header->white > 0;
    return !header->multiband &&
           (channels == 1 || channels == 3 || (channels == 4 && may_be_opaque));
}

/* Unless told otherwise, tifffile saves each row of an array of [H, W, C] as a page. */
static bool may_have_rows_as_pages(const pf_header *header)
{
    return header->width <= PINFEED_MAX_CHANNELS &&
           header->width < PF_MIN(header->height, header->pages);
}

static bool check_bands(const pf_header *header, int channels, pinfeed_error *err)
{
    if (has_room(header, channels))
        return true;
    int bands = header->channels;
    const char *noun = header->pages == bands && bands > 1 ? "pages" : bands > 1 ? "bands" : "band";
    const char *hint = may_have_rows_as_pages(header)
                           ? ". If its pages are the rows of an array, save that with "
                             "planarconfig=\"contig\" and photometric=\"minisblack\""
                           : "";
    if (bands > PINFEED_MAX_CHANNELS)
        return pf_fail(
            err, PINFEED_ERROR_DATA,
            "the image has %d %s, and --channels takes at most %d; save fewer to a file%s", bands,
            noun, PINFEED_MAX_CHANNELS, hint);
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "the image has %d %s, which cannot be delivered as %d channel%s; set channels "
                   "to %d (--channels %d)%s",
                   bands, noun, channels, channels > 1 ? "s" : "", bands, bands, hint);
}

bool pf_check_header_loss(const pf_decode_job *job, pinfeed_error *err)
{
    const pf_header *header = &job->header;
    if (!check_bands(header, job->channels, err))
        return false;
    return job->deep || header->white > 0 ||
           pf_fail(err, PINFEED_ERROR_DATA,
                   "the image has %s values, which have no scale to 8 bits; give the values of "
                   "black and white (--range LOW:HIGH), or " FLOATS_REMEDY,
                   pinfeed_dtype_name(header->stored));
}

/* ---- The pixels ---- */

static bool may_be_dim(const pf_decode_job *job)
{
    return !job->deep && job->header.dtype != PINFEED_U8;
}

static bool drops_alpha(const pf_decode_job *job)
{
    return job->header.has_alpha && !pf_job_keeps_alpha(job);
}

/* What has been seen of some of an image's channels. */
typedef struct search {
    int first, count;  /* the channels */
    double bright;     /* it may end once a value reaches this, */
    bool wants_change; /* and, if this is set, two pixels differ */

    double most;
    bool has_begun, has_change;
    uint8_t pixel[PINFEED_MAX_CHANNELS * sizeof(float)]; /* the first */
} search;

static bool has_ended(const search *self)
{
    return self->most >= self->bright && (self->has_change || !self->wants_change);
}

static void search_pixels(search *self, pf_image pixels)
{
    size_t size = (size_t)(self->count * pixels.channel_stride);
    for (int y = 0; y < pixels.height; y++) {
        const uint8_t *at =
            pixels.data + y * pixels.row_stride + self->first * pixels.channel_stride;
        for (int x = 0; x < pixels.width; x++, at += pixels.pixel_stride) {
            if (!self->has_begun)
                memcpy(self->pixel, at, size);
            else if (memcmp(self->pixel, at, size) == 0)
                continue;
            self->has_change = self->has_begun;
            self->has_begun = true;
            for (size_t byte = 0; byte < size; byte += pixels.channel_stride) {
                double value = pf_value_at(at + byte, pixels.dtype);
                self->most = value > self->most ? value : self->most;
            }
            if (has_ended(self))
                return;
        }
    }
}

/* A job for the image's last strip, as it is stored. */
static pf_decode_job last_strip(const pf_decode_job *job, bool alpha)
{
    pf_decode_job strip = pf_stored_job(job);
    const pf_header *header = &strip.header;
    strip.alpha = alpha;
    strip.channels = header->channels + alpha;
    strip.record = false;
    strip.checked = true;
    int64_t rows = STRIP_BYTES / (header->width * (int64_t)pf_pixel_size(&strip));
    rows = PF_CLAMP(rows, pf_div_up(header->height, MOST_STRIPS), header->height);
    strip.region = (pf_rect){0, header->height - (int)rows, header->width, (int)rows};
    return strip;
}

static bool search_image(search *self, const pf_decode_job *job, bool alpha, pf_simd simd)
{
    pf_decode_job next = last_strip(job, alpha);
    while (next.region.height > 0 && !has_ended(self)) {
        pf_decode_job strip = next;
        pf_codec_of(strip.header.format)->decode(&strip, simd);
        if (!strip.ok)
            return false;
        search_pixels(self, strip.pixels);
        next.region.height = PF_MIN(next.region.height, next.region.y);
        next.region.y -= next.region.height;
    }
    return true;
}

static bool check_alpha(const pf_decode_job *job, pf_simd simd)
{
    search alpha = {.first = job->header.channels, .count = 1, .wants_change = true};
    if (!search_image(&alpha, job, true, simd))
        return false;
    int channels = job->header.multiband ? job->header.channels + 1 : 4;
    return !alpha.has_change ||
           pf_fail(job->err, PINFEED_ERROR_DATA,
                   "the image has one colour, and its content only in its alpha; set channels to "
                   "%d (--channels %d) to keep that",
                   channels, channels);
}

/* An image of nothing but zeros loses nothing. */
static bool check_image(const pf_decode_job *job, pf_simd simd)
{
    const pf_header *header = &job->header;
    search colours = {
        .count = header->channels,
        .bright = may_be_dim(job) ? (header->white + 1) / 16 : 0,
        .wants_change = drops_alpha(job),
    };
    if (!search_image(&colours, job, pf_job_keeps_alpha(job), simd))
        return false;
    if (colours.most > 0 && colours.most < colours.bright)
        return pf_fail(
            job->err, PINFEED_ERROR_DATA,
            "the image's highest value is %.0f of %.0f, so in 8 bits it would be nearly "
            "black; give the values of black and white (such as --range 0:%.0f), or " FLOATS_REMEDY,
            colours.most, header->white, colours.bright - 1);
    return colours.has_change || !colours.wants_change || check_alpha(job, simd);
}

void pf_check_pixel_loss(pf_decode_job *job, pf_simd simd)
{
    search region = {
        .count = job->header.multiband ? job->header.channels
                                       : PF_MIN(job->header.channels, job->channels),
        .bright = may_be_dim(job) ? BRIGHT_LEVEL : 0,
        .wants_change = drops_alpha(job),
    };
    if (!has_ended(&region) && !pf_rect_is_empty(job->region))
        search_pixels(&region, job->pixels);
    if (has_ended(&region))
        return;
    job->ok = check_image(job, simd);
    if (job->ok)
        pf_decode_unchecked(job, simd); /* the strips took the region's place */
}

size_t pf_pixel_loss_scratch(const pf_decode_job *job)
{
    if (!may_be_dim(job) && !drops_alpha(job))
        return 0;
    const pf_codec *codec = pf_codec_of(job->header.format);
    pf_decode_job colours = last_strip(job, pf_job_keeps_alpha(job));
    pf_decode_job alpha = last_strip(job, job->header.has_alpha);
    size_t for_colours = codec->scratch(&colours), for_alpha = codec->scratch(&alpha);
    return PF_MAX(for_colours, for_alpha);
}
