#include "tests/lib/source/array/arrays.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *saved(const char *name, test_blob file)
{
    const char *path = test_path("%s", name);
    test_write(path, file.data, file.size);
    free(file.data);
    return path;
}

const char *saved_text(const char *name, const char *text)
{
    return saved(name, test_blob_copy(text, strlen(text)));
}

test_blob counting_npy(const char *shape, size_t count)
{
    char header[200];
    snprintf(header, sizeof header, "{'descr': '<f8', 'fortran_order': False, 'shape': (%s), }",
             shape);
    test_blob file = test_npy(1, header, NULL, 0);
    for (size_t n = 0; n < count; n++)
        test_append(&file, &(double){(double)n}, sizeof(double));
    return file;
}

test_blob delivered(pinfeed_source *source, pinfeed_config config, const char *field)
{
    pinfeed_error err;
    config.size = sizeof config;
    pinfeed_loader *loader = pinfeed_open(source, &config, &err);
    cr_assert(loader, "%s", err.message);
    test_blob all = {0};
    pinfeed_batch *batch;
    pinfeed_status status;
    while ((status = pinfeed_next(loader, NULL, &batch, &err)) == PINFEED_OK) {
        const pinfeed_tensor *tensor = pinfeed_field(batch, field);
        cr_assert(tensor, "no field %s", field);
        test_append(&all, tensor->data, tensor->bytes);
        pinfeed_release(batch, NULL);
    }
    cr_assert_eq(status, PINFEED_END, "%s", err.message);
    pinfeed_close(loader);
    return all;
}

void expect_error(const pinfeed_error *err, pinfeed_status status, ...)
{
    cr_assert_eq(err->status, status, "status %d: %s", err->status, err->message);
    va_list texts;
    va_start(texts, status);
    for (const char *text; (text = va_arg(texts, const char *));)
        cr_expect(strstr(err->message, text), "no \"%s\" in: %s", text, err->message);
    va_end(texts);
}
