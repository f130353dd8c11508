/* An image's size, from a small part of its file. */
#pragma once

#include "workers/codec/codec.h"
#include "workers/store/store.h"

/* Sets the header's width and height as they are stored, and its orientation. False if that takes
 * the whole file, or if anything is wrong with it. */
bool pf_glance(const pf_location *location, pf_header *header);
