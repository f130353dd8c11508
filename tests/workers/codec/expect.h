/* What the codecs' suites share. */
#pragma once

#include "tests/support/decoding.h"

#define BYTES(literal) literal, sizeof(literal) - 1

typedef enum outcome { SOUND, DAMAGED, REFUSED, OUTCOMES } outcome;

/* That of the whole image, after asserting that seeded regions agree with it. */
outcome outcome_of(test_blob file, uint64_t seed);

/* Every region fails, with `cause` in the message. */
void expect_refusal(test_blob file, const char *cause);

/* Both are sound, and have the same pixels. */
void expect_same_image(test_blob file, test_blob other);

/* It is sound, and has these pixels. */
void expect_pixels(test_blob file, const uint8_t *rgb, size_t size, uint64_t seed);

typedef test_blob file_maker(uint64_t seed, test_blob *rgb);

/* Each of the first `count` files has the pixels that its maker says, even with junk after it. */
void expect_made_pixels(file_maker *make, int count);

/* Cut to half, each is refused. With bytes changed, its regions still agree. */
void expect_faults_are_noticed(file_maker *make, int count, const char *cause_if_cut);

/* Replaces `removed` bytes from `at` on. */
void splice_bytes(test_blob *file, size_t at, size_t removed, const void *added, size_t size);
