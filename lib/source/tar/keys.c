#include "lib/source/tar/keys.h"

#include <stdlib.h>
#include <strings.h>

#include "lib/source/images.h"
#include "workers/base/dictionary.h"
#include "workers/base/size.h"

/* ---- Roles ---- */

static const char *const label_extensions[] = {".cls", ".class", ".cls2"};

int pf_label_rank(const char *name)
{
    int rank = 0;
    while (rank < (int)PF_COUNT(label_extensions) &&
           strcasecmp(strrchr(name, '.'), label_extensions[rank]) != 0)
        rank++;
    return rank;
}

/* "a/k.left.jpg" is the member "left.jpg", or just "left". */
static bool is_member(const char *name, const char *wanted)
{
    const char *suffix = strchr(pf_path_last_name(name), '.') + 1;
    wanted += *wanted == '.';
    size_t length = strlen(wanted);
    return strncasecmp(suffix, wanted, length) == 0 &&
           (!suffix[length] || suffix + length == strrchr(suffix, '.'));
}

static bool is_pair(const char *name, const pf_requests *requests)
{
    const pf_request *at = requests->all;
    while (at < requests->end && !(at->type == PF_TYPE_PAIR && is_member(name, at->from)))
        at++;
    return at < requests->end;
}

pf_member_role pf_member_role_of(const char *name, pf_extensions listed,
                                 const pinfeed_source_options *options, const pf_requests *requests)
{
    const char *image = options->image_member, *label = options->label_member;
    const char *extension = strrchr(pf_path_last_name(name), '.');
    if (!extension || !pf_path_is_listed(name))
        return PF_ROLE_IGNORED;
    if (pf_extension_of(name) & listed)
        return (!image || pf_option_is(image, PF_EACH_IMAGE) ? !is_pair(name, requests)
                                                             : is_member(name, image))
                   ? PF_ROLE_IMAGE
                   : PF_ROLE_OTHER_IMAGE;
    if (label ? is_member(name, label) : pf_label_rank(name) < (int)PF_COUNT(label_extensions))
        return PF_ROLE_LABEL;
    /* These lie beside photos in class folders, and WebDataset has no use for them. */
    bool is_xml = strcasecmp(extension, ".xml") == 0 || strcasecmp(extension, ".xmp") == 0;
    return is_xml ? PF_ROLE_IGNORED : PF_ROLE_SIDECAR;
}

/* ---- Groups ---- */

/* For "a/b.c.jpg", the key is "a/b" and the stem is "a/b.c". */
typedef struct member {
    const char *name;
    size_t key_length, stem_length;
    pf_tar_entry *entry;
} member;

static const char *suffix_of(const member *self)
{
    return self->name + self->key_length + 1;
}

static int compare_starts(const char *a, size_t a_length, const char *b, size_t b_length)
{
    int order = memcmp(a, b, PF_MIN(a_length, b_length));
    return order ? order : (a_length > b_length) - (a_length < b_length);
}

static int compare_keys(const member *a, const member *b)
{
    return compare_starts(a->name, a->key_length, b->name, b->key_length);
}

static int compare_stems(const member *a, const member *b)
{
    return compare_starts(a->name, a->stem_length, b->name, b->stem_length);
}

/* A key's images and labels come first, stem by stem. */
static int by_sample(const void *left, const void *right)
{
    const member *a = left, *b = right;
    int order = compare_keys(a, b);
    order = order ? order : (a->entry->role > PF_ROLE_LABEL) - (b->entry->role > PF_ROLE_LABEL);
    order = order ? order : compare_stems(a, b);
    order = order ? order : (int)a->entry->role - (int)b->entry->role;
    return order ? order : (a->entry > b->entry) - (a->entry < b->entry);
}

/* The members that are like the first. */
typedef struct group {
    const member *first, *end;
    size_t images, labels;
    const member *image, *label; /* the first of each, or NULL */
    const member *second_image;  /* the first of another name, or NULL */
    const member *other_image;
} group;

static group group_at(const member *first, const member *end,
                      int (*compare)(const member *, const member *))
{
    group self = {first, first};
    for (const member *at = first; at < end && compare(at, first) == 0; self.end = ++at) {
        pf_member_role role = at->entry->role;
        self.images += role == PF_ROLE_IMAGE;
        self.labels += role == PF_ROLE_LABEL;
        if (role == PF_ROLE_IMAGE && !self.image)
            self.image = at;
        else if (role == PF_ROLE_IMAGE && !self.second_image)
            self.second_image = strcmp(at->name, self.image->name) != 0 ? at : NULL;
        else if (role == PF_ROLE_LABEL && !self.label)
            self.label = at;
        else if (role == PF_ROLE_OTHER_IMAGE)
            self.other_image = at;
    }
    return self;
}

static bool refuse_images(const group *key, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "%s and %s are images of one sample; name the one to load with image_member "
                   "(--image-member %s), or set that to " PF_EACH_IMAGE
                   " if every image is a sample, or load both (--pair second=%s)",
                   key->image->name, key->second_image->name, suffix_of(key->image),
                   suffix_of(key->second_image));
}

/* ---- Labels ---- */

/* Several pairs are samples that share a name. Each comes in its turn. */
static bool pair_in_order(const group *pairs, pinfeed_error *err)
{
    if (pairs->labels > 0 && pairs->images != pairs->labels)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "%s is the label of %s; a sample is one image and its class number, as in "
                       "key.jpg and key.cls",
                       pairs->label->name,
                       pairs->images > pairs->labels ? "more than one image" : "no image");
    for (size_t i = 0; i < pairs->labels; i++)
        pairs->image[i].entry->label = pairs->label[i].entry->label;
    return true;
}

static bool pair_by_stem(const group *key, pinfeed_error *err)
{
    const member *end = key->first + key->images + key->labels;
    for (const member *at = key->first; at < end;) {
        group stem = group_at(at, end, compare_stems);
        /* Beside key.jpg and key.cls, key.mask.png is a further part of their sample. */
        bool is_whole = at->stem_length == at->key_length && stem.labels == key->labels &&
                        stem.images == stem.labels;
        if (!is_whole && key->labels == 1 && key->second_image)
            return refuse_images(key, err);
        if (!pair_in_order(&stem, err))
            return false;
        for (at = stem.end; is_whole && at < end; at++)
            at->entry->role = PF_ROLE_OTHER_IMAGE;
    }
    return true;
}

static bool label_images(const group *key, bool takes_each, pinfeed_error *err)
{
    if (key->labels == 1 && key->images > 0 && (key->images == 1 || takes_each)) {
        for (const member *at = key->first; at < key->end; at++)
            at->entry->label = key->label->entry->label;
        return true;
    }
    /* Even key.input.jpg and key.output.cls, if the key comes several times. */
    bool is_repeated = key->images == key->labels && !key->second_image &&
                       strcmp(key->label->name, key->label[key->labels - 1].name) == 0 &&
                       strcmp(key->image->name, key->image[key->images - 1].name) == 0;
    return is_repeated ? pair_in_order(key, err) : pair_by_stem(key, err);
}

/* ---- Keys without labels ---- */

/* Several images of a key may be a sample's, as k.input.jpg and k.output.jpg, or just have dots in
 * their names, as cat.1.jpg and cat.2.jpg. */
typedef struct census {
    size_t keys, with_sidecars, with_several;
    group several, named_by_words; /* the first such keys */
    pf_dictionary suffixes;        /* of those with several */
    bool has_folders;
} census;

static bool is_named_by_words(const member *image)
{
    return !strpbrk(suffix_of(image), "0123456789 ");
}

static bool count_key(census *self, const group *key, pinfeed_error *err)
{
    self->keys++;
    self->with_sidecars += key->end > key->first + key->images;
    self->has_folders = self->has_folders || memchr(key->first->name, '/', key->first->key_length);
    if (!key->second_image)
        return true;
    if (self->with_several++ == 0)
        self->several = *key;
    if (!self->named_by_words.first && is_named_by_words(key->image) &&
        is_named_by_words(key->second_image))
        self->named_by_words = *key;
    uint32_t number;
    bool ok = true;
    for (const member *at = key->image; ok && at < key->image + key->images; at++)
        ok = pf_dictionary_add(&self->suffixes, suffix_of(at), &number, err);
    return ok;
}

/* A key whose images are one sample's, or NULL. Those have the same few names under most keys. In
 * class folders, the odd a.jpg and a.png are two photos. */
static const group *find_sample_of_several(const census *self)
{
    bool are_most = 2 * self->with_several > self->keys;
    if (self->named_by_words.first && (are_most || !self->has_folders))
        return &self->named_by_words;
    return are_most && self->suffixes.names.count <= self->keys ? &self->several : NULL;
}

/* ---- A whole tar ---- */

static bool take_keys(const member *at, const member *end, const char *wanted, census *found,
                      pinfeed_error *err)
{
    bool takes_each = pf_option_is(wanted, PF_EACH_IMAGE);
    for (group key; at < end; at = key.end) {
        key = group_at(at, end, compare_keys);
        if (key.images == 0 && key.other_image && (!wanted || takes_each))
            return pf_fail(err, PINFEED_ERROR_DATA,
                           "%s is a pair, but its sample has no other image; add one, or remove it",
                           key.other_image->name);
        if (key.images == 0 && key.other_image)
            return pf_fail(err, PINFEED_ERROR_DATA,
                           "the sample of %s has no member \"%s\"; set image_member to one that "
                           "every sample has",
                           key.other_image->name, wanted);
        if (key.labels > 0 ? !label_images(&key, takes_each, err)
                           : key.images > 0 && !count_key(found, &key, err))
            return false;
    }
    const group *several = find_sample_of_several(found);
    return takes_each || !several || refuse_images(several, err);
}

/* As in most tars of class folders. Then two of one key would have the same name. */
static bool are_images_of_one_suffix(const member *first, const member *end)
{
    const member *at = first;
    while (at < end && at->entry->role == PF_ROLE_IMAGE &&
           strcmp(suffix_of(at), suffix_of(first)) == 0)
        at++;
    return at == end;
}

/* By sorting, since tar takes a folder's files in any order unless it is told otherwise. */
bool pf_group_by_key(const pf_names *names, pf_tar_entry *entries,
                     const pinfeed_source_options *options, bool *is_keyed, pinfeed_error *err)
{
    member *members = calloc(names->count + 1, sizeof *members), *end = members;
    if (!members)
        return pf_fail_memory(err);
    for (size_t i = 0; i < names->count; i++) {
        const char *name = pf_names_at(names, i), *file = pf_path_last_name(name);
        if (entries[i].role != PF_ROLE_IGNORED)
            *end++ = (member){name, (size_t)(strchr(file, '.') - name),
                              (size_t)(strrchr(file, '.') - name), &entries[i]};
    }
    if (are_images_of_one_suffix(members, end))
        end = members; /* there is nothing to group */
    qsort(members, (size_t)(end - members), sizeof *members, by_sample);
    census found = {0};
    bool ok = take_keys(members, end, options->image_member, &found, err);
    *is_keyed = 2 * found.with_sidecars > found.keys || find_sample_of_several(&found);
    pf_dictionary_free(&found.suffixes);
    free(members);
    return ok;
}
