#include "lib/source/mask/masks.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/source/composite.h"
#include "lib/source/mask/pairs.h"
#include "workers/codec/mask/map.h"

typedef struct masked_source {
    pf_composite whole; /* of the images alone, so that it passes on what they answer */
    pf_mask_pairs pairs;
    pf_mask_map *map;
    pf_field fields[];
} masked_source;

static const masked_source *as_masked(const pinfeed_source *source)
{
    return (const masked_source *)source;
}

static const pinfeed_source *images_of(const masked_source *self)
{
    return self->whole.parts[0].source;
}

static size_t mask_path(const pinfeed_source *source, int64_t index, char *buffer, size_t size)
{
    const masked_source *self = as_masked(source);
    return pf_mask_pairs_path(&self->pairs, images_of(self), index, self->pairs.prefix, buffer,
                              size);
}

static bool locate_mask(const pinfeed_source *source, int64_t index, pf_location *location)
{
    const masked_source *self = as_masked(source);
    char path[PATH_MAX];
    return pf_mask_pairs_path(&self->pairs, images_of(self), index, "", path, PATH_MAX) <
               PATH_MAX &&
           pf_location_set(location, self->pairs.root, NULL, path);
}

static const pf_mask_map *mask_map(const pinfeed_source *source, int64_t index)
{
    (void)index;
    return as_masked(source)->map;
}

static void destroy(pinfeed_source *source)
{
    masked_source *self = (masked_source *)source;
    pf_mask_pairs_free(&self->pairs);
    pf_mask_map_free(self->map);
    pf_composite_destroy(source);
}

static masked_source *wrap(pinfeed_source *images, pinfeed_error *err)
{
    size_t image_fields = (size_t)images->field_count * sizeof(pf_field);
    masked_source *self = calloc(1, sizeof *self + image_fields + sizeof(pf_field));
    if (!(self ? pf_composite_init(&self->whole, &images, 1, err) : pf_fail_memory(err))) {
        free(self);
        return NULL;
    }
    self->pairs.root = -1;
    self->whole.ops.mask_path = mask_path;
    self->whole.ops.locate_mask = locate_mask;
    self->whole.ops.mask_map = mask_map;
    self->whole.ops.destroy = destroy;

    pinfeed_source *base = &self->whole.base;
    base->fields = memcpy(self->fields, images->fields, image_fields);
    self->fields[base->field_count++] = (pf_field)PF_MASK_FIELD;

    /* They are the same samples, so a state or an index file serves with masks and without. */
    base->identity = images->identity;
    base->listing = images->listing;
    base->shards = images->shards;
    base->warnings = images->warnings;
    return self;
}

static bool load(masked_source *self, const pinfeed_source_options *options, pinfeed_error *err)
{
    pinfeed_source *base = &self->whole.base;
    if (options->mask_map && !(self->map = pf_mask_map_parse(options->mask_map, err)))
        return false;
    base->resident_bytes += (size_t)base->count + pf_mask_map_bytes(self->map);
    return pf_mask_pairs_find(&self->pairs, images_of(self), options, &base->warnings, err);
}

/* A new reference to the samples that are not themselves masks. */
static pinfeed_source *images_alone(masked_source *self, pinfeed_error *err)
{
    pinfeed_source *all = &self->whole.base;
    const uint8_t *extension_of = self->pairs.extension_of;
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

pinfeed_source *pf_source_with_masks(pinfeed_source *images, const pinfeed_source_options *options,
                                     pinfeed_error *err)
{
    if (!images || !(options->masks || options->mask_suffix || options->mask_map))
        return images;
    masked_source *self = check_options(options, err) ? wrap(images, err) : NULL;
    pinfeed_source_close(images);
    if (!self)
        return NULL;
    pinfeed_source *source = load(self, options, err) ? images_alone(self, err) : NULL;
    pinfeed_source_close(&self->whole.base);
    if (source)
        pf_warn_of_jpeg_masks(source);
    return source;
}

static bool starts_as_jpeg(const pinfeed_source *source, int64_t index)
{
    pf_location mask;
    if (!source->ops->locate_mask(source, index, &mask))
        return false;
    int fd = openat(mask.directory, mask.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    uint8_t lead[2];
    bool is_jpeg = pread(fd, lead, sizeof lead, (off_t)mask.extent.offset) == sizeof lead &&
                   lead[0] == 0xff && lead[1] == 0xd8;
    close(fd);
    return is_jpeg;
}

/* Opening every mask would take too long, but the first gives away a set that was just renamed. */
void pf_warn_of_jpeg_masks(pinfeed_source *source)
{
    for (int64_t index = 0; index < source->count; index++) {
        char path[PATH_MAX];
        source->ops->mask_path(source, index, path, sizeof path);
        if (pf_name_is_jpeg(path) || (index == 0 && starts_as_jpeg(source, index))) {
            pf_warn(&source->warnings,
                    "%s: JPEG changes a mask's values near edges; use PNG, or a mask_map of ranges "
                    "such as 0-127=0, 128-255=1",
                    path);
            return;
        }
    }
}

void pf_blame_mask(const pinfeed_source *source, int64_t index, pinfeed_error *err)
{
    char path[PATH_MAX];
    source->ops->mask_path(source, index, path, sizeof path);
    pf_error_prefix(err, "its mask %s", path);
}
