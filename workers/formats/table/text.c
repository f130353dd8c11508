#include "workers/formats/table/text.h"

#include <string.h>

#include "workers/base/size.h"
#include "workers/base/utf8.h"

#define UTF8_MARK "\xef\xbb\xbf"
enum { DOS_END = 0x1a };

typedef enum encoding { BYTES, UTF16_LITTLE, UTF16_BIG } encoding;

/* Without a byte order mark, UTF-16 shows in the zero halves of its first characters. */
static encoding encoding_of(const uint8_t *lead, size_t size)
{
    if (size < 4)
        return BYTES;
    if ((lead[0] == 0xff && lead[1] == 0xfe) || (lead[0] && !lead[1] && lead[2] && !lead[3]))
        return UTF16_LITTLE;
    if ((lead[0] == 0xfe && lead[1] == 0xff) || (!lead[0] && lead[1] && !lead[2] && lead[3]))
        return UTF16_BIG;
    return BYTES;
}

static unsigned unit_at(const uint8_t *at, encoding kind)
{
    return kind == BYTES ? at[0] : kind == UTF16_BIG ? at[0] << 8 | at[1] : at[1] << 8 | at[0];
}

bool pf_text_detect(const uint8_t *lead, size_t size)
{
    encoding kind = encoding_of(lead, size);
    size_t width = kind == BYTES ? 1 : 2;
    for (size_t at = 0; at + width <= size; at += width) {
        unsigned unit = unit_at(lead + at, kind);
        if (unit < ' ' && unit != DOS_END && (unit < '\t' || unit > '\r'))
            return false;
    }
    return true;
}

static bool from_utf16(pf_storage *file, encoding kind, pinfeed_error *err)
{
    pf_storage text;
    if (!pf_storage_allocate(&text, pf_mul(file->size / 2, 3), err))
        return false;
    uint8_t *out = text.owned;
    for (size_t at = 0; at + 2 <= file->size; at += 2) {
        unsigned code = unit_at(file->data + at, kind);
        unsigned next = at + 4 <= file->size ? unit_at(file->data + at + 2, kind) : 0;
        if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            at += 2;
        }
        out = pf_utf8_put(out, code);
    }
    text.size = (uint64_t)(out - text.data);
    pf_storage_replace(file, text);
    return true;
}

bool pf_text_load(pf_storage *file, const char **start, const char **end, pinfeed_error *err)
{
    if (!pf_storage_load(file, err))
        return false;
    encoding kind = encoding_of(file->data, file->size);
    if (kind != BYTES && !from_utf16(file, kind, err))
        return false;
    *start = (const char *)file->data;
    *end = *start + file->size;
    size_t mark = strlen(UTF8_MARK);
    while ((size_t)(*end - *start) >= mark && memcmp(*start, UTF8_MARK, mark) == 0)
        *start += mark;
    if (*end > *start && (*end)[-1] == DOS_END)
        --*end;
    return true;
}

/* ---- Windows-1252 ---- */

/* The length of the character at `at`, or 0 if the bytes there are not UTF-8. */
static size_t utf8_length(const char *at, const char *end)
{
    if ((uint8_t)*at < 0x80)
        return 1;
    uint8_t padded[5] = {0};
    uint32_t code;
    memcpy(padded, at, PF_MIN((size_t)(end - at), sizeof padded - 1));
    return pf_utf8_decode(padded, &code);
}

static uint32_t from_windows(uint8_t byte)
{
    static const uint16_t not_latin_1[0x20] = {
        0x20ac, 0x0081, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
        0x2039, 0x0152, 0x008d, 0x017d, 0x008f, 0x0090, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0x009d, 0x017e, 0x0178,
    };
    return byte < 0xa0 ? not_latin_1[byte - 0x80] : byte;
}

bool pf_text_make_utf8(pf_storage *file, const char **start, const char **end, bool *changed,
                       pinfeed_error *err)
{
    size_t strays = 0, length;
    for (const char *at = *start; at < *end; at += PF_MAX(length, 1)) {
        length = utf8_length(at, *end);
        strays += length == 0;
    }
    *changed = strays > 0;
    if (!*changed)
        return true;

    pf_storage text;
    if (!pf_storage_allocate(&text, pf_add((size_t)(*end - *start), pf_mul(strays, 2)), err))
        return false;
    uint8_t *out = text.owned;
    for (const char *at = *start; at < *end; at += PF_MAX(length, 1)) {
        length = utf8_length(at, *end);
        out = length ? mempcpy(out, at, length) : pf_utf8_put(out, from_windows((uint8_t)*at));
    }
    pf_storage_replace(file, text);
    *start = (const char *)text.data;
    *end = (const char *)out;
    return true;
}
