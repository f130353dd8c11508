/* A small JPEG file for a decoder to prove itself on. */
#pragma once

#include "workers/codec/codec.h"

enum { PF_SPECIMEN_WIDTH = 104, PF_SPECIMEN_HEIGHT = 72, PF_SPECIMEN_ROOM = 16 << 10 };

typedef struct pf_specimen_kind {
    int luma_across, luma_down; /* 0 for a grey file */
    int restart_interval;
} pf_specimen_kind;

/* Writes it to `room`, with padding after it. It is empty if libjpeg ran out of memory. */
pf_bytes pf_specimen_make(pf_specimen_kind kind, uint8_t room[PF_SPECIMEN_ROOM]);
