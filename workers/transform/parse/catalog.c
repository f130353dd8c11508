#include "workers/transform/parse/catalog.h"

#include "workers/transform/steps/custom.h"

static const pf_transform *const transforms[] = {
    &pf_random_resized_crop,
    &pf_resize,
    &pf_center_crop,
    &pf_random_crop,
    &pf_padding,
    &pf_random_horizontal_flip,
    &pf_random_vertical_flip,
    &pf_random_erasing,
    &pf_mix_up,
    &pf_cut_mix,
    &pf_timm_resized_crop,
    &pf_timm_resize,
    &pf_timm_center_crop,
    &pf_timm_random_crop,
    &pf_timm_mixup,
    &pf_bucket,
    NULL,
};

const pf_transform *const *const pf_catalog[] = {
    transforms,
    pf_tensor_transforms,
    pf_colour_transforms,
    pf_warp_transforms,
    pf_box_transforms,
    pf_fitting_transforms,
    NULL,
};

/* torchvision's that we lack, each with the nearest in meaning, which spelling would not find. */
static const char *const stand_ins[][2] = {
    {"ElasticTransform", "RandomAffine"},
    {"FiveCrop", "CenterCrop"},
    {"GaussianNoise", "RandomErasing(value='random')"},
    {"ImageClassification", "Resize(resize_size), CenterCrop(crop_size), Normalize(mean, std)"},
    {"JPEG", "GaussianBlur"},
    {"Lambda", "a custom transform"},
    {"LinearTransformation", "Normalize"},
    {"RandomOrder", "RandomChoice"},
    {"RandomResize", "RandomShortestSize"},
    {"RGB", "the option channels=3"},
    {"TenCrop", "CenterCrop"},
};

/* The call that the scanner is about to read tells which library's transform is meant. */
static const pf_transform *as_spelled(const pf_transform *transform, const pf_scanner *scanner,
                                      pf_text name)
{
    const pf_transform *namesake = transform->namesake;
    if (!namesake)
        return transform;
    pf_call call = {&(pf_scanner){scanner->text, scanner->at}, name, namesake->parameters};
    pf_scan_call(&call); /* what it reads before a mistake is enough */
    return namesake->is_meant(&call) ? namesake : transform;
}

/* Whether the transform has that name. If not, it may become the nearest. */
static bool consider(const pf_transform *transform, pf_text name, const char **nearest)
{
    if (pf_text_is(name, transform->name))
        return true;
    *nearest = pf_nearest_name(name, (const char *[]){*nearest, transform->name, NULL});
    return false;
}

const pf_transform *pf_find_transform(const pf_recipe *recipe, const pf_scanner *scanner,
                                      pf_text name)
{
    static const char *const containers[] = {"Compose", "RandomApply", "RandomChoice", NULL};
    const char *nearest = pf_nearest_name(name, containers);
    for (const pf_custom *custom = recipe->customs; custom; custom = custom->next) {
        if (consider(&custom->transform, name, &nearest))
            return &custom->transform;
    }
    for (size_t i = 0; pf_catalog[i]; i++) {
        for (const pf_transform *const *entry = pf_catalog[i]; *entry; entry++) {
            if (consider(*entry, name, &nearest))
                return as_spelled(*entry, scanner, name);
        }
    }
    for (size_t i = 0; i < PF_COUNT(stand_ins); i++) {
        if (pf_text_is(name, stand_ins[i][0])) {
            pf_scan_error(scanner, name.start, "pinfeed has no %s; the nearest is %s",
                          stand_ins[i][0], stand_ins[i][1]);
            return NULL;
        }
    }
    pf_scan_error(scanner, name.start, "unknown transform \"%.*s\"; the nearest is %s",
                  PF_TEXT(name), nearest);
    return NULL;
}
