"""torchvision's and timm's transforms, made to work on traced images without their pixels."""

import copy
import functools
import types
from collections.abc import Callable, Iterable
from typing import Any

import torch
from PIL import Image, ImageEnhance, ImageOps
from torchvision import utils
from torchvision.transforms import _functional_pil, _functional_tensor, functional
from torchvision.transforms.v2.functional import _misc, _utils

from .picture import Picture
from .rebinding import Mirror
from .traced import Traced, fill_key

_MODULES = (
    *("timm.data.transforms", "timm.data.auto_augment"),
    *(
        f"torchvision.transforms.{name}"
        for name in (
            "transforms", "functional", "_functional_pil", "autoaugment", "v2.functional._color",
            "v2.functional._geometry",
        )
    ),
)  # fmt: skip
_EDGES = {"edge": "clamp", "symmetric": "mirror", "reflect": "reflect"}
_HOLDERS = ("transforms", "ops", "policy")


def _noting(real: Any, note: Callable[..., Any]) -> Callable[..., Any]:
    """`note` takes traced images, and gives None for what it leaves to the real function."""

    def call(image: Any, *arguments: Any, **keys: Any) -> Any:
        noted = note(image, *arguments, **keys) if type(image) is Traced else None
        return real(image, *arguments, **keys) if noted is None else noted

    return call


def _enhancer(step: str, image: Traced) -> Any:
    return types.SimpleNamespace(enhance=lambda factor: image.then(f"--{step} {float(factor)!r}"))


def _expand(image: Traced, border: Any, fill: Any) -> Traced | None:
    outside = fill_key(fill, image.picture.channels)
    return image.of(image.picture.padded(border, outside)) if outside else None


def _pad(image: Traced, padding: Any, fill: Any = 0, padding_mode: str = "constant") -> Any:
    if padding_mode not in _EDGES:
        return _MIRROR.twin_of(_functional_pil.pad)(image, padding, fill, padding_mode)
    sides = padding if isinstance(padding, list | tuple) else [padding]
    inner = image.picture.padded([min(side, 0) for side in sides])
    outside = f"edge={_EDGES[padding_mode]}"
    return image.of(inner.padded([max(side, 0) for side in sides], outside))


def _turn_hue(image: Traced, hue_factor: float) -> Traced | None:
    return image.then(f"--hue {float(hue_factor)!r}") if abs(hue_factor) <= 0.5 else None


def _make_gray(image: Traced, num_output_channels: int) -> Any:
    mode = {1: "L", 3: "RGB"}.get(num_output_channels)
    return image.convert("L").convert(mode) if mode else None


def _blur(module: Any, image: Traced, kernel_size: Any, sigma: Any) -> Traced | None:
    # PyTorch sums a small kernel on one channel in another order.
    is_summed_otherwise = image.mode == "L" and min(kernel_size) <= 3
    fits = all(size // 2 < side for size, side in zip(kernel_size, image.size, strict=True))
    if is_summed_otherwise or not fits or max(kernel_size) > 255:
        return None
    across, down = (
        ":".join(map(repr, module._get_gaussian_kernel1d(*axis, torch.float32, "cpu").tolist()))
        for axis in zip(kernel_size, sigma, strict=True)
    )
    return image.then(f"--separable {across},down={down}")


def _module_with(module: Any, **notes: Callable[..., Any]) -> Any:
    noting = {name: _noting(getattr(module, name), note) for name, note in notes.items()}
    return types.SimpleNamespace(**{**vars(module), **noting})


_REPLACEMENTS = {
    ImageEnhance: _module_with(
        ImageEnhance,
        Brightness=functools.partial(_enhancer, "brightness"),
        Color=functools.partial(_enhancer, "saturation"),
        Contrast=functools.partial(_enhancer, "contrast"),
        Sharpness=functools.partial(_enhancer, "sharpness"),
    ),
    ImageOps: _module_with(
        ImageOps,
        autocontrast=lambda image: image.then("--autocontrast"),
        equalize=lambda image: image.then("--equalize"),
        expand=_expand,
        invert=lambda image: image.then("--invert"),
        posterize=lambda image, bits: image.then(f"--posterize {bits}") if 0 < bits < 9 else None,
        solarize=lambda image, level: image.then(f"--solarize {float(level)!r}"),
    ),
    utils._log_api_usage_once: lambda _: None,
}
_REPLACEMENTS |= {
    real: _noting(real, note)
    for real, note in (
        (_functional_pil.adjust_hue, _turn_hue),
        (_functional_pil.pad, _pad),
        (_functional_pil.to_grayscale, _make_gray),
        (functional.gaussian_blur, functools.partial(_blur, _functional_tensor)),
        (_misc._gaussian_blur_image_pil, functools.partial(_blur, _misc)),
    )
}
_MIRROR = Mirror(_MODULES, _REPLACEMENTS)

# v2 finds a kernel by the image's type, so it needs only those for ours.
for _kernels in _utils._KERNEL_REGISTRY.values():
    if Image.Image in _kernels:
        _kernels[Traced] = _MIRROR.of(_kernels[Image.Image])


def _remembering(function: Any) -> Callable[..., Any]:
    """For a function that builds a table level by level, and does nothing else."""

    @functools.lru_cache(maxsize=1024)
    def steps_for(channels: int, value: int) -> str:
        blank = Traced(Picture(None, None, "", 1, 1, channels), None)  # type: ignore[arg-type]
        return function(blank, value).picture.steps  # type: ignore[no-any-return]

    return _noting(
        function, lambda image, value, **_: image.then(steps_for(image.picture.channels, value))
    )


def _holders_in(transform: Any) -> list[str]:
    return [name for name in _HOLDERS if isinstance(getattr(transform, name, None), Iterable)]


def parts_of(transform: Any) -> list[Any]:
    """The transforms that it holds."""
    held = [part for name in _holders_in(transform) for part in getattr(transform, name)]
    return [each for part in held for each in (part if isinstance(part, list) else [part])]


def _mirrored_parts(parts: Any) -> list[Any]:
    return [_mirrored_parts(part) if isinstance(part, list) else mirrored(part) for part in parts]


def mirrored(transform: Any) -> functools.partial[Any]:
    """A function of an image, over a copy of the transform."""
    twin = copy.copy(transform)
    for name in _holders_in(transform):
        vars(twin)[name] = _mirrored_parts(getattr(transform, name))
    if hasattr(transform, "aug_fn"):
        twin.aug_fn = _MIRROR.of(transform.aug_fn)
        if transform.aug_fn.__name__ == "solarize_add":
            twin.aug_fn = _remembering(twin.aug_fn)
    is_module = isinstance(transform, torch.nn.Module)
    method = type(transform).forward if is_module else type(transform).__call__
    return functools.partial(_MIRROR.of(method), twin)
