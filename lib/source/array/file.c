/* Arrays from files, whose contents say what format they have. */
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/config/sized.h"
#include "lib/source/array/table.h"
#include "lib/source/splits/held_out.h"
#include "lib/source/splits/words.h"
#include "workers/base/digest.h"
#include "workers/formats/cifar.h"
#include "workers/formats/gzip.h"
#include "workers/formats/idx.h"
#include "workers/formats/npy.h"
#include "workers/formats/npz.h"
#include "workers/formats/table/text.h"
#include "workers/store/remote/remote.h"

/* ---- Choosing among the arrays of an .npz ---- */

/* What people call their inputs, and the labels that go with each. */
static const char *const usual_names[][2] = {
    {"x", "y"},
    {"x_train", "y_train"},
    {"train_x", "train_y"},
    {"train_images", "train_labels"},
    {"images", "labels"},
    {"features", "labels"},
    {"data", "labels"},
    {"data", "target"},
    {"inputs", "targets"},
    {"arr_0", "arr_1"},
    {"x_val", "y_val"},
    {"x_test", "y_test"},
    {"test_x", "test_y"},
    {"val_images", "val_labels"},
    {"test_images", "test_labels"},
};

static const pf_zip_member *find_member(const pf_zip *archive, const char *name,
                                        int (*compare)(const char *, const char *))
{
    for (size_t n = 0; n < archive->count; n++) {
        if (compare(archive->members[n].name, name) == 0)
            return &archive->members[n];
    }
    return NULL;
}

static const pf_zip_member *choose_member(const pf_zip *archive, pf_array_place place)
{
    if (place.member)
        return find_member(archive, place.member, strcmp);
    const pf_zip_member *found = archive->count == 1 ? archive->members : NULL;
    for (size_t n = 0; !found && n < PF_COUNT(usual_names); n++)
        found = find_member(archive, usual_names[n][place.wants_labels], strcasecmp);
    return found;
}

static const pf_zip_member *labels_for(const pf_zip *archive, const pf_zip_member *inputs)
{
    const pf_zip_member *found = NULL;
    for (size_t n = 0; !found && n < PF_COUNT(usual_names); n++) {
        if (strcasecmp(inputs->name, usual_names[n][0]) == 0)
            found = find_member(archive, usual_names[n][1], strcasecmp);
    }
    return found;
}

static bool read_member(pinfeed_array *array, const pf_zip *archive, pf_array_place place,
                        pinfeed_error *err)
{
    char names[400] = "";
    for (size_t n = 0, used = 0; n < archive->count && used < sizeof names; n++)
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", n ? ", " : "",
                                 archive->members[n].name);
    const pf_zip_member *member = choose_member(archive, place);
    if (!member)
        return pf_fail(err, PINFEED_ERROR_DATA, "it holds the arrays %s; choose one as FILE:NAME",
                       names);
    const pf_zip_member *labels = labels_for(archive, member);
    if (!place.member && !place.wants_labels && archive->count > (labels ? 2U : 1U))
        pf_warn(&array->warnings, "chosen from %s; choose another as FILE:NAME", names);

    for (size_t n = 0; n < archive->count; n++)
        array->is_held_out |= pf_kinship_of(archive->members[n].name, member->name) == PF_TWINS;
    return pf_array_name(&array->name, place.path, member->name, err) &&
           (!labels || pf_array_name(&array->labels, place.path, labels->name, err)) &&
           pf_npz_extract(&array->bytes, member, place.load_limit, err) &&
           pf_npy_parse(&array->bytes, &array->view, err);
}

static bool read_npz(pinfeed_array *array, pf_array_place place, pinfeed_error *err)
{
    pf_zip archive;
    bool ok = pf_npz_list(&array->bytes, &archive, err) && read_member(array, &archive, place, err);
    pf_zip_free(&archive);
    return ok;
}

/* ---- Telling the formats apart ---- */

typedef struct lead {
    uint8_t bytes[512];
    size_t size;
} lead;

static bool read_lead(const pf_storage *file, lead *start, pinfeed_error *err)
{
    *start = (lead){.size = PF_MIN(file->size, sizeof start->bytes)};
    if (start->size == 0)
        return pf_fail(err, PINFEED_ERROR_DATA, "the file is empty");
    return pf_storage_read(file, 0, start->bytes, start->size, err);
}

static bool starts_with(const lead *start, const char *magic)
{
    return memcmp(start->bytes, magic, strlen(magic)) == 0;
}

static bool fail_foreign(const lead *start, pinfeed_error *err)
{
    static const struct {
        const char *magic, *verdict;
    } known[] = {
        {"\xff\xd8\xff", "a JPEG image; give the folder that holds the class folders"},
        {"\x89PNG", "a PNG image; give the folder that holds the class folders"},
        {"\x89HDF", "an HDF5 file; save its arrays with numpy.save"},
        {"PAR1", "a Parquet file; save its columns with numpy.save, or as CSV"},
        {"\xd0\xcf\x11\xe0", "a spreadsheet; save it as CSV"},
    };
    for (size_t n = 0; n < PF_COUNT(known); n++) {
        if (starts_with(start, known[n].magic))
            return pf_fail(err, PINFEED_ERROR_DATA, "it is %s", known[n].verdict);
    }
    if (start->bytes[0] == 0x80 && start->bytes[1] >= 2 && start->bytes[1] <= 5)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "it is a Python pickle, which pinfeed never runs; save its arrays with "
                       "numpy.save, or for CIFAR download the binary version");
    if (memcmp(start->bytes + 257, "ustar", strlen("ustar")) == 0)
        return pf_fail(err, PINFEED_ERROR_DATA, "it is a tar archive; unpack it first");
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "not an array file: pinfeed reads .npy, .npz, IDX, CIFAR binary, CSV and TSV");
}

static bool read_cifar_file(pinfeed_array *array, pf_array_place place, pinfeed_error *err)
{
    char *path = strdup(place.path);
    bool ok = path ? pf_array_read_cifar(array, place, dirname(path), err) : pf_fail_memory(err);
    free(path);
    return ok;
}

static bool read_contents(pinfeed_array *array, pf_array_place place, const lead *start,
                          pinfeed_error *err)
{
    if (starts_with(start, PF_ZIP_MAGIC) || starts_with(start, PF_ZIP_EMPTY_MAGIC))
        return read_npz(array, place, err);

    /* A CIFAR batch has no signature, so only its size and its name tell. It may start like IDX. */
    const char *suffix = strrchr(place.path, '.');
    bool named_bin = suffix && strcasecmp(suffix, ".bin") == 0;
    bool sized_as_cifar = pf_cifar_detect(array->bytes.size);
    bool is_npy = starts_with(start, PF_NPY_MAGIC);
    if (is_npy || (pf_idx_detect(start->bytes) && !(named_bin && sized_as_cifar))) {
        if (place.member)
            return pf_fail(err, PINFEED_ERROR_DATA, "the file holds one array, which has no name");
        return (is_npy ? pf_npy_parse : pf_idx_parse)(&array->bytes, &array->view, err);
    }
    if (!(named_bin && sized_as_cifar) && pf_text_detect(start->bytes, start->size))
        return pf_array_read_table(array, place, err);
    bool starts_with_class = start->bytes[0] < 20;
    if (named_bin || (sized_as_cifar && starts_with_class))
        return read_cifar_file(array, place, err);
    return fail_foreign(start, err);
}

bool pf_array_read_file(pinfeed_array *array, pf_array_place place, pinfeed_error *err)
{
    pf_storage *file = &array->bytes;
    lead start;
    if (!pf_contents_open(file, place.path, place.allowance, err) ||
        !read_lead(file, &start, err) || !read_contents(array, place, &start, err))
        return false;
    return file->in_file && file->size > place.load_limit
               ? pf_file_keep(&file->file, place.path, err)
               : pf_storage_load(file, err);
}

/* ---- Opening ---- */

/* An array that can stay in its file takes at most a quarter of a budget: the loader needs the
 * rest. */
enum { LOADED_SHARE = 4 };

const char *pf_array_cut_member(char *path, pf_stat *found)
{
    *found = pf_store_stat(NULL, path);
    if (!found->cause)
        return NULL;
    /* Cut at its port, a URL would be another server's. */
    size_t first = pf_is_url(path) ? (size_t)(pf_url_split(path).path - path) : 0;
    for (size_t at = strlen(path); at-- > first;) {
        if (path[at] != ':')
            continue;
        path[at] = '\0';
        *found = pf_store_stat(NULL, path);
        if (!found->cause)
            return path + at + 1;
        path[at] = ':';
    }
    return NULL;
}

/* Once it is read, its name tells which of the file's arrays it is. A table has one set of rows,
 * whichever columns are chosen. */
static uint64_t origin_of(const pinfeed_array *array, pf_array_place place, const pf_stat *file)
{
    size_t length = strlen(place.path);
    const char *part = array->name + (strncmp(array->name, place.path, length) == 0 ? length : 0);
    uint64_t origin =
        pf_digest_number(pf_digest_number(pf_mix(file->device), file->inode), file->edition);
    origin = array->table ? origin : pf_digest_text(origin, part + (*part == '/'));
    return place.options->where ? pf_digest_text(origin, place.options->where) : origin;
}

static bool read_named(pinfeed_array *array, pf_array_request request, pinfeed_error *err)
{
    char *path = strdup(request.path);
    if (!path)
        return pf_fail_memory(err);
    const pinfeed_source_options defaults = {sizeof defaults};
    const pinfeed_source_options *options = request.options ? request.options : &defaults;
    pf_allowance own = {options->memory};
    pf_allowance *allowance = request.allowance ? request.allowance : &own;
    pf_stat found;
    pf_array_place place = {
        .path = path,
        .member = pf_array_cut_member(path, &found),
        .wants_labels = request.wants_labels,
        .load_limit = PF_MIN(request.load_limit, pf_allowance_left(allowance) / LOADED_SHARE),
        .options = options,
        .allowance = allowance,
    };
    bool ok = (found.type == PF_FILE_FOLDER ? pf_array_read_folder
                                            : pf_array_read_file)(array, place, err);
    array->bytes.allowance = NULL; /* the array outlives it */
    array->origin = origin_of(array, place, &found);
    free(path);
    return ok || pf_fail_in(err, "%s", array->name);
}

pinfeed_array *pf_array_read(pf_array_request request, pinfeed_error *err)
{
    if (!request.path) {
        pf_error_set(err, PINFEED_ERROR_USAGE, "the path is NULL");
        return NULL;
    }
    pinfeed_array *array = pf_array_new(err);
    if (!array || !pf_array_name(&array->name, request.path, NULL, err) ||
        !read_named(array, request, err)) {
        pinfeed_array_close(array);
        return NULL;
    }
    pf_array_publish(array);
    return array;
}

pinfeed_array *pinfeed_array_open_with(const char *path, const pinfeed_source_options *options,
                                       pinfeed_error *err)
{
    pinfeed_source_options ours;
    if (!pf_sized_read(&ours, sizeof ours, options, "pinfeed_source_options", err))
        return NULL;
    pf_opening opening;
    pinfeed_array *array =
        pf_opening_begin(&opening, &path, &ours, err)
            ? pf_array_read((pf_array_request){path, false, PF_ARRAY_LOAD_LIMIT, &ours}, err)
            : NULL;
    if (array && !pf_relate_to_training(array, path, &ours, err)) {
        pinfeed_array_close(array);
        array = NULL;
    }
    if (pf_opening_end(&opening, array, err))
        return array;
    pinfeed_array_close(array);
    return NULL;
}

pinfeed_array *pinfeed_array_open(const char *path, pinfeed_error *err)
{
    return pinfeed_array_open_with(path, NULL, err);
}
