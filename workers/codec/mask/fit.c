#include "workers/codec/mask/fit.h"

#include "workers/codec/upright.h"

enum { AS_STORED = 1 };

static bool fits(const pf_image *values, int orientation, pf_masked_image image)
{
    bool turned = pf_orientation_transposes(orientation);
    return values->width == (turned ? image.height : image.width) &&
           values->height == (turned ? image.width : image.height);
}

static int refuse_size(const pf_mask_plane *mask, int orientation, pf_masked_image image,
                       pinfeed_error *err)
{
    const pf_image *values = &mask->values;
    bool turned = pf_orientation_transposes(orientation);
    int width = turned ? image.height : image.width;
    int height = turned ? image.width : image.height;
    const char *hint = "";
    if (values->width == height && values->height == width) {
        if (mask->orientation != AS_STORED)
            hint = " once each is turned by its own EXIF tag";
        else if (turned)
            hint = " as stored; this mask was drawn on the upright photo, so do not set "
                   "stored_masks";
        else if (pf_orientation_transposes(image.orientation))
            hint = " once upright; this mask was drawn on the photo as stored, so do not set "
                   "upright_masks";
    }
    pf_error_set(err, PINFEED_ERROR_DATA, "is %d x %d pixels, but the image is %d x %d%s",
                 values->width, values->height, width, height, hint);
    return 0;
}

/* A mask that says which way is up is believed, then the user, and then the sizes. */
int pf_mask_orientation(const pf_mask_plane *mask, pf_masked_image image, pinfeed_error *err)
{
    bool is_upright = mask->orientation != AS_STORED || image.upright_mask;
    int orientation = is_upright ? mask->orientation : image.orientation;
    bool may_be_upright = !is_upright && !image.stored_mask && image.orientation != AS_STORED &&
                          fits(&mask->values, AS_STORED, image);
    if (!fits(&mask->values, orientation, image))
        return may_be_upright ? AS_STORED : refuse_size(mask, orientation, image, err);
    if (!may_be_upright)
        return orientation;
    /* Not the sample's fault: skipping it would lose every such photo. */
    pf_error_set(err, PINFEED_ERROR_USAGE,
                 "fits the photo both as stored and as its EXIF orientation %d turns it; set "
                 "upright_masks if the masks were drawn on photos as a browser shows them, or else "
                 "stored_masks",
                 image.orientation);
    return 0;
}
