#include "workers/transform/policies/augment.h"

#include "workers/transform/ops/box_blur.h"

pf_matrix pf_augment_matrix(const pf_draw *draw, pf_augment operation, double amount)
{
    pf_matrix matrix = PF_IDENTITY;
    if (operation == PF_AUGMENT_SHEAR_X)
        matrix.down.x = amount;
    else if (operation == PF_AUGMENT_SHEAR_Y)
        matrix.across.y = amount;
    else if (operation == PF_AUGMENT_TRANSLATE_X)
        matrix.offset.x = amount;
    else if (operation == PF_AUGMENT_TRANSLATE_Y)
        matrix.offset.y = amount;
    else if (operation == PF_AUGMENT_ROTATE)
        matrix = pf_rotation(amount, (pf_vector){draw->width / 2.0, draw->height / 2.0});
    return matrix;
}

bool pf_draw_augment(pf_draw *draw, const pf_recipe_step *step, const pf_sampling *sampling,
                     pf_augment operation, double amount, pinfeed_error *err)
{
    static const pf_colour_kind colours[] = {
        [PF_AUGMENT_BRIGHTNESS] = PF_BRIGHTNESS,
        [PF_AUGMENT_COLOR] = PF_SATURATION,
        [PF_AUGMENT_CONTRAST] = PF_CONTRAST,
        [PF_AUGMENT_SHARPNESS] = PF_SHARPNESS,
        [PF_AUGMENT_POSTERIZE] = PF_POSTERIZE,
        [PF_AUGMENT_SOLARIZE] = PF_SOLARIZE,
        [PF_AUGMENT_AUTO_CONTRAST] = PF_AUTOCONTRAST,
        [PF_AUGMENT_EQUALIZE] = PF_EQUALIZE,
        [PF_AUGMENT_INVERT] = PF_INVERT,
        [PF_AUGMENT_SOLARIZE_ADD] = PF_SOLARIZE_ADD,
        [PF_AUGMENT_DESATURATE] = PF_SATURATION,
    };
    if (operation <= PF_AUGMENT_ROTATE) {
        pf_matrix matrix = pf_augment_matrix(draw, operation, amount);
        return pf_draw_warp(draw, step, sampling, &matrix, draw->width, draw->height, err);
    }
    if (operation == PF_AUGMENT_BLUR)
        pf_draw_box_blur(draw, step, (float)amount);
    else
        pf_draw_colour(draw, step, colours[operation], amount);
    return true;
}
