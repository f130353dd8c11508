/* From the command line's sources to the one that a loader reads. */
#pragma once

#include "settings.h"

/* Opens a source and passes on its warnings. */
pinfeed_source *open_source(const char *path, const pinfeed_source_options *options,
                            pinfeed_error *err);

/* Opens SOURCE, appends each --concat, and takes the --split. */
pinfeed_source *open_dataset(const loader_settings *settings, pinfeed_error *err);
