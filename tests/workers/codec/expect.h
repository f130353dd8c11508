/* What the codecs' suites share. */
#pragma once

#include "tests/support/decoding.h"

typedef enum outcome { SOUND, DAMAGED, REFUSED, OUTCOMES } outcome;

/* That of the whole image, after asserting that seeded regions agree with it. */
outcome outcome_of(test_blob file, uint64_t seed);

/* Every region fails, with `cause` in the message. */
void expect_refusal(test_blob file, const char *cause);

/* Both are sound, and have the same pixels. */
void expect_same_image(test_blob file, test_blob other);

/* Replaces `removed` bytes from `at` on. */
void splice_bytes(test_blob *file, size_t at, size_t removed, const void *added, size_t size);
