/* What a GPU does of an image's way: all from the scan on, what follows the resize, only the
 * conversion to floats, or nothing. Each falls back on the next. */
#pragma once

#include "lib/plan/pipeline.h"

/* Gives a shaped image the most that its recipe and the settings allow, and the wire form for that.
 * This may open a few of the source's files. */
void pf_choose_image_steps(pf_output *image, const pf_pipeline *pipeline, pf_warnings *warnings);
