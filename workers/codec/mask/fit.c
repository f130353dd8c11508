#include "workers/codec/mask/fit.h"

#include "workers/codec/upright.h"

enum { AS_STORED = 1 };

/* A mask that says which way is up is believed. Any other is turned with its image. */
int pf_mask_orientation(const pf_mask_plane *mask, pf_masked_image image)
{
    bool decides = mask->orientation != AS_STORED || image.upright_mask;
    return decides ? mask->orientation : image.orientation;
}

bool pf_mask_fits(const pf_mask_plane *mask, pf_masked_image image, pinfeed_error *err)
{
    const pf_image *values = &mask->values;
    bool turned = pf_orientation_transposes(pf_mask_orientation(mask, image));
    int width = turned ? image.height : image.width;
    int height = turned ? image.width : image.height;
    if (values->width == width && values->height == height)
        return true;

    const char *hint = "";
    if (values->width == height && values->height == width) {
        if (mask->orientation != AS_STORED)
            hint = " once each is turned by its own EXIF tag";
        else if (turned)
            hint = " as stored; if masks were drawn on the photos as EXIF turns them, set "
                   "upright_masks";
        else if (pf_orientation_transposes(image.orientation))
            hint = " once upright; if masks were drawn on the photos as stored, do not set "
                   "upright_masks";
    }
    return pf_fail(err, PINFEED_ERROR_DATA, "is %d x %d pixels, but the image is %d x %d%s",
                   values->width, values->height, width, height, hint);
}
