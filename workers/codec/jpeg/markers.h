/* A JPEG file's outline, from its markers alone. They are found as libjpeg finds them, stray bytes
 * and all, so that what is sized from the outline is what libjpeg then decodes. */
#pragma once

#include "workers/codec/codec.h"

enum { PF_JPEG_MAX_COMPONENTS = 4 };

typedef struct pf_jpeg_outline {
    int width, height;
    int components;
    struct {
        int x, y;
    } sampling[PF_JPEG_MAX_COMPONENTS], max_sampling;
    bool multi_scan; /* progressive, or with its components in separate scans */
    int orientation;
    pf_bytes body; /* all that follows the first scan's header */
} pf_jpeg_outline;

/* Reads up to the first scan, and refuses the kinds of JPEG that cannot be decoded. */
bool pf_jpeg_read_outline(pf_bytes file, pf_jpeg_outline *outline, pinfeed_error *err);

/* These two search the body, at about the speed of memchr. */

/* Whether the end-of-image marker is there, after at most `max_scans` scans. */
bool pf_jpeg_check_scans(const pf_jpeg_outline *outline, int max_scans, pinfeed_error *err);

/* Whether the first scan runs straight to the end-of-image marker. libjpeg can find no fatal error
 * in such a scan, so a decoder may leave any part of it unread. */
bool pf_jpeg_ends_plainly(const pf_jpeg_outline *outline);

void pf_jpeg_set_truncated(pinfeed_error *err);
