/* NumPy's .npy format, version 1. */
#pragma once

#include <stdio.h>

#include "pinfeed.h"

/* Writes the header for `rows` samples of `field`. Its length does not depend on `rows`, so it can
 * be written again once they are counted. NumPy has no bf16, which is therefore stored as u16. */
void npy_write_header(FILE *file, const pinfeed_tensor *field, int64_t rows);

/* The rows of a file that starts as npy_write_header would start it; otherwise -1. */
int64_t npy_read_rows(FILE *file);
