"""Python's values as the text that the command takes for them."""

import enum
import numbers
import os
from collections.abc import Iterable
from typing import Any

import numpy as np

PILLOW_FILTERS = (
    "nearest",
    "lanczos",
    "bilinear",
    "bicubic",
    "box",
    "hamming",
    "mks2013",
    "mks2021",
)
_TYPES = {
    "uint8": "unorm8", "uint16": "unorm16", "uint32": "uint32", "int8": "sint8", "int16": "sint16",
    "int32": "sint32", "float16": "half", "bfloat16": "bfloat16", "float32": "float",
    "float64": "float",
}  # fmt: skip


encoded, decoded = os.fsencode, os.fsdecode


def _plain(value: Any) -> Any:
    """Arrays, tensors and their scalars as lists and numbers."""
    return value.tolist() if hasattr(value, "tolist") else value


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple)


def number(value: Any) -> str:
    if type(value) is int:
        return str(value)
    value = _plain(value)
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"a number is needed, not {value!r}")
    if isinstance(value, numbers.Integral):
        return str(value)
    return repr(float(value)).removesuffix(".0")


def _numbers(values: Iterable[Any], separator: str) -> str:
    """Those of nested sequences too, row after row."""
    return separator.join(
        _numbers(item, separator) if _is_sequence(item) else number(item)
        for item in map(_plain, values)
    )


def general(value: Any) -> str:
    """A name, a number, a switch, or numbers that the command joins with colons."""
    if type(value) is str:
        return value
    if isinstance(value, enum.Enum):
        return value.name
    value = _plain(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    return _numbers(value, ":") if _is_sequence(value) else number(value)


def _whole(value: Any) -> int:
    text = number(value)
    if not text.lstrip("-").isdigit():
        raise TypeError(f"a whole number of pixels is needed, not {value!r}")
    return int(text)


def _side(value: Any) -> str:
    if value is None:
        return ""
    if (side := value if type(value) is int else _whole(value)) < 1:
        raise ValueError(f"a side must be at least 1, not {value}")
    return str(side)


def size(value: Any) -> str:
    value = _plain(value)
    if isinstance(value, str):
        return value
    if not _is_sequence(value):
        raise TypeError(f"a size is (width, height), or text such as '50%', not {value!r}")
    if len(value) not in (2, 3):
        raise ValueError(f"a size is (width, height), not {value!r}")
    return "x".join(map(_side, value))


def position(value: Any) -> str:
    if len(value) != 2:
        raise ValueError(f"a position is (x, y), not {value!r}")
    return ":".join(str(_whole(coordinate)) for coordinate in value)


def colour(value: Any) -> str:
    value = _plain(value)
    if isinstance(value, str):
        return value
    levels = [_plain(level) for level in (value if _is_sequence(value) else [value])]
    return ":".join(number(int(level) if isinstance(level, bool) else level) for level in levels)


def sample_type(value: Any) -> str:
    """The library's name for a type of NumPy's or PyTorch's."""
    is_torch = type(value).__module__ == "torch"
    name = str(value).removeprefix("torch.") if is_torch else np.dtype(value).name
    if name not in _TYPES:
        raise ValueError(f"no step makes {name}: use one of {', '.join(_TYPES)}")
    return _TYPES[name]


def pixel_format(value: Any) -> str:
    return value if isinstance(value, str) else ":" + sample_type(value)


def _filter(value: Any) -> str:
    if type(value) is str:
        return value
    if isinstance(value, enum.Enum):
        return value.name.removesuffix("_EXACT")
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        if not 0 <= int(value) < len(PILLOW_FILTERS):
            raise ValueError(f"filter {value} is none of Pillow's constants, which go from 0 to 7")
        return PILLOW_FILTERS[int(value)]
    return general(value)


def mask(value: Any) -> str:
    value = _plain(value)
    if isinstance(value, os.PathLike):
        return "@" + os.fsdecode(value)
    if isinstance(value, str):
        return value
    if not _is_sequence(value) or not all(_is_sequence(_plain(row)) for row in value):
        raise TypeError(f"a mask is a name, a path or rows of numbers, not {value!r}")
    return ";".join(" ".join(map(number, row)) for row in value)


def key(name: str, value: Any) -> str:
    try:
        if name == "fill":
            return colour(value)
        if name == "at":
            return position(value)
        if name == "filter":
            return _filter(value)
        if name == "type" and not isinstance(value, str):
            return sample_type(value)
        if name in ("size", "global", "local") and _is_sequence(value):
            return size(value)
        if isinstance(value, os.PathLike):
            return mask(value)
        return general(value)
    except TypeError as error:
        raise TypeError(f"{name}: {error}") from None
