#include "workers/base/dictionary.h"

#include <stdlib.h>

#include "workers/base/digest.h"

enum { FEWEST_SLOTS = 64 };

/* The name's slot, or the empty one where it would go. */
static uint32_t *slot_of(const pf_dictionary *dictionary, const char *name)
{
    for (size_t at = pf_digest_text(0, name);; at++) {
        uint32_t *slot = &dictionary->slots[at & (dictionary->slot_count - 1)];
        if (*slot == PF_NO_ENTRY || strcmp(pf_names_at(&dictionary->names, *slot), name) == 0)
            return slot;
    }
}

static bool grow(pf_dictionary *dictionary)
{
    size_t count = PF_MAX(2 * dictionary->slot_count, FEWEST_SLOTS);
    uint32_t *slots = count <= PF_NO_ENTRY ? malloc(count * sizeof *slots) : NULL;
    if (!slots)
        return false;
    free(dictionary->slots);
    dictionary->slots = memset(slots, 0xff, count * sizeof *slots);
    dictionary->slot_count = count;
    for (uint32_t number = 0; number < dictionary->names.count; number++)
        *slot_of(dictionary, pf_names_at(&dictionary->names, number)) = number;
    return true;
}

uint32_t pf_dictionary_find(const pf_dictionary *dictionary, const char *name)
{
    return dictionary->slots ? *slot_of(dictionary, name) : PF_NO_ENTRY;
}

bool pf_dictionary_add(pf_dictionary *dictionary, const char *name, uint32_t *number,
                       pinfeed_error *err)
{
    if (2 * dictionary->names.count >= dictionary->slot_count && !grow(dictionary))
        return pf_fail_memory(err);
    uint32_t *slot = slot_of(dictionary, name);
    if (*slot == PF_NO_ENTRY) {
        if (!pf_names_add(&dictionary->names, name, err))
            return false;
        *slot = (uint32_t)dictionary->names.count - 1;
    }
    *number = *slot;
    return true;
}

pf_names pf_dictionary_finish(pf_dictionary *dictionary)
{
    pf_names names = dictionary->names;
    free(dictionary->slots);
    *dictionary = (pf_dictionary){0};
    return names;
}

void pf_dictionary_free(pf_dictionary *dictionary)
{
    pf_names names = pf_dictionary_finish(dictionary);
    pf_names_free(&names);
}
