"""Hugging Face's image processors as a recipe's steps."""

import math
import re
from typing import Any

from pinfeed._recipe_text import call_text, filter_name, refusal

# These resize, crop, rescale and normalise, and do nothing else. DINOv2 uses BiT's.
PROCESSORS = re.compile("(ViT|DeiT|CLIP|Siglip|Bit)ImageProcessor(Fast|Pil)?")


def sides_of(processor: Any, argument: str) -> list[int]:
    """[height, width], or only the short side."""
    size = getattr(processor, argument)
    given = {key: side for key, side in dict(size).items() if side is not None}
    for keys in (["height", "width"], ["shortest_edge"]):
        if given.keys() == set(keys):
            return [given[key] for key in keys]
    raise refusal(processor, f"its {argument} is {given}; give height and width, or shortest_edge")


def geometry(processor: Any) -> dict[str, dict[str, Any]]:
    steps: dict[str, dict[str, Any]] = {}
    sides = [0]
    if processor.do_resize:
        sides = sides_of(processor, "size")
        interpolation = filter_name(processor.resample) or "bilinear"
        steps["Resize"] = {"size": sides, "interpolation": interpolation}
    if getattr(processor, "do_center_crop", False):
        crop = sides_of(processor, "crop_size")
        may_pad = crop[0] > sides[0] or crop[-1] > sides[-1]
        if may_pad and getattr(processor, "backend", None) != "torchvision":
            raise refusal(processor, "its crop_size may pad an image; resize to at least that")
        steps["CenterCrop"] = {"size": crop, "round_down": True}
    return steps


def processor_text(processor: Any) -> str:
    if not PROCESSORS.fullmatch(type(processor).__name__):
        why = "pinfeed has only the image processors of ViT, DeiT, CLIP, SigLIP, BiT and DINOv2"
        raise refusal(processor, why)
    if getattr(processor, "do_pad", False):
        raise refusal(processor, "it has do_pad=True")
    texts = [call_text(processor, *step) for step in geometry(processor).items()]
    factor = processor.rescale_factor if processor.do_rescale else 1
    if math.isclose(factor, 1 / 255):
        texts.append("ToTensor()")
    elif processor.do_rescale or processor.do_normalize:
        texts.append(f"ToDtype(float32), Normalize(0, {1 / factor})")
    if processor.do_normalize:
        constants = {"mean": processor.image_mean, "std": processor.image_std}
        texts.append(call_text(processor, "Normalize", constants))
    return f"Compose([{', '.join(texts)}])"
