#include "lib/source/fields/training.h"

#include <stdio.h>
#include <stdlib.h>

#include "lib/source/composed.h"
#include "lib/source/fields/leaf.h"
#include "lib/source/images.h"
#include "lib/source/manifest/rows.h"
#include "lib/source/splits/siblings.h"
#include "lib/source/tar/tar.h"

typedef struct search {
    pf_request *request;
    const pinfeed_source *leaf;
    const char *path;
    pinfeed_source_options options; /* that ask a sibling for this field alone */
} search;

/* Without looking for its images, which may have a root of their own. */
static bool read_column(const search *self, const char *path, pf_names *classes, pinfeed_error *err)
{
    pf_manifest_rows rows = {0};
    bool ok = pf_manifest_rows_load(&rows, path, &self->options, &(pf_warnings){0}, err) &&
              pf_cells_list_classes(rows.requests.all, classes, err);
    pf_manifest_rows_free(&rows);
    return ok || pf_fail_in(err, "%s", path);
}

static bool read_source(const search *self, const char *path, pf_names *classes, pinfeed_error *err)
{
    pinfeed_source *source = pinfeed_source_open(path, &self->options, err);
    bool ok = source != NULL;
    for (const char *name; ok && (name = pinfeed_source_field_class(source, self->request->name,
                                                                    (int64_t)classes->count));)
        ok = pf_names_add(classes, name, err);
    pinfeed_source_close(source);
    return ok;
}

/* Scripts and logs are named after training too, so only one of the same kind counts. */
static bool read_classes(void *user, const char *path, pf_names *classes, pinfeed_error *err)
{
    const search *self = user;
    pf_file_type type = pf_store_stat(NULL, path).type;
    bool is_alike = self->leaf->shards ? pf_tar_is_at(path)
                    : self->leaf->listing
                        ? type == PF_FILE_FOLDER
                        : type == PF_FILE_REGULAR &&
                              strcmp(pf_path_ending(path), pf_path_ending(self->path)) == 0;
    return !is_alike ||
           (self->request->files.source ? read_source : read_column)(self, path, classes, err);
}

static bool take_first(void *user, const pf_sibling *training, pinfeed_error *err)
{
    pf_names *classes = &((search *)user)->request->classes;
    bool ok = true;
    for (size_t i = classes->count ? SIZE_MAX : 0; ok && i < training->classes->count; i++)
        ok = pf_names_add(classes, pf_names_at(training->classes, i), err);
    return ok;
}

bool pf_classes_of_training(pf_request *request, const pinfeed_source *images, const char *path,
                            const pinfeed_source_options *options, pinfeed_error *err)
{
    char *field;
    if (asprintf(&field, "%s=%s:%s", request->name, request->from,
                 request->type == PF_TYPE_TAGS ? "tags" : "names") < 0)
        return pf_fail_memory(err);
    const pinfeed_source *leaf = pf_resolve(images, 0, 0).source;
    search self = {request, leaf, path, *options};
    pinfeed_source_options *theirs = &self.options;
    theirs->size = sizeof *theirs;
    theirs->fields = (const char *const *)&field;
    theirs->field_count = 1;
    theirs->pairs = NULL;
    theirs->pair_count = 0;
    theirs->index_file = theirs->masks = theirs->mask_suffix = theirs->mask_map = NULL;
    theirs->boxes = theirs->where = NULL;
    theirs->classes = PF_OWN_CLASSES;
    theirs->label_member = leaf->shards ? "none" : NULL;
    theirs->label_columns = leaf->shards || leaf->listing ? NULL : "none";
    theirs->image_member = leaf->shards ? "each" : NULL;
    bool ok = pf_visit_siblings_by(leaf, path, read_classes, take_first, &self, err);
    free(field);
    return ok;
}
