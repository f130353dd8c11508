/* The TIFF format. A file's pages are its bands, one after the other. */
#include "workers/codec/format.h"

#ifdef HAVE_LIBTIFF
#include <endian.h>
#include <libdeflate.h>

#include "workers/codec/tiff/blocks.h"

/* ---- Memory ---- */

/* What libtiff takes for its copy of the tags, and of a block whose bits it has to reverse. */
static size_t tags_bound(pf_bytes file)
{
    return pf_add(file.size, PF_MIB / 2);
}

/* TIFF's own compressions keep a few rows or a small table. The others may hold a block as
 * coefficients, as a window or as 32-bit pixels. */
static size_t library_bound(pf_bytes file, const pf_tiff_outline *page)
{
    int compression = page->compression;
    bool streams = compression <= COMPRESSION_LZW || compression == COMPRESSION_PACKBITS ||
                   compression == COMPRESSION_ADOBE_DEFLATE || compression == COMPRESSION_DEFLATE;
    size_t held = streams && !page->as_rgba ? 0 : pf_mul(pf_tiff_block_size(page), 3);
    /* The window of their default levels. Of a larger one, no more than a block is touched. */
    if (compression == COMPRESSION_LZMA || compression == COMPRESSION_ZSTD)
        held = pf_add(held, 8 * PF_MIB);
    size_t copied = tags_bound(file) - PF_MIN(page->bytes_in_place, file.size);
    return pf_add(pf_add(copied, held),
                  16 * page->blocks + 128 * (size_t)page->block_width + page->row_size);
}

static size_t block_cost(const pf_tiff_outline *page)
{
    return pf_arena_cost(pf_padded_rows(pf_tiff_block_size(page), 1));
}

/* ---- The seek table ---- */

/* It only says that every block of these bytes has been decoded once, without a fault. */
typedef struct voucher {
    char tag[4];
    uint32_t checksum; /* these two are little-endian */
    uint64_t size;
} voucher;

static voucher voucher_for(pf_bytes file)
{
    return (voucher){{'T', 'I', 'F', '1'},
                     htole32(libdeflate_crc32(0, file.data, file.size)),
                     htole64(file.size)};
}

static bool table_serves(const pf_decode_job *job)
{
    if (job->table.size != sizeof(voucher))
        return false;
    voucher own = voucher_for(job->file);
    return memcmp(job->table.data, &own, sizeof own) == 0;
}

/* ---- The format ---- */

static bool recognises(pf_bytes file)
{
    return pf_bytes_match(file, 0, "II*\0", 4) || pf_bytes_match(file, 0, "MM\0*", 4) ||
           pf_bytes_match(file, 0, "II+\0", 4) || pf_bytes_match(file, 0, "MM\0+", 4);
}

static const char *colour_name(const pf_tiff_outline *page)
{
    const pf_tiff_samples *samples = &page->samples;
    if (samples->colours == PF_TIFF_PALETTE)
        return "palette";
    if (samples->colours == PF_TIFF_CMYK)
        return "cmyk";
    return page->multiband
               ? PF_BANDS_NAME
               : pf_colour_name(samples->channels + (samples->alpha > 0), samples->bits);
}

static void count_page(pf_bytes file, const pf_tiff_outline *page, pf_header *header)
{
    size_t bytes = pf_add(block_cost(page), pf_arena_cost(library_bound(file, page)));
    header->library_bytes = PF_MAX(header->library_bytes, bytes);
    header->seekable |=
        page->compression != COMPRESSION_NONE && page->blocks > (size_t)page->planes;
    header->pages++;
}

/* A fault after the first page is left to decode(): a probe may see only the file's ends. */
static bool read_header(pf_tiff_file *file, pf_header *header, pinfeed_error *err)
{
    pf_tiff_outline page;
    if (!pf_tiff_read_outline(file, &page, err))
        return false;
    const pf_tiff_samples *samples = &page.samples;
    *header = (pf_header){
        .width = page.width,
        .height = page.height,
        .channels = samples->channels,
        .orientation = page.orientation,
        .max_shrink = 1,
        .indexed = samples->colours == PF_TIFF_PALETTE,
        .has_alpha = samples->alpha > 0,
        .multiband = page.multiband,
        .colour = colour_name(&page),
        .depth = samples->bits,
        .stored = samples->dtype,
    };
    count_page(file->bytes, &page, header);

    pinfeed_error fault;
    pinfeed_status status;
    while ((status = pf_tiff_next_page(file, &page, &fault)) == PINFEED_OK) {
        header->channels += header->has_alpha + samples->channels + (samples->alpha > 0);
        header->has_alpha = header->indexed = false;
        header->multiband = true;
        header->colour = "pages";
        count_page(file->bytes, &page, header);
    }
    return status != PINFEED_ERROR_MEMORY || pf_fail_memory(err);
}

static bool probe(pf_bytes bytes, const pf_probe_options *options, pf_header *header,
                  pinfeed_error *err)
{
    (void)options;
    pf_tiff_file file;
    if (!pf_tiff_open(&file, bytes, tags_bound(bytes), err))
        return false;
    bool ok = read_header(&file, header, err);
    pf_tiff_close(&file);
    return ok;
}

static size_t scratch(const pf_decode_job *job)
{
    return pf_add(pf_add(pf_region_cost(job), pf_arena_cost(sizeof(voucher))),
                  job->header.library_bytes);
}

static bool decode_pages(pf_tiff_file *file, pf_decode_job *job, uint8_t *out, pf_simd simd)
{
    pf_tiff_outline page;
    if (!pf_tiff_read_outline(file, &page, job->err))
        return false;
    pf_arena scratch = job->scratch;
    pinfeed_status status = PINFEED_OK;
    for (int left = job->header.pages; status == PINFEED_OK; left--) {
        if (left == 0) /* the probe met a fault there, and so it was one of memory */
            return pf_fail_memory(job->err);
        job->scratch = scratch;
        bool alpha = page.samples.alpha && (job->alpha || job->header.pages > 1);
        pf_tiff_page_job page_job = {
            file, &page, job, simd, pf_take_scratch(job, block_cost(&page)), out, alpha};
        if (!page_job.block || !pf_make_room_for_library(job, library_bound(job->file, &page)) ||
            !pf_tiff_decode_page(&page_job))
            return false;
        out += (page.samples.channels + alpha) * job->pixels.channel_stride;
        status = pf_tiff_next_page(file, &page, job->err);
    }
    return status == PINFEED_END;
}

static void decode(pf_decode_job *job, pf_simd simd)
{
    uint8_t *out = pf_take_region(job);
    voucher *table = pf_take_scratch(job, sizeof *table);
    pf_tiff_file file;
    if (!out || !table ||
        !pf_tiff_open(&file, job->file, pf_add(tags_bound(job->file), job->header.library_bytes),
                      job->err))
        return;
    job->used_table = !job->checked && table_serves(job);
    job->checked |= job->used_table;
    job->ok = decode_pages(&file, job, out, simd);
    pf_tiff_close(&file);
    if (job->ok && job->record && !job->checked && !job->damaged) {
        *table = voucher_for(job->file);
        job->new_table = (pf_bytes){(const uint8_t *)table, sizeof *table};
    }
}

const pf_codec pf_tiff_codec = {recognises, probe, scratch, decode};
#endif
