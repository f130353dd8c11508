#include "lib/index/reader.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "lib/index/catalogue.h"
#include "lib/index/format.h"
#include "lib/index/saved_shards.h"
#include "workers/base/size.h"
#include "workers/store/remote/remote.h"

#define REMEDY "delete it and run `pinfeed index` again"

/* What is kept of each file. */
typedef struct record {
    uint64_t offset : 56; /* of its table */
    uint64_t orientation : 8;
    uint32_t size, checksum; /* of its table */
    uint32_t width, height;
} record;

typedef struct keyed_file {
    uint64_t key;
    size_t number;
} keyed_file;

struct pf_index {
    pf_file file;
    uint64_t identity;
    keyed_file *keys; /* until it is matched */
    size_t file_count;
    record *records;
    char path[];
};

static bool damaged(const pf_index *index, const char *cause, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DATA, "%s: the index is damaged (%s); " REMEDY, index->path,
                   cause);
}

static bool read_at(const pf_index *index, void *buffer, size_t size, uint64_t offset,
                    pinfeed_error *err)
{
    return pf_file_read(&index->file, offset, buffer, size, err) ||
           pf_fail_in(err, "%s: the index", index->path);
}

static bool refuse_other_file(const pf_index *index, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "%s: not an index, or a damaged one; write one with `pinfeed index`",
                   index->path);
}

static bool open_file(pf_index *index, pinfeed_error *err)
{
    pf_file_type type = pf_store_stat(NULL, index->path).type;
    if (type == PF_FILE_MISSING)
        return pf_fail(err, PINFEED_ERROR_IO, "%s: no such index; write it with `pinfeed index`",
                       index->path);
    if (type != PF_FILE_REGULAR && type != PF_FILE_UNREACHABLE)
        return refuse_other_file(index, err);
    return (pf_file_open(&index->file, NULL, index->path, err) &&
            pf_file_keep(&index->file, index->path, err)) ||
           pf_fail_in(err, "%s: the index", index->path);
}

static bool read_header(const pf_index *index, uint64_t size, pf_index_header *header,
                        pinfeed_error *err)
{
    *header = (pf_index_header){0};
    if (!read_at(index, header, PF_MIN(size, sizeof *header), 0, err))
        return false;
    if (memcmp(header->magic, PF_INDEX_MAGIC, sizeof header->magic) != 0)
        return refuse_other_file(index, err);
    uint32_t version = le32toh(header->version);
    if (version > PF_INDEX_VERSION)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "%s: the index has version %u, newer than the %d that pinfeed %s reads; "
                       "upgrade pinfeed, or " REMEDY,
                       index->path, version, PF_INDEX_VERSION, PACKAGE_VERSION);
    if (size < sizeof *header)
        return damaged(index, "it is cut short", err);
    return version > 0 || damaged(index, "it has no version", err);
}

/* The tables follow one another from `offset` to the end of the file. */
static bool place_tables(pf_index *index, const pf_catalogue *catalogue, uint64_t offset,
                         uint64_t size, pinfeed_error *err)
{
    index->file_count = catalogue->file_count;
    index->records = calloc(index->file_count + 1, sizeof *index->records);
    index->keys = calloc(index->file_count + 1, sizeof *index->keys);
    if (!index->records || !index->keys)
        return pf_fail_memory(err);
    for (size_t i = 0; i < index->file_count; i++) {
        pf_index_file file;
        memcpy(&file, catalogue->files + i * sizeof file, sizeof file);
        index->records[i] = (record){offset,
                                     file.orientation,
                                     le32toh(file.table_bytes),
                                     le32toh(file.table_checksum),
                                     le32toh(file.width),
                                     le32toh(file.height)};
        index->keys[i] = (keyed_file){le64toh(file.key), i};
        offset = pf_add(offset, index->records[i].size);
    }
    if (offset != size)
        return damaged(index, offset > size ? "it is cut short" : "it is too long", err);
    return true;
}

static bool take_catalogue(pf_index *index, const pf_index_header *header, const uint8_t *bytes,
                           uint64_t size, pf_listing *folders, pf_shards *shards,
                           pinfeed_error *err)
{
    size_t end = pf_catalogue_end(header);
    if (memcmp(bytes, header, sizeof *header) != 0 ||
        libdeflate_crc32(0, bytes + PF_INDEX_CHECKED_FROM, end - PF_INDEX_CHECKED_FROM) !=
            le32toh(header->checksum))
        return damaged(index, "its listing fails the checksum", err);

    pf_catalogue catalogue = pf_catalogue_at(header, bytes);
    if (!pf_catalogue_is_sound(&catalogue))
        return damaged(index, "its listing is malformed", err);
    index->identity = le64toh(header->identity);
    return place_tables(index, &catalogue, end, size, err) &&
           (!folders || pf_catalogue_list(&catalogue, folders, err)) &&
           (!shards || pf_saved_shards_read(catalogue.shards, catalogue.shard_bytes, shards, err));
}

static bool load(pf_index *index, pf_listing *folders, pf_shards *shards, pinfeed_error *err)
{
    uint64_t size = index->file.stat.size;
    pf_index_header header;
    if (!read_header(index, size, &header, err))
        return false;
    size_t end = pf_catalogue_end(&header);
    if (end > size)
        return damaged(index, "it is shorter than its header says", err);

    uint8_t *bytes = malloc(end);
    if (!bytes)
        return pf_fail_memory(err);
    bool ok = read_at(index, bytes, end, 0, err) &&
              take_catalogue(index, &header, bytes, size, folders, shards, err);
    free(bytes);
    return ok;
}

pf_index *pf_index_open(const char *path, pf_listing *folders, pf_shards *shards,
                        pinfeed_error *err)
{
    size_t path_size = strlen(path) + 1;
    pf_index *index = calloc(1, sizeof *index + path_size);
    if (!index) {
        (void)pf_fail_memory(err);
        return NULL;
    }
    memcpy(index->path, path, path_size);
    if (!open_file(index, err) || !load(index, folders, shards, err)) {
        pf_index_close(index);
        return NULL;
    }
    return index;
}

static int by_key(const void *left, const void *right)
{
    const keyed_file *a = left;
    const keyed_file *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* Names that repeat are paired in their order. A wrong pair does no harm: a table is ignored
 * unless it was made from the file's bytes, and a size is checked when the file is loaded. */
static size_t move_records(pf_index *index, keyed_file *present, size_t count, record *records)
{
    qsort(index->keys, index->file_count, sizeof *index->keys, by_key);
    qsort(present, count, sizeof *present, by_key);
    size_t matched = 0;
    for (size_t from = 0, to = 0; from < index->file_count && to < count;) {
        keyed_file before = index->keys[from];
        keyed_file now = present[to];
        if (before.key == now.key) {
            records[now.number] = index->records[before.number];
            matched++;
        }
        from += before.key <= now.key;
        to += before.key >= now.key;
    }
    return matched;
}

static bool match_by_key(pf_index *index, const pf_index_samples *samples,
                         pf_index_changes *changes, pinfeed_error *err)
{
    size_t count = samples->count;
    keyed_file *present = calloc(count, sizeof *present);
    record *records = present ? calloc(count, sizeof *records) : NULL;
    if (!records) {
        free(present);
        return pf_fail_memory(err);
    }
    for (size_t i = 0; i < count; i++)
        present[i] = (keyed_file){pf_index_key(samples, (int64_t)i), i};
    size_t matched = move_records(index, present, count, records);
    *changes = (pf_index_changes){count - matched, index->file_count - matched};
    free(present);
    free(index->records);
    index->records = records;
    index->file_count = count;
    return true;
}

bool pf_index_match(pf_index *index, const pf_index_samples *samples, pf_index_changes *changes,
                    pinfeed_error *err)
{
    *changes = (pf_index_changes){0};
    bool is_same = index->identity == samples->identity && index->file_count == samples->count;
    bool ok = is_same || match_by_key(index, samples, changes, err);
    free(index->keys);
    index->keys = NULL;
    return ok;
}

const char *pf_index_path(const pf_index *index)
{
    return index->path;
}

pf_indexed_image pf_index_image(const pf_index *index, size_t file)
{
    const record *known = &index->records[file];
    if (!known->width || !known->height || known->width > INT32_MAX || known->height > INT32_MAX)
        return (pf_indexed_image){0};
    return (pf_indexed_image){(int)known->width, (int)known->height, (int)known->orientation};
}

/* A table is not worth a request of its own: the first epoch records them again. */
size_t pf_index_table_size(const pf_index *index, size_t file)
{
    return pf_file_is_remote(&index->file) ? 0 : index->records[file].size;
}

void pf_index_expect_table(const pf_index *index, size_t file)
{
    const record *place = &index->records[file];
    if (pf_index_table_size(index, file) > 0) /* a length of 0 would mean all the rest */
        pf_file_expect(&index->file, place->offset, place->size);
}

bool pf_index_read_table(const pf_index *index, size_t file, uint8_t *table, pinfeed_error *err)
{
    const record *place = &index->records[file];
    if (!read_at(index, table, place->size, place->offset, err))
        return false;
    if (libdeflate_crc32(0, table, place->size) != place->checksum)
        return damaged(index, "a seek table fails its checksum", err);
    return true;
}

size_t pf_index_resident_bytes(const pf_index *index)
{
    return sizeof *index + strlen(index->path) + index->file_count * sizeof *index->records;
}

void pf_index_close(pf_index *index)
{
    if (!index)
        return;
    pf_file_close(&index->file);
    free(index->keys);
    free(index->records);
    free(index);
}
