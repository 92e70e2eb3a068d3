"""Telling the kind of an input."""

import functools
import operator
import os
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._flags import PREMULTIPLIED
from ._frames import Frames, Planes, planes_of_av
from ._kinds import HOST, NUMPY, CuPy, Kind, Other, Torch
from ._pillow import Pillow
from ._program import Program
from ._settings import Settings


class Files(Kind):
    """Paths, the content of files, and open files. These open as sources, not as images."""

    def __init__(self, result_kind: Kind) -> None:
        self.result_kind = result_kind

    @staticmethod
    def origin_of(file: Any) -> Any:
        if isinstance(file, str | os.PathLike):
            return os.fsdecode(file)
        if hasattr(file, "ndim") and not isinstance(file, memoryview):
            on_host = file.cpu() if hasattr(file, "cpu") else getattr(file, "get", lambda: file)()
            return np.ascontiguousarray(on_host)
        content = file.read() if hasattr(file, "read") else file
        if isinstance(content, str):
            raise TypeError("a file must be open in binary mode")
        return content

    def open_as(self, file: Any, settings: Settings, name: str) -> "_core.Source":
        """Messages call it `name`, unless it is a path."""
        if settings.flags & PREMULTIPLIED:
            raise ValueError("premultiplied describes arrays: for a file, use convert")
        origin, keys = self.origin_of(file), settings.source_keys
        return _core.source(
            origin, keys if type(origin) is str else {**keys, "name": name.encode()}
        )

    def open_all(
        self,
        context: "_core.Context",
        arrays: Sequence[Any],
        program: Program,
        settings: Settings,
        stream: int | None,
    ) -> tuple[Program, list[Any]] | None:
        if settings.flags & PREMULTIPLIED or hasattr(arrays[0], "read"):
            return None
        are_plain = type(arrays[0]) in (str, bytes)
        origins = list(arrays if are_plain else map(self.origin_of, arrays))
        return program, _core.sources(origins, settings.source_keys)


_files_into = functools.cache(Files)
FILES = _files_into(NUMPY)
_frames_of = functools.cache(Frames)
_OTHER = Other()
_FRAMEWORKS = {
    "torch": ("torch", "Tensor", Torch),
    "cupy": ("cupy", "ndarray", CuPy),
    "pillow": ("PIL.Image", "Image", Pillow),
}
_known: dict[type, Kind] = {np.ndarray: NUMPY}
# Of those, the types that have a shape and a dtype, and whose results are of their own kind.
ARRAY_KINDS: dict[type, Kind] = {np.ndarray: NUMPY}
PILLOW_TYPES: set[type] = set()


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
    if type(item) is Planes:
        kinds = set(map(kind_of, item.arrays))
        if len(kinds) != 1 or not all(hasattr(array, "ndim") for array in item.arrays):
            raise TypeError(f"a frame of {item.name} is an array, or a tuple of arrays of one kind")
        return _frames_of(kinds.pop())
    if kind := _kind_of_type(type(item)):
        if isinstance(kind, Torch | CuPy):
            ARRAY_KINDS[type(item)] = kind
        elif isinstance(kind, Pillow):
            PILLOW_TYPES.add(type(item))
        return _known.setdefault(type(item), kind)
    try:
        view = memoryview(item)
    except TypeError:
        raise TypeError(
            "an image is an array, a tensor, a Pillow image, a path or a file's bytes, "
            f"not {type(item).__name__}"
        ) from None
    return FILES if view.ndim == 1 and view.itemsize == 1 else NUMPY


def with_frames(images: Any, settings: Settings) -> Any:
    """Gives video frames their `Planes`. With an order of YUV, a tuple is one frame's."""
    av_frame = getattr(sys.modules.get("av"), "VideoFrame", None)
    if not av_frame and not settings.yuv:
        return images

    def take(item: Any) -> Any:
        if av_frame and isinstance(item, av_frame):
            return planes_of_av(item, settings)
        if not settings.yuv:
            return item
        return Planes(settings.yuv, item if isinstance(item, tuple) else (item,))

    is_listed = isinstance(images, list) or (isinstance(images, tuple) and not settings.yuv)
    return list(map(take, images)) if is_listed else take(images)


def place_of(item: Any) -> tuple[Kind, int]:
    """Its kind and its GPU. Bytes in a row are a file's, whose result is of their array's kind."""
    kind = kind_of(item)
    if type(item) in ARRAY_KINDS and item.ndim == 1 and kind.dtype_of(item) == "uint8":
        return _files_into(kind), HOST
    return kind, kind.gpu_of(item)


def places_of(items: Sequence[Any]) -> tuple[Kind, int] | None:
    """The same for a list, if it is quickly seen to be of one sort."""
    if len(set(map(type, items))) != 1:
        return None
    try:
        kind, gpu = place_of(items[0])
    except TypeError:
        return None
    if type(items[0]) not in ARRAY_KINDS:
        is_by_class = isinstance(items[0], str | bytes | os.PathLike) or isinstance(kind, Pillow)
        return (kind, gpu) if is_by_class or len(items) == 1 else None
    are_alike = len(set(map(operator.attrgetter("ndim", "dtype"), items))) == 1
    return (kind, gpu) if are_alike and kind.gpus_of(items) == {gpu} else None
