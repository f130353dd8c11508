#include "lib/source/tar/series.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "lib/source/images.h"
#include "lib/source/splits/words.h"
#include "workers/base/size.h"

#define DIGITS "0123456789"
#define OR_TAKE_ALL ", or " PF_SET_OWN_CLASSES " to read all that are there"

/* NULL if the name has none of a tar's endings. */
static const char *ending_of(const char *name)
{
    static const char *const endings[] = {".tar",    ".tar.gz", ".tgz",     ".tar.bz2", ".tbz2",
                                          ".tar.xz", ".txz",    ".tar.zst", ".tar.lz4"};
    size_t length = strlen(name);
    for (size_t i = 0; i < PF_COUNT(endings); i++) {
        size_t size = strlen(endings[i]);
        if (length > size && strcasecmp(name + length - size, endings[i]) == 0)
            return name + length - size;
    }
    return NULL;
}

bool pf_name_is_tar(const char *name)
{
    return ending_of(name);
}

void pf_tar_series_of(const char *name, char pattern[static PATH_MAX])
{
    const char *ending = ending_of(name), *numbers = name + pf_split_word_in(name).end;
    char *out = pattern;
    int depth = 0;
    for (const char *at = name; *at && out < pattern + PATH_MAX - 1; at++) {
        depth += *at == '{';
        bool varies = ending && at >= numbers && at < ending && (depth || strchr(DIGITS "*", *at));
        depth -= *at == '}';
        if (!varies || out == pattern || out[-1] != '*')
            *out++ = varies ? '*' : *at;
    }
    *out = '\0';
}

/* ---- Splits ---- */

/* `a` is the one to open. */
static bool are_apart(const char *a, const char *b)
{
    pf_split ours = pf_split_word_in(a).split, theirs = pf_split_word_in(b).split;
    return (pf_is_held_out(theirs) && ours < theirs) || pf_are_images_and_annotations(a, b);
}

/* Training and validation shards often share a folder. */
static bool check_one_split(const char *a, const char *b, const char *prefix, pinfeed_error *err)
{
    bool is_reversed = are_apart(b, a);
    if (!is_reversed && !are_apart(a, b))
        return true;
    char pattern[PATH_MAX];
    pf_tar_series_of(is_reversed ? b : a, pattern);
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "%s and %s are different parts of a dataset, but would be read as one; open "
                   "one part, as '%s%s'" OR_TAKE_ALL,
                   a, b, prefix, pattern);
}

/* ---- Gaps ---- */

typedef struct series {
    const pf_names *names;
    size_t first, count;
    size_t counter; /* where the first number that differs between its names starts */
} series;

static bool differ_only_in_digits(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, DIGITS);
        b += strspn(b, DIGITS);
        if (!*a || *a != *b)
            return *a == *b;
    }
}

static series series_at(const pf_names *names, size_t first)
{
    series self = {names, first, 1};
    const char *name = pf_names_at(names, first);
    while (first + self.count < names->count &&
           differ_only_in_digits(name, pf_names_at(names, first + self.count)))
        self.count++;
    const char *last = pf_names_at(names, first + self.count - 1);
    for (size_t at = 0; name[at] && name[at] == last[at]; at++)
        self.counter = strchr(DIGITS, name[at]) ? self.counter : at + 1;
    return self;
}

static uint64_t number_of(const series *self, size_t shard)
{
    return strtoull(pf_names_at(self->names, self->first + shard) + self->counter, NULL, 10);
}

static bool refuse_gap(const series *self, uint64_t lowest, uint64_t gap, uint64_t highest,
                       const char *prefix, pinfeed_error *err)
{
    const char *name = pf_names_at(self->names, self->first), *number = name + self->counter;
    int digits = (int)strspn(number, DIGITS), width = *number == '0' ? digits : 0;
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "the shards are numbered from %" PRIu64 " to %" PRIu64 ", but %" PRIu64
                   " is missing; fetch it, or open those that you want, as '%s%.*s{%0*" PRIu64
                   "..%0*" PRIu64 "}%s'" OR_TAKE_ALL,
                   lowest, highest, gap, prefix, (int)self->counter, name, width, lowest, width,
                   gap - 1, number + digits);
}

/* A download that failed leaves a hole. Numbers that lie far apart are ids or offsets instead. */
static bool check_no_gap(const series *self, const char *prefix, pinfeed_error *err)
{
    uint64_t lowest = UINT64_MAX, highest = 0;
    for (size_t i = 0; i < self->count; i++) {
        lowest = PF_MIN(lowest, number_of(self, i));
        highest = PF_MAX(highest, number_of(self, i));
    }
    uint64_t span = highest - lowest;
    if (span >= 2 * self->count)
        return true;
    bool *seen = calloc(span + 1, sizeof *seen);
    if (!seen)
        return pf_fail_memory(err);
    for (size_t i = 0; i < self->count; i++)
        seen[number_of(self, i) - lowest] = true;
    const bool *gap = memchr(seen, false, span);
    bool ok =
        !gap || refuse_gap(self, lowest, lowest + (uint64_t)(gap - seen), highest, prefix, err);
    free(seen);
    return ok;
}

/* Only a name such as "train-003-of-030.tar" shows that the last ones are missing. */
static bool check_total(const series *self, pinfeed_error *err)
{
    const char *name = pf_names_at(self->names, self->first), *of = strstr(name, "-of-");
    uint64_t total = of ? strtoull(of + strlen("-of-"), NULL, 10) : 0;
    return self->count >= total ||
           pf_fail(err, PINFEED_ERROR_DATA,
                   "only %zu of the %" PRIu64 " shards like %s are there; fetch the others, or "
                   "list those that you want in braces" OR_TAKE_ALL,
                   self->count, total, name);
}

bool pf_tar_series_check(const pf_names *names, const char *prefix, pinfeed_error *err)
{
    const char *trains = pf_names_at(names, 0);
    for (size_t i = 0; i < names->count; i++) {
        if (pf_split_word_in(pf_names_at(names, i)).split == PF_TRAINING) {
            trains = pf_names_at(names, i);
            break;
        }
    }
    for (size_t i = 0; i < names->count; i++) {
        if (!check_one_split(trains, pf_names_at(names, i), prefix, err))
            return false;
    }
    for (series next = {0}; next.first + next.count < names->count;) {
        next = series_at(names, next.first + next.count);
        if (!check_no_gap(&next, prefix, err) || !check_total(&next, err))
            return false;
    }
    return true;
}
