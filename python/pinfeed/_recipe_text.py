"""Writes a recipe's calls."""

import enum
import numbers
from typing import Any

from pinfeed._errors import UsageError

PILLOW_FILTERS = dict(enumerate("nearest lanczos bilinear bicubic box hamming".split()))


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


def filter_name(interpolation: Any) -> Any:
    """Pillow's number as a name. Quoted, that cannot be taken for a printed one."""
    if isinstance(interpolation, int):
        return PILLOW_FILTERS.get(interpolation, interpolation)
    return interpolation


def call_text(step: object, name: str, arguments: dict[str, Any], *first: str) -> str:
    texts = list(first)
    for keyword, value in arguments.items():
        try:
            texts.append(f"{keyword}={literal(value)}")
        except TypeError:
            raise refusal(step, f"its {keyword} is a {type(value).__name__}") from None
    return f"{name}({', '.join(texts)})"
