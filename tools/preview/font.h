/* A small bitmap font for captions, so that the command needs no font files. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { FONT_WIDTH = 6, FONT_HEIGHT = 8 }; /* of a character's cell, with the gap after it */

/* A character that is not printable ASCII is a box. */
bool font_has_ink(uint32_t code, int x, int y);
