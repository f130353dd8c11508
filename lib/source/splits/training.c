#include "lib/source/splits/training.h"

#include <stdio.h>
#include <string.h>

#include "lib/source/composed.h"
#include "lib/source/corrections.h"
#include "lib/source/images.h"
#include "lib/source/splits/siblings.h"
#include "workers/base/dictionary.h"
#include "workers/base/digest.h"

typedef struct numbering {
    const pinfeed_source *source;
    pf_dictionary classes; /* of the training split, once one has all of the source's */
    char from[256];        /* that split's path */
} numbering;

static void fold_case(const char *name, char folded[static PATH_MAX])
{
    snprintf(folded, PATH_MAX, "%s", name);
    for (char *at = folded; *at; at++)
        *at = *at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at;
}

/* For classes of which training has none. "Dog" beside "dog" may be one class or two, which only
 * matters if their labels differ. */
static bool check_spellings(const pinfeed_source *source, const pf_sibling *training,
                            pinfeed_error *err)
{
    pf_dictionary folded = {0};
    char name[PATH_MAX];
    uint32_t number;
    bool ok = true;
    for (size_t i = 0; ok && i < training->classes->count; i++) {
        fold_case(pf_names_at(training->classes, i), name);
        ok = pf_dictionary_add(&folded, name, &number, err);
    }
    for (int64_t label = 0; ok && label < source->class_count; label++) {
        fold_case(source->class_names[label], name);
        number = pf_dictionary_find(&folded, name);
        if (number != PF_NO_ENTRY && number != label)
            ok = pf_fail(err, PINFEED_ERROR_DATA,
                         "its class \"%s\" is in %s too, but in another letter case and with "
                         "another label; spell them alike, or " PF_SET_OWN_CLASSES,
                         source->class_names[label], training->path);
    }
    pf_dictionary_free(&folded);
    return ok;
}

/* Few-shot splits share no class, and a test set may lie in one dummy class. But Tiny ImageNet's
 * val/images would score every image against label 0. */
static bool check_strangers(const pinfeed_source *source, const pf_sibling *training,
                            pinfeed_error *err)
{
    if (source->listing && source->class_count == 1 && training->classes->count > 1 &&
        training->held_out == PF_VALIDATION && training->kinship == PF_TWINS)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "its only class, \"%s\", is none of the %zu in %s, so every label would be "
                       "0; open a manifest that has the labels, or that subfolder for no labels, "
                       "or " PF_SET_OWN_CLASSES,
                       source->class_names[0], training->classes->count, training->path);
    return check_spellings(source, training, err);
}

static bool same_names(const pf_names *a, const pf_names *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = strcmp(pf_names_at(a, i), pf_names_at(b, i)) == 0;
    return same;
}

/* Takes over `classes` if they are the first to serve. */
static bool judge(numbering *self, const pf_sibling *training, pf_dictionary *classes,
                  pinfeed_error *err)
{
    const pinfeed_source *source = self->source;
    const char *shared = NULL, *foreign = NULL;
    for (int64_t label = source->class_count - 1; label >= 0; label--) {
        const char *name = source->class_names[label];
        *(pf_dictionary_find(classes, name) == PF_NO_ENTRY ? &foreign : &shared) = name;
    }
    if (!shared)
        return check_strangers(source, training, err);
    if (foreign)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "its class \"%s\" is not in %s, though \"%s\" is, so their labels may not "
                       "agree; rename it, or give both one class list, or " PF_SET_OWN_CLASSES,
                       foreign, training->path, shared);
    if (self->classes.names.count > 0)
        return same_names(&self->classes.names, &classes->names) ||
               pf_fail(err, PINFEED_ERROR_DATA,
                       "%s and %s both look like its training split, and have other classes; give "
                       "the right one's as classes, or " PF_SET_OWN_CLASSES,
                       self->from, training->path);
    self->classes = *classes;
    *classes = (pf_dictionary){0};
    snprintf(self->from, sizeof self->from, "%s", training->path);
    return true;
}

static bool consider(void *user, const pf_sibling *training, pinfeed_error *err)
{
    pf_dictionary classes = {0};
    uint32_t label;
    bool ok = true;
    for (size_t i = 0; ok && i < training->classes->count; i++)
        ok = pf_dictionary_add(&classes, pf_names_at(training->classes, i), &label, err);
    ok = ok && judge(user, training, &classes, err);
    pf_dictionary_free(&classes);
    return ok;
}

static pinfeed_source *renumber(pinfeed_source *source, const pf_dictionary *classes,
                                pinfeed_error *err)
{
    bool moves = false;
    uint64_t identity = source->identity;
    for (int64_t label = 0; label < source->class_count; label++) {
        uint32_t theirs = pf_dictionary_find(classes, source->class_names[label]);
        moves |= theirs != label;
        identity = pf_digest_number(identity, theirs);
    }
    if (!moves && (size_t)source->class_count == classes->names.count)
        return pf_source_retain(source);
    pinfeed_source *result = pf_compose_renumber(source, &classes->names, err);
    if (result && moves) {
        result->identity = identity;
        result->corrections |= PF_CORRECTED_CLASSES;
    }
    return result;
}

pinfeed_source *pf_number_as_training(pinfeed_source *source, const char *path,
                                      const pinfeed_source_options *options, pinfeed_error *err)
{
    if (!source || options->classes || !source->class_names || !source->label_field ||
        source->fields[source->label_field].joined) /* which has numbered itself */
        return source;
    numbering self = {source};
    const char *labelled = options->labels ? options->labels : path;
    pinfeed_source *result = NULL;
    if (!pf_visit_siblings(source, labelled, options, consider, &self, err))
        pf_error_prefix(err, "%s", labelled);
    else if (self.classes.names.count > 0)
        result = renumber(source, &self.classes, err);
    else
        result = pf_source_retain(source);
    pf_dictionary_free(&self.classes);
    pinfeed_source_close(source);
    return result;
}

bool pf_training_classes(const pinfeed_source *source, const char *path,
                         const pinfeed_source_options *options, pf_names *classes,
                         pinfeed_error *err)
{
    numbering self = {source};
    bool ok = pf_visit_siblings(source, path, options, consider, &self, err);
    *classes = pf_dictionary_finish(&self.classes);
    return ok || pf_fail_in(err, "%s", path);
}
