#include "sheet.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "../text.h"
#include "font.h"

#define BLANKS " \t\r\n"

enum {
    GAP = 4,
    LINE_HEIGHT = FONT_HEIGHT + 1,
    LEAST_TILE_WIDTH = 96,
    MOST_PIXELS = 1 << 28,
    PAPER = 32,
    INK = 235,
};

static int caption_height(const sheet *self)
{
    return (self->caption_lines - 1) * LINE_HEIGHT + FONT_HEIGHT;
}

static int64_t cell_width(const sheet *self)
{
    return (int64_t)self->tile_width * self->zoom + GAP;
}

static int64_t cell_height(const sheet *self)
{
    return (int64_t)self->tile_height * self->zoom + GAP + caption_height(self) + GAP;
}

bool sheet_create(sheet *self, int64_t count)
{
    self->zoom = (LEAST_TILE_WIDTH + self->picture_width - 1) / self->picture_width;
    if ((double)count * (double)cell_width(self) * (double)cell_height(self) > MOST_PIXELS)
        return false;
    /* About twice as wide as it is high. */
    double across = 2.0 * (double)count * self->picture_width / self->tile_width;
    self->columns = 1;
    while (self->columns < count && (double)self->columns * self->columns < across)
        self->columns++;
    int64_t rows = (count + self->columns - 1) / self->columns;
    self->width = (int)(GAP + self->columns * cell_width(self));
    self->height = (int)(GAP + rows * cell_height(self));
    size_t size = (size_t)self->width * (size_t)self->height * 3;
    self->rgb = memset(allocated(malloc(size)), PAPER, size);
    return true;
}

static uint8_t *pixel_at(const sheet *self, int tile, int x, int y)
{
    int64_t column = GAP + tile % self->columns * cell_width(self) + x;
    int64_t row = GAP + tile / self->columns * cell_height(self) + y;
    return self->rgb + (row * self->width + column) * 3;
}

void sheet_set_pixel(const sheet *self, int tile, int x, int y, const uint8_t rgb[3])
{
    for (int down = 0; down < self->zoom; down++)
        for (int across = 0; across < self->zoom; across++)
            memcpy(pixel_at(self, tile, x * self->zoom + across, y * self->zoom + down), rgb, 3);
}

void sheet_fill(const sheet *self, sheet_area area, sheet_colour colour)
{
    for (int y = area.top; y < area.bottom; y++)
        for (int x = area.left; x < area.right; x++)
            memcpy(pixel_at(self, area.tile, x, y), colour.rgb, 3);
}

/* Writes one character at the area's corner, and returns the text after it. */
static const char *write_character(const sheet *self, sheet_area at, const char *text,
                                   sheet_colour ink)
{
    uint32_t code;
    size_t length = utf8_decode(text, &code);
    code = strchr(BLANKS, *text) ? ' ' : length ? code : 0;
    for (int y = 0; y < FONT_HEIGHT; y++)
        for (int x = 0; x < FONT_WIDTH; x++)
            if (font_has_ink(code, x, y))
                memcpy(pixel_at(self, at.tile, at.left + x, at.top + y), ink.rgb, 3);
    return text + (length ? length : 1);
}

void sheet_write(const sheet *self, sheet_area area, const char *text, sheet_colour ink)
{
    for (; area.top + FONT_HEIGHT <= area.bottom; area.top += LINE_HEIGHT) {
        bool has_next_line = area.top + LINE_HEIGHT + FONT_HEIGHT <= area.bottom;
        for (sheet_area at = area; *text && at.left + FONT_WIDTH <= at.right;
             at.left += FONT_WIDTH) {
            size_t room = (size_t)(at.right - at.left) / FONT_WIDTH;
            if (has_next_line && strchr(BLANKS, *text) && strcspn(text + 1, BLANKS) >= room)
                break;
            text = write_character(self, at, text, ink);
        }
        text += strspn(text, BLANKS);
    }
}

void sheet_set_caption(const sheet *self, int tile, const char *text)
{
    int top = self->tile_height * self->zoom + GAP;
    sheet_area below = {tile, 0, top, self->tile_width * self->zoom, top + caption_height(self)};
    sheet_write(self, below, text, (sheet_colour){{INK, INK, INK}});
}

bool sheet_write_png(const sheet *self, FILE *file)
{
    png_image image = {
        .version = PNG_IMAGE_VERSION,
        .width = (png_uint_32)self->width,
        .height = (png_uint_32)self->height,
        .format = PNG_FORMAT_RGB,
    };
    return png_image_write_to_stdio(&image, file, 0, self->rgb, 0, NULL);
}

/* Editors and screenshots add chunks, so this tells a sheet from most pictures of one. */
static bool starts_as_sheet(FILE *file)
{
    static const char colours[] = "\x08\x02\0\0\0"; /* 8-bit RGB, not interlaced */
    char start[54];
    return fread(start, sizeof start, 1, file) == 1 &&
           memcmp(start + 24, colours, sizeof colours - 1) == 0 &&
           memcmp(start + 37, "sRGB", 4) == 0 && memcmp(start + 50, "IDAT", 4) == 0;
}

static bool has_frame(const png_image *image, const uint8_t *levels)
{
    for (size_t y = 0; y < image->height; y++) {
        for (size_t x = 0; x < image->width; x++, levels += 3) {
            bool is_inside =
                x >= GAP && y >= GAP && x + GAP < image->width && y + GAP < image->height;
            if (!is_inside && (levels[0] != PAPER || levels[1] != PAPER || levels[2] != PAPER))
                return false;
        }
    }
    return true;
}

bool is_sheet(FILE *file)
{
    png_image image = {.version = PNG_IMAGE_VERSION};
    if (!starts_as_sheet(file) || fseek(file, 0, SEEK_SET) != 0 ||
        !png_image_begin_read_from_stdio(&image, file))
        return false;
    size_t pixels = (size_t)image.width * image.height;
    bool has_room = image.width > LEAST_TILE_WIDTH && pixels <= 2 * (size_t)MOST_PIXELS;
    image.format = PNG_FORMAT_RGB;
    uint8_t *levels = has_room ? allocated(malloc(pixels * 3)) : NULL;
    bool is_one =
        levels && png_image_finish_read(&image, NULL, levels, 0, NULL) && has_frame(&image, levels);
    png_image_free(&image);
    free(levels);
    return is_one;
}
