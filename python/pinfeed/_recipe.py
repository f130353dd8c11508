"""torchvision's transforms as a recipe. Their reprs lose arguments, so this reads the objects.

It does not know which transforms the library has: the recipe's parser names one that it lacks.
"""

import enum
import functools
import inspect
import numbers
from typing import Any

from pinfeed._errors import UsageError

# Steps of timm's that do what one of torchvision's does.
TIMM_NAMES = {
    "MaybeToTensor": "ToTensor",
    "MaybePILToTensor": "PILToTensor",
    "RandomResizedCropAndInterpolation": "RandomResizedCrop",
}
UNUSED_ARGUMENTS = {"inplace", "labels_getter"}


def refusal(step: object, why: str) -> UsageError:
    name = getattr(step, "__name__", type(step).__name__)
    return UsageError(f"transform: pinfeed cannot run {name}: {why}")


def literal(value: Any) -> str:
    if isinstance(value, enum.Enum):
        value = value.value
    if hasattr(value, "tolist"):  # NumPy's and torch's arrays and scalars
        value = value.tolist()
    if isinstance(value, list | tuple) and not any(isinstance(it, str | enum.Enum) for it in value):
        return f"[{', '.join(map(literal, value))}]"
    if value is None or isinstance(value, str | numbers.Real):
        return repr(value)
    if type(value).__name__ == "dtype":
        return str(value)
    raise TypeError


def arguments_of(step: Any) -> dict[str, Any]:
    """Those that differ from their defaults, as the constructor would take them."""
    name, v2 = type(step).__name__, ".v2." in type(step).__module__
    arguments = {}
    for parameter in inspect.signature(type(step)).parameters.values():
        variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if variadic or parameter.name in UNUSED_ARGUMENTS:
            continue
        if not hasattr(step, parameter.name):
            raise refusal(step, f"it does not tell its {parameter.name}")
        value = getattr(step, parameter.name)
        if type(value) is not type(parameter.default) or value != parameter.default:
            arguments[parameter.name] = value
    if v2 and name == "RandomCrop" and "padding" in arguments:
        left, right, top, bottom = step.padding
        arguments["padding"] = left, top, right, bottom
    if v2 and name == "RandomErasing" and step.value is None:
        arguments["value"] = "random"
    return arguments


def call_text(step: object, name: str, arguments: dict[str, Any]) -> str:
    texts = [steps_text(arguments.pop("transforms"))] if "transforms" in arguments else []
    for keyword, value in arguments.items():
        try:
            texts.append(f"{keyword}={literal(value)}")
        except TypeError:
            raise refusal(step, f"its {keyword} is a {type(value).__name__}") from None
    return f"{name}({', '.join(texts)})"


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
    if package == "timm" and name in TIMM_NAMES:
        return call_text(step, TIMM_NAMES[name], arguments_of(step))
    maker = step.func if isinstance(step, functools.partial) else step
    if isinstance(maker, type):
        raise refusal(maker, "it is a class; call it to make a transform")
    if not callable(step):
        raise refusal(step, "it is not a transform")
    if package != "torchvision" or name == "Lambda":
        raise refusal(step, "its workers run no Python; apply it to the batches instead")
    if name == "ImageClassification":
        return preset_text(step)
    if name == "ConvertImageDtype":
        return call_text(step, "ToDtype", {"dtype": step.dtype, "scale": True})
    if name == "Compose":
        return f"Compose({steps_text(step.transforms)})"
    return call_text(step, name, arguments_of(step))


def recipe(transform: object) -> str:
    """The recipe for a torchvision transform (v1 or v2), or for a list of those and recipes."""
    return step_text(transform)
