#include "lib/index/writer.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "lib/index/catalogue.h"
#include "lib/index/pending_file.h"
#include "lib/index/saved_shards.h"
#include "workers/base/size.h"

/* A buffer for one part of the file. */
typedef struct section {
    uint64_t offset; /* of the buffer's first byte */
    size_t used;
    uint8_t buffer[256 << 10];
} section;

struct pf_index_writer {
    pf_pending_file file;
    pf_index_header header;
    uint32_t checksum; /* so far */
    pinfeed_index_summary summary;
    section catalogue, tables; /* they grow side by side */
};

static bool flush(const pf_pending_file *file, section *part, pinfeed_error *err)
{
    if (!pf_pending_file_write(file, part->buffer, part->used, part->offset, err))
        return false;
    part->offset += part->used;
    part->used = 0;
    return true;
}

static bool append(const pf_pending_file *file, section *part, const void *data, size_t size,
                   pinfeed_error *err)
{
    for (size_t done = 0; done < size;) {
        if (part->used == sizeof part->buffer && !flush(file, part, err))
            return false;
        size_t piece = PF_MIN(size - done, sizeof part->buffer - part->used);
        memcpy(part->buffer + part->used, (const uint8_t *)data + done, piece);
        part->used += piece;
        done += piece;
    }
    return true;
}

static bool add_to_catalogue(void *user, const void *data, size_t size, pinfeed_error *err)
{
    pf_index_writer *writer = user;
    if (size == 0) /* libdeflate takes a NULL buffer as a request to start again */
        return true;
    writer->checksum = libdeflate_crc32(writer->checksum, data, size);
    return append(&writer->file, &writer->catalogue, data, size, err);
}

static bool add_name(pf_index_writer *writer, const pf_names *names, size_t number,
                     pinfeed_error *err)
{
    const char *name = pf_names_at(names, number);
    return add_to_catalogue(writer, name, strlen(name) + 1, err);
}

static bool add_listing(pf_index_writer *writer, const pf_listing *listing, pinfeed_error *err)
{
    for (size_t i = 0; i < listing->paths.count; i++) {
        const pf_folder *folder = &listing->folders[i];
        pf_index_folder record = {htole64(folder->stamp), htole64(folder->file_count)};
        if (!add_to_catalogue(writer, &record, sizeof record, err))
            return false;
    }
    for (size_t i = 0; i < listing->paths.count; i++) {
        const pf_folder *folder = &listing->folders[i];
        if (!add_name(writer, &listing->paths, i, err))
            return false;
        for (size_t file = 0; file < folder->file_count; file++) {
            if (!add_name(writer, &listing->files, folder->first_file + file, err))
                return false;
        }
    }
    return true;
}

pf_index_writer *pf_index_writer_open(const char *path, const pf_index_samples *samples,
                                      pinfeed_error *err)
{
    static const pf_listing no_listing;
    static const pf_shards no_shards;
    const pf_listing *listing = samples->listing ? samples->listing : &no_listing;
    const pf_shards *shards = samples->shards ? samples->shards : &no_shards;
    pf_index_writer *writer = calloc(1, sizeof *writer);
    if (!writer) {
        (void)pf_fail_memory(err);
        return NULL;
    }
    writer->header = (pf_index_header){
        .version = htole32(PF_INDEX_VERSION),
        .folder_count = htole64(listing->paths.count),
        .file_count = htole64(samples->count),
        .name_bytes = htole64(listing->paths.text_size + listing->files.text_size),
        .shard_bytes = htole64(pf_saved_shards_size(shards)),
        .identity = htole64(samples->identity),
    };
    memcpy(writer->header.magic, PF_INDEX_MAGIC, sizeof writer->header.magic);
    writer->checksum = libdeflate_crc32(0, (uint8_t *)&writer->header + PF_INDEX_CHECKED_FROM,
                                        sizeof writer->header - PF_INDEX_CHECKED_FROM);
    writer->catalogue.offset = sizeof writer->header;
    writer->tables.offset = pf_catalogue_end(&writer->header);

    if (!pf_pending_file_open(&writer->file, path, err) || !add_listing(writer, listing, err) ||
        !pf_saved_shards_write(shards, add_to_catalogue, writer, err)) {
        pf_index_writer_close(writer);
        return NULL;
    }
    return writer;
}

bool pf_index_writer_add(pf_index_writer *writer, const pf_index_entry *entry, pinfeed_error *err)
{
    pf_index_file record = {
        .key = htole64(entry->key),
        .orientation = (uint8_t)entry->orientation,
        .width = htole32((uint32_t)entry->width),
        .height = htole32((uint32_t)entry->height),
        .table_bytes = htole32((uint32_t)entry->table_size),
        .table_checksum = htole32(libdeflate_crc32(0, entry->table, entry->table_size)),
    };
    memcpy(record.bytes, &(uint64_t){htole64(entry->bytes)}, sizeof record.bytes);
    writer->summary.files++;
    writer->summary.tables += entry->table_size > 0;
    writer->summary.file_bytes += entry->bytes;
    writer->summary.table_bytes += entry->table_size;
    return add_to_catalogue(writer, &record, sizeof record, err) &&
           append(&writer->file, &writer->tables, entry->table, entry->table_size, err);
}

bool pf_index_writer_commit(pf_index_writer *writer, pinfeed_index_summary *summary,
                            pinfeed_error *err)
{
    pf_pending_file *file = &writer->file;
    writer->header.checksum = htole32(writer->checksum);
    if (!flush(file, &writer->catalogue, err) || !flush(file, &writer->tables, err) ||
        !pf_pending_file_write(file, &writer->header, sizeof writer->header, 0, err) ||
        !pf_pending_file_commit(file, err))
        return false;
    *summary = writer->summary;
    summary->index_bytes = writer->tables.offset;
    return true;
}

void pf_index_writer_close(pf_index_writer *writer)
{
    pf_pending_file_close(&writer->file);
    free(writer);
}
