/* An AVL tree with its items in the leaves. It recurses only as deep as it is high: under 100. */
#include "workers/base/rope.h"

#include <stdlib.h>

#include "workers/base/size.h"

// NOLINTBEGIN(misc-no-recursion)

enum { LEFT, RIGHT };

pf_rope *pf_rope_of(void *item, int64_t length)
{
    pf_rope *rope = malloc(sizeof *rope);
    if (rope)
        *rope = (pf_rope){.references = 1, .length = length, .first = item};
    return rope;
}

pf_rope *pf_rope_share(pf_rope *rope)
{
    if (rope)
        atomic_fetch_add(&rope->references, 1);
    return rope;
}

void pf_rope_release(pf_rope *rope, void (*drop)(void *item, void *user), void *user)
{
    if (!rope || atomic_fetch_sub(&rope->references, 1) > 1)
        return;
    if (rope->height == 0 && drop)
        drop(rope->first, user);
    pf_rope_release(rope->sides[LEFT], drop, user);
    pf_rope_release(rope->sides[RIGHT], drop, user);
    free(rope);
}

/* A node with `one` on that side. It takes over both references, and passes a NULL on. The ropes
 * that the items came from still have them, so a failure drops none. */
static pf_rope *pair(int side, pf_rope *one, pf_rope *other)
{
    pf_rope *rope = one && other ? pf_rope_of(NULL, one->length + other->length) : NULL;
    if (!rope) {
        pf_rope_release(one, NULL, NULL);
        pf_rope_release(other, NULL, NULL);
        return NULL;
    }
    rope->sides[side] = one;
    rope->sides[!side] = other;
    rope->height = PF_MAX(one->height, other->height) + 1;
    rope->first = rope->sides[LEFT]->first;
    return rope;
}

/* The same where `grown` may be too high by one. */
static pf_rope *rotate(int side, pf_rope *grown, pf_rope *other)
{
    if (!grown || grown->height <= other->height + 1)
        return pair(side, grown, other);
    pf_rope *outer = pf_rope_share(grown->sides[side]), *inner = grown->sides[!side];
    pf_rope *rope = outer->height >= inner->height
                        ? pair(side, outer, pair(side, pf_rope_share(inner), other))
                        : pair(side, pair(side, outer, pf_rope_share(inner->sides[side])),
                               pair(side, pf_rope_share(inner->sides[!side]), other));
    pf_rope_release(grown, NULL, NULL);
    return rope;
}

pf_rope *pf_rope_join(pf_rope *left, pf_rope *right)
{
    if (left->height > right->height + 1)
        return rotate(RIGHT, pf_rope_join(left->sides[RIGHT], right),
                      pf_rope_share(left->sides[LEFT]));
    if (right->height > left->height + 1)
        return rotate(LEFT, pf_rope_join(left, right->sides[LEFT]),
                      pf_rope_share(right->sides[RIGHT]));
    return pair(LEFT, pf_rope_share(left), pf_rope_share(right));
}

pf_rope *pf_rope_insert(pf_rope *rope, int64_t place, pf_rope *single)
{
    if (rope->height == 0)
        return pair(place > 0, pf_rope_share(single), pf_rope_share(rope));
    int64_t middle = rope->sides[LEFT]->length;
    int side = place > middle;
    return rotate(side, pf_rope_insert(rope->sides[side], place - side * middle, single),
                  pf_rope_share(rope->sides[!side]));
}

// NOLINTEND(misc-no-recursion)
