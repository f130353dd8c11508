/* A sequence of items, each of some length, that never changes once made. Ropes share their nodes
 * and stay balanced, so making one from others, and finding a place in it, take logarithmic time.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

typedef struct pf_rope {
    atomic_int references;
    int height; /* 0 for a single item */
    int64_t length;
    void *first; /* item */
    struct pf_rope *sides[2];
} pf_rope;

/* These three return NULL if there is no memory, and leave the caller its references. */
pf_rope *pf_rope_of(void *item, int64_t length);
pf_rope *pf_rope_join(pf_rope *left, pf_rope *right);
/* `place` is where one item ends or another begins. */
pf_rope *pf_rope_insert(pf_rope *rope, int64_t place, pf_rope *single);

/* These two accept NULL. `drop`, if any, gets each item that no rope has any more. */
pf_rope *pf_rope_share(pf_rope *rope);
void pf_rope_release(pf_rope *rope, void (*drop)(void *item, void *user), void *user);

/* The item at `*place`, which becomes the place within that item. */
static inline void *pf_rope_at(const pf_rope *rope, int64_t *place)
{
    while (rope->height > 0) {
        int64_t middle = rope->sides[0]->length;
        rope = rope->sides[*place >= middle];
        *place -= *place >= middle ? middle : 0;
    }
    return rope->first;
}
