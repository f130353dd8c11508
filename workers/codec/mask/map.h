/* A table from the values or colours in masks to classes: "0=0, 128-255=1, #800000=2, *=255".
 * A grey colour and its value are one entry. A table never changes once made. */
#pragma once

#include "workers/base/error.h"

#define PF_NO_CLASS INT32_MIN

#define PF_JPEG_MASK_PROBLEM                                                                       \
    "is a JPEG, whose compression makes up values near edges; give a mask_map of ranges, such "    \
    "as \"0-127=0, 128-255=1\", or save the masks as PNG"

enum {
    PF_MASK_LEVELS = 1 << 8,
    PF_MASK_VALUES = 1 << 16,
    PF_MOST_MASK_COLOURS = 4096,
};

typedef struct pf_mask_map {
    int32_t of_value[PF_MASK_VALUES];
    bool names_colours; /* so a palette's colours count, and not its indices */
    bool names_one;     /* an entry starts at 1 */
    bool names_white;   /* one holds 255 */

    /* A colour's code is its level if it is grey. Those listed follow, and then any other. */
    int32_t of_code[PF_MASK_LEVELS + PF_MOST_MASK_COLOURS + 1];
    int colour_count;
    uint32_t colours[PF_MOST_MASK_COLOURS]; /* 0xRRGGBB, ascending */
} pf_mask_map;

/* Errors are PINFEED_ERROR_USAGE, and quote the entry. */
pf_mask_map *pf_mask_map_parse(const char *text, pinfeed_error *err);

/* These take NULL too. */
void pf_mask_map_free(pf_mask_map *map);
size_t pf_mask_map_bytes(const pf_mask_map *map);

/* Of what the table does, however it was spelled. */
uint64_t pf_mask_map_digest(const pf_mask_map *map);

unsigned pf_mask_map_code(const pf_mask_map *map, uint32_t colour);

static inline bool pf_colour_is_grey(uint32_t colour)
{
    return colour == (colour & 0xff) * 0x010101;
}
