/* What the tests of remote sources share: the same photos in several forms, and their server. */
#pragma once

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/files.h"
#include "tests/support/web_server.h"

enum { PHOTOS = 120, CLASSES = 3 };

#define SHARDS "shards/part-{0..2}.tar"
#define OPTIONS(...)                                                                               \
    (&(pinfeed_source_options){.size = sizeof(pinfeed_source_options), __VA_ARGS__})
#define SHUFFLED(...)                                                                              \
    CONFIG(.transform = TRAINING_RECIPE, .batch_size = 8, .shuffle = true, .threads = 2,           \
           .slots = 4, __VA_ARGS__)

extern test_server *server;
extern pinfeed_error failure;

/* Serves test_path("site"), which has the folder `photos`, SHARDS, `photos.zip`, and `list.csv`
 * with relative paths. It is S3's endpoint too. */
void site_start(void);
void site_stop(void);

#define SITE_SUITE(name) TestSuite(name, .init = site_start, .fini = site_stop, .timeout = 300)

/* Writes a manifest of the photos as test_path(name), with that around each path within `site`. */
const char *save_manifest(const char *name, const char *before, const char *after);

const char *save_text(const char *name, const char *text);

pinfeed_source *must_open_path(const char *path, const pinfeed_source_options *options);

/* Of one epoch. The first closes the source. */
uint64_t digest_of(pinfeed_source *source, const pinfeed_config *config);
uint64_t digest_of_folder(const pinfeed_config *config);

/* Takes batches until there is none, and leaves the reason in `failure`. */
pinfeed_status read_on(pinfeed_loader *loader);

/* Leaves in `failure` the first failure of opening the path and reading an epoch, or fails the
 * test. */
void expect_failure(const char *path, const pinfeed_source_options *options,
                    const pinfeed_config *config, const char *words);
