"""The images that a stand-in tries when it is made, and how its results are compared."""

import contextlib
import io
import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from PIL import Image

from .._kinds import HOST
from .engine import Engine

REFUSALS = (TypeError, ValueError, RuntimeError, AttributeError, AssertionError)
"""An original may need larger images, or take only some kinds."""
_MOST_THREADS = 8
_ORIENTATION_TAG = 0x0112


def noise(width: int, height: int) -> Any:
    pixels = np.random.default_rng([width, height]).integers(0, 256, (height, width, 3), np.uint8)
    return Image.fromarray(pixels)


def jpeg(image: Any, orientation: int = 1, progressive: bool = False) -> bytes:
    exif, file = Image.Exif(), io.BytesIO()
    exif[_ORIENTATION_TAG] = orientation
    image.save(file, "jpeg", exif=exif, progressive=progressive)
    return file.getvalue()


def of_every_kind(
    engine: Engine, sizes: list[tuple[int, int]], takes_tensors: bool = True
) -> Iterator[list[Any]]:
    """The sizes, as each kind of input that may need GPU programs of its own."""
    images = [noise(16, 16).resize(size, Image.Resampling.NEAREST) for size in sizes]
    grays = [image.convert("L") for image in images]
    yield from (images, grays, [jpeg(image, progressive=True) for image in images])
    for orientation in range(1, 9 if engine.reading.orients else 2):
        yield [jpeg(image, orientation) for image in images]
        yield [jpeg(image, orientation) for image in grays]
    if takes_tensors and engine.gpu != HOST:
        torch = engine.tensors.torch
        packed = [torch.as_tensor(np.array(image), device=engine.home) for image in images]
        yield [pixels.permute(2, 0, 1).contiguous() for pixels in packed]
        yield [pixels.permute(2, 1, 0) for pixels in packed]


def rehearse(stand_in: Callable[[Any], Any], requests: list[Any]) -> None:
    """Side by side, as their programs then are compiled."""

    def attempt(request: Any) -> None:
        with contextlib.suppress(*REFUSALS):
            stand_in(request)

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        list(threads.map(attempt, requests))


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
    found = ((name, difference(one, other, tolerance)) for name, one, other in pairs)
    return next((name + text for name, text in found if text), None)
