/* The part of pinfeed_read_launcher that does not depend on the machine. */
#pragma once

#include "workers/base/error.h"

typedef struct pf_cores {
    int own;     /* that this process may run on */
    int unbound; /* that it could run on, had no launcher bound it */
} pf_cores;

/* Fills all but the device. Unless the process `may_be_alone`, WORLD_SIZE needs a rank. */
bool pf_launch_read(pinfeed_launch *launch, pf_cores cores, bool may_be_alone, pinfeed_error *err);
