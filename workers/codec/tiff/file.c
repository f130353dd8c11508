#include "workers/codec/format.h"

#ifdef HAVE_LIBTIFF
#include <errno.h>

#include "workers/codec/tiff/file.h"

static tmsize_t read_bytes(thandle_t opaque, void *out, tmsize_t size)
{
    pf_tiff_file *file = opaque;
    if (size < 0 || file->position >= file->bytes.size)
        return 0;
    size_t count = PF_MIN((size_t)size, file->bytes.size - file->position);
    memcpy(out, file->bytes.data + file->position, count);
    file->position += count;
    return (tmsize_t)count;
}

static tmsize_t write_nothing(thandle_t opaque, void *bytes, tmsize_t size)
{
    (void)opaque, (void)bytes, (void)size;
    return -1;
}

static toff_t seek(thandle_t opaque, toff_t offset, int whence)
{
    pf_tiff_file *file = opaque;
    if (whence != SEEK_SET)
        offset += whence == SEEK_CUR ? file->position : file->bytes.size;
    return file->position = offset;
}

static int close_nothing(thandle_t opaque)
{
    (void)opaque;
    return 0;
}

static toff_t size_of(thandle_t opaque)
{
    return ((pf_tiff_file *)opaque)->bytes.size;
}

/* With this, libtiff decodes strips where they lie. */
static int map(thandle_t opaque, void **base, toff_t *size)
{
    pf_tiff_file *file = opaque;
    *base = (void *)file->bytes.data;
    *size = file->bytes.size;
    return true;
}

/* Returning true keeps libtiff from calling the process's handlers too. */
__attribute__((format(printf, 4, 0))) static int
note_error(TIFF *handle, void *opaque, const char *module, const char *format, va_list arguments)
{
    (void)handle, (void)module;
    pf_tiff_file *file = opaque;
    if (!file->complaint[0])
        vsnprintf(file->complaint, sizeof file->complaint, format, arguments);
    return true;
}

/* Most warnings are about harmless tags and old habits. Two decoders warn of damage, though, and
 * libtiff makes an image grey if it cannot read the palette. */
__attribute__((format(printf, 4, 0))) static int
note_warning(TIFF *handle, void *opaque, const char *module, const char *format, va_list arguments)
{
    (void)handle;
    pf_tiff_file *file = opaque;
    char text[sizeof file->complaint];
    vsnprintf(text, sizeof text, format, arguments);
    bool damage = module && (strcmp(module, "JPEGLib") == 0 || strncmp(module, "Fax", 3) == 0);
    file->lost_colour_map |= strstr(text, "\"ColorMap\"; tag ignored") != NULL;
    if ((damage || file->lost_colour_map) && !file->complaint[0])
        memcpy(file->complaint, text, sizeof text);
    return true;
}

bool pf_tiff_open(pf_tiff_file *file, pf_bytes bytes, size_t most_bytes, pinfeed_error *err)
{
    *file = (pf_tiff_file){.bytes = bytes};
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return pf_fail_memory(err);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, (tmsize_t)PF_MIN(most_bytes, PTRDIFF_MAX));
    TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note_warning, file);
    errno = 0;
    file->handle = TIFFClientOpenExt("TIFF", "r", file, read_bytes, write_nothing, seek,
                                     close_nothing, size_of, map, NULL, options);
    TIFFOpenOptionsFree(options);
    if (file->handle && pf_tiff_lost_palette(file))
        pf_tiff_close(file);
    return file->handle || pf_tiff_fail(file, err);
}

void pf_tiff_close(pf_tiff_file *file)
{
    TIFFClose(file->handle);
    file->handle = NULL;
}

/* 0 beyond the file's end. */
static uint64_t number_at(const pf_tiff_file *file, uint64_t offset, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; pf_add(offset, size) <= file->bytes.size && i < size; i++)
        number = number << 8 |
                 file->bytes.data[offset + (TIFFIsBigEndian(file->handle) ? i : size - 1 - i)];
    return number;
}

unsigned pf_tiff_written_tag(const pf_tiff_file *file, unsigned tag)
{
    bool is_big = TIFFIsBigTIFF(file->handle);
    size_t count_size = is_big ? 8 : 2, value_at = is_big ? 12 : 8, entry_size = is_big ? 20 : 12;
    uint64_t at = TIFFCurrentDirOffset(file->handle), left = number_at(file, at, count_size);
    for (at += count_size; left > 0 && at < file->bytes.size; left--, at += entry_size) {
        if (number_at(file, at, 2) == tag)
            return (unsigned)number_at(file, at + value_at,
                                       number_at(file, at + 2, 2) == TIFF_LONG ? 4 : 2);
    }
    return 0;
}

bool pf_tiff_fail(const pf_tiff_file *file, pinfeed_error *err)
{
    if (errno == ENOMEM) /* libtiff has no error codes, but malloc leaves one */
        return pf_fail_memory(err);
    return pf_fail(err, PINFEED_ERROR_DATA, "the TIFF file is truncated or damaged: %s",
                   file->complaint[0] ? file->complaint : "its image data cannot be decoded");
}
#endif
