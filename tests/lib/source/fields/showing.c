#include "tests/lib/source/fields/showing.h"

#include <stdio.h>
#include <stdlib.h>

const char *write_files(const char *root, const char *const *files)
{
    for (; *files; files++) {
        const char *equals = strchrnul(*files, '='), *text = *equals ? equals + 1 : PIXEL;
        test_write(test_path("%s/%.*s", root, (int)(equals - *files), *files), text, strlen(text));
    }
    return test_path("%s", root);
}

const char *write_manifest(const char *name, const char *text)
{
    write_files("set", LIST("a.pgm", "b.pgm", "c.pgm"));
    const char *path = test_path("set/%s", name);
    test_write(path, text, strlen(text));
    return path;
}

pinfeed_source *open_with(const char *path, const pinfeed_source_options *options)
{
    pinfeed_error err;
    pinfeed_source *source = pinfeed_source_open(path, options, &err);
    cr_assert(source, "%s", err.message);
    return source;
}

static void print_row(FILE *out, const pinfeed_batch *batch, const pinfeed_tensor *field,
                      int64_t row)
{
    int64_t first = row * field->strides[0];
    if (field->kind == PINFEED_KIND_TEXT) {
        char name[100];
        snprintf(name, sizeof name, "%s_length", field->name);
        cr_expect_eq(fprintf(out, "%s", (const char *)field->data + first),
                     ((const int64_t *)pinfeed_field(batch, name)->data)[row]);
        return;
    }
    for (int64_t at = first; at < first + field->strides[0]; at++) {
        fputs(at > first ? " " : "", out);
        if (field->dtype == PINFEED_I64)
            fprintf(out, "%lld", (long long)((const int64_t *)field->data)[at]);
        else if (field->dtype == PINFEED_F32)
            fprintf(out, "%g", ((const float *)field->data)[at]);
        else if (field->dtype == PINFEED_F64)
            fprintf(out, "%.15g", ((const double *)field->data)[at]);
        else
            fprintf(out, "%d", ((const uint8_t *)field->data)[at]);
    }
}

void expect_field(pinfeed_source *source, const char *name, const char *expected)
{
    pinfeed_loader *loader = must_open(source, CONFIG(.batch_size = 16, .threads = 1, .slots = 1));
    pinfeed_batch *batch = must_get(loader);
    const pinfeed_tensor *field = pinfeed_field(batch, name);
    cr_assert(field, "there is no field %s", name);
    char *shown;
    FILE *out = open_memstream(&shown, &(size_t){0});
    bool is_text = field->kind == PINFEED_KIND_TEXT;
    fputs(is_text ? "text" : pinfeed_dtype_name(field->dtype), out);
    for (int axis = 1; !is_text && axis < field->ndim; axis++)
        fprintf(out, "[%lld]", (long long)field->shape[axis]);
    for (int64_t row = 0; row < field->shape[0]; row++) {
        fputs(row ? "|" : " ", out);
        print_row(out, batch, field, row);
    }
    fclose(out);
    cr_expect_str_eq(shown, expected, "%s is \"%s\", not \"%s\"", name, shown, expected);
    free(shown);
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
}

void expect_refusal(const char *path, const pinfeed_source_options *options,
                    const char *const *words)
{
    pinfeed_error err;
    cr_assert_null(pinfeed_source_open(path, options, &err), "it opened, without \"%s\"", *words);
    for (; *words; words++)
        cr_expect(strstr(err.message, *words), "no \"%s\" in: %s", *words, err.message);
}
