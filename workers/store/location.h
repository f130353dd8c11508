/* Locations by descriptor, for the sources that hold one. */
#pragma once

#include <sys/stat.h>

#include "workers/store/store.h"

bool pf_location_set(pf_location *location, int directory, const char *folder, const char *name);
uint64_t pf_file_edition(const struct stat *status);
