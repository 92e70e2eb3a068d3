"""Python's values as the text that the command takes for them."""

import enum
import numbers
import operator
import os
from collections.abc import Iterable
from typing import Any


def _plain(value: Any) -> Any:
    """Arrays, tensors and their scalars as lists and numbers."""
    return value.tolist() if hasattr(value, "tolist") else value


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple)


def number(value: Any) -> str:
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
    if isinstance(value, enum.Enum):  # the filters of Pillow and torchvision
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
    if value is not None and _whole(value) < 1:
        raise ValueError(f"a side must be at least 1, not {value}")
    return "" if value is None else str(_whole(value))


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
    return "".join(f"{_whole(coordinate):+d}" for coordinate in value)


def colour(value: Any) -> str:
    value = _plain(value)
    if isinstance(value, str):
        return value
    levels = [operator.index(level) for level in (value if _is_sequence(value) else [value] * 3)]
    if len(levels) not in (3, 4) or not all(0 <= level <= 255 for level in levels):
        raise ValueError(f"a colour is a name, or 3 or 4 levels from 0 to 255, not {value!r}")
    return "#" + bytes(levels).hex()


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
        if name == "size" and _is_sequence(value):
            return size(value)
        return general(value)
    except TypeError as error:
        raise TypeError(f"{name}: {error}") from None
