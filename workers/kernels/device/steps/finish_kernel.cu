/* From whole u8 images to what is delivered. A value is mapped or erased, rounded to the output's
 * type, and mixed with its partner's, which is made again in the same way. So no float is stored
 * but the last, and no row waits for another. The grids' y runs over the rows.
 *
 * An erasure's noise comes in one stream for each line and channel, which cannot be entered in the
 * middle. The first kernel leaves the noise out, and the second walks along the lines that have it.
 */
#include "workers/base/size.h"
#include "workers/kernels/device/kernel.h"
#include "workers/kernels/device/steps/jobs.h"
#include "workers/kernels/normal.h"

/* How far a thread has come in the noise of a row's line. */
typedef struct noise_stream {
    const pf_tail_erasure *erasure; /* NULL before the first */
    int x;
    pf_random random;
} noise_stream;

/* `x` has grown since the last call on this stream. */
PF_DEVICE float noise_at(noise_stream *noise, const pf_tail_erasure *erasure, int x, int y, int c)
{
    if (noise->erasure != erasure) {
        noise->erasure = erasure;
        noise->x = erasure->box.x;
        noise->random.counter = pf_subkey(erasure->key, (uint64_t)y * 3 + c);
    }
    double normal = 0;
    for (; noise->x <= x; noise->x++)
        normal = pf_random_normal(&noise->random);
    return (float)normal * erasure->spread[c] + erasure->value[c];
}

/* Indexing the job by a variable would make a GPU copy it into local memory. */
PF_DEVICE float of_channel(const float values[3], int c)
{
    return c == 0 ? values[0] : c == 1 ? values[1] : values[2];
}

/* Without a stream, noise is left at its mean. */
PF_DEVICE float unmixed_value(const pf_finish_job *job, int64_t row, int x, int y, int c,
                              noise_stream *noise)
{
    const pf_delivered_form *form = &job->form;
    const pf_tail *tail = pf_tail_of(&job->rows, row);
    for (int i = tail->erasure_count - 1; i >= 0; i--) {
        const pf_tail_erasure *erasure = pf_tail_erasures(tail) + i;
        if (pf_rect_holds(erasure->box, x, y))
            return noise && erasure->noisy ? noise_at(noise, erasure, x, y, c) : erasure->value[c];
    }
    const uint8_t *image = job->rows.images + row * job->rows.image_bytes;
    return pf_map_pixel(image[(y * form->width + x) * form->channels + c],
                        of_channel(form->map.scale, c), of_channel(form->map.bias, c));
}

PF_DEVICE float rounded(float value, pinfeed_dtype dtype)
{
    return dtype == PINFEED_F16    ? pf_from_f16(pf_to_f16(value))
           : dtype == PINFEED_BF16 ? pf_from_bf16(pf_to_bf16(value))
                                   : value;
}

PF_DEVICE void store(const pf_finish_job *job, int64_t row, int pixel, int c, float value)
{
    const pf_delivered_form *form = &job->form;
    int within = form->layout == PINFEED_NCHW ? c * form->width * form->height + pixel
                                              : pixel * form->channels + c;
    uint64_t at = row * job->rows.image_bytes + within;
    if (form->dtype == PINFEED_F32)
        ((float *)job->to)[at] = value;
    else if (form->dtype == PINFEED_U8)
        ((uint8_t *)job->to)[at] = (uint8_t)value;
    else
        ((uint16_t *)job->to)[at] =
            form->dtype == PINFEED_F16 ? pf_to_f16(value) : pf_to_bf16(value);
}

PF_DEVICE float mixed_value(const pf_finish_job *job, int64_t row, const pf_row_mix *mix, int x,
                            int y, int c, noise_stream *own_noise, noise_stream *other_noise)
{
    if (pf_rect_holds(mix->box, x, y))
        return unmixed_value(job, mix->partner, x, y, c, other_noise);
    float own = unmixed_value(job, row, x, y, c, own_noise);
    if (!mix->blends)
        return own;
    float other = unmixed_value(job, mix->partner, x, y, c, other_noise);
    return pf_weighted_sum(rounded(own, job->form.dtype), mix->own, rounded(other, job->form.dtype),
                           mix->other);
}

PF_DEVICE pf_row_mix mix_of(const pf_finish_job *job, int64_t row)
{
    pf_row_mix none = {(int32_t)row};
    return job->mixes ? job->mixes[row] : none;
}

PF_DEVICE void finish_pixels(const pf_finish_job *job, int64_t row)
{
    pf_row_mix mix = mix_of(job, row);
    int width = job->form.width;
    PF_ACROSS_GRID (pixel, width * job->form.height) {
        int x = pixel % width, y = pixel / width;
        for (int c = 0; c < job->form.channels; c++)
            store(job, row, pixel, c, mixed_value(job, row, &mix, x, y, c, NULL, NULL));
    }
}

/* Widens the columns from `start` to `end` to all in which the row has noise on line `y`. */
PF_DEVICE void find_noise(const pf_finish_job *job, int64_t row, int y, int *start, int *end)
{
    const pf_tail *tail = pf_tail_of(&job->rows, row);
    for (int i = 0; i < tail->erasure_count; i++) {
        const pf_tail_erasure *erasure = pf_tail_erasures(tail) + i;
        if (erasure->noisy && pf_rect_holds(erasure->box, erasure->box.x, y)) {
            *start = PF_MIN(*start, erasure->box.x);
            *end = PF_MAX(*end, erasure->box.x + erasure->box.width);
        }
    }
}

PF_DEVICE void finish_noisy_lines(const pf_finish_job *job, int64_t row)
{
    pf_row_mix mix = mix_of(job, row);
    int width = job->form.width, channels = job->form.channels;
    PF_ACROSS_GRID (line, job->form.height * channels) {
        int y = line / channels, c = line % channels;
        int start = width, end = 0;
        find_noise(job, row, y, &start, &end);
        find_noise(job, mix.partner, y, &start, &end);
        noise_stream own = {NULL}, other = {NULL};
        for (int x = start; x < end; x++)
            store(job, row, y * width + x, c, mixed_value(job, row, &mix, x, y, c, &own, &other));
    }
}

PF_KERNEL(PF_FINISH_THREADS) pinfeed_finish(pf_finish_job job)
{
    for (int64_t row = blockIdx.y; row < job.rows.count; row += gridDim.y)
        PF_PHASE(finish_pixels(&job, row));
}

PF_KERNEL(PF_NOISE_THREADS) pinfeed_finish_noise(pf_finish_job job)
{
    for (int64_t row = blockIdx.y; row < job.rows.count; row += gridDim.y)
        PF_PHASE(finish_noisy_lines(&job, row));
}
