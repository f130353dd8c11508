#include "workers/codec/foreign.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "workers/codec/format.h"

typedef struct signature {
    size_t at;
    const char *bytes;
    size_t length;
    const char *name, *remedy;
} signature;

#define AT(offset, literal) offset, literal, sizeof(literal) - 1

static const char convert[] = "convert it to JPEG or PNG";
static const char unpack[] = "unpack it";
static const char download[] = "its download probably failed";
static const char add_libwebp[] = "install libwebp (Debian: libwebp-dev) and build pinfeed again";
static const char add_libtiff[] =
    "install libtiff 4.5 or later (Debian: libtiff-dev) and build pinfeed again";
static const char add_giflib[] = "install giflib (Debian: libgif-dev) and build pinfeed again";
static const char add_libavif[] = "install libavif (Debian: libavif-dev) and build pinfeed again";

/* The first match wins, so short signatures come last. */
static const signature signatures[] = {
    {AT(0, "version https://git-lfs"), "a Git LFS pointer", "fetch the image with `git lfs pull`"},
    {AT(0, "/annex/objects/"), "a git-annex pointer", "fetch the image with `git annex get`"},
    {AT(0, "\0\5\26\7"), "macOS metadata (AppleDouble)", "remove it"},
    {AT(0, "\x89PNG"), "a PNG file with a damaged signature", "was it copied as text?"},
    {AT(12, "IHDR"), "a PNG file with a damaged signature", "fetch it again"},
    {AT(0, "GIF87a"), "a GIF image", add_giflib},
    {AT(0, "GIF89a"), "a GIF image", add_giflib},
    {AT(8, "WEBP"), "a WebP image", add_libwebp},
    {AT(0, "II*\0"), "a TIFF image", add_libtiff},
    {AT(0, "MM\0*"), "a TIFF image", add_libtiff},
    {AT(0, "II+\0"), "a BigTIFF image", add_libtiff},
    {AT(0, "MM\0+"), "a BigTIFF image", add_libtiff},
    {AT(4, "ftypavi"), "an AVIF image", add_libavif},
    {AT(4, "ftyphe"), "a HEIC image", convert},
    {AT(4, "ftypmif1"), "a HEIF image (HEIC or AVIF)", convert},
    {AT(4, "ftypmsf1"), "a HEIF image (HEIC or AVIF)", convert},
    {AT(4, "ftyp"), "an MP4 or QuickTime file", convert},
    {AT(4, "JXL "), "a JPEG XL image", convert},
    {AT(4, "jP  "), "a JPEG 2000 image", convert},
    {AT(0, "\xff\x4f\xff\x51"), "a JPEG 2000 image", convert},
    {AT(0, "8BPS"), "a Photoshop document", convert},
    {AT(0, "%PDF"), "a PDF document", convert},
    {AT(128, "DICM"), "a DICOM image", convert},
    {AT(0, "PK\3\4"), "a ZIP archive", unpack},
    {AT(0, "\x1f\x8b"), "a gzip file", unpack},
    {AT(0, "P7\n"), "a PAM image", convert},
    {AT(0, "Pf\n"), "a PFM image", convert},
    {AT(0, "PF\n"), "a PFM image", convert},
    {AT(0, "\xff\x0a"), "a JPEG XL image", convert},
};

/* These may follow white space, in any letter case. */
static const signature text_signatures[] = {
    {AT(0, "<!doctype html"), "an HTML page", download}, {AT(0, "<html"), "an HTML page", download},
    {AT(0, "<head"), "an HTML page", download},          {AT(0, "<svg"), "an SVG drawing", convert},
    {AT(0, "<"), "XML or HTML text", download},          {AT(0, "{\""), "JSON text", download},
};

static pf_bytes skip_blanks(pf_bytes text)
{
    if (pf_bytes_match(text, AT(0, "\xef\xbb\xbf")))
        text = pf_bytes_from(text, 3);
    while (text.size > 0 && isspace(text.data[0]))
        text = pf_bytes_from(text, 1);
    return text;
}

static const signature *find_signature(pf_bytes file)
{
    for (size_t i = 0; i < PF_COUNT(signatures); i++)
        if (pf_bytes_match(file, signatures[i].at, signatures[i].bytes, signatures[i].length))
            return &signatures[i];

    pf_bytes text = skip_blanks(file);
    for (size_t i = 0; i < PF_COUNT(text_signatures); i++) {
        const signature *sign = &text_signatures[i];
        if (text.size >= sign->length &&
            strncasecmp((const char *)text.data, sign->bytes, sign->length) == 0)
            return sign;
    }
    return NULL;
}

void pf_name_foreign_file(pf_bytes file, pinfeed_error *err)
{
    if (file.size == 0) {
        pf_error_set(err, PINFEED_ERROR_DATA, "the file is empty");
        return;
    }
    const signature *sign = find_signature(file);
    if (sign) {
        pf_error_set(err, PINFEED_ERROR_DATA, "this is %s, which cannot be decoded; %s", sign->name,
                     sign->remedy);
        return;
    }
    enum { SHOWN = 8 };
    char start[3 * SHOWN + 1];
    for (size_t i = 0; i < PF_MIN(file.size, SHOWN); i++)
        snprintf(start + 3 * i, sizeof start - 3 * i, " %02x", file.data[i]);
    pf_error_set(err, PINFEED_ERROR_DATA, "not an image of a known format: it starts with%s",
                 start);
}
