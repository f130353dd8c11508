/* A contact sheet: a grid of pictures of one size, each over a caption. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct sheet {
    int tile_width, tile_height; /* as given, before the zoom */
    int zoom;                    /* small pictures are enlarged to fit a caption */
    int columns;
    int width, height;
    uint8_t *rgb; /* the caller frees it */
} sheet;

/* False if it would be too large to look at. */
bool sheet_create(sheet *self, int64_t count, int tile_width, int tile_height);

void sheet_set_pixel(const sheet *self, int tile, int x, int y, const uint8_t rgb[3]);

/* Text that is too long is cut. */
void sheet_set_caption(const sheet *self, int tile, const char *text);

bool sheet_write_png(const sheet *self, FILE *file);

/* Whether sheet_write_png wrote this file, judging by its chunks and its frame. */
bool is_sheet(FILE *file);
