/* A source made of others: a subset, a concatenation or a join. All that it does is resolve. */
#pragma once

#include "lib/source/source.h"
#include "workers/base/names.h"

/* The samples of sources that have the same fields, one after another, with the first's classes. */
pinfeed_source *pf_compose_chain(pinfeed_source *const *sources, int count, pinfeed_error *err);

/* `count` of a source's samples. It takes over `chosen`, even if it fails. */
pinfeed_source *pf_composite_choose(pinfeed_source *source, int64_t *chosen, int64_t count,
                                    pinfeed_error *err);

/* The same samples with more fields, from a leaf that has as many. They keep their identity, so a
 * state or an index file serves with those fields and without. If the source has no label, it takes
 * any classes that the leaf has, and the leaf's label, which becomes part of its identity. */
pinfeed_source *pf_compose_join(pinfeed_source *source, pinfeed_source *more, pinfeed_error *err);

/* A leaf's samples, labelled by a copy of `classes`: distinct names, among which are all of its
 * own. They too keep their identity. */
pinfeed_source *pf_compose_renumber(pinfeed_source *leaf, const pf_names *classes,
                                    pinfeed_error *err);

/* The leaf that has all of a source's samples, or NULL if they come from several sources. */
const pinfeed_source *pf_sole_leaf(const pinfeed_source *source);

/* For a source that does no more than choose among a leaf's samples, their places there. For any
 * other, NULL. */
const int64_t *pf_places_in_leaf(const pinfeed_source *source);

/* Before a composed source is destroyed: pf_source_drop on each of its parts. */
void pf_composed_drop_parts(pinfeed_source *source, pinfeed_source **unused);
