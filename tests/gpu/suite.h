/* What the tests that run on any driver have in common. */
#pragma once

#include <criterion/criterion.h>

#include "lib/cuda/driver.h"
#include "tests/gpu/feed.h"

#define MILLISECOND INT64_C(1000000)

extern pf_driver cu;

/* Skips the test if there is no GPU, and ends it if it hangs. */
void start_on_gpu(void);

#define GPU_SUITE(name) TestSuite(name, .init = start_on_gpu, .fini = trainer_close)
