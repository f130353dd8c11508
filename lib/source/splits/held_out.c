#include "lib/source/splits/held_out.h"

#include <stdio.h>
#include <string.h>

#include "lib/source/array/table.h"
#include "lib/source/splits/siblings.h"
#include "lib/source/splits/training.h"
#include "workers/base/dictionary.h"

/* ---- Whether it is held out ---- */

typedef struct search {
    const char *path;
    bool has_found;
} search;

/* As UCI's "adult.test" does. A column's name may follow. */
static bool names_split(const char *ending)
{
    pf_split_word word = pf_split_hint_in(ending);
    return word.split && word.start == 1;
}

/* Scripts and logs are named after training too, so only a file of the same kind counts. */
static bool look_at(void *user, const char *path, pf_names *classes, pinfeed_error *err)
{
    (void)classes, (void)err;
    search *self = user;
    char file[PATH_MAX];
    pf_stat found;
    snprintf(file, sizeof file, "%s", path);
    pf_array_cut_member(file, &found);
    const char *ours = pf_path_ending(self->path);
    self->has_found |=
        !found.cause && (strcmp(pf_path_ending(path), ours) == 0 || names_split(ours));
    return true;
}

/* A lone "test.npy" is as likely somebody's first try. */
static bool has_training_beside(const char *path)
{
    search self = {path};
    pf_visit_siblings_by(&(pinfeed_source){0}, path, look_at, NULL, &self, &(pinfeed_error){0});
    return self.has_found;
}

/* ---- Its classes ---- */

static bool renumber(pinfeed_array *array, const pf_names *training, pinfeed_error *err)
{
    pf_dictionary classes = {0};
    uint32_t number;
    bool ok = true;
    for (size_t i = 0; ok && i < training->count; i++)
        ok = pf_dictionary_add(&classes, pf_names_at(training, i), &number, err);
    int64_t *labels = (int64_t *)array->bytes.owned;
    for (int64_t row = 0; ok && row < array->view.shape[0]; row++) {
        if (labels[row] >= 0)
            labels[row] = pf_dictionary_find(&classes, array->class_names[labels[row]]);
    }
    pf_dictionary_free(&classes);
    return ok && pf_array_name_classes(array, training, err);
}

bool pf_relate_to_training(pinfeed_array *array, const char *path,
                           const pinfeed_source_options *options, pinfeed_error *err)
{
    array->is_held_out = array->is_held_out || has_training_beside(path);
    if (!array->table || !array->class_names || options->classes)
        return true;
    pinfeed_source own = {.class_count = array->class_count,
                          .class_names = (const char *const *)array->class_names};
    pf_names training = {0};
    bool ok = pf_training_classes(&own, path, options, &training, err) &&
              (training.count == 0 || renumber(array, &training, err));
    pf_names_free(&training);
    return ok;
}
