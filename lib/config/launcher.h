/* The part of pinfeed_read_launcher that does not depend on the machine. */
#pragma once

/* A rank's threads, if it may run on `own` cores, and `ranks` ranks have `shared` between them. */
int pf_core_share(int own, int shared, int ranks);
