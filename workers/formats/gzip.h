/* gzip files, of one member or of several joined. */
#pragma once

#include "workers/arrays/storage.h"

#define PF_GZIP_MAGIC "\x1f\x8b"

/* Deflate cannot shrink anything further, so a larger stated size is a lie. */
enum { PF_DEFLATE_BEST_RATIO = 1032 };

/* Replaces the file by its contents. */
bool pf_gzip_expand(pf_storage *file, pinfeed_error *err);
