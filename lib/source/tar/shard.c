#include "lib/source/tar/shard.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "lib/source/images.h"
#include "lib/source/tar/keys.h"
#include "workers/base/growth.h"
#include "workers/formats/tar.h"

enum { UNREAD_LABEL = PF_NO_LABEL_FILE - 1 };

typedef struct scan {
    pf_shard *shard;
    const pinfeed_source_options *options;
    const pf_requests *requests;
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
    pf_member_role role =
        pf_member_role_of(name, self->filter.listed, self->options, self->requests);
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

static named_entry *sort_by_name(const scan *self)
{
    named_entry *sorted = calloc(self->names.count + 1, sizeof *sorted);
    for (size_t i = 0; sorted && i < self->names.count; i++)
        sorted[i] = (named_entry){pf_names_at(&self->names, i), &self->entries[i]};
    if (sorted)
        qsort(sorted, self->names.count, sizeof *sorted, by_name);
    else
        pf_error_set_memory(self->err);
    return sorted;
}

/* The first that does not sort before `wanted`. */
static const named_entry *seek(const scan *self, const named_entry *sorted, named_entry wanted)
{
    size_t low = 0;
    for (size_t high = self->names.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (by_name(&sorted[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return sorted + low;
}

/* The last entry before the link that has its target's name, or NULL. */
static const pf_tar_entry *find_target(const scan *self, const named_entry *sorted,
                                       const pf_tar_entry *link)
{
    const char *name = pf_names_at(&self->targets, link->target - 1);
    const named_entry *next = seek(self, sorted, (named_entry){name, link});
    return next > sorted && strcmp(next[-1].name, name) == 0 ? next[-1].entry : NULL;
}

static bool follow_links(scan *self)
{
    if (self->targets.count == 0)
        return true;
    named_entry *sorted = sort_by_name(self);
    bool ok = sorted != NULL;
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

/* ---- What goes with an image ---- */

typedef struct namesakes {
    const named_entry *first, *end;
} namesakes;

static namesakes named(const scan *self, const named_entry *sorted, const char *name)
{
    return (namesakes){seek(self, sorted, (named_entry){name, self->entries}),
                       seek(self, sorted, (named_entry){name, self->entries + self->names.count})};
}

/* Those that are called the first `kept` bytes of the image's name, a dot and the member, perhaps
 * with an extension after that. */
static namesakes named_after(const scan *self, const named_entry *sorted, const char *image,
                             const char *kept, pf_cell member)
{
    char name[PATH_MAX + NAME_MAX];
    size_t length = (size_t)snprintf(name, sizeof name, "%.*s.%.*s", (int)(kept - image), image,
                                     (int)member.length, member.text);
    namesakes found = named(self, sorted, name);
    const char *next = found.first->name;
    bool has_extension = next && length < sizeof name && strncmp(next, name, length) == 0 &&
                         next + length == strrchr(next, '.');
    return has_extension ? named(self, sorted, next) : found;
}

/* It shares the image's stem, its key or its whole name. Where a name comes several times, each
 * image has the one of its own turn. `found` is left as it is if there is none. */
static bool find_companion(const scan *self, const named_entry *sorted, named_entry image,
                           pf_cell member, named_entry *found)
{
    const char *ends[] = {strrchr(image.name, '.'), strchr(pf_path_last_name(image.name), '.'),
                          strchr(image.name, '\0')};
    namesakes files = {0};
    for (size_t i = 0; i < PF_COUNT(ends) && files.first == files.end; i++)
        files = named_after(self, sorted, image.name, ends[i], member);
    if (files.first == files.end)
        return true;
    namesakes images = named(self, sorted, image.name);
    if (files.end - files.first != images.end - images.first)
        return pf_fail(self->err, PINFEED_ERROR_DATA,
                       "%s comes %td times, and %s %td times; give each sample a key of its own",
                       image.name, images.end - images.first, files.first->name,
                       files.end - files.first);
    *found = files.first[seek(self, sorted, image) - images.first];
    return true;
}

/* ---- The result ---- */

static bool keep(const scan *self, pf_shard *list, named_entry file)
{
    if (file.entry->size > UINT32_MAX)
        return pf_fail(self->err, PINFEED_ERROR_DATA,
                       "%s has %" PRIu64 " bytes; an image in a tar must be under 4 GiB", file.name,
                       file.entry->size);
    list->members[list->images.count] =
        (pf_member){file.entry->offset, (uint32_t)file.entry->size, file.entry->label};
    return pf_names_add(&list->images, file.name, self->err);
}

/* Lists each image; or with `sorted`, the member that goes with it. */
static bool list_images(const scan *self, pf_shard *list, const named_entry *sorted, pf_cell member)
{
    size_t count = 0;
    for (size_t i = 0; i < self->names.count; i++)
        count += self->entries[i].role == PF_ROLE_IMAGE;
    if (!(list->members = calloc(count + 1, sizeof *list->members)))
        return pf_fail_memory(self->err);
    for (size_t i = 0; i < self->names.count; i++) {
        named_entry image = {pf_names_at(&self->names, i), &self->entries[i]};
        named_entry other = {"", &(pf_tar_entry){0}};
        if (image.entry->role == PF_ROLE_IMAGE &&
            ((sorted && !find_companion(self, sorted, image, member, &other)) ||
             !keep(self, list, sorted ? other : image)))
            return false;
    }
    pf_names_trim(&list->images);
    return true;
}

static bool list_companions(const scan *self, pf_shard *lists)
{
    named_entry *sorted = NULL;
    bool ok = true;
    for (const pf_request *at = self->requests->all; ok && at < self->requests->end;
         at++, lists++) {
        if (pf_request_is_member(at))
            ok = (sorted || (sorted = sort_by_name(self))) &&
                 list_images(self, lists, sorted, pf_file_in(at->from));
    }
    free(sorted);
    return ok;
}

bool pf_shard_scan(pf_shard *shard, pf_shard *companions, const pf_file *file,
                   const pinfeed_source_options *options, const pf_requests *requests,
                   pinfeed_error *err)
{
    scan self = {shard, options, requests, err, .label_rank = INT_MAX, .tar = {file}};
    bool ok = pf_file_filter_read(options->extensions, &self.filter, err) && read_members(&self) &&
              follow_links(&self) && settle_labels(&self) &&
              pf_group_by_key(&self.names, self.entries, options, &shard->is_keyed, err) &&
              list_images(&self, shard, NULL, pf_cell_of(NULL)) &&
              list_companions(&self, companions);
    pf_names_free(&self.names);
    pf_names_free(&self.targets);
    free(self.entries);
    return ok;
}
