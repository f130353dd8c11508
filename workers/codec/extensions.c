#include "workers/codec/extensions.h"

#include <string.h>

#include "workers/base/digest.h"
#include "workers/codec/format.h"

#define NONE PF_FORMAT_COUNT

/* Index files hold digests of sets, so new rows go at the end. */
static const struct extension {
    char lower[PF_EXTENSION_SIZE], upper[PF_EXTENSION_SIZE];
    pf_format format;
} extensions[] = {
    // clang-format off
    /* ImageFolder's, in its order */
    {".jpg", ".JPG", PF_FORMAT_JPEG},   {".jpeg", ".JPEG", PF_FORMAT_JPEG},
    {".png", ".PNG", PF_FORMAT_PNG},    {".ppm", ".PPM", PF_FORMAT_PNM},
    {".bmp", ".BMP", PF_FORMAT_BMP},    {".pgm", ".PGM", PF_FORMAT_PNM},
    {".tif", ".TIF", PF_FORMAT_TIFF},   {".tiff", ".TIFF", PF_FORMAT_TIFF},
    {".webp", ".WEBP", PF_FORMAT_WEBP},

    {".jfif", ".JFIF", PF_FORMAT_JPEG}, {".jpe", ".JPE", PF_FORMAT_JPEG},
    {".jif", ".JIF", PF_FORMAT_JPEG},   {".apng", ".APNG", PF_FORMAT_PNG},
    {".dib", ".DIB", PF_FORMAT_BMP},    {".pbm", ".PBM", PF_FORMAT_PNM},
    {".pnm", ".PNM", PF_FORMAT_PNM},    {".gif", ".GIF", PF_FORMAT_GIF},
    {".avif", ".AVIF", PF_FORMAT_AVIF}, {".npy", ".NPY", PF_FORMAT_NPY},
    {".btf", ".BTF", PF_FORMAT_TIFF},   {".tf8", ".TF8", PF_FORMAT_TIFF},

    {".heic", "", NONE}, {".heif", "", NONE}, {".hif", "", NONE}, {".jxl", "", NONE},
    {".jp2", "", NONE},  {".j2k", "", NONE},  {".jpx", "", NONE}, {".dcm", "", NONE},
    {".exr", "", NONE},  {".pfm", "", NONE},  {".pam", "", NONE}, {".tga", "", NONE},
    {".qoi", "", NONE},  {".psd", "", NONE},  {".svg", "", NONE}, {".dng", "", NONE},
    {".cr2", "", NONE},  {".cr3", "", NONE},  {".nef", "", NONE}, {".arw", "", NONE},
    {".orf", "", NONE},  {".raf", "", NONE},  {".rw2", "", NONE}, {".pef", "", NONE},
    {".jxr", "", NONE},  {".pcx", "", NONE},  {".czi", "", NONE}, {".nd2", "", NONE},
    {".lif", "", NONE},  {".lsm", "", NONE},  {".svs", "", NONE}, {".ndpi", "", NONE},
    {".fits", "", NONE},
    // clang-format on
};

enum { KNOWN = PF_COUNT(extensions), OF_IMAGEFOLDER = 9 };
_Static_assert(KNOWN <= 64, "a set has a bit for each");

static pf_extension_kind kind_at(size_t number)
{
    pf_format format = extensions[number].format;
    if (number < OF_IMAGEFOLDER)
        return PF_OF_IMAGEFOLDER;
    if (format == NONE || !pf_codec_of(format))
        return PF_OF_UNREADABLE;
    return format == PF_FORMAT_NPY ? PF_OF_ARRAYS : PF_OF_OTHER_IMAGES;
}

static bool is_image_at(size_t number)
{
    return number < KNOWN && (kind_at(number) & (PF_OF_IMAGEFOLDER | PF_OF_OTHER_IMAGES));
}

static pf_extensions set_of(size_t number)
{
    return number < KNOWN ? (pf_extensions)1 << number : 0;
}

/* Of the letters after a dot; KNOWN if they are none of these. */
static size_t number_of_letters(const char *letters, size_t length)
{
    char lower[PF_EXTENSION_SIZE] = ".";
    if (1 + length >= sizeof lower)
        return KNOWN;
    /* Not tolower(): in a Turkish locale, "TIF" is not "tif". */
    for (size_t i = 0; i < length; i++)
        lower[1 + i] =
            letters[i] >= 'A' && letters[i] <= 'Z' ? (char)(letters[i] - 'A' + 'a') : letters[i];
    size_t number = 0;
    while (number < KNOWN && memcmp(lower, extensions[number].lower, sizeof lower) != 0)
        number++;
    return number;
}

static size_t number_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? number_of_letters(dot + 1, strlen(dot + 1)) : KNOWN;
}

pf_extensions pf_extensions_of(unsigned kinds)
{
    pf_extensions set = 0;
    for (size_t number = 0; number < KNOWN; number++)
        set |= kind_at(number) & kinds ? set_of(number) : 0;
    return set;
}

pf_extensions pf_extension_of(const char *name)
{
    return set_of(number_of(name));
}

bool pf_name_is_image(const char *name)
{
    return is_image_at(number_of(name));
}

pf_format pf_format_of_name(const char *name)
{
    size_t number = number_of(name);
    return number < KNOWN ? extensions[number].format : NONE;
}

const char *pf_extension_at(size_t number)
{
    for (size_t at = 0; at < 2 * KNOWN; at++) {
        if (is_image_at(at % KNOWN) && number-- == 0)
            return at < KNOWN ? extensions[at].lower : extensions[at - KNOWN].upper;
    }
    return NULL;
}

pf_extensions_text pf_extensions_text_of(pf_extensions set)
{
    pf_extensions_text list = {""};
    _Static_assert(KNOWN * PF_EXTENSION_SIZE < sizeof list.text, "all of them fit");
    char *end = list.text;
    for (size_t number = 0; number < KNOWN; number++) {
        if (set & set_of(number))
            end = stpcpy(stpcpy(end, end > list.text ? " " : ""), extensions[number].lower);
    }
    return list;
}

/* ---- The option ---- */

/* "jpg", ".jpg", "*.JPG", or ImageFolder's word. */
static pf_extensions read_word(const char *word, size_t length)
{
    if (length == strlen(PF_IMAGEFOLDER) && strncasecmp(word, PF_IMAGEFOLDER, length) == 0)
        return pf_extensions_of(PF_OF_IMAGEFOLDER);
    size_t lead = strspn(word, "*.");
    return set_of(number_of_letters(word + lead, length - lead));
}

bool pf_file_filter_read(const char *option, pf_file_filter *filter, pinfeed_error *err)
{
    static const char separators[] = ", \t";
    pf_extensions readable = pf_extensions_of(PF_OF_IMAGEFOLDER | PF_OF_OTHER_IMAGES);
    *filter = (pf_file_filter){readable, pf_extensions_of(PF_OF_UNREADABLE)};
    if (!option)
        return true;
    *filter = (pf_file_filter){0};
    const char *word = option + strspn(option, separators);
    do {
        size_t length = strcspn(word, separators);
        pf_extensions named = read_word(word, length);
        if (!named)
            return pf_fail(err, PINFEED_ERROR_USAGE,
                           "extensions: \"%.*s\" is not an image's; give " PF_IMAGEFOLDER
                           ", or some of %s, with commas between them",
                           (int)PF_MIN(length, 40), word,
                           pf_extensions_text_of(readable | pf_extensions_of(PF_OF_ARRAYS)).text);
        filter->listed |= named;
        word += length + strspn(word + length, separators);
    } while (*word);
    return true;
}

bool pf_refuse_extension(const char *name, pinfeed_error *err)
{
    bool lacks_library = pf_format_of_name(name) != NONE;
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "%s cannot read %s images; convert them, or say which files are samples, such "
                   "as with --extensions jpg,png or --extensions " PF_IMAGEFOLDER,
                   lacks_library ? "this build of pinfeed" : "pinfeed",
                   extensions[number_of(name)].lower);
}

/* Release 0.1.0 kept the stamp itself. */
uint64_t pf_file_filter_stamp(pf_file_filter filter, uint64_t stamp)
{
    if (!stamp || (filter.listed == pf_extensions_of(PF_OF_IMAGEFOLDER) && !filter.refused))
        return stamp;
    return pf_digest_number(pf_digest_number(stamp, filter.listed), filter.refused);
}
