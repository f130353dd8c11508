/* From a path and the command line's options to a source of the right kind. */
#include "lib/source/array/open.h"
#include "lib/config/sized.h"
#include "lib/source/array/array.h"
#include "lib/source/folder/folder.h"
#include "lib/source/images.h"
#include "lib/source/manifest/manifest.h"
#include "lib/source/mask/masks.h"
#include "lib/source/splits/training.h"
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
    case MANIFEST | ARRAYS:
        return "a table";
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
        {"image_member", options->image_member, TARS},
        {"label_member", options->label_member, TARS},
        {"root", options->root, MANIFEST},
        {"path_column", options->path_column, MANIFEST},
        {"label_columns", options->label_columns, MANIFEST},
        {"mask_column", options->mask_column, MANIFEST},
        {"encoding", options->encoding && !options->classes, MANIFEST | ARRAYS},
        {"delimiter", options->delimiter, MANIFEST | ARRAYS},
        {"decimal", options->decimal, MANIFEST | ARRAYS},
        {"missing", options->missing, MANIFEST | ARRAYS},
        {"where", options->where, MANIFEST | ARRAYS},
        {"skip_rows", options->skip_rows, MANIFEST | ARRAYS},
        {"header", options->header, MANIFEST | ARRAYS},
        {"row_order", options->row_order, ARRAYS},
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

bool pf_arrays_take_options(const char *path, const pinfeed_source_options *options,
                            pinfeed_error *err)
{
    return refuse_foreign_options(path, ARRAYS, options, err);
}

/* ---- Any kind ---- */

static kind kind_at(const char *path, const pinfeed_source_options *options, pinfeed_error *err)
{
    if (pf_tar_is_at(path))
        return TARS;
    if (!pf_array_is_at(path))
        return FOLDER;
    bool is_manifest;
    if (!pf_manifest_look_at(path, options, &is_manifest, err))
        return UNREADABLE;
    return is_manifest ? MANIFEST : ARRAYS;
}

static pinfeed_source *open_kind(kind found, const char *path,
                                 const pinfeed_source_options *options, pinfeed_error *err)
{
    pinfeed_source_options of_tables = *options; /* whose classes are always their own */
    of_tables.classes = pf_class_list_path(options);
    if (found == ARRAYS)
        return pf_number_as_training(pf_arrays_open(path, &of_tables, err), path, options, err);
    if (!refuse_foreign_options(path, found, options, err))
        return NULL;
    pinfeed_source *images = found == FOLDER ? pf_folder_open(path, options, err)
                             : found == TARS ? pf_tar_open(path, options, err)
                                             : pf_manifest_open(path, &of_tables, err);
    return pf_source_with_masks(pf_number_as_training(images, path, options, err), options, err);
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
