/* A contact sheet: a grid of tiles of one size, each over a caption. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct sheet {
    /* The caller sets these. */
    int tile_width, tile_height; /* before the zoom */
    int picture_width;           /* of the first in a tile */
    int caption_lines;

    int zoom; /* small pictures are enlarged to fit a caption */
    int columns;
    int width, height;
    uint8_t *rgb; /* the caller frees it */
} sheet;

typedef struct sheet_colour {
    uint8_t rgb[3];
} sheet_colour;

/* A part of a tile, in the sheet's own pixels, so after the zoom. */
typedef struct sheet_area {
    int tile, left, top, right, bottom;
} sheet_area;

/* False if it would be too large to look at. */
bool sheet_create(sheet *self, int64_t count);

void sheet_set_pixel(const sheet *self, int tile, int x, int y, const uint8_t rgb[3]);

void sheet_fill(const sheet *self, sheet_area area, sheet_colour colour);

/* Text is broken between words, and cut where the area ends. */
void sheet_write(const sheet *self, sheet_area area, const char *text, sheet_colour ink);
void sheet_set_caption(const sheet *self, int tile, const char *text);

bool sheet_write_png(const sheet *self, FILE *file);

/* Whether sheet_write_png wrote this file, judging by its chunks and its frame. */
bool is_sheet(FILE *file);
