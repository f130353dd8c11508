#include "lib/source/fields/vocabulary.h"

#include <stdlib.h>
#include <string.h>

#include "workers/base/size.h"
#include "workers/base/utf8.h"

enum { LONGEST_KEY = 4096 };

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

/* The same for names that differ only in ASCII case, signs, full-width forms, or Latin accents. */
static void spelling_key(const char *name, char key[static LONGEST_KEY])
{
    enum { FULL_WIDTH_SHIFT = 0xff01 - '!' };
    uint32_t code;
    for (char *start = key; *name && key - start < LONGEST_KEY - 4;) {
        size_t length = pf_utf8_decode((const uint8_t *)name, &code);
        code -= code >= 0xff01 && code <= 0xff5e ? FULL_WIDTH_SHIFT : 0;
        key -= code >= 0x300 && code < 0x370 && key > start; /* an accent on the letter before */
        if ((code >= 0xc0 && code < 0x370) || (code >= 0x1e00 && code < 0x1f00))
            *key++ = '~';
        else if (code < 0x80 && (strchr("0123456789<>+", (int)code) || (code | 0x20) - 'a' < 26))
            *key++ = (char)(code | 0x20);
        else if (code >= 0xc0 && (code < 0x2000 || code >= 0x2070) && code != 0xfeff)
            key = mempcpy(key, name, length);
        name += PF_MAX(length, 1);
    }
    *key = '\0';
}

bool pf_warn_of_twins(const pf_names *classes, pf_warnings *warnings, pinfeed_error *err)
{
    pf_dictionary keys = {0};
    bool ok = true;
    for (uint32_t n = 0, twin = 0; ok && n < classes->count && keys.names.count == n; n++) {
        char key[LONGEST_KEY];
        spelling_key(pf_names_at(classes, n), key);
        if ((ok = pf_dictionary_add(&keys, key, &twin, err)) && twin != n)
            pf_warn(warnings,
                    "\"%.99s\" and \"%.99s\" are two classes, but differ only in case, signs or "
                    "accents",
                    pf_names_at(classes, twin), pf_names_at(classes, n));
    }
    pf_dictionary_free(&keys);
    return ok;
}
