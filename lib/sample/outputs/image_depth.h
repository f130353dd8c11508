/* The depth and the channels of an image's output: what is settled at open, and for each image. */
#pragma once

#include "lib/plan/pipeline.h"
#include "workers/codec/codec.h"

/* Fills in the options' channels, range and depth, by the config and the source's first image. */
bool pf_prepare_depth(pf_output *output, const pf_pipeline *pipeline, pf_recipe_options *options,
                      pinfeed_error *err);

/* Once the output has its recipe: fails if that cannot take the first image. */
bool pf_check_first_depth(pf_output *output, const pf_pipeline *pipeline, pinfeed_error *err);

/* Whether the input's files are decoded to the values that they store, and not to 8 bits. */
bool pf_input_is_deep(const pf_input *input);

/* The source guesses which end of an array's three axes holds the channels. This takes the other,
 * if that is the one with the stated number. `channels` may be 0. */
void pf_choose_channel_axis(pf_image *pixels, const pf_field *field, int channels);

/* The size and the channels of a field of pixels after that, with no data. */
pf_image pf_pixels_form(const pf_field *field, const pf_pipeline *pipeline);

/* What an image from an array has in place of a file's header. */
void pf_describe_pixels(pf_header *header, const pf_field *field, const pf_image *pixels);

/* The depth of the pixels that the output's recipe is given. Fails if the loader was opened to send
 * 8 bits to a GPU, and those would not hold them. */
bool pf_depth_for(const pf_output *output, const pf_pipeline *pipeline, const pf_header *header,
                  pf_depth *depth, pinfeed_error *err);
