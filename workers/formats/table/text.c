#include "workers/formats/table/text.h"

#include <iconv.h>
#include <inttypes.h>
#include <string.h>

#include "workers/base/size.h"
#include "workers/base/utf8.h"

#define UTF8_MARK "\xef\xbb\xbf"

/* No encoding's byte becomes more than three of UTF-8. */
enum { DOS_END = 0x1a, ESCAPE = 0x1b, MOST_GROWTH = 3 };

bool pf_text_detect(const uint8_t *lead, size_t size)
{
    if (size >= 2 && (memcmp(lead, "\xff\xfe", 2) == 0 || memcmp(lead, "\xfe\xff", 2) == 0))
        return true;
    for (size_t at = 0; at < size; at++) {
        uint8_t byte = lead[at];
        bool is_half_of_wide = byte == 0 && size > 1 && lead[at ? at - 1 : 1] != 0;
        if (byte < ' ' && (byte < '\t' || byte > '\r') && byte != DOS_END && byte != ESCAPE &&
            !is_half_of_wide)
            return false;
    }
    return true;
}

/* Where it stops short of the end, the result ends in a byte that is no UTF-8. */
static bool convert(pf_storage *file, const char *encoding, pinfeed_error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "encoding: \"%s\" is unknown; `iconv -l` lists the names", encoding);
    pf_storage text;
    size_t left = file->size, room = pf_mul(left, MOST_GROWTH);
    bool ok = pf_storage_reserve(&text, pf_add(room, 1), file->allowance, err);
    if (ok) {
        char *in = (char *)file->data, *out = (char *)text.owned;
        if (iconv(converter, &in, &left, &out, &room) == (size_t)-1)
            *out++ = '\xff';
        pf_storage_trim(&text, (size_t)(out - (char *)text.owned));
        pf_storage_replace(file, text);
    }
    iconv_close(converter);
    return ok;
}

static const char *end_of_utf8(const char *at, const char *end)
{
    if (memchr(at, '\0', (size_t)PF_MIN(end - at, 4))) /* UTF-16 can pass for it otherwise */
        return at;
    for (size_t length = 1; at < end && length > 0; at += length) {
        for (uint64_t word; end - at > 8; at += 8) {
            memcpy(&word, at, 8);
            if (word & 0x8080808080808080)
                break;
        }
        uint8_t padded[5] = {0};
        memcpy(padded, at, PF_MIN((size_t)(end - at), sizeof padded - 1));
        length = pf_utf8_decode(padded, &(uint32_t){0});
    }
    return at;
}

bool pf_text_load(pf_storage *file, const char *encoding, const char **start, const char **end,
                  pinfeed_error *err)
{
    bool is_foreign = encoding && strcasecmp(encoding, "UTF-8") != 0;
    if (!pf_storage_load(file, err) || (is_foreign && !convert(file, encoding, err)))
        return false;
    *start = (const char *)file->data;
    *end = *start + file->size;
    while (*end - *start >= 3 && memcmp(*start, UTF8_MARK, 3) == 0)
        *start += 3;
    *end -= *end > *start && (*end)[-1] == DOS_END;
    const char *stop = encoding ? end_of_utf8(*start, *end) : *end;
    return stop == *end ||
           pf_fail(err, PINFEED_ERROR_DATA,
                   "line %" PRId64 " is not %s text; set encoding to the file's own, such as "
                   "cp1252, cp1251, shift_jis or utf-16",
                   pf_line_ends(*start, stop) + 1, encoding);
}
