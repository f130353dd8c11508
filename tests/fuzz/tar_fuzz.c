/* Opens the input as a tar, and its first bytes as a brace pattern. Mutations would seldom pass a
 * header's checksum, so each block that has the magic gets the right one. */
#include <assert.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/index/saved_shards.h"
#include "lib/source/source.h"
#include "lib/source/tar/braces.h"
#include "lib/source/tar/series.h"
#include "lib/source/tar/tar.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/tar_files.h"
#include "workers/base/size.h"
#include "workers/codec/extensions.h"

/* Short ones, since a few digits more stand for a million names. */
static void try_pattern(const uint8_t *data, size_t size)
{
    char *pattern = strndup((const char *)data, PF_MIN(size, 10));
    pf_names names = {0};
    bool ok = pf_braces_expand(pattern, &names, NULL);
    assert(ok && names.count > 0);
    char series[PATH_MAX];
    pf_tar_series_of(pattern, series);
    assert(strlen(series) <= strlen(pattern));
    pinfeed_error err;
    pf_names_sort(&names, 0);
    assert(pf_tar_series_check(&names, "", &err) || err.status == PINFEED_ERROR_DATA);
    pf_names_free(&names);
    free(pattern);
}

static void check_sample(const pinfeed_source *source, int64_t index, size_t tar_size)
{
    pf_location location;
    assert(pf_source_locate(source, index, &location));
    assert(location.extent.offset + location.extent.length <= tar_size);
    char name[PATH_MAX];
    source->ops->name(source, index, name, sizeof name);
    assert(pf_name_is_image(name) && pf_path_is_listed(name));

    int64_t label = pinfeed_source_sample_label(source, index);
    assert(source->label_field ? label >= 0 && label < source->class_count : label == -1);
    const char *class_name = pinfeed_source_class_name(source, label);
    name[strcspn(name, "/")] = '\0';
    assert(!class_name || strcmp(class_name, name) == 0);
}

static bool put(void *user, const void *data, size_t size, pinfeed_error *err)
{
    (void)err;
    uint8_t **end = user;
    if (size > 0)
        *end = mempcpy(*end, data, size);
    return true;
}

/* An index takes back whatever a scan found, and reads a changed byte safely. */
static void check_saving(const pf_shards *set, pf_random random)
{
    size_t size = pf_saved_shards_size(set);
    uint8_t *part = malloc(size);
    uint8_t *end = part;
    assert(pf_saved_shards_write(set, put, &end, NULL) && end == part + size);
    assert(pf_saved_shards_are_sound(part, size));
    part[pf_random_below(&random, size)] = (uint8_t)pf_random_below(&random, 64);
    pf_shards again = {0};
    if (pf_saved_shards_are_sound(part, size))
        assert(pf_saved_shards_read(part, size, &again, NULL));
    pf_shards_free(&again);
    free(part);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    test_blob file = test_blob_copy(data, size);
    try_pattern(file.data, size);
    for (size_t at = 0; at + 512 <= size; at += 512) {
        if (memcmp(file.data + at + 257, "ustar", 5) == 0)
            test_tar_seal(file.data + at);
    }
    int fd = memfd_create("tar", 0);
    if (fd < 0 || write(fd, file.data, size) != (ssize_t)size)
        abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);

    pinfeed_error err;
    static const char *const images[] = {NULL, NULL, "each", "jpg"};
    static const char *const labels[] = {NULL, NULL, "@folder", "cls2"};
    uint64_t choice = fuzz_hash(data, size);
    pinfeed_source_options options = {
        .size = sizeof options,
        .classes = choice & 1 ? "own" : NULL,
        .allow_empty_classes = true,
        .image_member = images[choice >> 1 & 3],
        .label_member = labels[choice >> 3 & 3],
    };
    pinfeed_source *source = pf_tar_open(path, &options, &err);
    assert(source || (err.status == PINFEED_ERROR_DATA && strstr(err.message, path)));
    for (int64_t i = 0; source && i < source->count; i++)
        check_sample(source, i, size);
    if (source)
        check_saving(source->shards, (pf_random){choice});
    pinfeed_source_close(source);
    close(fd);
    free(file.data);
    return 0;
}
