#include "workers/transform/steps/mixup.h"

enum {
    MIXUP_ALPHA,
    CUTMIX_ALPHA,
    CUTMIX_MINMAX,
    PROB,
    SWITCH_PROB,
    MODE,
    CORRECT_LAM,
    LABEL_SMOOTHING,
    NUM_CLASSES
};
enum { EACH_BATCH, EACH_PAIR, EACH_ROW };

static bool read_cut_sides(const pf_call *call, pf_mixup *mixup)
{
    if (!pf_is_given(call, CUTMIX_MINMAX))
        return true;
    mixup->cut_alpha = 1;
    mixup->weighs_by_area = true;
    return pf_read_range(call, CUTMIX_MINMAX, 0, 1, &mixup->cut_sides) &&
           (mixup->cut_sides.high > 0 || pf_fail_argument(call, CUTMIX_MINMAX, "more than 0"));
}

static bool read_mixup(const pf_call *call, void *arguments, pf_flow *flow)
{
    static const char *const modes[] = {"batch", "pair", "elem", NULL};
    pf_mixup *mixup = arguments;
    mixup->blend_alpha = mixup->chance = 1;
    mixup->cut_chance = 0.5;
    mixup->smoothing = 0.1;
    mixup->classes = 1000;
    mixup->weighs_by_area = true;
    if (!pf_read_number(call, MIXUP_ALPHA, 0, 1e6, &mixup->blend_alpha) ||
        !pf_read_number(call, CUTMIX_ALPHA, 0, 1e6, &mixup->cut_alpha) ||
        !pf_read_number(call, PROB, 0, 1, &mixup->chance) ||
        !pf_read_number(call, SWITCH_PROB, 0, 1, &mixup->cut_chance) ||
        !pf_read_choice(call, MODE, modes, &mixup->mode) ||
        !pf_read_bool(call, CORRECT_LAM, &mixup->weighs_by_area) ||
        !pf_read_number(call, LABEL_SMOOTHING, 0, 1, &mixup->smoothing) ||
        !pf_read_whole(call, NUM_CLASSES, 1, PF_MAX_MIX_CLASSES, &mixup->classes) ||
        !read_cut_sides(call, mixup))
        return false;
    if (mixup->blend_alpha == 0 && mixup->cut_alpha == 0 && mixup->chance > 0)
        return pf_fail_argument(call, MIXUP_ALPHA,
                                "above 0, unless cutmix_alpha is; prob=0 only smooths the labels");
    if (mixup->blend_alpha == 0 || mixup->cut_alpha == 0)
        mixup->cut_chance = mixup->cut_alpha > 0;
    flow->mixing = mixup->blend_alpha > 0 ? PF_MIX_BLEND : PF_MIX_CUT;
    flow->floats |= flow->mixing == PF_MIX_BLEND;
    return true;
}

const pf_transform pf_timm_mixup = {
    .name = "Mixup",
    .parameters = {"mixup_alpha", "cutmix_alpha", "cutmix_minmax", "prob", "switch_prob", "mode",
                   "correct_lam", "label_smoothing", "num_classes"},
    .arguments_size = sizeof(pf_mixup),
    .read = read_mixup,
};

/* One axis of the box: within the image if its sides are given, or else around any pixel of it. */
static void draw_cut(const pf_mixup *mixup, pf_random *random, double weight, int length,
                     int *start, int *count)
{
    if (mixup->cut_sides.high > 0) {
        int least = (int)(length * mixup->cut_sides.low),
            end = (int)(length * mixup->cut_sides.high);
        *count = least + (int)pf_random_below(random, end - least);
        *start = (int)pf_random_below(random, length - *count + 1);
        return;
    }
    int side = (int)(length * sqrt(1 - weight));
    int first = (int)pf_random_below(random, length) - side / 2;
    *start = PF_MAX(first, 0);
    *count = PF_MIN(first + side, length) - *start;
}

pf_mix_draw pf_draw_mixup(const pf_mixup *mixup, const pf_batch_mix *mix, int64_t row)
{
    int64_t partner = pf_mix_partner(mix, row);
    int64_t branch = mixup->mode == EACH_ROW    ? row
                     : mixup->mode == EACH_PAIR ? PF_MIN(row, partner)
                                                : 0;
    pf_random random = {pf_subkey(mix->key, branch)};
    if (partner == row || pf_random_unit(&random) >= mixup->chance)
        return (pf_mix_draw){PF_MIX_NONE, 1};
    if (pf_random_unit(&random) >= mixup->cut_chance)
        return (pf_mix_draw){PF_MIX_BLEND, pf_random_beta(&random, mixup->blend_alpha)};
    pf_mix_draw cut = {PF_MIX_CUT, pf_random_beta(&random, mixup->cut_alpha)};
    draw_cut(mixup, &random, cut.weight, mix->width, &cut.box.x, &cut.box.width);
    draw_cut(mixup, &random, cut.weight, mix->height, &cut.box.y, &cut.box.height);
    if (mixup->weighs_by_area)
        cut.weight = 1 - (double)pf_rect_area(cut.box) / ((double)mix->width * mix->height);
    return cut;
}
