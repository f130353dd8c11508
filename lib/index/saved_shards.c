#include "lib/index/saved_shards.h"

#include <string.h>

#include "lib/index/format.h"
#include "workers/base/growth.h"
#include "workers/codec/extensions.h"

static pf_index_shard record_of(const pf_shards *set, size_t number)
{
    const pf_shard *shard = &set->shards[number];
    return (pf_index_shard){
        .stamp = shard->stamp,
        .flags = (shard->has_links ? PF_INDEX_SHARD_HAS_LINKS : 0) |
                 (shard->is_keyed ? PF_INDEX_SHARD_IS_KEYED : 0) |
                 (shard->has_other_labels ? PF_INDEX_SHARD_HAS_OTHER_LABELS : 0),
        .image_count = shard->images.count,
        .name_bytes = strlen(pf_names_at(&set->names, number)) + 1 + shard->images.text_size +
                      shard->folders.text_size,
    };
}

/* To little-endian, or back. */
static pf_index_shard swap_record(pf_index_shard record)
{
    return (pf_index_shard){htole64(record.stamp), htole64(record.flags),
                            htole64(record.image_count), htole64(record.name_bytes)};
}

static size_t size_of(pf_index_shard record)
{
    size_t members = pf_mul(record.image_count, sizeof(pf_index_member));
    return pf_add(sizeof record, pf_add(members, record.name_bytes));
}

size_t pf_saved_shards_size(const pf_shards *set)
{
    size_t size = 0;
    for (size_t i = 0; i < set->names.count; i++)
        size += size_of(record_of(set, i));
    return size;
}

bool pf_saved_shards_write(const pf_shards *set, pf_put_fn *put, void *user, pinfeed_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < set->names.count; i++) {
        const pf_shard *shard = &set->shards[i];
        pf_index_shard record = swap_record(record_of(set, i));
        ok = put(user, &record, sizeof record, err);
        for (size_t j = 0; ok && j < shard->images.count; j++) {
            const pf_member *member = &shard->members[j];
            pf_index_member saved = {htole64(member->offset), htole32(member->size),
                                     htole32((uint32_t)member->label)};
            ok = put(user, &saved, sizeof saved, err);
        }
        /* Neither list has been sorted, so its text is in its order. */
        const char *name = pf_names_at(&set->names, i);
        ok = ok && put(user, name, strlen(name) + 1, err) &&
             put(user, shard->images.text, shard->images.text_size, err) &&
             put(user, shard->folders.text, shard->folders.text_size, err);
    }
    return ok;
}

/* ---- Reading ---- */

static pf_index_shard record_at(const uint8_t *saved)
{
    pf_index_shard record;
    memcpy(&record, saved, sizeof record);
    return swap_record(record);
}

static pf_member member_at(const uint8_t *saved, size_t number)
{
    pf_index_member member;
    memcpy(&member, saved + sizeof(pf_index_shard) + number * sizeof member, sizeof member);
    return (pf_member){le64toh(member.offset), le32toh(member.size),
                       (int32_t)le32toh(member.label)};
}

static const char *after(const char *name)
{
    return name + strlen(name) + 1;
}

static bool is_sound(const uint8_t *saved, pf_index_shard record)
{
    const char *end = (const char *)saved + size_of(record);
    if (record.name_bytes == 0 || end[-1] != '\0')
        return false;
    const char *name = after(end - record.name_bytes);
    for (size_t i = 0; i < record.image_count; i++, name = after(name)) {
        pf_member member = member_at(saved, i);
        if (name == end || !pf_path_is_listed(name) || !pf_extension_of(name) ||
            member.offset > INT64_MAX - UINT32_MAX || member.label < PF_NO_LABEL_FILE ||
            member.label >= PF_MOST_TAR_CLASSES)
            return false;
    }
    while (name < end && (!*name || pf_path_is_listed(name)))
        name = after(name);
    return name == end;
}

bool pf_saved_shards_are_sound(const uint8_t *part, size_t size)
{
    size_t at = 0;
    while (size - at >= sizeof(pf_index_shard)) {
        pf_index_shard record = record_at(part + at);
        if (size_of(record) > size - at || !is_sound(part + at, record))
            return false;
        at += size_of(record);
    }
    return at == size;
}

static bool read_shard(const uint8_t *saved, pf_shards *set, pinfeed_error *err)
{
    pf_index_shard record = record_at(saved);
    const char *end = (const char *)saved + size_of(record);
    const char *name = end - record.name_bytes;
    if (!pf_names_add(&set->names, name, err))
        return false;

    pf_shard *shard = &set->shards[set->names.count - 1];
    shard->stamp = record.stamp;
    shard->has_links = record.flags & PF_INDEX_SHARD_HAS_LINKS;
    shard->is_keyed = record.flags & PF_INDEX_SHARD_IS_KEYED;
    shard->has_other_labels = record.flags & PF_INDEX_SHARD_HAS_OTHER_LABELS;
    shard->members = calloc(record.image_count + 1, sizeof *shard->members);
    if (!shard->members)
        return pf_fail_memory(err);
    for (size_t i = 0; i < record.image_count; i++)
        shard->members[i] = member_at(saved, i);
    for (name = after(name); name < end; name = after(name)) {
        bool is_image = shard->images.count < record.image_count;
        if (!pf_names_add(is_image ? &shard->images : &shard->folders, name, err))
            return false;
    }
    pf_names_trim(&shard->images);
    return true;
}

bool pf_saved_shards_read(const uint8_t *part, size_t size, pf_shards *set, pinfeed_error *err)
{
    size_t count = 0;
    for (size_t at = 0; at < size; at += size_of(record_at(part + at)))
        count++;
    set->shards = calloc(count + 1, sizeof *set->shards);
    if (!set->shards)
        return pf_fail_memory(err);
    for (size_t at = 0; at < size; at += size_of(record_at(part + at))) {
        if (!read_shard(part + at, set, err))
            return false;
    }
    return true;
}
