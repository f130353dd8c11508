"""Transforms as a recipe. Their reprs lose arguments, so this reads the objects.

It does not know which transforms the library has: the recipe's parser names one that it lacks.
"""

import functools
import inspect
from collections.abc import Container, Iterable, Iterator
from typing import Any

from pinfeed._recipe_text import call_text, filter_name, refusal
from pinfeed._recipe_timm import timm_text
from pinfeed._recipe_transformers import processor_text

UNUSED_ARGUMENTS = {"inplace", "labels_getter"}
ATTRIBUTES = {"sampler_options": "options"}  # where an argument is kept under another name

# v2 lets these arguments have a value for each type of input. A mask's is one of our options.
BY_TYPE = {"fill", "dtype"}
IMAGE_TYPES, MASK_TYPES = {"Image", "Tensor"}, {"Mask"}


def entry_for(step: object, argument: str, types: set[str]) -> Any:
    """The value in an argument's dictionary for those types, or None."""
    entries = getattr(step, argument)
    values = [value for key, value in entries.items() if getattr(key, "__name__", key) in types]
    if any(value != values[0] for value in values):
        raise refusal(step, f"its {argument} differs between types of image; give them the same")
    return values[0] if values else entries.get("others")


def arguments_of(step: Any) -> dict[str, Any]:
    """Those that differ from their defaults, as the constructor would take them."""
    name, v2 = type(step).__name__, ".v2." in type(step).__module__
    arguments = {}
    for parameter in inspect.signature(type(step)).parameters.values():
        variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if variadic or parameter.name in UNUSED_ARGUMENTS:
            continue
        attribute = ATTRIBUTES.get(parameter.name, parameter.name)
        if not hasattr(step, attribute):
            raise refusal(step, f"it does not tell its {parameter.name}")
        value = getattr(step, attribute)
        if parameter.name in BY_TYPE and isinstance(value, dict):
            value = entry_for(step, parameter.name, IMAGE_TYPES)
        if parameter.name == "interpolation":
            value = filter_name(value)
        if type(value) is not type(parameter.default) or value != parameter.default:
            arguments[parameter.name] = value
    if v2 and name == "RandomCrop" and "padding" in arguments:
        left, right, top, bottom = step.padding
        arguments["padding"] = left, top, right, bottom
    if v2 and name == "RandomErasing" and step.value is None:
        arguments["value"] = "random"
    if name == "RandomPerspective":  # with p alone, it would look like v1's printed form
        arguments["distortion_scale"] = step.distortion_scale
    policies = getattr(step, "_policies" if v2 else "policies", None)
    if name == "AutoAugment" and policies != step._get_policies(step.policy):
        raise refusal(step, "its policies were edited")
    return arguments


def steps_text(steps: Any) -> str:
    return f"[{', '.join(map(step_text, steps))}]"


def preset_text(preset: Any) -> str:
    """What a classifier's `weights.transforms()` gives."""
    resize = {name: getattr(preset, name) for name in ("interpolation", "antialias")}
    steps = {
        "Resize": {"size": preset.resize_size, **resize},
        "CenterCrop": {"size": preset.crop_size},
        "Normalize": {"mean": preset.mean, "std": preset.std},
    }
    return f"Compose([{', '.join(call_text(preset, *step) for step in steps.items())}])"


def step_text(step: Any) -> str:
    # A subclass has its own module and name, and is refused: it may do anything.
    name, package = type(step).__name__, type(step).__module__.partition(".")[0]
    if isinstance(step, str):
        return step
    if isinstance(step, list | tuple) or (package, name) == ("torch", "Sequential"):
        return f"Compose({steps_text(step)})"
    if (package, name) == ("torch", "Identity"):
        return "Identity()"
    maker = step.func if isinstance(step, functools.partial) else step
    if isinstance(maker, type):
        raise refusal(maker, "it is a class; call it to make a transform")
    if not callable(step):
        raise refusal(step, "it is not a transform")
    if package == "timm":
        return timm_text(step)
    if package == "transformers":
        return processor_text(step)
    if package != "torchvision" or name == "Lambda":
        raise refusal(step, "its workers run no Python; apply it to the batches instead")
    if name == "ImageClassification":
        return preset_text(step)
    if name == "ConvertImageDtype":
        return call_text(step, "ToDtype", {"dtype": step.dtype, "scale": True})
    if name == "ToDtype" and arguments_of(step)["dtype"] is None:
        return "Identity()"
    if name == "Compose":
        return f"Compose({steps_text(step.transforms)})"
    arguments = arguments_of(step)
    members = [steps_text(arguments.pop("transforms"))] if "transforms" in arguments else []
    return call_text(step, name, arguments, *members)


def recipe(transform: object) -> str:
    """The recipe for a transform of torchvision's (v1 or v2) or timm's, for an image processor of
    Hugging Face's, or for a list of those and recipes."""
    return step_text(transform)


def steps_in(transform: Any) -> Iterator[Any]:
    listed = isinstance(transform, list | tuple) or type(transform).__name__ == "Sequential"
    yield transform
    members = transform if listed else getattr(transform, "transforms", ())
    for member in members if isinstance(members, Iterable) else ():
        yield from steps_in(member)


def mask_options(transform: object, given: Container[str]) -> dict[str, Any]:
    """The options, other than those given, that the transform's dictionaries set for masks."""
    options: dict[str, Any] = {}
    for step in steps_in(transform):
        if "mask_dtype" not in given and isinstance(getattr(step, "dtype", None), dict):
            dtype = entry_for(step, "dtype", MASK_TYPES)
            options |= {} if dtype is None else {"mask_dtype": dtype}
        if "mask_fill" not in given and (fill := mask_fill_of(step)) is not None:
            if options.get("mask_fill", fill) != fill:
                raise refusal(step, "an earlier step fills masks otherwise; give mask_fill")
            options["mask_fill"] = fill
    return options


def mask_fill_of(step: object) -> int | None:
    """None unless a dictionary has one number for masks. A colour for "others" is the image's."""
    if not isinstance(getattr(step, "fill", None), dict):
        return None
    fill = entry_for(step, "fill", MASK_TYPES)
    values = fill if isinstance(fill, list | tuple) else [fill]
    return int(values[0]) if len(values) == 1 and values[0] is not None else None
