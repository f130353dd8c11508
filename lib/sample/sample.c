#include "lib/sample/sample.h"

#include <inttypes.h>

#include "lib/sample/keys.h"
#include "lib/sample/outputs/boxes.h"
#include "lib/sample/outputs/image_depth.h"
#include "lib/sample/outputs/pair.h"
#include "workers/base/clock.h"
#include "workers/base/trace.h"

bool pf_sample_blame(const pinfeed_source *source, int64_t index, pinfeed_error *err)
{
    char path[PATH_MAX];
    err->index = index;
    if (pinfeed_source_sample_path(source, index, path, sizeof path))
        return pf_fail_in(err, "%s", path);
    return pf_fail_in(err, "sample %" PRId64, index);
}

static uint64_t key_for(const pf_sample *sample, const pf_output *image)
{
    uint64_t key = pf_run_key(&sample->job->run, sample->row);
    ptrdiff_t view = image - sample->pipeline->layout.image;
    return view == 0 ? pf_subkey(key, PF_RECIPE_BRANCH)
                     : pf_subkey(pf_subkey(key, PF_VIEW_BRANCH), (uint64_t)view);
}

const pf_draw *pf_sample_draw(pf_sample *sample, const pf_output *image, pinfeed_error *err)
{
    pf_draw *draw = &sample->draw;
    if (sample->drawn == image)
        return draw;
    if (image->leader)
        return pf_pair_draw(sample, image, err);
    sample->drawn = NULL;
    const pf_header *header = pf_sample_image(sample, image->input);
    int max_shrink = sample->pipeline->settings.config.exact ? 1 : header->max_shrink;
    pf_subject subject = {header->width, header->height, max_shrink};
    pf_objects objects;
    bool is_deep = pf_is_deep(header->dtype), has_boxes = sample->pipeline->layout.boxes != NULL;
    if ((is_deep && !pf_depth_for(image, sample->pipeline, header, &subject.depth, err)) ||
        (has_boxes && !pf_show_boxes(sample, image, &objects, &subject, err)) ||
        !pf_recipe_draw_for(image->recipe, key_for(sample, image), &subject, draw, err))
        return NULL;
    const pf_conversion *wanted = &image->conversion;
    if (draw->width != wanted->width || draw->height != wanted->height) {
        pf_error_set(err, PINFEED_ERROR_DATA,
                     "comes out at %d x %d pixels, but the first image at %d x %d; give the "
                     "transform a fixed size, as with Resize(256), CenterCrop(224)",
                     draw->width, draw->height, wanted->width, wanted->height);
        return NULL;
    }
    sample->drawn = image;
    return draw;
}

static bool write_rows(pf_sample *sample, pinfeed_error *err)
{
    const pf_layout *layout = &sample->pipeline->layout;
    const pf_run *run = &sample->job->run;
    bool doubted =
        sample->job->task.doubted; /* then only the first input, the image's, is wanted */
    const pf_input *end = layout->inputs + (doubted ? 1 : layout->input_count);
    for (sample->row = 0; sample->row < run->count && !pf_run_is_dropped(run); sample->row++) {
        sample->index = run->indices[sample->row];
        for (const pf_input *input = layout->inputs; input < end && input->kind->write; input++) {
            if (!input->kind->write(sample, input, err))
                return false;
            if (input->file >= 0) /* the next file may need its room */
                pf_read_ahead_close(&sample->worker->ahead, input);
        }
    }
    return true;
}

static int64_t time_counted(const pf_counts *counts)
{
    return counts->read_time + counts->decode_time + counts->scratch_wait_time;
}

/* Whatever time is not counted as something else is the transforms'. */
bool pf_samples_write(pf_worker *worker, pf_job *job, pinfeed_error *err)
{
    PF_TRACE("sample");
    pf_sample sample; /* too large to be cleared for nothing */
    sample.worker = worker;
    sample.pipeline = job->task.slot->pipeline;
    sample.job = job;

    pf_counts *counts = &job->counts;
    int64_t start = pf_now() - time_counted(counts), waited = worker->scratch.waited;
    bool ok = write_rows(&sample, err);
    pf_store_fence();
    counts->scratch_wait_time += worker->scratch.waited - waited;
    counts->transform_time += pf_now() - time_counted(counts) - start;
    return ok;
}
