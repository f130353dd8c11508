/* From a path and its options to a source of the right kind. */
#include <stdio.h>
#include <string.h>

#include "lib/config/sized.h"
#include "lib/source/annotations/annotated.h"
#include "lib/source/array/array.h"
#include "lib/source/array/open.h"
#include "lib/source/fields/join.h"
#include "lib/source/folder/folder.h"
#include "lib/source/images.h"
#include "lib/source/manifest/manifest.h"
#include "lib/source/mask/masks.h"
#include "lib/source/splits/training.h"
#include "lib/source/tar/keys.h"
#include "lib/source/tar/tar.h"
#include "workers/codec/extensions.h"
#include "workers/store/remote/remote.h"
#include "workers/store/zip/zip.h"

typedef pinfeed_source *opener(const char *path, const pinfeed_source_options *options,
                               pinfeed_error *err);

typedef struct source_kind {
    const char *noun;
    /* Fails only if the path is of this kind, and something is wrong with it. */
    bool (*probe)(const char *path, const pinfeed_source_options *options, bool *found,
                  pinfeed_error *err);
    opener *open;
    const char *options; /* those that it takes, each between spaces */
    bool has_columns;    /* so `open` sees to the options `fields` and `pairs` */
} source_kind;

#define OF_IMAGES                                                                                  \
    " index_file classes allow_empty_classes masks mask_suffix mask_map "                          \
    "fields pairs boxes "
#define OF_TABLES " delimiter decimal missing where skip_rows header "
#define OF_BOXES OF_TABLES "path_column label_columns "

/* The first that knows a path has it. */
static const source_kind kinds[] = {
    {"tar shards", pf_tar_probe, pf_tar_open, OF_IMAGES "extensions image_member label_member ",
     true},
    {"a folder of images", pf_folder_probe, pf_folder_open, OF_IMAGES "max_depth extensions "},
    {"a manifest", pf_manifest_probe, pf_manifest_open,
     OF_IMAGES OF_TABLES "root path_column label_columns mask_column ", true},
    {"array files", pf_arrays_probe, pf_arrays_open,
     OF_TABLES "row_order labels targets time_axis window horizon "},
};

static bool refuse_option(const char *name, const source_kind *found, pinfeed_error *err)
{
    char word[64], takers[256] = "";
    snprintf(word, sizeof word, " %s ", name);
    if (strstr(found->options, word))
        return true;
    for (const source_kind *kind = kinds; kind < kinds + PF_COUNT(kinds); kind++) {
        size_t used = strlen(takers);
        if (strstr(kind->options, word))
            snprintf(takers + used, sizeof takers - used, "%s%s", used ? " or " : "", kind->noun);
    }
    return pf_fail(err, PINFEED_ERROR_USAGE, "the option `%s` is for %s, not for %s; leave it out",
                   name, takers, found->noun);
}

static bool refuse_foreign_options(const source_kind *kind, const pinfeed_source_options *options,
                                   pinfeed_error *err)
{
#define OPTION(name)                                                                               \
    {                                                                                              \
#name, options->name                                                                       \
    }
    const struct {
        const char *name;
        bool is_set;
    } all[] = {
        /* Any kind takes `encoding` and these words, which a concatenation of kinds may need. */
        {"classes", pf_class_list_path(options)},
        {"extensions", options->extensions && !pf_option_is(options->extensions, PF_IMAGEFOLDER)},
        {"label_member",
         options->label_member && !pf_option_is(options->label_member, PF_FOLDER_LABELS)},

        OPTION(index_file),
        OPTION(max_depth),
        OPTION(allow_empty_classes),
        OPTION(image_member),
        OPTION(root),
        OPTION(path_column),
        OPTION(label_columns),
        OPTION(mask_column),
        OPTION(delimiter),
        OPTION(decimal),
        OPTION(missing),
        OPTION(where),
        OPTION(skip_rows),
        OPTION(header),
        OPTION(row_order),
        OPTION(masks),
        OPTION(mask_suffix),
        OPTION(mask_map),
        OPTION(fields),
        OPTION(pairs),
        OPTION(boxes),
        OPTION(labels),
        OPTION(targets),
        OPTION(time_axis),
        OPTION(window),
        OPTION(horizon),
    };
#undef OPTION
    for (size_t n = 0; n < PF_COUNT(all); n++) {
        bool is_for_boxes = options->boxes && strstr(OF_BOXES, all[n].name);
        if (all[n].is_set && !is_for_boxes && !refuse_option(all[n].name, kind, err))
            return false;
    }
    return true;
}

/* With `only`, the kind that has that function, whatever is at the path. */
static const source_kind *kind_at(const char *path, const pinfeed_source_options *options,
                                  opener *only, pinfeed_error *err)
{
    for (const source_kind *kind = kinds; kind < kinds + PF_COUNT(kinds); kind++) {
        bool found = kind->open == only;
        if (!only && !kind->probe(path, options, &found, err))
            return NULL;
        if (found)
            return kind;
    }
    pf_error_set_errno(err, pf_store_stat(NULL, path).cause, "%s: cannot open", path);
    return NULL;
}

/* Parquet's pages are compressed many images together, so one cannot be read in place. */
static bool refuse_by_name(const char *path, pinfeed_error *err)
{
    const char *extension = strrchr(path, '.');
    if (extension && strcasecmp(extension, ".yaml") == 0)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "%s: for a YOLO dataset, open one split's folder of images, and set boxes "
                       "to this file",
                       path);
    return !extension || strcasecmp(extension, ".parquet") != 0 ||
           pf_fail(err, PINFEED_ERROR_USAGE,
                   "%s: Parquet is opened in Python, as pinfeed.Source(datasets.load_dataset("
                   "\"parquet\", data_files=\"%s\", split=\"train\"))",
                   path, path);
}

/* A manifest that cannot be read passes for arrays, and its options are then not at fault. */
static bool check_options(const source_kind *kind, const char *path,
                          const pinfeed_source_options *options, pinfeed_error *err)
{
    if (refuse_foreign_options(kind, options, err))
        return true;
    pinfeed_error why = {0};
    if (kind->open == pf_arrays_open)
        pinfeed_array_close(pf_array_read((pf_array_request){path, .options = options}, &why));
    return why.status == PINFEED_ERROR_DATA ? pf_fail(err, why.status, "%s", why.message)
                                            : pf_fail_in(err, "%s", path);
}

static pinfeed_source *open_kind(const char *path, const pinfeed_source_options *options,
                                 opener *only, pinfeed_error *err)
{
    const source_kind *kind = refuse_by_name(path, err) && pf_zip_check_path(path, err)
                                  ? kind_at(path, options, only, err)
                                  : NULL;
    if (!kind || !check_options(kind, path, options, err))
        return NULL;
    pinfeed_source_options own = options->boxes ? pf_options_under_boxes(options) : *options;
    pinfeed_source *leaf = pf_number_as_training(kind->open(path, &own, err), path, &own, err);
    pinfeed_source *source =
        pf_source_with_masks(pf_source_with_boxes(leaf, path, options, err), path, options, err);
    return kind->has_columns ? source : pf_source_with_sidecars(source, path, options, err);
}

static pinfeed_source *open_source(const char *path, const pinfeed_source_options *theirs,
                                   opener *only, pinfeed_error *err)
{
    pinfeed_source_options options;
    if (!pf_sized_read(&options, sizeof options, theirs, "pinfeed_source_options", err))
        return NULL;
    if (!path || !*path) {
        pf_error_set(err, PINFEED_ERROR_USAGE,
                     "no folder was named, nor a file; give the dataset's path");
        return NULL;
    }
    pf_opening remote;
    pf_zip_visit zips;
    pf_zip_visit_begin(&zips, options.memory);
    pinfeed_source *source = pf_opening_begin(&remote, &path, &options, err)
                                 ? open_kind(path, &options, only, err)
                                 : NULL;
    size_t directories = pf_zip_visit_end(&zips);
    if (!pf_opening_end(&remote, source, err) || !source) {
        pinfeed_source_close(source);
        return NULL;
    }
    source->resident_bytes += directories;
    source->remote |= remote.has_remote_store && pf_source_has_files(source);
    return source;
}

pinfeed_source *pinfeed_source_folder(const char *path, const pinfeed_source_options *options,
                                      pinfeed_error *err)
{
    return open_source(path, options, pf_folder_open, err);
}

pinfeed_source *pinfeed_source_open(const char *path, const pinfeed_source_options *options,
                                    pinfeed_error *err)
{
    return open_source(path, options, NULL, err);
}
