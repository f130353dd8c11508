/* Arrays from the folders that CIFAR and MNIST come in. A folder stands for its training set. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/source/array/array.h"
#include "workers/base/names.h"
#include "workers/codec/extensions.h"
#include "workers/formats/cifar.h"
#include "workers/formats/table/scan.h"

enum { MOST_BATCHES = 5, MOST_CLASSES = 100, LONGEST_CLASS_LIST = 64 << 10 };

/* Each is known by its first file. */
typedef struct cifar_files {
    bool is_pickled;
    const char *names[MOST_BATCHES + 1];
} cifar_files;

static const cifar_files cifars[] = {
    {false,
     {"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin",
      "data_batch_5.bin"}},
    {false, {"train.bin"}},
    {true, {"data_batch_1"}},
    {true, {"meta"}},
};

/* The images and their labels. EMNIST and others put a name of their own before these. */
static const char *const mnist_names[][2] = {
    {"train-images-idx3-ubyte", "train-labels-idx1-ubyte"},
    {"train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"},
    {"train-images.idx3-ubyte", "train-labels.idx1-ubyte"},
};

typedef struct file_path {
    char text[PATH_MAX + NAME_MAX];
} file_path;

static file_path path_in(const char *folder, const char *file)
{
    file_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, file);
    return path;
}

/* The size of a regular file, or -1. */
static int64_t size_in(const char *folder, const char *file)
{
    pf_stat found = pf_store_stat(NULL, path_in(folder, file).text);
    return found.type == PF_FILE_REGULAR ? (int64_t)found.size : -1;
}

/* ---- Which dataset a folder holds ---- */

static const cifar_files *cifar_in(const char *folder)
{
    for (size_t n = 0; n < PF_COUNT(cifars); n++) {
        if (size_in(folder, cifars[n].names[0]) >= 0)
            return &cifars[n];
    }
    return NULL;
}

/* The first spelling of the set's images or labels that is there, or else the usual one. */
static bool find_mnist_file(const char *folder, const char *prefix, bool labels, file_path *path)
{
    for (size_t n = 0; n <= PF_COUNT(mnist_names); n++) {
        snprintf(path->text, sizeof path->text, "%s/%s%s", folder, prefix,
                 mnist_names[n % PF_COUNT(mnist_names)][labels]);
        if (pf_store_stat(NULL, path->text).type == PF_FILE_REGULAR)
            return true;
    }
    return false;
}

typedef struct mnist_sets {
    int count; /* up to 2 */
    char prefixes[2][NAME_MAX + 1];
} mnist_sets;

static void note_set(mnist_sets *sets, const char *name)
{
    for (size_t n = 0; sets->count < 2 && n < PF_COUNT(mnist_names); n++) {
        const char *rest = strstr(name, mnist_names[n][0]);
        if (!rest || strcmp(rest, mnist_names[n][0]) != 0)
            continue;
        char *prefix = sets->prefixes[sets->count];
        snprintf(prefix, sizeof *sets->prefixes, "%.*s", (int)(rest - name), name);
        sets->count += sets->count == 0 || strcmp(prefix, sets->prefixes[0]) != 0;
    }
}

/* Prefixed names count only where there is nothing that a folder of images would take. */
static bool find_mnist_sets(const char *path, mnist_sets *sets, pinfeed_error *err)
{
    file_path images;
    *sets = (mnist_sets){find_mnist_file(path, "", false, &images)};
    if (sets->count > 0)
        return true;
    pf_file folder;
    if (!pf_file_open_folder(&folder, NULL, path, err))
        return false;
    pf_entry entry;
    pinfeed_status status;
    while ((status = pf_file_next_entry(&folder, &entry, err)) == PINFEED_OK) {
        if (pf_name_is_hidden(entry.name))
            continue;
        if (entry.type == PF_FILE_FOLDER || pf_name_is_image(entry.name)) {
            sets->count = 0;
            break;
        }
        note_set(sets, entry.name);
    }
    pf_file_close(&folder);
    return status >= 0;
}

bool pf_array_is_at(const char *path)
{
    mnist_sets sets;
    return pf_store_stat(NULL, path).type != PF_FILE_FOLDER || cifar_in(path) ||
           (find_mnist_sets(path, &sets, NULL) && sets.count > 0);
}

/* ---- CIFAR ---- */

static bool add_class_names(pinfeed_array *array, const pf_storage *list, pinfeed_error *err)
{
    array->class_names = calloc(MOST_CLASSES, sizeof *array->class_names);
    if (!array->class_names)
        return pf_fail_memory(err);
    const char *text = (const char *)list->data;
    pf_cursor lines = {text, text + list->size, .delimiter = '\n'};
    pf_cell name;
    while (array->class_count < MOST_CLASSES && pf_next_row(&lines) &&
           pf_next_cell(&lines, &name)) {
        char *copy = strndup(name.text, name.length);
        if (!copy)
            return pf_fail_memory(err);
        array->class_names[array->class_count++] = copy;
    }
    return true;
}

/* The classes do without names if the list is not there. */
static bool read_class_names(pinfeed_array *array, const char *folder, const char *file,
                             pinfeed_error *err)
{
    int64_t size = size_in(folder, file);
    if (size <= 0 || size > LONGEST_CLASS_LIST)
        return true;
    pf_storage list;
    bool ok = pf_storage_open(&list, path_in(folder, file).text, err) &&
              pf_storage_load(&list, err) && add_class_names(array, &list, err);
    pf_storage_close(&list);
    return ok || pf_fail_in(err, "%s", file);
}

/* Keeps a byte of each record, so that the images are not held twice. */
static bool keep_labels(pinfeed_array *array, pf_array_view view, pinfeed_error *err)
{
    pf_storage labels;
    bool ok = pf_storage_reserve(&labels, (size_t)view.shape[0], array->bytes.allowance, err);
    for (int64_t record = 0; ok && record < view.shape[0]; record++)
        ok = pf_storage_read(&array->bytes, (uint64_t)(view.origin + record * view.strides[0]),
                             &labels.owned[record], 1, err);
    ok = ok && pf_storage_check(&array->bytes, err);
    pf_storage_replace(&array->bytes, labels);
    array->view = (pf_array_view){PINFEED_U8, .ndim = 1, .shape = {view.shape[0]}, .strides = {1}};
    return ok;
}

static const char *member_of(pf_array_place place)
{
    return place.member ? place.member : place.wants_labels ? "y" : "x";
}

bool pf_array_read_cifar(pinfeed_array *array, pf_array_place place, const char *folder,
                         pinfeed_error *err)
{
    pf_cifar cifar;
    if (!pf_cifar_parse(&array->bytes, &cifar, err))
        return false;
    const char *member = member_of(place);
    if (strcmp(member, "x") == 0) {
        array->view = pf_cifar_images(&cifar);
        return pf_array_name(&array->labels, place.path, "y", err);
    }
    bool hundred = cifar.label_count == 2;
    bool coarse = hundred && strcmp(member, "coarse") == 0;
    if (!coarse && strcmp(member, "y") != 0)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "it holds the arrays x, y%s; choose one as FILE:NAME",
                       hundred ? ", coarse" : "");
    const char *list = coarse    ? "coarse_label_names.txt"
                       : hundred ? "fine_label_names.txt"
                                 : "batches.meta.txt";
    return keep_labels(array, pf_cifar_labels(&cifar, hundred && !coarse), err) &&
           read_class_names(array, folder, list, err);
}

static bool open_batch(pf_storage *batch, const char *folder, const char *name, pinfeed_error *err)
{
    pf_cifar cifar;
    return (pf_storage_open(batch, path_in(folder, name).text, err) &&
            (pf_cifar_detect(batch->size) || pf_cifar_parse(batch, &cifar, err))) ||
           pf_fail_in(err, "%s", name);
}

static bool read_batches(pinfeed_array *array, pf_array_place place, const char *const *names,
                         pinfeed_error *err)
{
    pf_storage *bytes = &array->bytes;
    bool ok = true;
    for (; ok && *names; names++) {
        pf_storage batch;
        file_path path = path_in(place.path, *names);
        ok = open_batch(&batch, place.path, *names, err) &&
             pf_storage_append(bytes, &batch, path.text, err);
        pf_storage_close(&batch);
    }
    bytes->allowance = place.allowance;
    bool stays = bytes->size > place.load_limit || strcmp(member_of(place), "x") != 0;
    return ok && (stays || pf_storage_load(bytes, err)) &&
           pf_array_read_cifar(array, place, place.path, err);
}

/* ---- MNIST ---- */

static bool read_mnist(pinfeed_array *array, pf_array_place place, const char *prefix,
                       pinfeed_error *err)
{
    bool labels = strcmp(member_of(place), "y") == 0;
    if (!labels && strcmp(member_of(place), "x") != 0)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "it holds the arrays x, y; choose one as FILE:NAME");
    if (!labels && !pf_array_name(&array->labels, place.path, "y", err))
        return false;
    file_path file;
    find_mnist_file(place.path, prefix, labels, &file);
    place.path = file.text;
    place.member = NULL;
    return pf_array_name(&array->name, file.text, NULL, err) &&
           pf_array_read_file(array, place, err);
}

static bool fail_several(const char *folder, const mnist_sets *sets, pinfeed_error *err)
{
    file_path images, labels;
    find_mnist_file(folder, sets->prefixes[0], false, &images);
    find_mnist_file(folder, sets->prefixes[0], true, &labels);
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "it holds several datasets, such as %s* and %s*; open one by its images, as "
                   "%s, and give `labels` its labels, as %s",
                   sets->prefixes[0], sets->prefixes[1], images.text, labels.text);
}

bool pf_array_read_folder(pinfeed_array *array, pf_array_place place, pinfeed_error *err)
{
    const cifar_files *cifar = cifar_in(place.path);
    if (cifar && cifar->is_pickled)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "this is CIFAR's Python version, made of pickles, which pinfeed never runs; "
                       "download the binary version (cifar-10-binary.tar.gz or "
                       "cifar-100-binary.tar.gz) and unpack it");
    if (cifar)
        return read_batches(array, place, cifar->names, err);
    mnist_sets sets;
    if (!find_mnist_sets(place.path, &sets, err))
        return false;
    if (sets.count == 0)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "a folder, but not that of CIFAR or MNIST; name an array file");
    return sets.count == 1 ? read_mnist(array, place, sets.prefixes[0], err)
                           : fail_several(place.path, &sets, err);
}
