/* What the library's tests on the double have in common. */
#pragma once

#include <criterion/criterion.h>
#include <string.h>

#include "tests/double/double.h"
#include "tests/gpu/feed.h"

#define MILLISECOND INT64_C(1000000)

extern feed run;

/* Starts afresh with these settings, collecting breaches, and with a limit on hanging. */
void start_double(double_settings settings);
void start_double_plainly(void);

/* Nothing was breached, nothing leaked, and the thread is as it was. */
void assert_clean(void);

/* The same after a test, where Criterion ignores assertions and only a crash fails the run. */
void abort_unless_clean(void);

/* feed_open on `run`, which must succeed. */
void open_run(pinfeed_source *source, pinfeed_config config, int batches);

pinfeed_stats stats_of(pinfeed_loader *loader);

#define DOUBLE_SUITE(name) TestSuite(name, .init = start_double_plainly, .fini = abort_unless_clean)

#define assert_mentions(text, words) cr_assert(strstr(text, words), "%s", text)
