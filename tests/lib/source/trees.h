/* Trees of empty files, and what a folder source makes of them. */
#pragma once

#include <criterion/criterion.h>
#include <string.h>

#include "lib/source/source.h"
#include "tests/support/files.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

#define assert_mentions(text, part)                                                                \
    cr_assert((text) && strstr(text, part), "no \"%s\" in: %s", part, (text) ? (text) : "NULL")

/* Adds to test_path(root), and returns that. A name that ends in a slash is a folder, and one of
 * the form "name>target" is a link. */
const char *make_tree(const char *root, const char *const *names);

/* Must succeed. `index` may be NULL. Empty classes are allowed. */
pinfeed_source *open_tree(const char *path, const char *index);

/* The source has just these paths below its root, each labelled with any class that it is in. */
void assert_samples(const pinfeed_source *source, const char *const *paths);

/* Opening fails, with a message that has the path and the cause. */
void assert_not_opened(const char *path, const pinfeed_source_options *options,
                       pinfeed_status status, const char *cause);

/* Until a folder's times are old enough to be trusted. */
void let_times_settle(void);
