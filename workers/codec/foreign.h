/* Files that no codec recognises, named for what they are. */
#pragma once

#include "workers/codec/codec.h"

void pf_name_foreign_file(pf_bytes file, pinfeed_error *err);
