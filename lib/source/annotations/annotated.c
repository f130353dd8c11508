#include "lib/source/annotations/annotated.h"

#include <stdlib.h>

#include "lib/source/annotations/files.h"
#include "lib/source/annotations/matching.h"
#include "lib/source/annotations/numbering.h"
#include "lib/source/composed.h"
#include "lib/source/fields/vocabulary.h"
#include "workers/base/digest.h"

static void destroy(pinfeed_source *source)
{
    pf_objects_leaf *self = (pf_objects_leaf *)source;
    pf_annotations_free(&self->annotations);
    pf_class_list_free(&self->classes);
    free(self->path);
    free(self->class_list);
    free(self->annotated);
    free(self->class_ids);
    free(self->labels);
    free(self);
}

static pf_objects_leaf *create(pf_allowance *allowance, pinfeed_error *err)
{
    static const pf_source_ops ops = {.destroy = destroy};
    pf_objects_leaf *self = calloc(1, sizeof *self);
    if (!self) {
        pf_error_set_memory(err);
        return NULL;
    }
    pf_source_init(&self->base, &ops);
    self->annotations = (pf_annotations){allowance, err};
    self->field = (pf_field){"boxes", PF_FIELD_OBJECTS, {PINFEED_F32}, .most_objects = 1};
    self->base.fields = &self->field;
    self->base.field_count = 1;
    return self;
}

/* ---- Options ---- */

pinfeed_source_options pf_options_under_boxes(const pinfeed_source_options *options)
{
    pinfeed_source_options ours = *options;
    ours.classes = PF_OWN_CLASSES;
    ours.allow_empty_classes = true;
    ours.label_columns = ours.label_member = "none";
    return ours;
}

static pinfeed_source_options without_a_tables_form(pinfeed_source_options options)
{
    options.path_column = options.delimiter = options.decimal = NULL;
    options.missing = options.where = NULL;
    options.skip_rows = options.header = 0;
    return options;
}

/* ---- The field ---- */

static uint64_t digest_objects(const pf_objects_leaf *self, const pf_annotated_image *image,
                               uint64_t digest)
{
    const pf_annotations *all = &self->annotations;
    for (const pf_annotation *object = all->objects + image->first, *end = object + image->count;
         object < end; object++) {
        digest = pf_digest_bytes(digest, object->box, sizeof object->box);
        digest = pf_digest_number(digest, (uint64_t)self->labels[object->category]);
        digest = pf_digest_number(digest, object->is_crowd);
        if (object->point_count > 0)
            digest = pf_digest_bytes(digest, all->points + object->first_point,
                                     object->point_count * sizeof *all->points);
    }
    return digest;
}

/* Broken annotations are bad samples, but should not first be heard of in the middle of an epoch.
 * If no object is left, they are more likely in another format. */
static bool describe_field(pf_objects_leaf *self, pf_warnings *warnings, pinfeed_error *err)
{
    const pf_annotations *all = &self->annotations;
    pf_field *field = &self->field;
    size_t sound = 0, broken = 0, without_area = 0;
    uint32_t first_broken = 0;
    for (int64_t index = 0; index < self->base.count; index++) {
        uint32_t number = self->annotated[index];
        if (number >= pf_annotations_image_count(all))
            continue;
        const pf_annotated_image *image = &all->images[number];
        if (image->problem != PF_NO_ENTRY) {
            first_broken = broken++ ? first_broken : number;
            continue;
        }
        sound += image->count;
        without_area += image->without_area;
        field->most_objects = PF_MAX(field->most_objects, (int)image->count);
        for (uint32_t i = 0; i < image->count; i++)
            field->keypoints = PF_MAX(field->keypoints, all->objects[image->first + i].point_count);
        field->digest = digest_objects(self, image, pf_digest_number(field->digest, index));
    }
    const char *problem = broken ? pf_annotations_text(all, all->images[first_broken].problem) : "";
    if (broken && !sound)
        return pf_fail(err, PINFEED_ERROR_DATA, "%s%s: %s", PF_FILE_OF(self, first_broken),
                       problem);
    if (broken)
        pf_warn(warnings, "%s%s: %s (bad samples with broken annotations: %zu)",
                PF_FILE_OF(self, first_broken), problem, broken);
    if (without_area)
        pf_warn(warnings, "%s: boxes with no area are left out (%zu); `pinfeed check` lists them",
                self->path, without_area);
    return true;
}

/* ---- Opening ---- */

static bool load(pf_objects_leaf *self, pinfeed_source *images, const char *path,
                 const pinfeed_source_options *options, pinfeed_error *err)
{
    pf_stat dataset = pf_store_stat(NULL, path), boxes = pf_store_stat(NULL, options->boxes);
    pf_annotated_images request = {
        .images = images,
        .path = path,
        .is_list = !images->listing && !images->shards,
        .is_their_table = pf_same_file(&dataset, &boxes) && boxes.type == PF_FILE_REGULAR,
        .is_taken_as_it_is = pf_option_is(options->classes, PF_OWN_CLASSES),
        .warnings = &images->warnings,
    };
    pinfeed_source_options ours =
        request.is_list && !request.is_their_table ? without_a_tables_form(*options) : *options;
    self->base.count = images->count;
    if (!pf_annotation_files_read(self, &request, &ours, err) ||
        !pf_match_annotations(self, &request, err) || !pf_number_objects(self, &ours, err) ||
        !pf_warn_of_twins(&self->classes.names, request.warnings, err) ||
        !describe_field(self, request.warnings, err))
        return false;
    self->base.resident_bytes += sizeof *self + pf_annotations_trim(&self->annotations) +
                                 (size_t)images->count * sizeof *self->annotated;
    return true;
}

/* A new reference to the samples that are not left out. */
static pinfeed_source *annotated_alone(pinfeed_source *all, const uint32_t *annotated,
                                       pinfeed_error *err)
{
    int64_t *kept = calloc((size_t)all->count, sizeof *kept), count = 0;
    if (!kept) {
        pf_error_set_memory(err);
        return NULL;
    }
    for (int64_t index = 0; index < all->count; index++) {
        if (annotated[index] != PF_LEFT_OUT)
            kept[count++] = index;
    }
    if (count == all->count) {
        free(kept);
        return pf_source_retain(all);
    }
    pinfeed_source *subset = pf_composite_choose(all, kept, count, err);
    if (subset)
        subset->warnings = all->warnings;
    return subset;
}

/* Subfolders only group the images. Nothing else has seen this source yet. */
static void drop_folder_labels(pinfeed_source *images)
{
    images->field_count -= images->label_field > 0;
    images->label_field = 0;
    images->class_count = 0;
    images->class_names = NULL;
}

pinfeed_source *pf_source_with_boxes(pinfeed_source *images, const char *path,
                                     const pinfeed_source_options *options, pinfeed_error *err)
{
    if (!images || !options->boxes)
        return images;
    drop_folder_labels(images);
    pinfeed_error unheard;
    err = err ? err : &unheard;
    pf_allowance allowance = {options->memory, images->resident_bytes};
    pf_objects_leaf *self = create(&allowance, err);
    bool loaded = self && load(self, images, path, options, err);
    pinfeed_source *all = loaded ? pf_compose_join(images, &self->base, err) : NULL;
    pinfeed_source *source = all ? annotated_alone(all, self->annotated, err) : NULL;
    pinfeed_source_close(all);
    pinfeed_source_close((pinfeed_source *)self);
    pinfeed_source_close(images);
    return source;
}

bool pf_annotated_classes(const char *path, const pinfeed_source_options *options,
                          pf_names *classes, pinfeed_error *err)
{
    pinfeed_source_options theirs = *options;
    theirs.boxes = path;
    theirs.where = NULL;
    pf_allowance allowance = {options->memory};
    pf_objects_leaf *self = create(&allowance, err);
    bool ok = self && pf_annotation_files_read(self, NULL, &theirs, err) &&
              pf_own_classes(&self->annotations, classes);
    pinfeed_source_close((pinfeed_source *)self);
    return ok;
}
