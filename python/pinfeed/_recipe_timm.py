"""timm's transforms, and its Mixup, as a recipe's steps."""

import decimal
import inspect
import math
import sys
from collections.abc import Iterator
from typing import Any

from pinfeed._recipe_text import call_text, filter_name, literal, refusal

PLAIN_STEPS = {
    "MaybeToTensor": "ToTensor()",
    "MaybePILToTensor": "PILToTensor()",
    "ToNumpy": "PILToTensor()",
}
GEOMETRIC_STEPS = {
    "RandomResizedCropAndInterpolation": "RandomResizedCrop",
    "ResizeKeepRatio": "ResizeKeepRatio",
    "CenterCropOrPad": "CenterCropOrPad",
    "RandomCropOrPad": "RandomCropOrPad",
}
POLICY_MAKERS = {
    "RandAugment": "rand_augment_transform",
    "AutoAugment": "auto_augment_transform",
    "AugMixAugment": "augment_and_mix_transform",
}


def interpolation_of(interpolation: Any) -> Any:
    if not isinstance(interpolation, list | tuple):
        return filter_name(interpolation)
    names = [getattr(name, "value", name) for name in map(filter_name, interpolation)]
    return "random" if names == ["bilinear", "bicubic"] else interpolation


def attributes(step: object, names: str) -> dict[str, Any]:
    try:
        return {name: getattr(step, name) for name in names.split()}
    except AttributeError as error:
        raise refusal(step, f"it does not tell its {error.name}") from None


def geometry_text(step: Any) -> str:
    arguments = attributes(step, " ".join(inspect.signature(type(step)).parameters))
    if "interpolation" in arguments:
        arguments["interpolation"] = interpolation_of(step.interpolation)
    return call_text(step, GEOMETRIC_STEPS[type(step).__name__], arguments)


def erasing_text(step: Any) -> str:
    arguments = attributes(step, "probability min_area max_area min_count max_count")
    arguments["min_aspect"], arguments["max_aspect"] = map(math.exp, step.log_aspect_ratio)
    arguments["mode"] = "pixel" if step.per_pixel else "rand" if step.rand_color else "const"
    return call_text(step, "RandomErasing", arguments)


def mixup_text(step: Any) -> str:
    if getattr(step, "multi_label", False):
        raise refusal(step, "it has multi_label=True, and pinfeed mixes only class labels")
    arguments = attributes(step, "mixup_alpha cutmix_alpha cutmix_minmax switch_prob mode")
    arguments |= attributes(step, "correct_lam label_smoothing num_classes")
    return call_text(step, "Mixup", arguments | {"prob": step.mix_prob * step.mixup_enabled})


def part(key: str, number: float | None) -> str:
    """Of a string such as rand-m9, in which an exponent's sign would start another."""
    return "" if number is None else f"-{key}{decimal.Decimal(f'{number:.15g}'):f}"


def candidates(policy: Any, op: Any) -> Iterator[str]:
    """Strings that may have made a policy with this operation. A policy does not keep its own."""
    uniform, name = math.isinf(op.magnitude_std), type(policy).__name__
    noise = part("mstd", None if uniform else op.magnitude_std)
    if name == "AutoAugment":
        yield from (table + noise for table in ("3a", "original", "originalr", "v0", "v0r"))
    elif name == "RandAugment":
        start = "rand" + part("m", op.magnitude) + part("n", policy.num_layers) + part("p", op.prob)
        start += (noise or "-mstd101") + part("mmax", op.magnitude_max or None)
        yield from (start + ops for ops in ("", "-inc1", "-tweights", "-t3a", "-t3aw"))
    else:
        shape = part("w", policy.width) + part("d", max(policy.depth, 0)) + part("a", policy.alpha)
        yield "augmix" + part("m", op.magnitude) + shape + noise + "-b1" * policy.blended


def behaviour(thing: Any) -> Any:
    """All that a policy does, in a form that can be compared."""
    if hasattr(thing, "tolist"):
        return thing.tolist()
    if isinstance(thing, list | tuple):
        return [*map(behaviour, thing)]
    if isinstance(thing, dict):
        return {key: behaviour(value) for key, value in thing.items()}
    if type(thing).__name__ not in {"AugmentOp", *POLICY_MAKERS}:
        return repr(thing) if callable(thing) else thing
    members = dict(vars(thing))
    if "hparams" in members:  # the rest of them has become other members
        members["hparams"] = thing.hparams.get("translate_pct")
    if "depth" in members:
        members["depth"] = max(thing.depth, 0)
    return type(thing), behaviour(members)


def policy_text(policy: Any) -> str:
    """Finds the string from which timm makes this very policy."""
    name = type(policy).__name__
    make = getattr(sys.modules[type(policy).__module__], POLICY_MAKERS[name])
    try:
        op = policy.policy[0][0] if name == "AutoAugment" else policy.ops[0]
        hparams = {"img_mean": op.kwargs["fillcolor"], "interpolation": op.kwargs["resample"]}
        shift = {key: value for key, value in op.hparams.items() if key == "translate_pct"}
        config = next(
            text
            for text in candidates(policy, op)
            if behaviour(make(text, hparams | shift)) == behaviour(policy)
        )
    except (AttributeError, IndexError, KeyError, StopIteration, ValueError):
        why = "its operations are not those of a string such as 'rand-m9-mstd0.5-inc1'"
        raise refusal(policy, why) from None
    arguments = {"interpolation": interpolation_of(hparams["interpolation"])}
    arguments |= {"fill": hparams["img_mean"]} | shift
    return call_text(policy, name.replace("MixAugment", "Mix"), arguments, literal(config))


def timm_text(step: Any) -> str:
    name = type(step).__name__
    if name in PLAIN_STEPS:
        return PLAIN_STEPS[name]
    if name in POLICY_MAKERS:
        return policy_text(step)
    if name in GEOMETRIC_STEPS:
        return geometry_text(step)
    if name == "RandomErasing":
        return erasing_text(step)
    if name == "Mixup":
        return mixup_text(step)
    if name == "TrimBorder":
        return call_text(step, "Pad", {"padding": -step.border_size})
    raise refusal(step, "it is not among the steps of timm's that pinfeed has")
