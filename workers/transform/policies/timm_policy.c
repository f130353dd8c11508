/* timm's RandAugment, AutoAugment and AugMix. Each is set up by a string such as
 * "rand-m9-mstd0.5-inc1", and gives its operations a level from 0 to 10, which may be noisy. */
#include <stdio.h>

#include "workers/transform/ops/chains.h"
#include "workers/transform/policies/augment.h"

enum { CONFIG, INTERPOLATION, FILL, TRANSLATE_PCT };
enum { FULL_LEVEL = 10, MOST_LEVEL = 1000, UNIFORM_NOISE = -1, OPERATIONS = PF_AUGMENT_BLUR + 1 };

/* How likely each operation is. */
typedef struct operation_set {
    const char *name; /* as the key `t` has it */
    bool weighted;    /* then none is picked twice */
    double weights[OPERATIONS];
} operation_set;

enum { USUAL_SET, WEIGHTS_SET, THREE_SET, WEIGHTED_THREE_SET, AUG_MIX_SET };

#define OF(operation) [PF_AUGMENT_##operation]

// clang-format off
static const operation_set sets[] = {
    {NULL, false, {OF(SHEAR_X) = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, OF(SOLARIZE_ADD) = 1}},
    {"weights", true, {
        OF(ROTATE) = 60, OF(SHEAR_X) = 40, OF(SHEAR_Y) = 40, OF(TRANSLATE_X) = 20,
        OF(TRANSLATE_Y) = 20, OF(COLOR) = 5, OF(SHARPNESS) = 5, OF(AUTO_CONTRAST) = 5,
        OF(SOLARIZE) = 1, OF(SOLARIZE_ADD) = 1, OF(CONTRAST) = 1, OF(BRIGHTNESS) = 1,
        OF(EQUALIZE) = 1, OF(POSTERIZE) = 1, OF(INVERT) = 1}},
    {"3a", false, {OF(SOLARIZE) = 1, OF(DESATURATE) = 1, OF(BLUR) = 1}},
    {"3aw", true, {
        OF(SOLARIZE) = 6, OF(DESATURATE) = 6, OF(BLUR) = 6, OF(ROTATE) = 3, OF(SHEAR_X) = 2,
        OF(SHEAR_Y) = 2, OF(POSTERIZE) = 1, OF(AUTO_CONTRAST) = 1, OF(COLOR) = 1,
        OF(SHARPNESS) = 1, OF(CONTRAST) = 1, OF(BRIGHTNESS) = 1, OF(EQUALIZE) = 1, OF(INVERT) = 1}},
    {NULL, false, {OF(SHEAR_X) = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, OF(EQUALIZE) = 1}},
};
// clang-format on

/* The bits that posterizing keeps, as the level goes from 0 to 10. */
typedef enum bit_scale { FROM_0_TO_4, FROM_4_TO_0, FROM_4_TO_8 } bit_scale;

enum { THREE_AUGMENT = PF_LEARNED_POLICIES };

typedef struct timm_arguments {
    pf_sampling sampling;
    double shift;             /* at level 10, as a share of the side */
    double level, most_level; /* AutoAugment has a level for each operation instead */
    double noise;             /* a standard deviation, or UNIFORM_NOISE */
    double chance;
    int count;
    int set;         /* or AutoAugment's policy */
    bool increasing; /* level 0 changes least, which is not otherwise so for every operation */
    bit_scale bits;
    pf_chain_shape chains;
} timm_arguments;

/* ---- An operation ---- */

static double draw_level(const timm_arguments *timm, double level, pf_random *random)
{
    if (timm->noise == UNIFORM_NOISE)
        level *= pf_random_unit(random);
    else
        level += timm->noise * pf_random_normal(random);
    return PF_CLAMP(level, 0, timm->most_level);
}

static double kept_bits(bit_scale scale, double strength)
{
    double steps = floor(strength * 4);
    double bits = scale == FROM_0_TO_4 ? steps : scale == FROM_4_TO_0 ? 4 - steps : 4 + steps;
    return PF_CLAMP(bits, 0, 8);
}

/* `strength` is 1 at level 10. */
static double draw_amount(const timm_arguments *timm, const pf_draw *draw, pf_augment operation,
                          double strength, pf_random *random)
{
    double either_way = pf_random_below(random, 2) ? -strength : strength;
    double threshold = fmin(floor(strength * 256), 256);
    switch (operation) {
    case PF_AUGMENT_SHEAR_X:
    case PF_AUGMENT_SHEAR_Y:
        return either_way * 0.3;
    case PF_AUGMENT_TRANSLATE_X:
        return either_way * timm->shift * draw->width;
    case PF_AUGMENT_TRANSLATE_Y:
        return either_way * timm->shift * draw->height;
    case PF_AUGMENT_ROTATE:
        return either_way * 30;
    case PF_AUGMENT_POSTERIZE:
        return kept_bits(timm->bits, strength);
    case PF_AUGMENT_SOLARIZE:
        return timm->increasing ? 256 - threshold : threshold;
    case PF_AUGMENT_SOLARIZE_ADD:
        return fmin(floor(strength * 110), 128);
    case PF_AUGMENT_DESATURATE:
        return 1 - fmin(0.5 + 0.5 * strength, 1);
    case PF_AUGMENT_BLUR:
        return timm->set == THREE_AUGMENT ? pf_random_in(random, (pf_range){0.1, 2 * strength})
                                          : fmin(0.1 + 1.9 * strength, 2);
    default:
        return timm->increasing ? fmax(1 + either_way * 0.9, 0.1) : strength * 1.8 + 0.1;
    }
}

static bool draw_operation(const pf_recipe_step *step, pf_augment operation, double level,
                           pf_random *random, pf_draw *draw, pinfeed_error *err)
{
    const timm_arguments *timm = step->arguments;
    double strength = draw_level(timm, level, random) / FULL_LEVEL;
    double amount = draw_amount(timm, draw, operation, strength, random);
    pf_sampling sampling = timm->sampling;
    if (!sampling.taps)
        sampling.taps = pf_random_below(random, 2) ? 4 : 2;
    return pf_draw_augment(draw, step, &sampling, operation, amount, err);
}

/* The weights are whole numbers, so the sums are exact. */
static pf_augment pick(const operation_set *set, pf_random *random)
{
    double total = 0;
    for (int i = 0; i < OPERATIONS; i++)
        total += set->weights[i];
    double left = (double)pf_random_below(random, (uint64_t)total);
    int picked = 0;
    while ((left -= set->weights[picked]) >= 0)
        picked++;
    return (pf_augment)picked;
}

/* ---- The string ---- */

/* A part of the string, after a hyphen, is a key and a number. */
typedef struct key {
    const char *name;
    double least, most;
    double *number;
    int *whole; /* in place of `number` */
} key;

static pf_text next_part(pf_text *rest)
{
    const char *hyphen = memchr(rest->start, '-', rest->length);
    pf_text part = {rest->start, hyphen ? (size_t)(hyphen - rest->start) : rest->length};
    size_t taken = part.length + (hyphen != NULL);
    *rest = (pf_text){rest->start + taken, rest->length - taken};
    return part;
}

static bool read_key(const pf_call *call, const key *wanted, pf_text digits)
{
    char text[32];
    snprintf(text, sizeof text, "%.*s", PF_TEXT(digits));
    pf_scanner scanner = {text, text};
    pf_value value;
    if (!pf_scan_value(&scanner, &value) || (size_t)(scanner.at - text) != digits.length ||
        value.numbers[0] < wanted->least || value.numbers[0] > wanted->most ||
        (wanted->whole && !pf_is_whole(&value, 0, MOST_LEVEL)))
        return pf_fail_argument(call, CONFIG, "one whose %s is a %snumber from %g to %g",
                                wanted->name, wanted->whole ? "whole " : "", wanted->least,
                                wanted->most);
    if (wanted->whole)
        *wanted->whole = (int)value.numbers[0];
    else
        *wanted->number = value.numbers[0];
    return true;
}

/* `keys` ends with an empty one. `known` lists them for the error. */
static bool read_part(const pf_call *call, pf_text part, const key *keys, const char *known)
{
    pf_text name = {part.start, PF_MIN(strcspn(part.start, "0123456789"), part.length)};
    for (; keys->name && name.length < part.length; keys++) {
        if (pf_text_is(name, keys->name))
            return read_key(call, keys,
                            (pf_text){part.start + name.length, part.length - name.length});
    }
    if (pf_text_is(part, "mstdinf"))
        return pf_fail_argument(call, CONFIG,
                                "without mstdinf, which timm ignores; RandAugment's levels are "
                                "uniform with mstd101");
    return pf_fail_argument(call, CONFIG, "without \"%.*s\"; its parts are %s", PF_TEXT(part),
                            known);
}

static bool read_common(const pf_call *call, timm_arguments *timm, pf_flow *flow)
{
    for (int c = 0; c < 3; c++)
        timm->sampling.fill[c] = 128;
    timm->shift = 0.45;
    timm->most_level = FULL_LEVEL;
    return pf_check_levels(call, flow) && pf_read_number(call, TRANSLATE_PCT, 0, 1, &timm->shift) &&
           pf_read_sampling(call, INTERPOLATION, PF_MODE_RANDOM, FILL, flow, &timm->sampling);
}

static void count_stages(const timm_arguments *timm, int operations, pf_flow *flow)
{
    flow->stages += (timm->sampling.taps == 1 ? 2 : 1) * operations - 1;
}

static bool has_string(const pf_call *call)
{
    return call->values[CONFIG].kind == PF_VALUE_WORD;
}

/* ---- RandAugment ---- */

static bool names_set(pf_text part, int *set)
{
    for (int i = 0; i < (int)PF_COUNT(sets) && part.length && *part.start == 't'; i++) {
        if (sets[i].name && pf_text_is((pf_text){part.start + 1, part.length - 1}, sets[i].name)) {
            *set = i;
            return true;
        }
    }
    return false;
}

static bool check_count(const pf_call *call, const timm_arguments *timm)
{
    int operations = 0;
    for (int i = 0; i < OPERATIONS; i++)
        operations += sets[timm->set].weights[i] > 0;
    return !sets[timm->set].weighted || timm->count <= operations ||
           pf_fail_argument(call, CONFIG, "one whose n is at most %d, as none is picked twice",
                            operations);
}

static bool read_rand_augment(const pf_call *call, void *arguments, pf_flow *flow)
{
    timm_arguments *timm = arguments;
    int increasing = 0;
    const key keys[] = {
        {"m", 0, MOST_LEVEL, &timm->level},
        {"n", 0, PF_MAX_STAGES, .whole = &timm->count},
        {"p", 0, 1, &timm->chance},
        {"mstd", 0, 1e9, &timm->noise},
        {"mmax", 1, MOST_LEVEL, &timm->most_level},
        {"inc", 0, 1, .whole = &increasing},
        {0},
    };
    timm->level = FULL_LEVEL;
    timm->count = 2;
    timm->chance = 0.5;
    pf_text rest = call->values[CONFIG].word;
    if (!pf_text_is(next_part(&rest), "rand"))
        return pf_fail_argument(call, CONFIG, "a string of timm's, such as 'rand-m9-mstd0.5-inc1'");
    if (!read_common(call, timm, flow))
        return false;
    while (rest.length) {
        pf_text part = next_part(&rest);
        if (!names_set(part, &timm->set) &&
            !read_part(
                call, part, keys,
                "m, n, p, mstd, mmax and inc, each with a number, and tweights, t3a or t3aw"))
            return false;
    }
    timm->noise = timm->noise > 100 ? UNIFORM_NOISE : timm->noise;
    timm->increasing = increasing || timm->set != USUAL_SET;
    timm->bits = timm->increasing ? FROM_4_TO_0 : FROM_0_TO_4;
    count_stages(timm, timm->count, flow);
    return check_count(call, timm);
}

static bool draw_rand_augment(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                              pinfeed_error *err)
{
    const timm_arguments *timm = step->arguments;
    operation_set set = sets[timm->set];
    for (int i = 0; i < timm->count; i++) {
        pf_augment operation = pick(&set, random);
        if (set.weighted)
            set.weights[operation] = 0;
        if (pf_random_unit(random) < timm->chance &&
            !draw_operation(step, operation, timm->level, random, draw, err))
            return false;
    }
    return true;
}

/* ---- AutoAugment, and 3-Augment ---- */

typedef struct named_policy {
    const char *name;
    int policy;
    bit_scale bits;
} named_policy;

static const named_policy *find_policy(pf_text name)
{
    static const named_policy policies[] = {
        {"original", PF_LEARNED_IMAGENET, FROM_4_TO_8},
        {"originalr", PF_LEARNED_IMAGENET, FROM_4_TO_0},
        {"v0", PF_LEARNED_EFFICIENTNET, FROM_0_TO_4},
        {"v0r", PF_LEARNED_EFFICIENTNET, FROM_4_TO_0},
        {"3a", THREE_AUGMENT},
    };
    for (size_t i = 0; i < PF_COUNT(policies); i++) {
        if (pf_text_is(name, policies[i].name))
            return &policies[i];
    }
    return NULL;
}

static bool names_policy(const pf_call *call)
{
    pf_text rest = call->values[CONFIG].word;
    return has_string(call) && find_policy(next_part(&rest));
}

static bool read_auto_augment(const pf_call *call, void *arguments, pf_flow *flow)
{
    timm_arguments *timm = arguments;
    const key keys[] = {{"mstd", 0, 1e9, &timm->noise}, {0}};
    pf_text rest = call->values[CONFIG].word;
    const named_policy *named = find_policy(next_part(&rest));
    timm->set = named->policy;
    timm->bits = named->bits;
    if (!read_common(call, timm, flow))
        return false;
    count_stages(timm, 2, flow);
    while (rest.length) {
        if (!read_part(call, next_part(&rest), keys, "the policy, and mstd with a number"))
            return false;
    }
    return true;
}

static bool draw_auto_augment(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                              pinfeed_error *err)
{
    const timm_arguments *timm = step->arguments;
    if (timm->set == THREE_AUGMENT) {
        pf_augment operation = pick(&sets[THREE_SET], random);
        double level = operation == PF_AUGMENT_SOLARIZE ? FULL_LEVEL / 2 : FULL_LEVEL;
        return draw_operation(step, operation, level, random, draw, err);
    }
    const pf_learned_step *pair =
        pf_learned_policies[timm->set][pf_random_below(random, PF_LEARNED_PAIRS)];
    for (const pf_learned_step *next = pair; next < pair + 2; next++) {
        if (pf_random_unit(random) < next->chance &&
            !draw_operation(step, next->operation, next->level, random, draw, err))
            return false;
    }
    return true;
}

/* ---- AugMix ---- */

static bool read_aug_mix(const pf_call *call, void *arguments, pf_flow *flow)
{
    timm_arguments *timm = arguments;
    int blended = 0;
    const key keys[] = {
        {"m", 0, MOST_LEVEL, &timm->level},
        {"w", 1, PF_MAX_CHAINS, .whole = &timm->chains.count},
        {"d", 0, PF_MAX_LINKS, .whole = &timm->chains.links},
        {"a", 1e-6, 1e6, &timm->chains.alpha},
        {"mstd", 0, 1e9, &timm->noise},
        {"b", 0, 1, .whole = &blended},
        {0},
    };
    timm->level = 3;
    timm->noise = UNIFORM_NOISE;
    timm->increasing = true;
    timm->bits = FROM_4_TO_0;
    timm->chains = PF_USUAL_CHAINS;
    pf_text rest = call->values[CONFIG].word;
    if (!pf_text_is(next_part(&rest), "augmix"))
        return pf_fail_argument(call, CONFIG, "a string of timm's, such as 'augmix-m5-w4-d2'");
    while (rest.length) {
        if (!read_part(call, next_part(&rest), keys, "m, w, d, a and mstd, each with a number"))
            return false;
    }
    if (blended)
        return pf_fail_argument(call, CONFIG, "without b1, which rounds after every chain");
    return read_common(call, timm, flow);
}

static bool draw_link(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                      pinfeed_error *err)
{
    const timm_arguments *timm = step->arguments;
    return draw_operation(step, pick(&sets[AUG_MIX_SET], random), timm->level, random, draw, err);
}

static bool draw_aug_mix(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                         pinfeed_error *err)
{
    const timm_arguments *timm = step->arguments;
    return pf_draw_chains(draw, (pf_chains){step, &timm->chains, draw_link, pf_random_bits(random)},
                          err);
}

#define POLICY(name, read, draw, ...)                                                              \
    {                                                                                              \
        name, {"config_str", "interpolation", "fill", "translate_pct"}, sizeof(timm_arguments),    \
            read, draw, __VA_ARGS__                                                                \
    }

const pf_transform pf_timm_rand_augment =
    POLICY("RandAugment", read_rand_augment, draw_rand_augment, .moves_pixels = true,
           .is_meant = has_string);
const pf_transform pf_timm_auto_augment =
    POLICY("AutoAugment", read_auto_augment, draw_auto_augment, .moves_pixels = true,
           .is_meant = names_policy);
const pf_transform pf_timm_aug_mix =
    POLICY("AugMix", read_aug_mix, draw_aug_mix, .is_meant = has_string);
