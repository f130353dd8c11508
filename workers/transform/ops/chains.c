#include "workers/transform/ops/chains.h"

enum { BLOCK = 64 }; /* loops of a fixed length are vectorised */

static bool draw_chain(const pf_stage *stage, int number, pf_draw *chain, pinfeed_error *err)
{
    const pf_chains *chains = &stage->chains;
    pf_random random = {pf_subkey(chains->key, number)};
    int links =
        chains->shape->links > 0 ? chains->shape->links : 1 + (int)pf_random_below(&random, 3);
    pf_draw_begin(chain, stage->in_width, stage->in_height, stage->in_channels);
    for (int i = 0; i < links; i++) {
        if (!chains->draw_link(chains->step, &random, chain, err))
            return false;
    }
    return pf_draw_narrow(chain, err);
}

static size_t count_values(const pf_stage *stage)
{
    return pf_align(pf_rect_area(stage->in) * stage->in_channels, BLOCK);
}

static size_t scratch_size(const pf_stage *stage, int channels)
{
    (void)channels;
    size_t working = 0;
    pf_draw chain;
    for (int i = 0; i < stage->chains.shape->count && draw_chain(stage, i, &chain, NULL); i++) {
        size_t needed = pf_stages_scratch(&chain);
        working = PF_MAX(working, needed);
    }
    return pf_add(working, pf_array_cost(count_values(stage), 1 + sizeof(float)));
}

static void add_weighted(float *restrict sums, const uint8_t *restrict levels, size_t count,
                         double weight)
{
    for (size_t at = 0; at < count; at += BLOCK) {
        for (int i = 0; i < BLOCK; i++)
            sums[at + i] += (float)weight * (float)levels[at + i];
    }
}

/* The weights add up to one, so no sum reaches 256. */
static void round_down(uint8_t *restrict levels, const float *restrict sums, size_t count)
{
    for (size_t at = 0; at < count; at += BLOCK) {
        for (int i = 0; i < BLOCK; i++)
            levels[at + i] = (uint8_t)(int)sums[at + i];
    }
}

static bool apply(const pf_stage *stage, const pf_image *in, const pf_writer *out, pf_arena scratch,
                  pinfeed_error *err)
{
    const pf_chain_shape *shape = stage->chains.shape;
    pf_random random = {stage->chains.key};
    double shares[PF_MAX_CHAINS], changed = pf_random_beta(&random, shape->alpha);
    pf_random_shares(&random, shape->alpha, shape->count, shares);

    size_t count = count_values(stage);
    float *sums = memset(pf_must_take(&scratch, count * sizeof *sums), 0, count * sizeof *sums);
    uint8_t *levels = pf_must_take(&scratch, count);
    pf_writer planes = {levels,       in->width, in->height, PINFEED_U8,
                        PINFEED_NCHW, false,     out->ops,   out->scratch};
    pf_write(&planes, 0, in);
    add_weighted(sums, levels, count, 1 - changed);
    for (int i = 0; i < shape->count; i++) {
        pf_draw chain;
        if (!draw_chain(stage, i, &chain, err) ||
            !pf_run_stages(&chain, pf_image_crop(*in, chain.region), &planes, scratch, err))
            return false;
        add_weighted(sums, levels, count, changed * shares[i]);
    }
    round_down(levels, sums, count);
    pf_image made =
        pf_image_view(stage, pf_image_planar(levels, in->width, in->height, in->channels));
    pf_write(out, 0, &made);
    return true;
}

bool pf_draw_chains(pf_draw *draw, pf_chains chains, pinfeed_error *err)
{
    /* Each chain moves the pixels in another way, so a mask stays with the image itself. */
    static const pf_operation operation = {
        pf_needs_whole,
        scratch_size,
        .attempt = apply,
        .moves_no_pixel = true,
    };
    pf_stage *stage = pf_draw_stage(draw, chains.step, &operation, draw->width, draw->height);
    stage->chains = chains;
    pf_draw chain;
    for (int i = 0; i < chains.shape->count; i++) {
        if (!draw_chain(stage, i, &chain, err))
            return false;
    }
    return true;
}
