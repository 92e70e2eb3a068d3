"""What a processor's stand-in does when it is made."""

import functools
from typing import Any

from transformers import is_torch_available

from . import samples
from .engine import Engine
from .picture import NotFollowedError

_TENSORS = "pt" if is_torch_available() else "np"
_COMPARED_SIZES = ((97, 61), (53, 130), (1100, 420))
# From the first two, the library finds the programs for all ratios: the smaller, the more ratios.
_REHEARSED_SIZES = ((161, 97), (112, 201), (640, 480), (1500, 401), (1001, 1500))


def _sizes_taken(processor: Any, sizes: Any) -> list[tuple[int, int]]:
    """A processor that does not resize needs whole patches, and few."""
    patch = getattr(processor, "patch_size", None)
    if processor.do_resize or not isinstance(patch, int):
        return list(sizes)
    unit = patch * getattr(processor, "merge_size", 1)
    return [(unit * (2 + index), unit * 3) for index in range(len(sizes))]


def compare(stand_in: Any, original: Any, tolerance: float, dtypes: dict[str, str]) -> None:
    """Also fills `dtypes`."""
    name = type(original).__name__
    for size in _sizes_taken(original, _COMPARED_SIZES):
        image = samples.noise(*size)
        theirs = original(image, return_tensors=_TENSORS, device="cpu")
        for key, value in theirs.items():
            dtypes[key] = str(getattr(value, "dtype", "")).removeprefix("torch.")
        try:
            ours = stand_in(image, return_tensors=_TENSORS)
        except (NotFollowedError, AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"accelerate cannot follow this {name}: {error}") from error
        if text := samples.difference(ours, theirs, tolerance):
            raise ValueError(f"accelerate does not equal this {name}: {text}")


def rehearse(stand_in: Any, engine: Engine) -> None:
    """Has every program compiled that a request may need."""
    kinds = list(samples.of_every_kind(engine, _sizes_taken(stand_in, _REHEARSED_SIZES)))
    requests = [images[index] for index in range(len(kinds[0])) for images in kinds]
    requests += [form for images in kinds for form in (images * 3, [images * 3])]
    samples.rehearse(functools.partial(stand_in, return_tensors=_TENSORS), requests)
