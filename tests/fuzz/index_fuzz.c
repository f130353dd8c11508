/* Opens a small tree with the input as its index. Mutations would seldom pass the checksum, or keep
 * the counts in step with the names, so the input is repaired first:
 *  - one that starts with the magic is a whole file, and gets the right checksum;
 *  - any other is the names alone, and gets a file built around it, with the tree's real stamps. */
#include <assert.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/index/catalogue.h"
#include "lib/index/listing.h"
#include "lib/index/reader.h"
#include "lib/source/source.h"
#include "tests/fuzz/fuzz.h"
#include "workers/codec/extensions.h"

static const char *root;
static pinfeed_source *plain;
static int index_fd;
static char index_path[32];

static void set_up(void)
{
    static const char *const files[] = {"a/1.jpg", "a/x/2.jpg", "a/x-y/3.jpg", "a/x/z/4.jpg",
                                        "b/5.jpg"};
    for (size_t i = 0; i < PF_COUNT(files); i++)
        test_write(test_path("set/%s", files[i]), "", 0);
    usleep(150 * 1000); /* so that the folders get stamps */
    root = test_path("set");
    plain = pinfeed_source_folder(root, NULL, NULL);
    index_fd = memfd_create("index", 0);
    assert(plain && index_fd >= 0);
    snprintf(index_path, sizeof index_path, "/proc/self/fd/%d", index_fd);
}

/* A name with an image's extension is a file, unless it is the first. No file has a table. */
static test_blob build_around(const uint8_t *data, size_t size)
{
    test_blob names = test_blob_copy(data, size);
    pf_index_header header = {PF_INDEX_MAGIC, PF_INDEX_VERSION, .name_bytes = size};
    uint8_t *file = calloc(sizeof header + size * (1 + sizeof(pf_index_file)), 1);
    pf_index_folder *folders = (pf_index_folder *)(file + sizeof header);
    for (size_t at = 0; at < size; at += strlen((char *)names.data + at) + 1) {
        const char *name = (char *)names.data + at;
        if (at > 0 && pf_name_is_image(name)) {
            folders[header.folder_count - 1].file_count++;
            header.file_count++;
        } else {
            const pf_folder *real = pf_listing_find(plain->listing, name);
            folders[header.folder_count++].stamp = real ? real->stamp : 0;
        }
    }
    memcpy(file, &header, sizeof header);
    memcpy(folders + header.folder_count, data, size);
    free(names.data);
    return (test_blob){file, pf_catalogue_end(&header)};
}

static void repair_checksum(test_blob file)
{
    pf_index_header *header = (pf_index_header *)file.data;
    size_t end = pf_catalogue_end(header);
    if (end <= file.size)
        header->checksum =
            libdeflate_crc32(0, file.data + PF_INDEX_CHECKED_FROM, end - PF_INDEX_CHECKED_FROM);
}

/* Whatever the index said, a path stays in the root, and its label is the class that it is in. */
static void check_sample(const pinfeed_source *source, int64_t index, size_t index_size)
{
    size_t size = source->ops->name(source, index, NULL, 0) + 1;
    char *path = malloc(size);
    source->ops->name(source, index, path, size);
    char *relative = path;
    assert(pf_extension_of(relative) && !strstr(relative, "/."));
    int64_t label = pinfeed_source_sample_label(source, index);
    assert(strcmp(pinfeed_source_class_name(plain, label), strsep(&relative, "/")) == 0);
    free(path);

    size = pf_index_table_size(source->index, (size_t)index);
    assert(size < index_size);
    uint8_t *table = malloc(size + 1);
    pinfeed_error err;
    assert(pf_index_read_table(source->index, (size_t)index, table, &err) ||
           strstr(err.message, index_path));
    free(table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!plain)
        set_up();
    bool is_whole = size > 0 && data[0] == (uint8_t)PF_INDEX_MAGIC[0];
    test_blob file = is_whole ? test_blob_copy(data, size) : build_around(data, size);
    repair_checksum(file);
    if (ftruncate(index_fd, 0) != 0 || pwrite(index_fd, file.data, file.size, 0) < 0)
        abort();

    pinfeed_error err;
    pinfeed_source_options options = {sizeof options, index_path, .allow_empty_classes = true};
    pinfeed_source *source = pinfeed_source_folder(root, &options, &err);
    assert(source || strstr(err.message, index_path) || strstr(err.message, root));
    for (int64_t i = 0; source && i < source->count; i++)
        check_sample(source, i, file.size);
    pinfeed_source_close(source);
    free(file.data);
    return 0;
}
