/* Finding the files that have the same bytes. */
#pragma once

#include "findings.h"

/* Fills the groups, in the order of their first files. Sizes and checksums only pick the files to
 * compare. Copies that are all in the second source make no group. It complains and fails if a file
 * cannot be read again, as a leak could then go unreported. */
bool find_duplicates(findings *found);
