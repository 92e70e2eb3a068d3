"""The images that a stand-in tries when it is made, and how its results are compared."""

import io
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from PIL import Image

from .._kinds import HOST
from .engine import Engine

_ORIENTATION = 0x0112


def noise(width: int, height: int) -> Any:
    pixels = np.random.default_rng([width, height]).integers(0, 256, (height, width, 3), np.uint8)
    return Image.fromarray(pixels)


def jpeg(image: Any, orientation: int = 1) -> bytes:
    exif, file = Image.Exif(), io.BytesIO()
    exif[_ORIENTATION] = orientation
    image.save(file, "jpeg", exif=exif)
    return file.getvalue()


def of_every_kind(engine: Engine, sizes: list[tuple[int, int]]) -> Iterator[list[Any]]:
    """The sizes, as each kind of input that may need GPU programs of its own."""
    images = [noise(16, 16).resize(size, Image.Resampling.NEAREST) for size in sizes]
    grays = [image.convert("L") for image in images]
    yield from (images, grays, list(map(jpeg, grays)))
    for orientation in range(1, 9 if engine.reading.orients else 2):
        yield [jpeg(image, orientation) for image in images]
    if engine.gpu != HOST:
        planar = [np.array(image).transpose(2, 0, 1).copy() for image in images]
        yield [engine.tensors.torch.as_tensor(pixels, device=engine.home) for pixels in planar]


def _as_array(value: Any) -> Any:
    return np.asarray(value.cpu().double() if hasattr(value, "cpu") else value)


def difference(ours: Any, theirs: Any, tolerance: float = 0) -> str | None:
    """None if they are alike, wherever they lie."""
    if isinstance(theirs, Mapping):
        if list(ours) != list(theirs):
            return f"the keys are {list(ours)}, not {list(theirs)}"
        pairs = [(f"{key}: ", ours[key], theirs[key]) for key in theirs]
    elif isinstance(theirs, list | tuple) and len(ours) == len(theirs):
        pairs = [("", *pair) for pair in zip(ours, theirs, strict=True)]
    else:
        forms = [(np.shape(each), getattr(each, "dtype", None)) for each in (ours, theirs)]
        if forms[0] != forms[1]:
            return f"the shape and type are {forms[0]}, not {forms[1]}"
        is_same = np.allclose(_as_array(ours), _as_array(theirs), 0, tolerance)
        return None if is_same else "values differ"
    found = ((name, difference(*pair, tolerance)) for name, *pair in pairs)
    return next((name + text for name, text in found if text), None)
