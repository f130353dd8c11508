#include "workers/transform/transform.h"

const pf_transform *const pf_warp_transforms[] = {NULL};
