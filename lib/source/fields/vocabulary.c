#include "lib/source/fields/vocabulary.h"

#include <stdlib.h>

pf_vocabulary *pf_vocabulary_of(const pf_names *names, pinfeed_error *err)
{
    pf_vocabulary *self = calloc(1, sizeof *self);
    if (!self) {
        pf_error_set_memory(err);
        return NULL;
    }
    atomic_init(&self->references, 1);
    for (size_t i = 0; i < names->count; i++) {
        if (!pf_dictionary_add(&self->numbers, pf_names_at(names, i), &(uint32_t){0}, err)) {
            pf_vocabulary_release(self);
            return NULL;
        }
    }
    return self;
}

static bool has_all(const pf_vocabulary *self, const pf_vocabulary *other)
{
    for (size_t i = 0; self != other && i < pf_vocabulary_count(other); i++) {
        if (pf_dictionary_find(&self->numbers, pf_vocabulary_at(other, i)) == PF_NO_ENTRY)
            return false;
    }
    return true;
}

static bool add_all(pf_names *names, const pf_vocabulary *from)
{
    bool ok = true;
    for (size_t i = 0; ok && i < pf_vocabulary_count(from); i++)
        ok = pf_names_add(names, pf_vocabulary_at(from, i), NULL);
    return ok;
}

pf_vocabulary *pf_vocabulary_union(pf_vocabulary *a, pf_vocabulary *b)
{
    pf_vocabulary *both = pf_vocabulary_share(has_all(a, b) ? a : has_all(b, a) ? b : NULL);
    pf_names names = {0};
    if (!both && add_all(&names, a) && add_all(&names, b)) {
        pf_names_sort(&names, 0);
        both = pf_vocabulary_of(&names, NULL);
    }
    pf_names_free(&names);
    return both;
}

pf_vocabulary *pf_vocabulary_share(pf_vocabulary *vocabulary)
{
    if (vocabulary)
        atomic_fetch_add(&vocabulary->references, 1);
    return vocabulary;
}

void pf_vocabulary_release(pf_vocabulary *vocabulary)
{
    if (!vocabulary || atomic_fetch_sub(&vocabulary->references, 1) > 1)
        return;
    pf_dictionary_free(&vocabulary->numbers);
    free(vocabulary);
}

size_t pf_vocabulary_bytes(const pf_vocabulary *vocabulary)
{
    if (!vocabulary)
        return 0;
    const pf_dictionary *numbers = &vocabulary->numbers;
    return numbers->names.text_capacity + numbers->names.capacity * sizeof *numbers->names.starts +
           numbers->slot_count * sizeof *numbers->slots;
}
