#include "lib/order/buckets.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/digest.h"
#include "workers/base/permutation.h"
#include "workers/base/size.h"

enum { LEAST_SIDE = 8, MOST_SIDE = 4096, USUAL_STEP = 64, MOST_LISTED_SIDE = 65535 };

/* Subkeys of the seed. An epoch takes one of the lower half. */
#define MEMBERS_BRANCH UINT64_MAX
#define BATCHES_BRANCH (UINT64_MAX - 1)

_Static_assert(PF_MOST_BUCKETS <= UINT8_MAX + 1, "a byte holds a sample's bucket");

/* ---- The list ---- */

static bool add(pf_buckets *buckets, int height, int width, pinfeed_error *err)
{
    for (int i = 0; i < buckets->count; i++) {
        if (buckets->list[i].height == height && buckets->list[i].width == width)
            return true;
    }
    if (buckets->count == PF_MOST_BUCKETS)
        return pf_fail(err, PINFEED_ERROR_USAGE, "there may be %d sizes", PF_MOST_BUCKETS);
    buckets->list[buckets->count++] = (pinfeed_bucket){height, width};
    return true;
}

static int tallest_first(const void *left, const void *right)
{
    const pinfeed_bucket *a = left, *b = right;
    return a->width != b->width ? a->width - b->width : b->height - a->height;
}

/* For a side of 512 these are kohya's, and other sides scale its limits. */
static bool add_all_of_area(pf_buckets *buckets, long side, pinfeed_error *err)
{
    if (side < LEAST_SIDE || side > MOST_SIDE)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "a side must be from %d to %d; for other sizes, list them as HxW,HxW",
                       LEAST_SIDE, MOST_SIDE);
    int step = USUAL_STEP;
    while (step > side / LEAST_SIDE)
        step /= 2;
    bool ok = add(buckets, (int)side, (int)side, err);
    for (int one = (int)pf_div_up(side, 2L * step) * step; ok && one <= 2 * side; one += step) {
        int other = (int)(side * side / one) / step * step;
        ok = 2L * other < side || (add(buckets, one, other, err) && add(buckets, other, one, err));
    }
    qsort(buckets->list, (size_t)buckets->count, sizeof *buckets->list, tallest_first);
    return ok;
}

/* Moves past a number and the blanks around it. 0 if there is none. */
static long take_number(const char **at)
{
    char *end = (char *)*at + strspn(*at, " ");
    long number = isdigit((unsigned char)*end) ? strtol(end, &end, 10) : 0;
    *at = end + strspn(end, " ");
    return number;
}

static bool add_listed(pf_buckets *buckets, const char *text, pinfeed_error *err)
{
    for (const char *at = text;; at++) {
        long height = take_number(&at), width = 0;
        if (at > text && !*at && buckets->count == 0)
            return add_all_of_area(buckets, height, err);
        if (*at == 'x' || *at == 'X') {
            at++;
            width = take_number(&at);
        }
        if (!height || !width || (*at && *at != ','))
            return pf_fail(err, PINFEED_ERROR_USAGE,
                           "\"%.200s\" is not a side, such as 512, or a list of heights and "
                           "widths, such as 512x512,448x576",
                           text);
        if (height > MOST_LISTED_SIDE || width > MOST_LISTED_SIDE)
            return pf_fail(err, PINFEED_ERROR_USAGE, "a height or width may be %d at most",
                           MOST_LISTED_SIDE);
        if (!add(buckets, (int)height, (int)width, err))
            return false;
        if (!*at)
            return true;
    }
}

pf_buckets *pf_buckets_parse(const char *text, pinfeed_error *err)
{
    pf_buckets *buckets = calloc(1, sizeof *buckets);
    if (buckets ? add_listed(buckets, text, err) || pf_fail_in(err, "buckets")
                : pf_fail_memory(err))
        return buckets;
    free(buckets);
    return NULL;
}

void pf_buckets_free(pf_buckets *buckets)
{
    if (buckets)
        free(buckets->members);
    free(buckets);
}

/* ---- Their members ---- */

/* Both products are exact, so buckets of one aspect ratio keep exactly the same share. */
static double share_kept(const pinfeed_bucket *bucket, pf_size image)
{
    double across = (double)image.width * bucket->height;
    double down = (double)image.height * bucket->width;
    return PF_MIN(across, down) / PF_MAX(across, down);
}

/* Among those that keep as much: the largest that the image covers, or else the smallest. */
static int64_t merit(const pinfeed_bucket *bucket, pf_size image)
{
    int64_t area = (int64_t)bucket->width * bucket->height;
    return bucket->width <= image.width && bucket->height <= image.height ? area : -area;
}

int pf_buckets_nearest(const pf_buckets *buckets, pf_size image)
{
    if (!image.width)
        return buckets->fullest;
    const pinfeed_bucket *best = buckets->list;
    double most = share_kept(best, image);
    for (const pinfeed_bucket *each = best + 1; each < buckets->list + buckets->count; each++) {
        double kept = share_kept(each, image);
        if (kept > most || (kept == most && merit(each, image) > merit(best, image))) {
            best = each;
            most = kept;
        }
    }
    return (int)(best - buckets->list);
}

static void assign(pf_buckets *buckets, const pf_size *images, int64_t count, uint8_t *homes)
{
    for (int64_t i = 0; i < count; i++) {
        if (images[i].width)
            buckets->list[homes[i] = (uint8_t)pf_buckets_nearest(buckets, images[i])].samples++;
    }
    for (int i = 1; i < buckets->count; i++) {
        if (buckets->list[i].samples > buckets->list[buckets->fullest].samples)
            buckets->fullest = i;
    }
    for (int64_t i = 0; i < count; i++) {
        if (!images[i].width)
            buckets->list[homes[i] = (uint8_t)buckets->fullest].samples++;
    }
}

bool pf_buckets_fill(pf_buckets *buckets, const pf_size *images, int64_t count,
                     const pinfeed_config *config, pinfeed_error *err)
{
    buckets->members = calloc((size_t)count, sizeof *buckets->members);
    uint8_t *homes = buckets->members ? calloc((size_t)count, 1) : NULL;
    if (!homes)
        return pf_fail_memory(err);
    assign(buckets, images, count, homes);
    int64_t ends[PF_MOST_BUCKETS] = {0};
    for (int i = 0; i < buckets->count; i++) {
        ends[i] = buckets->starts[i];
        buckets->starts[i + 1] = ends[i] + buckets->list[i].samples;
    }
    for (int64_t i = 0; i < count; i++)
        buckets->members[ends[homes[i]]++] = i;
    buckets->seed = config->seed;
    buckets->shuffle = config->shuffle;
    buckets->digest = pf_digest_bytes(0, homes, (size_t)count);
    free(homes);
    return true;
}

/* ---- Their order ---- */

void pf_buckets_map(const pf_buckets *buckets, int bucket, int64_t epoch, int64_t *positions,
                    int64_t count)
{
    int64_t start = buckets->starts[bucket];
    pf_order order;
    pf_order_init(&order, buckets->list[bucket].samples, buckets->shuffle,
                  pf_subkey(pf_subkey(buckets->seed, MEMBERS_BRANCH), (uint64_t)bucket), epoch);
    for (int64_t i = 0; i < count; i++)
        positions[i] -= start;
    pf_order_map(&order, positions, count);
    for (int64_t i = 0; i < count; i++)
        positions[i] = buckets->members[start + positions[i]];
}

int64_t pf_buckets_shuffle_batch(const pf_buckets *buckets, int64_t epoch, int64_t number,
                                 int64_t count)
{
    pf_order order;
    pf_order_init(&order, count, buckets->shuffle, pf_subkey(buckets->seed, BATCHES_BRANCH), epoch);
    pf_order_map(&order, &number, 1);
    return number;
}
