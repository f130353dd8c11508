/* NumPy's .npy, versions 1 to 3: a magic string, a Python dictionary as text, and the elements. */
#pragma once

#include "workers/arrays/storage.h"
#include "workers/arrays/view.h"

#define PF_NPY_MAGIC "\x93NUMPY"

bool pf_npy_parse(const pf_storage *file, pf_array_view *view, pinfeed_error *err);
