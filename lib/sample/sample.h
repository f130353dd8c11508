/* One sample on its way into a slot: what the kinds of output work with. */
#pragma once

#include "lib/sample/worker.h"

struct pf_sample {
    pf_worker *worker;
    const pf_pipeline *pipeline;
    pf_job *job;
    int64_t row; /* in the job's run */
    int64_t index;

    pf_header images[PF_MOST_FILES]; /* of the first inputs, once each is written */
    const pf_output *drawn;          /* the one that `draw` is for, or NULL */
    pf_draw draw;
};

/* Writes the outputs that the source does not, for each row of the job. */
bool pf_samples_write(pf_worker *worker, pf_job *job, pinfeed_error *err);

/* Where an output's wire form goes. */
static inline void *pf_sample_target(const pf_sample *sample, const pf_output *output)
{
    size_t row = (size_t)(sample->job->run.first_row + sample->row);
    return pf_part_column(sample->job->task.part, output) + row * output->wire_bytes;
}

static inline pf_header *pf_sample_image(pf_sample *sample, const pf_input *input)
{
    return &sample->images[input - sample->pipeline->layout.inputs];
}

/* The random choices for an image's output, once pf_sample_image is set. They are good until the
 * next call, and always come out the same. NULL if the recipe does not fit the image. */
const pf_draw *pf_sample_draw(pf_sample *sample, const pf_output *image, pinfeed_error *err);

/* Makes the error the sample's, and puts its path before it. Returns false. */
bool pf_sample_blame(const pinfeed_source *source, int64_t index, pinfeed_error *err);
