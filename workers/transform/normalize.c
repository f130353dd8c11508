/* ToTensor and Normalize. They add no step: they only change the recipe's map. */
#include <float.h>

#include "workers/transform/transform.h"

enum { MEAN, STD, INPLACE };

static bool read_to_tensor(const pf_call *call, void *arguments, pf_flow *flow)
{
    (void)call, (void)arguments;
    flow->tensor = true;
    return true;
}

static bool read_preset(const pf_call *call, int channels, double mean[3], double std[3])
{

    if (!pf_text_resembles(call->values[MEAN].word, "imagenet"))
        return pf_fail_argument(call, MEAN, "numbers, or the word imagenet");
    if (channels != 3)
        return pf_fail_argument(call, MEAN, "one number, since the images have one channel");
    if (call->values[STD].kind != PF_VALUE_ABSENT)
        return pf_fail_argument(call, STD, "left out, since imagenet sets it");
    memcpy(mean, (double[]){0.485, 0.456, 0.406}, 3 * sizeof *mean);
    memcpy(std, (double[]){0.229, 0.224, 0.225}, 3 * sizeof *std);
    return true;
}

static bool read_constants(const pf_call *call, int channels, double mean[3], double std[3])
{
    if (call->values[MEAN].kind == PF_VALUE_WORD)
        return read_preset(call, channels, mean, std);
    if (!pf_read_channels(call, MEAN, channels, mean) ||
        !pf_read_channels(call, STD, channels, std))
        return false;
    return (std[0] && std[1] && std[2]) || pf_fail_argument(call, STD, "other than 0");
}

static bool read_normalize(const pf_call *call, void *arguments, pf_flow *flow)
{
    (void)arguments;
    double mean[3], std[3];
    bool inplace;
    if (!read_constants(call, flow->channels, mean, std) || !pf_read_bool(call, INPLACE, &inplace))
        return false;
    for (int c = 0; c < 3; c++) {
        double scale = flow->map.scale[c] /= std[c];
        double bias = flow->map.bias[c] = (flow->map.bias[c] - mean[c]) / std[c];
        if (fabs(scale) < FLT_MIN || 255 * fabs(scale) + fabs(bias) > FLT_MAX / 2)
            return pf_fail_at(call->scanner, call->name.start,
                              "Normalize: this mean and std take pixels out of f32's range");
    }
    flow->tensor = true;
    return true;
}

const pf_transform pf_to_tensor = {"ToTensor", .read = read_to_tensor};

const pf_transform pf_normalize = {"Normalize", {"mean", "std", "inplace"}, .read = read_normalize};
