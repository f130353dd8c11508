#include "lib/source/mask/masks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/source/composed.h"
#include "lib/source/fields/requests.h"
#include "lib/source/mask/pairs.h"
#include "workers/codec/extensions.h"
#include "workers/codec/mask/map.h"

typedef struct mask_source {
    pinfeed_source base;
    const pinfeed_source *images; /* which give the masks their names; the join keeps them open */
    pf_mask_pairs pairs;
    pf_mask_map *map;
    pf_field field;
    char name[]; /* of a pair's field */
} mask_source;

static size_t path_of(pf_origin file, char *buffer, size_t size)
{
    const mask_source *self = (const mask_source *)file.source;
    return pf_mask_pairs_path(&self->pairs, self->images, file.index, self->pairs.prefix, buffer,
                              size);
}

static bool locate(pf_origin file, pf_location *location)
{
    const mask_source *self = (const mask_source *)file.source;
    char path[PATH_MAX];
    return pf_mask_pairs_path(&self->pairs, self->images, file.index, "", path, PATH_MAX) <
               PATH_MAX &&
           pf_store_locate(self->pairs.root, NULL, path, location);
}

static void destroy(pinfeed_source *source)
{
    mask_source *self = (mask_source *)source;
    pf_mask_pairs_free(&self->pairs);
    pf_mask_map_free(self->map);
    free(self);
}

static mask_source *create(const pinfeed_source *images, const char *name, pinfeed_error *err)
{
    static const pf_source_ops ops = {.path = path_of, .locate = locate, .destroy = destroy};
    mask_source *self = calloc(1, sizeof *self + strlen(name) + 1);
    if (!self) {
        pf_error_set_memory(err);
        return NULL;
    }
    pinfeed_source *base = &self->base;
    pf_source_init(base, &ops);
    self->images = images;
    self->field =
        (pf_field){memcpy(self->name, name, strlen(name) + 1), PF_FIELD_PAIR, {PINFEED_U8}};
    base->count = images->count;
    base->fields = &self->field;
    base->field_count = 1;
    base->resident_bytes = sizeof *self + (size_t)base->count;
    return self;
}

/* A new reference to the samples that are not themselves masks. */
static pinfeed_source *images_alone(pinfeed_source *all, const uint8_t *extension_of,
                                    pinfeed_error *err)
{
    if (!memchr(extension_of, PF_NOT_AN_IMAGE, (size_t)all->count))
        return pf_source_retain(all);
    int64_t *kept = calloc((size_t)all->count, sizeof *kept);
    if (!kept) {
        pf_error_set_memory(err);
        return NULL;
    }
    int64_t count = 0;
    for (int64_t index = 0; index < all->count; index++) {
        if (extension_of[index] != PF_NOT_AN_IMAGE)
            kept[count++] = index;
    }
    pinfeed_source *subset = pinfeed_source_subset(all, kept, count, err);
    free(kept);
    if (subset)
        subset->warnings = all->warnings;
    return subset;
}

static bool check_options(const pinfeed_source_options *options, pinfeed_error *err)
{
    if (!options->masks || !*options->masks)
        return pf_fail(err, PINFEED_ERROR_USAGE, "%sgive the folder of masks in `masks`",
                       options->masks      ? "masks is empty; "
                       : options->mask_map ? "mask_map is set, but there are no masks; "
                                           : "mask_suffix is set, but there are no masks; ");
    if (options->mask_suffix && strchr(options->mask_suffix, '/'))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "mask_suffix: \"%s\" has a slash, but is to be part of a file's name",
                       options->mask_suffix);
    return true;
}

/* Where a field's files are. */
typedef struct place {
    char folder[PATH_MAX], suffix[NAME_MAX + 1];
} place;

static place place_of_masks(const pinfeed_source_options *options)
{
    place found;
    snprintf(found.folder, sizeof found.folder, "%s", options->masks);
    snprintf(found.suffix, sizeof found.suffix, "%s",
             options->mask_suffix ? options->mask_suffix : "");
    return found;
}

static place place_of_pair(const char *from)
{
    place found;
    const char *star = strchrnul(from, '*');
    const char *end =
        pf_format_of_name(star) != PF_FORMAT_COUNT ? strrchr(star, '.') : strchr(star, '\0');
    snprintf(found.folder, sizeof found.folder, "%.*s", (int)(star - from), from);
    snprintf(found.suffix, sizeof found.suffix, "%.*s", (int)(end - star) - !!*star,
             star + !!*star);
    return found;
}

static bool note_if_neighbour(pf_names *suffixes, place field, const char *path, pinfeed_error *err)
{
    if (!*field.suffix)
        return true;
    pf_stat ours = pf_store_stat(NULL, path), theirs = pf_store_stat(NULL, field.folder);
    return !pf_same_file(&ours, &theirs) || pf_names_add(suffixes, field.suffix, err);
}

/* Each field is joined by itself, but the first must know the others' files for no images. */
static bool find_neighbours(pf_names *suffixes, const char *path,
                            const pinfeed_source_options *options, pinfeed_error *err)
{
    int pairs = options->pairs ? PF_MIN(options->pair_count, PF_MOST_REQUESTS) : 0;
    if (pairs + !!options->masks < 2)
        return true;
    bool ok = !options->masks || note_if_neighbour(suffixes, place_of_masks(options), path, err);
    for (int i = 0; ok && i < pairs; i++) {
        const char *equals = options->pairs[i] ? strchr(options->pairs[i], '=') : NULL;
        ok = !equals || note_if_neighbour(suffixes, place_of_pair(equals + 1), path, err);
    }
    return ok;
}

static pinfeed_source *join(mask_source *self, pinfeed_source *images, const char *path,
                            place files, const pinfeed_source_options *options, pinfeed_error *err)
{
    bool found = find_neighbours(&self->pairs.neighbours, path, options, err) &&
                 pf_mask_pairs_find(&self->pairs, images, files.folder, files.suffix,
                                    &images->warnings, err);
    pinfeed_source *all = found ? pf_compose_join(images, &self->base, err) : NULL;
    pinfeed_source *source = all ? images_alone(all, self->pairs.extension_of, err) : NULL;
    pinfeed_source_close(all);
    return source;
}

static pinfeed_source *join_masks(pinfeed_source *images, const char *path,
                                  const pinfeed_source_options *options, pinfeed_error *err)
{
    mask_source *self = check_options(options, err) ? create(images, "", err) : NULL;
    pinfeed_source *source = NULL;
    if (self && (!options->mask_map || (self->map = pf_mask_map_parse(options->mask_map, err)))) {
        self->field = pf_mask_field(self->map);
        self->pairs.are_masks = true;
        self->base.resident_bytes += pf_mask_map_bytes(self->map);
        source = join(self, images, path, place_of_masks(options), options, err);
    }
    pinfeed_source_close((pinfeed_source *)self);
    return source;
}

pinfeed_source *pf_source_with_pair(pinfeed_source *images, const char *path, const char *name,
                                    const char *from, const pinfeed_source_options *options,
                                    pinfeed_error *err)
{
    const char *star = strchrnul(from, '*');
    if (*star && (star == from || star[-1] != '/' || strpbrk(star + 1, "*/"))) {
        pf_error_set(err, PINFEED_ERROR_USAGE, "a star follows a folder, as in targets/*_sharp");
        return NULL;
    }
    mask_source *self = create(images, name, err);
    pinfeed_source *source =
        self ? join(self, images, path, place_of_pair(from), options, err) : NULL;
    pinfeed_source_close((pinfeed_source *)self);
    return source;
}

/* Decoding refuses these too, but their names tell before the first batch. */
static bool refuse_jpeg_masks(const pinfeed_source *source, pinfeed_error *err)
{
    int field = pf_source_find(source, PF_FIELD_MASK);
    for (int64_t index = 0; field >= 0 && index < source->count; index++) {
        char path[PATH_MAX];
        pf_source_path(source, field, index, path, sizeof path);
        if (pf_format_of_name(path) == PF_FORMAT_JPEG)
            return pf_fail(err, PINFEED_ERROR_USAGE, "%s: " PF_JPEG_MASK_PROBLEM, path);
    }
    return true;
}

pinfeed_source *pf_source_with_masks(pinfeed_source *images, const char *path,
                                     const pinfeed_source_options *options, pinfeed_error *err)
{
    pinfeed_source *source = images;
    bool asked = options->masks || options->mask_suffix || options->mask_map;
    if (images && asked && pf_source_find(images, PF_FIELD_MASK) < 0) {
        source = join_masks(images, path, options, err);
        pinfeed_source_close(images);
    }
    if (!source || options->mask_map || refuse_jpeg_masks(source, err))
        return source;
    pinfeed_source_close(source);
    return NULL;
}

const pf_mask_map *pf_mask_map_at(const pinfeed_source *source, int field, int64_t index)
{
    pf_origin at = pf_resolve(source, field, index);
    return at.source->fields[at.field].map;
}

void pf_blame_mask(const pinfeed_source *source, int field, int64_t index, pinfeed_error *err)
{
    char path[PATH_MAX];
    pf_source_path(source, field, index, path, sizeof path);
    pf_error_prefix(err, "its mask %s", path);
}
