/* What `pinfeed h2d` measured, and the forms that it can print it in. */
#pragma once

#include "pinfeed.h"

enum { H2D_METHODS = PINFEED_LINK_RING_BUSY + 1 };

/* As --methods, JSON and CSV spell them. */
extern const char *const h2d_method_names[H2D_METHODS];

typedef struct h2d_row {
    pinfeed_link_trial trial;
    pinfeed_link_result result;
} h2d_row;

/* Rows come by GPU, with all together last; then by method, then by size. */
typedef struct h2d_report {
    const pinfeed_link *link;
    int gpu_count;
    bool simulated;
    h2d_row *rows;
    int row_count;
} h2d_report;

void h2d_print_table(const h2d_report *report);
void h2d_print_json(const h2d_report *report);
void h2d_print_csv(const h2d_report *report);
