/* Tables of numbers as people save them: CSV, TSV and the like. */
#pragma once

#include "workers/arrays/storage.h"
#include "workers/arrays/view.h"

/* Replaces the text by its numbers, as f64 [rows, columns], or [rows] if there is one column. With
 * a `column` name, that one alone. `warnings` hears of what was left out. */
bool pf_csv_read(pf_storage *file, const char *column, pf_array_view *view, pf_warnings *warnings,
                 pinfeed_error *err);
