"""What a processor's stand-in does when it is made."""

import contextlib
from typing import Any

from transformers import is_torch_available

from . import samples
from .engine import Engine
from .picture import NotFollowedError

_COMPARED_SIZES = ((97, 61), (53, 130), (1100, 420))
_REHEARSED_SIZES = ((640, 480), (333, 501), (1500, 400), (161, 97), (2001, 1501))


def _sizes_taken(processor: Any, sizes: Any) -> list[tuple[int, int]]:
    """A processor that does not resize needs whole patches, and few."""
    patch = getattr(processor, "patch_size", None)
    if processor.do_resize or not isinstance(patch, int):
        return list(sizes)
    unit = patch * getattr(processor, "merge_size", 1)
    return [(unit * (2 + index), unit * 3) for index in range(len(sizes))]


def compare(stand_in: Any, original: Any, tolerance: float, dtypes: dict[str, str]) -> None:
    """Also fills `dtypes`."""
    name, tensors = type(original).__name__, "pt" if is_torch_available() else "np"
    for size in _sizes_taken(original, _COMPARED_SIZES):
        image = samples.noise(*size)
        theirs = original(image, return_tensors=tensors, device="cpu")
        for key, value in theirs.items():
            dtypes[key] = str(getattr(value, "dtype", "")).removeprefix("torch.")
        try:
            ours = stand_in(image, return_tensors=tensors)
        except (NotFollowedError, AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"accelerate cannot follow this {name}: {error}") from error
        if text := samples.difference(ours, theirs, tolerance):
            raise ValueError(f"accelerate does not equal this {name}: {text}")


def rehearse(stand_in: Any, engine: Engine) -> None:
    """Has every program compiled that a request may need."""
    tensors = "pt" if is_torch_available() else None
    for images in samples.of_every_kind(engine, _sizes_taken(stand_in, _REHEARSED_SIZES)):
        for image in images:
            for request in image, [image, image], [[image, image]]:
                with contextlib.suppress(ValueError):  # the original may refuse grey
                    stand_in(request, return_tensors=tensors)
