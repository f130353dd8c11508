/* From a path and the command line's options to a source of the right kind. */
#include "lib/config/sized.h"
#include "lib/source/array/source.h"
#include "lib/source/folder/folder.h"
#include "lib/source/manifest/manifest.h"
#include "lib/source/mask/masks.h"
#include "lib/source/tar/tar.h"

/* ---- Which options go with which kind ---- */

typedef enum kind { UNREADABLE = 0, FOLDER = 1, MANIFEST = 2, TARS = 4, ARRAYS = 8 } kind;
enum { IMAGES = FOLDER | MANIFEST | TARS };

static const char *noun_for(unsigned kinds)
{
    switch (kinds) {
    case FOLDER:
        return "a folder of images";
    case MANIFEST:
        return "a manifest";
    case TARS:
        return "tar shards";
    case ARRAYS:
        return "array files";
    default:
        return "image files";
    }
}

static bool refuse_foreign_options(const char *path, kind found,
                                   const pinfeed_source_options *options, pinfeed_error *err)
{
    const struct {
        const char *name;
        bool is_set;
        unsigned kinds;
    } all[] = {
        {"index_file", options->index_file, IMAGES},
        {"classes", options->classes, IMAGES},
        {"max_depth", options->max_depth, FOLDER},
        {"allow_empty_classes", options->allow_empty_classes, IMAGES},
        {"root", options->root, MANIFEST},
        {"path_column", options->path_column, MANIFEST},
        {"label_columns", options->label_columns, MANIFEST},
        {"mask_column", options->mask_column, MANIFEST},
        {"masks", options->masks, IMAGES},
        {"mask_suffix", options->mask_suffix, IMAGES},
        {"mask_map", options->mask_map, IMAGES},
        {"labels", options->labels, ARRAYS},
        {"targets", options->targets, ARRAYS},
        {"time_axis", options->time_axis, ARRAYS},
        {"window", options->window, ARRAYS},
        {"horizon", options->horizon, ARRAYS},
    };
    for (size_t n = 0; n < PF_COUNT(all); n++) {
        if (all[n].is_set && !(all[n].kinds & found))
            return pf_fail(err, PINFEED_ERROR_USAGE,
                           "%s: the option `%s` is for %s, not for %s; leave it out", path,
                           all[n].name, noun_for(all[n].kinds), noun_for(found));
    }
    return true;
}

/* ---- Arrays ---- */

static bool check_array_options(const pinfeed_source_options *options, pinfeed_error *err)
{
    if (options->labels && options->targets)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "labels and targets are both the field y; give one");
    if (options->time_axis && !options->window)
        return pf_fail(err, PINFEED_ERROR_USAGE, "a time axis needs a window");
    return true;
}

/* One whole number for each sample is a class label. Text has no type, so its values tell. */
static bool choose_role(pinfeed_array_field *y, pinfeed_error *err)
{
    const pinfeed_array *array = y->array;
    const pf_array_view *view = &array->view;
    if (view->ndim > 2 || (view->ndim == 2 && view->shape[1] > 1))
        return true;
    int64_t classes = pf_dtype_is_float(view->dtype) ? -1 : 0;
    if (array->is_text && !pf_array_count_classes(array, false, &classes, err))
        return false;
    if (classes >= 0) {
        y->role = PINFEED_LABEL;
        y->array->view.ndim = 1; /* a loss function wants [N], not [N, 1] */
    }
    return true;
}

/* Leaves y's array NULL if there is nothing to go with x. */
static bool open_y(pinfeed_array_field *y, const pinfeed_array_field *x,
                   const pinfeed_source_options *options, pinfeed_error *err)
{
    const char *path = options->labels    ? options->labels
                       : options->targets ? options->targets
                                          : x->array->labels;
    if (!path) {
        y->array = options->window ? pf_array_retain(x->array) : NULL;
        y->axis = x->axis;
        return true;
    }
    y->array = pf_array_read((pf_array_request){path, true, PF_ARRAY_LOAD_LIMIT}, err);
    bool may_be_classes = options->labels || (!options->targets && !options->window);
    return y->array && (!may_be_classes || choose_role(y, err));
}

static pinfeed_source *open_arrays(const char *path, const pinfeed_source_options *options,
                                   pinfeed_error *err)
{
    pinfeed_array_field fields[] = {
        {sizeof *fields, "x", pinfeed_array_open(path, err), PINFEED_INPUT, options->time_axis},
        {sizeof *fields, "y", NULL, PINFEED_TARGET},
    };
    pinfeed_array_options cutting = {sizeof cutting, options->window, options->horizon};
    pinfeed_source *source = NULL;
    /* Options come second: a mistyped folder or manifest ends up here too. */
    if (fields[0].array && refuse_foreign_options(path, ARRAYS, options, err) &&
        check_array_options(options, err) && open_y(&fields[1], &fields[0], options, err))
        source = pinfeed_source_arrays(fields, fields[1].array ? 2 : 1, &cutting, err);
    pinfeed_array_close(fields[0].array);
    pinfeed_array_close(fields[1].array);
    return source;
}

/* ---- Any kind ---- */

static kind kind_at(const char *path, const pinfeed_source_options *options, pinfeed_error *err)
{
    if (pf_tar_is_at(path))
        return TARS;
    if (!pf_array_is_at(path))
        return FOLDER;
    bool is_said =
        options->root || options->path_column || options->label_columns || options->mask_column;
    bool is_manifest;
    if (!pf_manifest_look_at(path, is_said, &is_manifest, err))
        return UNREADABLE;
    return is_manifest ? MANIFEST : ARRAYS;
}

static pinfeed_source *open_kind(kind found, const char *path,
                                 const pinfeed_source_options *options, pinfeed_error *err)
{
    if (found == ARRAYS)
        return open_arrays(path, options, err);
    if (!refuse_foreign_options(path, found, options, err))
        return NULL;
    pinfeed_source *images = found == FOLDER ? pf_folder_open(path, options, err)
                             : found == TARS ? pf_tar_open(path, options, err)
                                             : pf_manifest_open(path, options, err);
    return images && pf_source_has_masks(images) ? images
                                                 : pf_source_with_masks(images, options, err);
}

static bool read_request(const char *path, const pinfeed_source_options *theirs,
                         pinfeed_source_options *ours, pinfeed_error *err)
{
    return pf_sized_read(ours, sizeof *ours, theirs, "pinfeed_source_options", err) &&
           ((path && *path) || pf_fail(err, PINFEED_ERROR_USAGE,
                                       "no folder was named, nor a file; give the dataset's path"));
}

pinfeed_source *pinfeed_source_folder(const char *path, const pinfeed_source_options *options,
                                      pinfeed_error *err)
{
    pinfeed_source_options ours;
    return read_request(path, options, &ours, err) ? open_kind(FOLDER, path, &ours, err) : NULL;
}

pinfeed_source *pinfeed_source_open(const char *path, const pinfeed_source_options *options,
                                    pinfeed_error *err)
{
    pinfeed_source_options ours;
    kind found = read_request(path, options, &ours, err) ? kind_at(path, &ours, err) : UNREADABLE;
    return found == UNREADABLE ? NULL : open_kind(found, path, &ours, err);
}
