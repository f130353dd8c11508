#include "lib/source/tar/shard.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "workers/base/growth.h"
#include "workers/formats/tar.h"

#define CONVENTION "a sample is one image and its class number, as in key.jpg and key.cls"

typedef enum role { IMAGE, LABEL, IGNORED } role;

/* A file or a hard link. Ignored ones are kept too, as a link may lead to them. */
typedef struct entry {
    uint64_t offset, size;
    int32_t label;
    role role;
    size_t target; /* of a link: its number in `targets`, plus 1 */
} entry;

/* An entry's place in some order. For "a/b.c.jpg", the key is "a/b" and the stem is "a/b.c". */
typedef struct handle {
    const char *name;
    size_t key_length, stem_length;
    entry *entry;
} handle;

typedef struct scan {
    pf_shard *shard;
    pinfeed_error *err;
    pf_names names; /* one for each entry */
    entry *entries;
    size_t capacity;
    pf_names targets;
    handle *handles;
    pf_tar tar;
    pf_tar_member member;
} scan;

/* ---- Entries ---- */

static role role_of(const char *name)
{
    const char *extension = strrchr(name, '.');
    if (!extension || !pf_path_is_listed(name))
        return IGNORED;
    return pf_name_is_image(name) ? IMAGE : strcasecmp(extension, ".cls") == 0 ? LABEL : IGNORED;
}

static bool read_label(scan *self, entry *file, const char *name)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char text[40];
    size_t size = PF_MIN(file->size, sizeof text - 1);
    const uint8_t *bytes = pf_tar_peek(&self->tar, file->offset, size, self->err);
    if (!bytes)
        return false;
    *(char *)mempcpy(text, bytes, size) = '\0';

    const char *start = strncmp(text, byte_order_mark, 3) == 0 ? text + 3 : text;
    char *end;
    long long label = strtoll(start, &end, 10);
    if (end == start || (size_t)(end - text) + strspn(end, " \t\r\n") != file->size)
        return pf_fail(self->err, PINFEED_ERROR_DATA,
                       "%s holds \"%s\", which is not a class number; write one in digits", name,
                       text);
    if (label < PF_NO_LABEL || label >= PF_MOST_TAR_CLASSES)
        return pf_fail(self->err, PINFEED_ERROR_DATA,
                       "%s holds %lld, but class numbers run from 0 to %d", name, label,
                       PF_MOST_TAR_CLASSES - 1);
    file->label = (int32_t)label;
    return true;
}

static bool add_entry(scan *self, const pf_tar_member *member)
{
    size_t number = self->names.count;
    entry *entries = pf_grow(self->entries, &self->capacity, number + 1, sizeof *entries);
    if (!entries)
        return pf_fail_memory(self->err);
    self->entries = entries;
    entry *added = &entries[number];
    *added = (entry){member->offset, member->size, PF_NO_LABEL_FILE, role_of(member->name)};
    if (!pf_names_add(&self->names, member->name, self->err))
        return false;
    if (member->kind == PF_TAR_FILE)
        return added->role != LABEL || read_label(self, added, member->name);
    added->target = self->targets.count + 1;
    return pf_names_add(&self->targets, member->target, self->err);
}

static bool take_member(scan *self, const pf_tar_member *member)
{
    const char *name = member->name;
    switch (member->kind) {
    case PF_TAR_FILE:
    case PF_TAR_HARD_LINK:
        return add_entry(self, member);
    case PF_TAR_FOLDER:
        return (*name && !pf_path_is_listed(name)) ||
               pf_names_add(&self->shard->folders, name, self->err);
    case PF_TAR_SYMBOLIC_LINK:
        self->shard->has_links |= pf_path_is_listed(name);
        return role_of(name) == IGNORED ||
               pf_fail(self->err, PINFEED_ERROR_DATA,
                       "%s is a symbolic link; make the tar again with --dereference", name);
    default:
        return true;
    }
}

static bool read_members(scan *self)
{
    do {
        if (!pf_tar_next(&self->tar, &self->member, self->err) || !take_member(self, &self->member))
            return false;
    } while (self->member.kind != PF_TAR_END);
    self->handles = calloc(self->names.count + 1, sizeof *self->handles);
    return self->handles || pf_fail_memory(self->err);
}

/* ---- Hard links ---- */

static int by_place(const handle *a, const handle *b)
{
    return (a->entry > b->entry) - (a->entry < b->entry);
}

static int by_name(const void *left, const void *right)
{
    const handle *a = left;
    const handle *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : by_place(a, b);
}

/* The last entry before the link that has its target's name, or NULL. */
static const entry *find_target(const scan *self, entry *link)
{
    handle wanted = {pf_names_at(&self->targets, link->target - 1), .entry = link};
    size_t low = 0;
    for (size_t high = self->names.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (by_name(&self->handles[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    bool found = low > 0 && strcmp(self->handles[low - 1].name, wanted.name) == 0;
    return found ? self->handles[low - 1].entry : NULL;
}

static bool follow_links(scan *self)
{
    if (self->targets.count == 0)
        return true;
    for (size_t i = 0; i < self->names.count; i++)
        self->handles[i] = (handle){pf_names_at(&self->names, i), .entry = &self->entries[i]};
    qsort(self->handles, self->names.count, sizeof *self->handles, by_name);

    for (size_t i = 0; i < self->names.count; i++) {
        entry *link = &self->entries[i];
        const entry *file = link->target ? find_target(self, link) : NULL;
        const char *name = pf_names_at(&self->names, i);
        if (file && !file->target) {
            *link = (entry){file->offset, file->size, PF_NO_LABEL_FILE, link->role};
            if (link->role == LABEL && !read_label(self, link, name))
                return false;
        } else if (link->target && link->role != IGNORED) {
            return pf_fail(self->err, PINFEED_ERROR_DATA,
                           "%s is a hard link to %s, which is no file before it in this tar; make "
                           "the tar again with --hard-dereference",
                           name, pf_names_at(&self->targets, link->target - 1));
        }
    }
    return true;
}

/* ---- Labels ---- */

static int compare_starts(const char *a, size_t a_length, const char *b, size_t b_length)
{
    int order = memcmp(a, b, PF_MIN(a_length, b_length));
    return order ? order : (a_length > b_length) - (a_length < b_length);
}

static int compare_keys(const handle *a, const handle *b)
{
    return compare_starts(a->name, a->key_length, b->name, b->key_length);
}

static int compare_stems(const handle *a, const handle *b)
{
    return compare_starts(a->name, a->stem_length, b->name, b->stem_length);
}

static int by_sample(const void *left, const void *right)
{
    const handle *a = left;
    const handle *b = right;
    int order = compare_keys(a, b);
    order = order ? order : compare_stems(a, b);
    order = order ? order : (int)a->entry->role - (int)b->entry->role;
    return order ? order : by_place(a, b);
}

/* The handles that are like the first. */
typedef struct group {
    const handle *first;
    size_t images, labels;
} group;

static const handle *end_of(group members)
{
    return members.first + members.images + members.labels;
}

static group group_at(const handle *first, const handle *end,
                      int (*compare)(const handle *, const handle *))
{
    group members = {first};
    for (const handle *at = first; at < end && compare(at, first) == 0; at++) {
        members.images += at->entry->role == IMAGE;
        members.labels += at->entry->role == LABEL;
    }
    return members;
}

/* Several pairs are samples that share a name. Each comes in its turn. */
static bool pair_by_stem(group stem, pinfeed_error *err)
{
    if (stem.labels > 0 && stem.images != stem.labels)
        return pf_fail(err, PINFEED_ERROR_DATA, "%s is the label of %s; " CONVENTION,
                       end_of(stem)[-1].name,
                       stem.images > stem.labels ? "more than one image" : "no image");
    for (size_t i = 0; i < stem.labels; i++)
        stem.first[i].entry->label = stem.first[stem.images + i].entry->label;
    return true;
}

static bool pair_by_key(group key, pinfeed_error *err)
{
    if (key.images == 1 && key.labels == 1) { /* even key.input.jpg and key.output.cls */
        bool image_is_first = key.first->entry->role == IMAGE;
        key.first[!image_is_first].entry->label = key.first[image_is_first].entry->label;
        return true;
    }
    for (const handle *at = key.first; key.labels > 0 && at < end_of(key);) {
        group stem = group_at(at, end_of(key), compare_stems);
        if (!pair_by_stem(stem, err))
            return false;
        /* Beside key.jpg and key.cls, key.mask.png is a further part of their sample. */
        bool is_whole_sample = at->stem_length == at->key_length && stem.labels == key.labels;
        for (at = end_of(stem); is_whole_sample && at < end_of(key); at++)
            at->entry->role = IGNORED;
    }
    return true;
}

/* By sorting, since tar takes a folder's files in any order unless it is told otherwise. */
static bool pair_labels(scan *self)
{
    handle *end = self->handles;
    bool has_labels = false;
    for (size_t i = 0; i < self->names.count; i++) {
        if (self->entries[i].role == IGNORED)
            continue;
        const char *name = pf_names_at(&self->names, i);
        const char *file = pf_path_last_name(name);
        *end++ = (handle){name, (size_t)(strchr(file, '.') - name),
                          (size_t)(strrchr(file, '.') - name), &self->entries[i]};
        has_labels |= self->entries[i].role == LABEL;
    }
    if (!has_labels)
        return true;
    qsort(self->handles, (size_t)(end - self->handles), sizeof *end, by_sample);
    for (const handle *at = self->handles; at < end;) {
        group key = group_at(at, end, compare_keys);
        if (!pair_by_key(key, self->err))
            return false;
        at = end_of(key);
    }
    return true;
}

/* ---- The result ---- */

static bool keep_images(const scan *self)
{
    pf_shard *shard = self->shard;
    size_t count = 0;
    for (size_t i = 0; i < self->names.count; i++)
        count += self->entries[i].role == IMAGE;
    shard->members = calloc(count + 1, sizeof *shard->members);
    if (!shard->members)
        return pf_fail_memory(self->err);

    for (size_t i = 0; i < self->names.count; i++) {
        const entry *image = &self->entries[i];
        const char *name = pf_names_at(&self->names, i);
        if (image->role != IMAGE)
            continue;
        if (image->size > UINT32_MAX)
            return pf_fail(self->err, PINFEED_ERROR_DATA,
                           "%s has %" PRIu64 " bytes; an image in a tar must be under 4 GiB", name,
                           image->size);
        shard->members[shard->images.count] =
            (pf_member){image->offset, (uint32_t)image->size, image->label};
        if (!pf_names_add(&shard->images, name, self->err))
            return false;
    }
    pf_names_trim(&shard->images);
    return true;
}

bool pf_shard_scan(pf_shard *shard, int fd, uint64_t size, pinfeed_error *err)
{
    scan self = {shard, err, .tar = {fd, size}};
    bool ok =
        read_members(&self) && follow_links(&self) && pair_labels(&self) && keep_images(&self);
    pf_names_free(&self.names);
    pf_names_free(&self.targets);
    free(self.entries);
    free(self.handles);
    return ok;
}
