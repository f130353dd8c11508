/* ToTensor, Normalize and their kin. They add no step: at most they change the recipe's map. */
#include <float.h>

#include "workers/transform/transform.h"

enum { MEAN, STD, INPLACE };
enum { DTYPE, SCALE };

static bool read_nothing(const pf_call *call, void *arguments, pf_flow *flow)
{
    (void)call, (void)arguments, (void)flow;
    return true;
}

static bool read_to_u8_tensor(const pf_call *call, void *arguments, pf_flow *flow)
{
    (void)call, (void)arguments;
    flow->u8_tensor = true;
    return true;
}

static bool read_to_pillow(const pf_call *call, void *arguments, pf_flow *flow)
{
    (void)arguments;
    if (pf_is_given(call, 0))
        return pf_fail_argument(call, 0, "None");
    flow->u8_tensor = false;
    return !flow->tensor || pf_fail_at(call->scanner, call->name.start,
                                       "ToPILImage cannot follow ToTensor: floats stay floats");
}

static bool convert(const pf_call *call, bool scaled, pf_flow *flow)
{
    enum { UINT8, UINT16 };
    static const char *const names[] = {"uint8",   "uint16", "float32",  "float",
                                        "float16", "half",   "bfloat16", NULL};
    static const pinfeed_dtype dtypes[] = {PINFEED_U8,  PINFEED_U16, PINFEED_F32, PINFEED_F32,
                                           PINFEED_F16, PINFEED_F16, PINFEED_BF16};
    if (call->values[DTYPE].kind == PF_VALUE_ABSENT)
        return pf_fail_unprinted(call, DTYPE,
                                 "torchvision does not print it, so add it, as in "
                                 "dtype=torch.float32");
    int choice = UINT8;
    if (!pf_read_choice(call, DTYPE, names, &choice))
        return false;
    if (choice <= UINT16) {
        flow->narrowed |= choice == UINT8;
        flow->dtype = choice == UINT16 ? PINFEED_U16 : PINFEED_DTYPE_DEFAULT;
        return !flow->tensor || pf_fail_argument(call, DTYPE, "a float type: floats stay floats");
    }
    flow->unscaled |= !scaled && !flow->tensor;
    for (int c = 0; c < PF_MAX_CHANNELS && !scaled && !flow->tensor; c++)
        flow->map.scale[c] = 1;
    flow->tensor = true;
    flow->dtype = dtypes[choice];
    return true;
}

static bool read_to_dtype(const pf_call *call, void *arguments, pf_flow *flow)
{
    (void)arguments;
    bool scaled = false;
    return pf_read_bool(call, SCALE, &scaled) && convert(call, scaled, flow);
}

static bool read_convert_dtype(const pf_call *call, void *arguments, pf_flow *flow)
{
    (void)arguments;
    return convert(call, true, flow);
}

static bool read_to_tensor(const pf_call *call, void *arguments, pf_flow *flow)
{
    (void)arguments;
    flow->tensor = true;
    return !flow->unscaled || flow->u8_tensor ||
           pf_fail_at(
               call->scanner, call->name.start,
               "ToTensor scales to 0..1, and the ToDtype before it keeps 0..255; remove one");
}

static bool read_preset(const pf_call *call, int channels, double *mean, double *std)
{
    if (!pf_text_resembles(call->values[MEAN].word, "imagenet"))
        return pf_fail_argument(call, MEAN, "numbers, or the word imagenet");
    if (channels == 1)
        return pf_fail_argument(call, MEAN, "one number, since the images have one channel");
    if (channels != 3)
        return pf_fail_argument(call, MEAN, "numbers, since the images have %d channels", channels);
    if (call->values[STD].kind != PF_VALUE_ABSENT)
        return pf_fail_argument(call, STD, "left out, since imagenet sets it");
    for (int c = 0; c < PF_MAX_CHANNELS; c++) {
        mean[c] = (double[]){0.485, 0.456, 0.406}[c % 3];
        std[c] = (double[]){0.229, 0.224, 0.225}[c % 3];
    }
    return true;
}

static bool read_constants(const pf_call *call, int channels, double *mean, double *std)
{
    if (call->values[MEAN].kind == PF_VALUE_WORD)
        return read_preset(call, channels, mean, std);
    if (!pf_read_channels(call, MEAN, channels, mean) ||
        !pf_read_channels(call, STD, channels, std))
        return false;
    for (int c = 0; c < channels; c++) {
        if (std[c] == 0)
            return pf_fail_argument(call, STD, "other than 0");
    }
    return true;
}

static bool read_normalize(const pf_call *call, void *arguments, pf_flow *flow)
{
    (void)arguments;
    double mean[PF_MAX_CHANNELS], std[PF_MAX_CHANNELS];
    bool inplace;
    if (!read_constants(call, flow->channels, mean, std) || !pf_read_bool(call, INPLACE, &inplace))
        return false;
    for (int c = 0; c < PF_MAX_CHANNELS; c++) {
        double scale = flow->map.scale[c] /= std[c];
        double bias = flow->map.bias[c] = (flow->map.bias[c] - mean[c]) / std[c];
        if (fabs(scale) < FLT_MIN || 255 * fabs(scale) + fabs(bias) > FLT_MAX / 2)
            return pf_fail_at(call->scanner, call->name.start,
                              "Normalize: this mean and std take pixels out of f32's range");
    }
    flow->tensor = true;
    return true;
}

const pf_transform *const pf_tensor_transforms[] = {
    &(const pf_transform){"ToTensor", .read = read_to_tensor},
    &(const pf_transform){"Normalize", {"mean", "std", "inplace"}, .read = read_normalize},
    &(const pf_transform){"ToDtype", {"dtype", "scale"}, .read = read_to_dtype},
    &(const pf_transform){"ConvertImageDtype", {"dtype"}, .read = read_convert_dtype},
    &(const pf_transform){"ToPILImage", {"mode"}, .read = read_to_pillow},
    &(const pf_transform){"PILToTensor", .read = read_to_u8_tensor},
    &(const pf_transform){"ToImage", .read = read_to_u8_tensor},
    &(const pf_transform){"ToPureTensor", .read = read_nothing},
    &(const pf_transform){"Identity", .read = read_nothing},
    NULL,
};
