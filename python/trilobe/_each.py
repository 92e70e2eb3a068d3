"""Values that differ from image to image."""

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import _text


class Each:
    """A step's value or key, with an entry for each image: a sequence, an array or a tensor.

    An entry that is None skips the step for that image; for a key, it leaves the default.

    >>> steps = Pipeline().crop(Each(sizes), at=Each(corners)).flip(Each(["horizontal", None]))
    """

    __slots__ = ("values",)

    def __init__(self, values: Any) -> None:
        if not isinstance(values, np.ndarray) and hasattr(values, "tolist"):
            values = values.tolist()
        if isinstance(values, str | bytes | dict | set) or not np.iterable(values):
            raise TypeError(f"Each takes a sequence with an entry for each image, not {values!r}")
        self.values = values if isinstance(values, np.ndarray) else list(values)

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"Each({self.values!r})"


class Entries(NamedTuple):
    """An `Each` as a step keeps it."""

    key: str | None
    """None for the value."""
    length: int
    values: bytes | tuple[bytes | None, ...]
    """Rows of float64, or texts."""

    def text_at(self, index: int, is_size: bool) -> str | None:
        if isinstance(self.values, bytes):
            row = np.frombuffer(self.values).reshape(self.length, -1)[index]
            return ("x" if is_size else ":").join(map(_text.number, row))
        text = self.values[index]
        return None if text is None else _text.decoded(text)


def _numbers(values: Any) -> bytes | None:
    if not len(values) or isinstance(values[0], str | None):
        return None
    try:
        array = np.asarray(values)
    except (ValueError, TypeError, RuntimeError):  # ragged, or tensors on a device
        return None
    are_plain = array.dtype.kind in "iu" or (array.dtype.kind == "f" and np.isfinite(array).all())
    return array.astype(np.float64).tobytes() if are_plain and array.size else None


def entries_of(key: str | None, each: Each, spell: Callable[[Any], str]) -> Entries:
    values = each.values
    are_numbers_names = key == "filter" or spell is _text.mask
    if not are_numbers_names and (numbers := _numbers(values)):
        return Entries(key, len(values), numbers)
    if set(map(type, values)) <= {str, type(None)}:  # a few words, each spelled once
        with contextlib.suppress(TypeError, ValueError):
            known = {word: _text.encoded(spell(word)) for word in set(values) - {None}}
            return Entries(key, len(values), tuple(map(known.get, values)))
    texts: list[bytes | None] = []
    for index, value in enumerate(values):
        try:
            texts.append(None if value is None else _text.encoded(spell(value)))
        except (TypeError, ValueError) as error:
            raise type(error)(f"for image {index}: {error}") from None
    return Entries(key, len(values), tuple(texts))
