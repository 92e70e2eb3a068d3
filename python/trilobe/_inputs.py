"""Telling the kind of an input."""

import functools
import os
import sys
from typing import Any

import numpy as np

from . import _core
from ._flags import PREMULTIPLIED
from ._kinds import NUMPY, CuPy, Input, Kind, Other, Torch
from ._pillow import Pillow
from ._program import Program
from ._settings import Settings


class Files(Kind):
    """Paths, the content of files, and open files. These open as sources, not as images."""

    def __init__(self) -> None:
        self.result_kind = NUMPY

    def open(
        self,
        context: "_core.Context",
        array: Any,
        program: Program,
        settings: Settings,
        stream: int | None,
        is_written: bool = False,
    ) -> Input:
        return Input(program, source=self.open_as(array, settings, "the input"))

    def open_as(self, file: Any, settings: Settings, name: str) -> "_core.Source":
        """Messages call it `name`, unless it is a path."""
        if settings.flags & PREMULTIPLIED:
            raise ValueError("premultiplied describes arrays: for a file, use convert")
        if isinstance(file, str | os.PathLike):
            return _core.source(os.fsdecode(file), settings.source_keys)
        content = file.read() if hasattr(file, "read") else file
        if isinstance(content, str):
            raise TypeError("a file must be open in binary mode")
        return _core.source(content, {**settings.source_keys, "name": name.encode()})


FILES = Files()
_OTHER = Other()
_FRAMEWORKS = {
    "torch": ("torch", "Tensor", Torch),
    "cupy": ("cupy", "ndarray", CuPy),
    "pillow": ("PIL.Image", "Image", Pillow),
}
_known: dict[type, Kind] = {np.ndarray: NUMPY}
# Of those, the types that have a shape and a dtype, and whose results are of their own kind.
ARRAY_KINDS: dict[type, Kind] = {np.ndarray: NUMPY}


@functools.cache
def kind_named(name: str) -> Kind:
    return NUMPY if name == "numpy" else _FRAMEWORKS[name][2]()


def _kind_of_type(cls: type) -> Kind | None:
    for name, (module, attribute, _) in _FRAMEWORKS.items():
        if issubclass(cls, getattr(sys.modules.get(module), attribute, ())):
            return kind_named(name)
    if issubclass(cls, np.ndarray):
        return NUMPY
    if issubclass(cls, str | os.PathLike | bytes | bytearray) or hasattr(cls, "read"):
        return FILES
    return _OTHER if hasattr(cls, "__dlpack__") else None


def kind_of(item: Any) -> Kind:
    kind = _known.get(type(item))
    if kind:
        return kind
    if kind := _kind_of_type(type(item)):
        if isinstance(kind, Torch | CuPy):
            ARRAY_KINDS[type(item)] = kind
        return _known.setdefault(type(item), kind)
    try:
        view = memoryview(item)
    except TypeError:
        raise TypeError(
            "an image is an array, a tensor, a Pillow image, a path or a file's bytes, "
            f"not {type(item).__name__}"
        ) from None
    return FILES if view.ndim == 1 and view.itemsize == 1 else NUMPY
