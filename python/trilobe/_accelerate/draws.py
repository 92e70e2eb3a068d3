"""The commonest random transforms for a whole list. Drawn one by one, they outlast a GPU's work."""

import functools
import random
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torchvision.transforms import InterpolationMode
from torchvision.transforms.functional import pil_modes_mapping

from .._text import PILLOW_FILTERS
from .mirror import mirrored
from .picture import AS_PILLOW, AS_TORCHVISION
from .traced import Traced

_ATTEMPTS = 10
_TOO_LARGE = (1e6, 1e6)
OnList = Callable[[list[Any]], list[Any]]


def _generator_for(transform: Any) -> Any:
    """Seeded from the one that the transform itself draws from."""
    if type(transform).__module__.startswith("timm"):
        return np.random.default_rng(random.getrandbits(64))
    return np.random.default_rng(int(torch.randint(1 << 62, ())))


def _filter_name(mode: Any) -> str:
    mode = InterpolationMode(mode) if isinstance(mode, str) else mode
    return PILLOW_FILTERS[pil_modes_mapping.get(mode, mode)]


def _resized_crops(transform: Any, images: list[Traced]) -> list[Any]:
    generator, count = _generator_for(transform), len(images)
    sizes = np.array([image.size for image in images])
    areas = generator.uniform(*transform.scale, (count, _ATTEMPTS)) * sizes.prod(1)[:, None]
    ratios = np.exp(generator.uniform(*np.log(transform.ratio), (count, _ATTEMPTS)))
    tried = np.sqrt(np.stack((areas * ratios, areas / ratios), -1)).round().astype(int)
    fit = ((tried > 0) & (tried <= sizes[:, None])).all(-1)
    sides = np.minimum(tried[np.arange(count), fit.argmax(1)], sizes)
    boxes = np.hstack((generator.integers(0, sizes - sides + 1), sides)).tolist()
    for index in np.flatnonzero(~fit.any(1)):  # what the original takes when no attempt fits
        top, left, height, width = transform.get_params(images[index], _TOO_LARGE, transform.ratio)
        boxes[index] = left, top, width, height
    modes = transform.interpolation
    names = list(map(_filter_name, modes if isinstance(modes, list | tuple) else [modes]))
    filters = generator.choice(names, count).tolist()
    height, width = transform.size
    match = AS_TORCHVISION if images[0].is_tensor else AS_PILLOW
    return [
        image.of(image.picture.cut(*box).resized(width, height, filter, match))
        for image, box, filter in zip(images, boxes, filters, strict=True)
    ]


def _flips(step: str, transform: Any, images: list[Traced]) -> list[Any]:
    flipped = (torch.rand(len(images)) < transform.p).tolist()
    return [
        image.then(step) if is_so else image for image, is_so in zip(images, flipped, strict=True)
    ]


def _jitters(transform: Any, images: list[Traced]) -> list[Any]:
    generator, count = _generator_for(transform), len(images)
    columns = [
        [f"--{name} {value!r}" for value in generator.uniform(*limits, count).tolist()]
        for name in ("brightness", "contrast", "saturation", "hue")
        if (limits := getattr(transform, name)) is not None
    ]
    orders = generator.random((count, len(columns))).argsort(1).tolist()
    return [
        image.then(" ".join([columns[place][index] for place in order]))
        for index, (image, order) in enumerate(zip(images, orders, strict=True))
    ]


def _augmentations(twin: Any, images: list[Any]) -> list[Any]:
    for layer in np.random.randint(len(twin.ops), size=(twin.num_layers, len(images))).tolist():
        images = [twin.ops[choice](image) for choice, image in zip(layer, images, strict=True)]
    return images


def on_list(transform: Any) -> OnList | None:
    """For traced images. Each draws from the original's distribution."""
    name = type(transform).__name__
    if name in ("RandomResizedCrop", "RandomResizedCropAndInterpolation"):
        return functools.partial(_resized_crops, transform)
    if name in ("RandomHorizontalFlip", "RandomVerticalFlip"):
        step = "--flip horizontal" if name == "RandomHorizontalFlip" else "--flip vertical"
        return functools.partial(_flips, step, transform)
    if name == "ColorJitter":
        return functools.partial(_jitters, transform)
    if name == "RandAugment" and getattr(transform, "choice_weights", ()) is None:
        return functools.partial(_augmentations, mirrored(transform).args[0])
    return None
