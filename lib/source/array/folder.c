/* Arrays from the folders that CIFAR and MNIST come in. A folder stands for its training set. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/source/array/array.h"
#include "workers/formats/cifar.h"
#include "workers/formats/table/csv_scan.h"

enum { MOST_BATCHES = 5, MOST_CLASSES = 100, LONGEST_CLASS_LIST = 64 << 10 };

typedef enum folder_kind { CIFAR, PICKLED_CIFAR, MNIST } folder_kind;

/* Each is known by its first file. */
typedef struct dataset {
    folder_kind kind;
    const char *files[MOST_BATCHES + 1];
} dataset;

static const dataset datasets[] = {
    {CIFAR,
     {"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin",
      "data_batch_5.bin"}},
    {CIFAR, {"train.bin"}},
    {PICKLED_CIFAR, {"data_batch_1"}},
    {PICKLED_CIFAR, {"meta"}},
    {MNIST, {"train-images-idx3-ubyte", "train-labels-idx1-ubyte"}},
    {MNIST, {"train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"}},
    {MNIST, {"train-images.idx3-ubyte", "train-labels.idx1-ubyte"}},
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
    struct stat status;
    return stat(path_in(folder, file).text, &status) == 0 && S_ISREG(status.st_mode)
               ? status.st_size
               : -1;
}

static const dataset *dataset_in(const char *folder)
{
    for (size_t n = 0; n < PF_COUNT(datasets); n++) {
        if (size_in(folder, datasets[n].files[0]) >= 0)
            return &datasets[n];
    }
    return NULL;
}

bool pf_array_is_at(const char *path)
{
    struct stat status;
    return stat(path, &status) != 0 || !S_ISDIR(status.st_mode) || dataset_in(path);
}

/* ---- CIFAR ---- */

static bool add_class_names(pinfeed_array *array, const pf_storage *list, pinfeed_error *err)
{
    array->class_names = calloc(MOST_CLASSES, sizeof *array->class_names);
    if (!array->class_names)
        return pf_fail_memory(err);
    const char *text = (const char *)list->data;
    pf_csv_cursor lines = {text, text + list->size, .delimiter = '\n'};
    pf_csv_cell name;
    while (array->class_count < MOST_CLASSES && pf_csv_next_row(&lines) &&
           pf_csv_next_cell(&lines, &name)) {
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
    if (!pf_storage_allocate(&labels, (size_t)view.shape[0], err))
        return false;
    for (int64_t record = 0; record < view.shape[0]; record++)
        labels.owned[record] = array->bytes.data[view.origin + record * view.strides[0]];
    pf_storage_replace(&array->bytes, labels);
    array->view = (pf_array_view){PINFEED_U8, .ndim = 1, .shape = {view.shape[0]}, .strides = {1}};
    return true;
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
    return pf_storage_load(&array->bytes, err) &&
           keep_labels(array, pf_cifar_labels(&cifar, hundred && !coarse), err) &&
           read_class_names(array, folder, list, err);
}

static bool read_batch(const char *folder, const char *name, uint8_t *out, size_t size,
                       pinfeed_error *err)
{
    pf_storage file;
    pf_cifar cifar;
    bool ok = pf_storage_open(&file, path_in(folder, name).text, err) &&
              pf_storage_read(&file, 0, out, size, err) &&
              pf_cifar_parse(&(pf_storage){.size = size, .data = out}, &cifar, err);
    pf_storage_close(&file);
    return ok || pf_fail_in(err, "%s", name);
}

static bool join_batches(pf_storage *joined, const char *folder, const char *const *files,
                         pinfeed_error *err)
{
    size_t sizes[MOST_BATCHES], total = 0;
    int count = 0;
    for (; files[count]; count++) {
        int64_t size = size_in(folder, files[count]);
        sizes[count] = (size_t)PF_MAX(size, 0);
        total = pf_add(total, sizes[count]);
    }
    if (!pf_storage_allocate(joined, total, err))
        return false;
    uint8_t *out = joined->owned;
    for (int n = 0; n < count; out += sizes[n++]) {
        if (!read_batch(folder, files[n], out, sizes[n], err))
            return false;
    }
    return true;
}

/* ---- MNIST ---- */

static bool read_mnist(pinfeed_array *array, pf_array_place place, const char *const *files,
                       pinfeed_error *err)
{
    bool labels = strcmp(member_of(place), "y") == 0;
    if (!labels && strcmp(member_of(place), "x") != 0)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "it holds the arrays x, y; choose one as FILE:NAME");
    file_path file = path_in(place.path, files[labels]);
    return (labels || pf_array_name(&array->labels, place.path, "y", err)) &&
           pf_array_name(&array->name, file.text, NULL, err) &&
           pf_array_read_file(array, (pf_array_place){file.text, .load_limit = place.load_limit},
                              err);
}

bool pf_array_read_folder(pinfeed_array *array, pf_array_place place, pinfeed_error *err)
{
    const dataset *found = dataset_in(place.path);
    if (!found)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "a folder, but not that of CIFAR or MNIST; name an array file");
    if (found->kind == PICKLED_CIFAR)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "this is CIFAR's Python version, made of pickles, which pinfeed never runs; "
                       "download the binary version (cifar-10-binary.tar.gz or "
                       "cifar-100-binary.tar.gz) and unpack it");
    if (found->kind == MNIST)
        return read_mnist(array, place, found->files, err);
    return join_batches(&array->bytes, place.path, found->files, err) &&
           pf_array_read_cifar(array, place, place.path, err);
}
