/* Decoding the MCUs that a canvas needs. Each lane takes a row, and the next free one after that.
 */
#pragma once

#include "workers/codec/baseline/lanes.h"
#include "workers/codec/baseline/seek.h"
#include "workers/codec/jpeg/canvas.h"

/* `starts` has a point for each of the canvas's rows, at or before its first MCU. Wrong points give
 * wrong pixels or false, and do no other harm. */
bool pf_rows_decode(const pf_scan *scan, const pf_seek_point *starts, pf_lanes *lanes,
                    pf_canvas *canvas);
