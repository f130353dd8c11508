#include "workers/transform/transform.h"

const pf_transform *const pf_colour_transforms[] = {NULL};
