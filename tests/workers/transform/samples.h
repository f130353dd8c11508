/* Every transform, in each of its ways of working. None changes the size of a 37x70 image by
 * chance. */
#pragma once

static const char *const sample_steps[] = {
    "RandomResizedCrop(24, interpolation=bicubic), RandomVerticalFlip(), Normalize(imagenet)",
    "Resize(50, nearest), RandomCrop(40, 5, padding_mode='reflect'), RandomHorizontalFlip()",
    "Pad((1, 2, -3, 4), fill=(9, 0, 200)), ToTensor(), Pad(3, padding_mode=edge), CenterCrop(33)",
    "ToPILImage(), PILToTensor(), Identity(), ConvertImageDtype(torch.float)",
    "ToImage(), ToDtype(torch.float16, scale=True), Resize((9, 30)), ToPureTensor()",
    "ColorJitter(0.4, 0.4, 0.4, 0.1)",
    "RandomApply([ColorJitter(0.8, 0.8, 0.8, 0.2)], p=0.8), RandomGrayscale(0.4), GaussianBlur(9)",
    "Grayscale(), GaussianBlur((3, 23), (0.5, 4)), ColorJitter(contrast=0.5)",
    "RandomSolarize(128), RandomPosterize(3), RandomInvert(), RandomAutocontrast()",
    "RandomEqualize(0.7), RandomAdjustSharpness(2), Grayscale(3)",
    "RandomRotation(40), RandomRotation(90, bilinear, fill=(1, 2, 3))",
    "RandomRotation(30, bicubic, expand=True), CenterCrop(44)",
    "RandomAffine(20, (0.1, 0.2), (0.7, 1.3), (-9, 9, -5, 5), interpolation=bilinear, fill=99)",
    "RandomAffine(0, translate=(0.3, 0.3), scale=(0.5, 2), center=(3, 4))",
    "RandAugment(num_ops=6, magnitude=15)",
    "TrivialAugmentWide(interpolation=bilinear), TrivialAugmentWide(), Normalize(imagenet)",
    "RandomErasing(value=(1, 2, 3)), Normalize(imagenet), RandomErasing(0.8, value='random')",
    "RandomChoice([RandomInvert(1), [RandomRotation(9), RandomApply([RandomErasing()])]], [1, 2])",
    "CutMix(alpha=2)",
    "Normalize(imagenet), RandomChoice([MixUp(0.5, num_classes=3), CutMix(num_classes=3)])",
    /* Since 0.2. */
    "Resize(20, lanczos), Resize((50, 13), hamming), RandomResizedCrop(21, interpolation=box)",
    "RandomResizedCropAndInterpolation(30, interpolation='random'), CenterCrop(27, True)",
    "ResizeKeepRatio(30, 0.5, random, 1, (0.5, 2), True, 1), RandomCropOrPad(33, 0, reflect)",
    "ResizeKeepRatio((20, 24), longest=1), CenterCropOrPad(22, fill=9)",
    "RandomPerspective(0.9, 0.8), RandomHorizontalFlip(), RandomPerspective(1, 1, nearest, 7)",
    "RandomPerspective(0.4, 1, bicubic), CenterCrop(30), ToTensor(), RandomPerspective()",
    "GaussianBlur(radius=(0, 9)), CenterCrop(20), RandomVerticalFlip()",
    "AutoAugment(), AutoAugment(cifar10, bilinear), AutoAugment('v0r-mstd1'), AutoAugment('3a')",
    "AugMix(10), RandomHorizontalFlip(), AugMix('augmix-m9-w2-d4', nearest), CenterCrop(30)",
    "RandAugment('rand-m9-n5-mstd0.5-inc1'), RandAugment('rand-m20-mmax30-p1-t3aw', nearest)",
    "ToTensor(), RandomErasing(0.9, mode=rand, max_count=4), RandomErasing(mode=pixel)",
    "Mixup(0.8, 1.0, mode='elem', num_classes=3)",
};
