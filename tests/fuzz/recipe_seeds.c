/* Recipes that use every transform and every kind of value. */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tests/workers/transform/samples.h"
#include "workers/base/size.h"

static const char *const recipes[] = {
    "RandomResizedCrop(24), RandomHorizontalFlip(), Normalize(imagenet)",
    "RandomResizedCrop(size=(9, 17), scale=(8e-2, 1.0), ratio=(3/4, 4/3), interpolation=3)",
    "t = T.Compose([  # test\nT.Resize(20, InterpolationMode.NEAREST, 30), T.CenterCrop([33]),])",
    "RandomCrop(32, (-1, 2, 3, 4), True, (1, 2, 3), 'reflect') RandomVerticalFlip(p=.9)",
    "RandomCrop(size=(8, 8), padding=[9, 9, 0, 0], pad_if_needed=False, padding_mode=symmetric)",
    "ToTensor(), Resize((7, 40), bicubic, antialias=False), RandomCrop(5, 40, fill=-1.5)",
    "Normalize([0.5] * 3, tensor([0.25]), inplace=True), Resize(None, nearest-exact, max_size=9)",
    "RandomHorizontalFlip(1), Resize(2), RandomCrop(9, 9, padding_mode=edge), Resize((3, 50))",
    "RandomChoice(\n Own(1, [2])\n RandomApply(\n p=0.9\n Pad(2)\n)\n)(p=[1, 3]) RandomErasing(1)",
    "RandomApply(p=1 Own (transforms): ModuleList((0): Own)) ToDtype(uint8) ToDtype(half, True)",
    "RandomApply(nn.ModuleList([RandomChoice(transforms=[MixUp(alpha=1e-3), Identity()])]), 0.9)",
};

int main(int argc, char **argv)
{
    for (int i = 0; argc == 2 && i < (int)PF_COUNT(recipes); i++)
        fuzz_write_seed(argv[1], i, test_blob_copy(recipes[i], strlen(recipes[i])));
    for (int i = 0; argc == 2 && i < (int)PF_COUNT(sample_steps); i++)
        fuzz_write_seed(argv[1], (int)PF_COUNT(recipes) + i,
                        test_blob_copy(sample_steps[i], strlen(sample_steps[i])));
    return argc != 2;
}
