#include "workers/formats/text.h"

#include <string.h>

#include "workers/base/size.h"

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

static uint8_t *put_utf8(uint8_t *out, unsigned code)
{
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (uint8_t)(leads[more] | code >> 6 * more);
    while (more-- > 0)
        *out++ = (uint8_t)(0x80 | (code >> 6 * more & 0x3f));
    return out;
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
        out = put_utf8(out, code);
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
