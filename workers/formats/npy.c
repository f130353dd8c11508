#include "workers/formats/npy.h"

#include <inttypes.h>
#include <string.h>

#include "workers/base/size.h"

enum {
    MAGIC_SIZE = sizeof PF_NPY_MAGIC - 1,
    LENGTH_AT = MAGIC_SIZE + 2,
    LONGEST_HEADER = 1 << 20,
    LONGEST_WORD = 32,
};

typedef struct parser {
    const uint8_t *start, *at, *end;
    pinfeed_error *err;
} parser;

static bool take(parser *text, const char *token)
{
    while (text->at < text->end && (*text->at == ' ' || *text->at == '\t' || *text->at == '\n'))
        text->at++;
    size_t length = strlen(token);
    if ((size_t)(text->end - text->at) < length || memcmp(text->at, token, length) != 0)
        return false;
    text->at += length;
    return true;
}

static bool fail_expected(const parser *text, const char *what)
{
    return pf_fail(text->err, PINFEED_ERROR_DATA,
                   "the .npy header is damaged: expected %s at byte %td of its %td", what,
                   text->at - text->start, text->end - text->start);
}

static bool expect(parser *text, const char *token)
{
    return take(text, token) || fail_expected(text, token);
}

static bool parse_string(parser *text, char word[LONGEST_WORD])
{
    if (!take(text, "'") && !take(text, "\""))
        return fail_expected(text, "a string");
    const uint8_t *close = memchr(text->at, text->at[-1], (size_t)(text->end - text->at));
    if (!close || close - text->at >= LONGEST_WORD)
        return fail_expected(text, "a short string");
    memset(word, 0, LONGEST_WORD);
    memcpy(word, text->at, (size_t)(close - text->at));
    text->at = close + 1;
    return true;
}

static const char *refusal(char kind)
{
    switch (kind) {
    case 'O':
        return "Python objects, and pinfeed runs no pickle";
    case 'S':
    case 'U':
        return "strings";
    case 'M':
    case 'm':
        return "dates or durations";
    case 'c':
        return "complex numbers";
    default:
        return "a type that pinfeed does not read";
    }
}

static bool parse_type(parser *text, pf_array_view *view)
{
    static const char *const codes[] = {
        [PINFEED_U8] = "u1",  [PINFEED_I8] = "i1",  [PINFEED_U16] = "u2", [PINFEED_I16] = "i2",
        [PINFEED_U32] = "u4", [PINFEED_I32] = "i4", [PINFEED_U64] = "u8", [PINFEED_I64] = "i8",
        [PINFEED_F16] = "f2", [PINFEED_F32] = "f4", [PINFEED_F64] = "f8", [PINFEED_BOOL] = "b1",
    };
    if (take(text, "["))
        return pf_fail(
            text->err, PINFEED_ERROR_DATA,
            "it holds records with named fields; save each field as an array of numbers");
    char word[LONGEST_WORD];
    if (!parse_string(text, word))
        return false;
    const char *code = word + (word[0] && strchr("<>|=", word[0]));
    for (size_t dtype = 0; dtype < PF_COUNT(codes); dtype++) {
        if (codes[dtype] && strcmp(code, codes[dtype]) == 0) {
            view->dtype = (pinfeed_dtype)dtype;
            view->swapped = word[0] == (PF_HOST_IS_BIG_ENDIAN ? '<' : '>') && code[1] != '1';
            return true;
        }
    }
    return pf_fail(text->err, PINFEED_ERROR_DATA,
                   "it holds %s ('%s'); convert it to numbers, as with astype('float32')",
                   refusal(code[0]), word);
}

static bool parse_length(parser *text, int64_t *length)
{
    const uint8_t *first = text->at;
    size_t value = 0;
    for (; text->at < text->end && *text->at >= '0' && *text->at <= '9'; text->at++)
        value = pf_add(pf_mul(value, 10), (size_t)(*text->at - '0'));
    if (text->at == first)
        return fail_expected(text, "a length");
    if (value > INT64_MAX)
        return pf_fail(text->err, PINFEED_ERROR_DATA,
                       "the length %.*s overflows: the limit is %" PRId64, (int)(text->at - first),
                       (const char *)first, INT64_MAX);
    take(text, "L"); /* from Python 2 */
    *length = (int64_t)value;
    return true;
}

static bool parse_shape(parser *text, pf_array_view *view)
{
    if (!expect(text, "("))
        return false;
    int ndim = 0;
    for (; !take(text, ")"); ndim++) {
        if (!parse_length(text, &view->shape[PF_MIN(ndim, PINFEED_MAX_DIMS - 1)]))
            return false;
        take(text, ",");
    }
    if (ndim > PINFEED_MAX_DIMS)
        return pf_fail(text->err, PINFEED_ERROR_DATA, "it has %d axes, and the limit is %d", ndim,
                       PINFEED_MAX_DIMS);
    view->ndim = ndim;
    return true;
}

static bool parse_dictionary(parser *text, pf_array_view *view, bool *column_major)
{
    bool has_order = false, has_shape = false;
    if (!expect(text, "{"))
        return false;
    while (!take(text, "}")) {
        char key[LONGEST_WORD];
        if (!parse_string(text, key) || !expect(text, ":"))
            return false;
        bool ok;
        if (strcmp(key, "descr") == 0) {
            ok = parse_type(text, view);
        } else if (strcmp(key, "shape") == 0) {
            ok = has_shape = parse_shape(text, view);
        } else if (strcmp(key, "fortran_order") == 0) {
            *column_major = take(text, "True");
            ok = has_order = *column_major || expect(text, "False");
        } else {
            ok = fail_expected(text, "descr, fortran_order or shape");
        }
        if (!ok)
            return false;
        take(text, ",");
    }
    return (view->dtype && has_order && has_shape) ||
           fail_expected(text, "descr, fortran_order and shape");
}

bool pf_npy_parse(const pf_storage *file, pf_array_view *view, pinfeed_error *err)
{
    uint8_t lead[LENGTH_AT + 4];
    if (!pf_storage_read(file, 0, lead, sizeof lead, err))
        return false;
    if (memcmp(lead, PF_NPY_MAGIC, MAGIC_SIZE) != 0)
        return pf_fail(err, PINFEED_ERROR_DATA, "not an .npy array");
    int version = lead[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return pf_fail(err, PINFEED_ERROR_DATA, "it has .npy version %d; pinfeed reads 1 to 3",
                       version);
    int length_size = version == 1 ? 2 : 4;
    uint64_t length = pf_little_endian(lead + LENGTH_AT, length_size);
    if (length > LONGEST_HEADER)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the .npy header claims %" PRIu64 " bytes, and the limit is %d", length,
                       LONGEST_HEADER);

    pf_storage header;
    if (!pf_storage_copy(file, (uint64_t)LENGTH_AT + length_size, length, &header, err))
        return false;
    *view = (pf_array_view){.origin = LENGTH_AT + length_size + (int64_t)length};
    parser text = {header.data, header.data, header.data + length, err};
    bool column_major = false;
    bool ok = parse_dictionary(&text, view, &column_major);
    pf_storage_close(&header);
    return ok && pf_array_view_fill_file(view, column_major, file->size, err);
}
