#include "lib/source/tar/shard.h"

#include <inttypes.h>
#include <string.h>

#include "lib/source/images.h"
#include "lib/source/tar/keys.h"
#include "workers/base/growth.h"
#include "workers/formats/tar.h"

enum { UNREAD_LABEL = PF_NO_LABEL_FILE - 1 };

typedef struct scan {
    pf_shard *shard;
    const pinfeed_source_options *options;
    pinfeed_error *err;
    pf_names names; /* one for each entry */
    pf_tar_entry *entries;
    size_t capacity;
    pf_names targets;
    int label_rank; /* the lowest so far */
    pf_tar tar;
    pf_tar_member member;
    pf_file_filter filter;
} scan;

/* ---- Labels ---- */

static bool read_label(pf_tar *tar, pf_tar_entry *file, const char *name, pinfeed_error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char text[40];
    size_t size = PF_MIN(file->size, sizeof text - 1);
    const uint8_t *bytes = pf_tar_peek(tar, file->offset, size, err);
    if (!bytes)
        return false;
    *(char *)mempcpy(text, bytes, size) = '\0';

    const char *start = strncmp(text, byte_order_mark, 3) == 0 ? text + 3 : text;
    char *end;
    long long label = strtoll(start, &end, 10);
    if (end == start || (size_t)(end - text) + strspn(end, " \t\r\n") != file->size)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "%s holds \"%s\", which is not a class number; write one in digits, or set "
                       "label_member to " PF_NO_MEMBER " or " PF_FOLDER_LABELS,
                       name, text);
    if (label < PF_NO_LABEL || label >= PF_MOST_TAR_CLASSES)
        return pf_fail(err, PINFEED_ERROR_DATA, "%s holds %lld, but class numbers run from 0 to %d",
                       name, label, PF_MOST_TAR_CLASSES - 1);
    file->label = (int32_t)label;
    return true;
}

/* Most were read with their headers. A fault matters only now that the label is known to count. */
static bool settle_labels(scan *self)
{
    for (size_t i = 0; i < self->names.count; i++) {
        pf_tar_entry *label = &self->entries[i];
        const char *name = pf_names_at(&self->names, i);
        if (label->role != PF_ROLE_LABEL)
            continue;
        if (pf_label_rank(name) > self->label_rank)
            label->role = PF_ROLE_SIDECAR;
        else if (label->label == UNREAD_LABEL && !read_label(&self->tar, label, name, self->err))
            return false;
        else if (self->label_rank > 0)
            self->shard->has_other_labels = true;
    }
    return true;
}

/* ---- Entries ---- */

static bool add_entry(scan *self, const pf_tar_member *member, pf_member_role role)
{
    size_t number = self->names.count;
    pf_tar_entry *entries = pf_grow(self->entries, &self->capacity, number + 1, sizeof *entries);
    if (!entries)
        return pf_fail_memory(self->err);
    self->entries = entries;
    pf_tar_entry *added = &entries[number];
    *added = (pf_tar_entry){member->offset, member->size,
                            role == PF_ROLE_LABEL ? UNREAD_LABEL : PF_NO_LABEL_FILE, role};
    if (role == PF_ROLE_LABEL)
        self->label_rank = PF_MIN(self->label_rank, pf_label_rank(member->name));
    if (role == PF_ROLE_LABEL && member->kind == PF_TAR_FILE)
        read_label(&self->tar, added, member->name, NULL);
    if (member->kind == PF_TAR_HARD_LINK)
        added->target = self->targets.count + 1;
    return pf_names_add(&self->names, member->name, self->err) &&
           (!added->target || pf_names_add(&self->targets, member->target, self->err));
}

static bool take_member(scan *self, const pf_tar_member *member)
{
    const char *name = member->name;
    pf_member_role role = pf_member_role_of(name, self->filter.listed, self->options);
    if (role == PF_ROLE_SIDECAR && member->kind != PF_TAR_FOLDER &&
        (pf_extension_of(name) & self->filter.refused))
        return pf_refuse_extension(name, self->err) || pf_fail_in(self->err, "%s", name);
    switch (member->kind) {
    case PF_TAR_FILE:
    case PF_TAR_HARD_LINK:
        return add_entry(self, member, role);
    case PF_TAR_FOLDER:
        return (*name && !pf_path_is_listed(name)) ||
               pf_names_add(&self->shard->folders, name, self->err);
    case PF_TAR_SYMBOLIC_LINK:
        self->shard->has_links |=
            pf_path_is_listed(name) && pf_name_may_be_folder(pf_path_last_name(name));
        return role > PF_ROLE_LABEL ||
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
    return true;
}

/* ---- Hard links ---- */

typedef struct named_entry {
    const char *name;
    const pf_tar_entry *entry;
} named_entry;

static int by_name(const void *left, const void *right)
{
    const named_entry *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->entry > b->entry) - (a->entry < b->entry);
}

/* The last entry before the link that has its target's name, or NULL. */
static const pf_tar_entry *find_target(const scan *self, const named_entry *sorted,
                                       const pf_tar_entry *link)
{
    named_entry wanted = {pf_names_at(&self->targets, link->target - 1), link};
    size_t low = 0;
    for (size_t high = self->names.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (by_name(&sorted[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    bool found = low > 0 && strcmp(sorted[low - 1].name, wanted.name) == 0;
    return found ? sorted[low - 1].entry : NULL;
}

static bool follow_links(scan *self)
{
    if (self->targets.count == 0)
        return true;
    named_entry *sorted = calloc(self->names.count + 1, sizeof *sorted);
    if (!sorted)
        return pf_fail_memory(self->err);
    for (size_t i = 0; i < self->names.count; i++)
        sorted[i] = (named_entry){pf_names_at(&self->names, i), &self->entries[i]};
    qsort(sorted, self->names.count, sizeof *sorted, by_name);

    bool ok = true;
    for (size_t i = 0; ok && i < self->names.count; i++) {
        pf_tar_entry *link = &self->entries[i];
        const pf_tar_entry *file = link->target ? find_target(self, sorted, link) : NULL;
        if (file && !file->target)
            *link = (pf_tar_entry){file->offset, file->size, link->label, link->role};
        else if (link->target && link->role <= PF_ROLE_LABEL)
            ok = pf_fail(self->err, PINFEED_ERROR_DATA,
                         "%s is a hard link to %s, which is no file before it in this tar; make "
                         "the tar again with --hard-dereference",
                         pf_names_at(&self->names, i),
                         pf_names_at(&self->targets, link->target - 1));
    }
    free(sorted);
    return ok;
}

/* ---- The result ---- */

static bool keep_images(const scan *self)
{
    pf_shard *shard = self->shard;
    size_t count = 0;
    for (size_t i = 0; i < self->names.count; i++)
        count += self->entries[i].role == PF_ROLE_IMAGE;
    shard->members = calloc(count + 1, sizeof *shard->members);
    if (!shard->members)
        return pf_fail_memory(self->err);

    for (size_t i = 0; i < self->names.count; i++) {
        const pf_tar_entry *image = &self->entries[i];
        const char *name = pf_names_at(&self->names, i);
        if (image->role != PF_ROLE_IMAGE)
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

bool pf_shard_scan(pf_shard *shard, const pf_file *file, const pinfeed_source_options *options,
                   pinfeed_error *err)
{
    scan self = {shard, options, err, .label_rank = INT_MAX, .tar = {file}};
    bool ok = pf_file_filter_read(options->extensions, &self.filter, err) && read_members(&self) &&
              follow_links(&self) && settle_labels(&self) &&
              pf_group_by_key(&self.names, self.entries, options, &shard->is_keyed, err) &&
              keep_images(&self);
    pf_names_free(&self.names);
    pf_names_free(&self.targets);
    free(self.entries);
    return ok;
}
