/* Tars of tiny members, and what a source makes of them. */
#pragma once

#include "tests/lib/source/trees.h"
#include "tests/support/tar_files.h"

#define OPTIONS(...) (&(pinfeed_source_options){sizeof(pinfeed_source_options), __VA_ARGS__})

/* Of the tars that make_tar writes. */
extern test_tar_format tar_format;

/* The members are spelled as for test_tar_add_all. */
const char *make_tar(const char *name, const char *const *members);

/* Must succeed. */
pinfeed_source *open_tars(const char *path, const pinfeed_source_options *options);

/* Each sample as "name=bytes:label", with spaces between. It closes the source. */
void assert_holds(pinfeed_source *source, const char *expected);
void assert_refused(const char *path, const pinfeed_source_options *options, const char *cause);

/* The same two, for one tar with no options. */
void assert_gives(const char *const *members, const char *expected);
void assert_members_refused(const char *const *members, const char *cause);
