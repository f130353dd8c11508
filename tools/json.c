#include "json.h"

#include <assert.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "text.h"

static void write_escape(FILE *file, uint32_t code)
{
    if (code > 0xffff) { /* as a pair of surrogates */
        write_escape(file, 0xd800 + ((code - 0x10000) >> 10));
        code = 0xdc00 + (code & 0x3ff);
    }
    fprintf(file, "\\u%04" PRIx32, code);
}

static void write_quoted(FILE *file, const char *text)
{
    fputc('"', file);
    while (*text) {
        uint32_t code;
        size_t length = utf8_decode(text, &code);
        if (length == 0)
            fprintf(file, "\\udc%02x", (unsigned char)*text++);
        else if (is_control(code))
            write_escape(file, code);
        else if (code == '"' || code == '\\')
            fprintf(file, "\\%c", *text);
        else
            fwrite(text, 1, length, file);
        text += length;
    }
    fputc('"', file);
}

static void start_value(json *out, const char *key)
{
    if (out->needs_comma)
        fputs(", ", out->file);
    out->needs_comma = true;
    if (key) {
        write_quoted(out->file, key);
        fputs(": ", out->file);
    }
}

static void start_container(json *out, const char *key, char opener, char closer)
{
    assert(out->depth < (int)sizeof out->closers);
    start_value(out, key);
    fputc(opener, out->file);
    out->closers[out->depth++] = closer;
    out->needs_comma = false;
}

void json_object(json *out, const char *key)
{
    start_container(out, key, '{', '}');
}

void json_array(json *out, const char *key)
{
    start_container(out, key, '[', ']');
}

void json_end(json *out)
{
    assert(out->depth > 0);
    fputc(out->closers[--out->depth], out->file);
    out->needs_comma = out->depth > 0;
    if (out->depth == 0)
        fputc('\n', out->file);
}

static void write_literal(json *out, const char *key, const char *literal)
{
    start_value(out, key);
    fputs(literal, out->file);
}

void json_string(json *out, const char *key, const char *text)
{
    start_value(out, key);
    if (text)
        write_quoted(out->file, text);
    else
        fputs("null", out->file);
}

void json_integer(json *out, const char *key, int64_t value)
{
    start_value(out, key);
    fprintf(out->file, "%" PRId64, value);
}

void json_unsigned(json *out, const char *key, uint64_t value)
{
    start_value(out, key);
    fprintf(out->file, "%" PRIu64, value);
}

void json_bool(json *out, const char *key, bool value)
{
    write_literal(out, key, value ? "true" : "false");
}

void json_number(json *out, const char *key, double value)
{
    if (fabs(value) < 0x1p63 && value == (double)(int64_t)value) {
        json_integer(out, key, (int64_t)value);
        return;
    }
    char digits[32];
    for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (strtod(digits, NULL) == value)
            break;
    }
    write_literal(out, key, isfinite(value) ? digits : "null");
}
