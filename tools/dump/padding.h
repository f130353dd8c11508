/* With buckets, a field's samples differ in shape. In a file they all have the largest's. */
#pragma once

#include <stdio.h>

#include "pinfeed.h"

/* The field of that number, with axes long enough for every bucket that has samples. Only its type
 * and its shape mean anything. */
pinfeed_tensor roomiest_field(const pinfeed_loader *loader, int number);

/* Writes `field`, whose values are at `values`, with zeros at the end of each axis but the first
 * until it is as long as in `room`. */
void write_padded(FILE *file, const pinfeed_tensor *field, const void *values,
                  const pinfeed_tensor *room);
