/* Lines as the cells of a column, and the whole as a JSON sidecar, under each type: a field is
 * refused as bad input, or it fills its rows and no more. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/source/runs.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/tar_files.h"
#include "workers/base/utf8.h"

enum { MOST_ROWS = 8 };

static const char *check_text(const uint8_t *text, size_t room, int64_t length)
{
    if (strnlen((const char *)text, room) != (size_t)length || (size_t)length == room)
        return "a text has another length, or no end";
    for (size_t size; *text; text += size) {
        if (!(size = pf_utf8_decode(text, &(uint32_t){0})))
            return "a text is not UTF-8";
    }
    return NULL;
}

static void check(pinfeed_source *source, const pinfeed_error *err)
{
    if (!source && err->status != PINFEED_ERROR_DATA && err->status != PINFEED_ERROR_USAGE)
        fuzz_report(err->message);
    for (int64_t index = 0; source && index < source->count; index++) {
        const pf_field *field = &source->fields[1];
        size_t bytes = pf_shape_bytes(&field->shape);
        int64_t length;
        pf_column columns[] = {{0},
                               {malloc(bytes), bytes, field->shape.dtype},
                               {(uint8_t *)&length, sizeof length, PINFEED_I64}};
        pinfeed_error why;
        if (!pf_source_fill(
                source, &(pf_run){columns, .count = 1, &index, .slices = 1, .simd = PF_SIMD_SCALAR},
                &why))
            fuzz_report(why.message);
        if (field->kind == PF_FIELD_TEXT)
            fuzz_report(check_text(columns[1].data, bytes, length));
        free(columns[1].data);
    }
    pinfeed_source_close(source);
}

static void try_cells(char *text, const char *type)
{
    const char *cells[MOST_ROWS], *paths[MOST_ROWS];
    pinfeed_image_list list = {sizeof list, .paths = paths};
    for (; text && list.count < MOST_ROWS; list.count++) {
        paths[list.count] = "a.jpg";
        cells[list.count] = strsep(&text, "\n");
    }
    pinfeed_error err;
    pinfeed_source *images = pinfeed_source_images(&list, NULL);
    pinfeed_column column = {sizeof column, "v", *type ? type + 1 : NULL, .texts = cells};
    check(pinfeed_source_join(images, &column, &err), &err);
    pinfeed_source_close(images);
}

static void try_member(const uint8_t *data, size_t size, const char *from, const char *type)
{
    test_tar tar = {TEST_USTAR};
    test_tar_add(&tar, '0', "k.jpg", "", 0);
    test_tar_add(&tar, '0', "k.json", data, size);
    test_blob file = test_tar_finish(&tar);
    int fd = memfd_create("tar", 0);
    if (fd < 0 || write(fd, file.data, file.size) != (ssize_t)file.size)
        abort();
    char path[32], field[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    snprintf(field, sizeof field, "v=%s%s", from, type);
    pinfeed_error err;
    pinfeed_source_options options = {sizeof options, .classes = "own",
                                      .fields = (const char *[]){field}, .field_count = 1};
    check(pinfeed_source_open(path, &options, &err), &err);
    close(fd);
    free(file.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const types[] = {"", ":text", ":names", ":tags", ":i64", ":f32", ":points"};
    static const char *const keys[] = {"json", "json.a", "json.a.b"};
    uint64_t choice = fuzz_hash(data, size);
    for (size_t i = 0; i < PF_COUNT(types); i++) {
        test_blob text = test_blob_copy(data, size);
        try_cells((char *)text.data, types[i]);
        free(text.data);
    }
    try_member(data, size, keys[choice % PF_COUNT(keys)], types[(choice >> 8) % PF_COUNT(types)]);
    return 0;
}
