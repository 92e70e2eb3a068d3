"""Each step as a function, and reading and writing files."""

import enum
from collections.abc import Callable, Sequence
from typing import Any, Literal, Unpack

from . import _files, _keys
from ._each import Each
from ._keys import Colour, Size
from ._pipeline import Pipeline
from ._settings import OPTION_NAMES, settings_for

_MOST_REMEMBERED = 256
_remembered: dict[tuple[Any, ...], Pipeline] = {}
_NO_STEPS = Pipeline()
_NO_VALUE = ...


def _is_constant(value: Any) -> bool:
    """Whether it will always mean the same, as a tensor or a file's name may not."""
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    if isinstance(value, str):
        return not value.startswith("@")
    return value is None or value is _NO_VALUE or isinstance(value, int | float | enum.Enum)


def _build(method: Callable[..., Pipeline], value: Any, keys: dict[str, Any]) -> Pipeline:
    keys = dict(keys)
    renamed = {"layout": "input_layout"} if method is Pipeline.normalize else {}
    options = {
        option: keys.pop(name)
        for option in OPTION_NAMES
        if (name := renamed.get(option, option)) in keys
    }
    values = () if value is _NO_VALUE else (value,)
    return method(Pipeline(**options), *values, **keys)


def _apply(method: Callable[..., Pipeline], images: Any, value: Any, keys: Any) -> Any:
    out, on_error = keys.pop("out", None), keys.pop("on_error", None)
    call = (method, value, *keys.items())
    try:
        steps = _remembered[call]
    except (KeyError, TypeError):
        steps = None
    if steps is None:
        steps = _build(method, value, keys)
        if method is not Pipeline.kernel and _is_constant(call[1:]):
            if len(_remembered) >= _MOST_REMEMBERED:
                _remembered.clear()
            _remembered[call] = steps
    return steps(images, out=out, on_error=on_error)


def resize(image: Any, size: Size | Each, **keys: Unpack[_keys.ResizeCall]) -> Any:
    """Resize to (width, height), with Pillow's bytes. See `Pipeline.resize`."""
    return _apply(Pipeline.resize, image, size, keys)


def thumbnail(image: Any, size: Size | Each, **keys: Unpack[_keys.ThumbnailCall]) -> Any:
    """Shrink to fit (width, height), fastest from a file. See `Pipeline.thumbnail`."""
    return _apply(Pipeline.thumbnail, image, size, keys)


def crop(image: Any, size: Size | Each, **keys: Unpack[_keys.CropCall]) -> Any:
    """Cut out (width, height): centred, or `at` (x, y). See `Pipeline.crop`."""
    return _apply(Pipeline.crop, image, size, keys)


def flip(
    image: Any, direction: Literal["horizontal", "vertical"] | Each, **keys: Unpack[_keys.Call]
) -> Any:
    """Swap left and right, or top and bottom."""
    return _apply(Pipeline.flip, image, direction, keys)


def rotate(image: Any, degrees: float | Each, **keys: Unpack[_keys.RotateCall]) -> Any:
    """Turn anticlockwise about the centre. See `Pipeline.rotate`."""
    return _apply(Pipeline.rotate, image, degrees, keys)


def affine(image: Any, matrix: Any, **keys: Unpack[_keys.AffineCall]) -> Any:  # type: ignore[misc]
    """Move (x, y) to (Ax + By + C, Dx + Ey + F). See `Pipeline.affine`."""
    return _apply(Pipeline.affine, image, matrix, keys)


def perspective(image: Any, corners: Any, **keys: Unpack[_keys.TransformCall]) -> Any:
    """Straighten a quadrilateral. Its four (x, y) go clockwise from the top left."""
    return _apply(Pipeline.perspective, image, corners, keys)


def transform(image: Any, coefficients: Any, **keys: Unpack[_keys.TransformCall]) -> Any:
    """Warp as Pillow's `Image.transform` does, by its six or eight coefficients."""
    return _apply(Pipeline.transform, image, coefficients, keys)


def gray(
    image: Any,
    weights: Literal["bt601", "bt709", "average"] | Each = "bt601",
    **keys: Unpack[_keys.Call],
) -> Any:
    """Make one channel, plus alpha if there was one. The default is Pillow's."""
    return _apply(Pipeline.gray, image, weights, keys)


def convolve(image: Any, mask: Any, **keys: Unpack[_keys.ConvolveCall]) -> Any:
    """Convolve with rows of numbers, a file of them, or a named mask. See `Pipeline.convolve`."""
    return _apply(Pipeline.convolve, image, mask, keys)


def box_blur(image: Any, radius: int | Each, **keys: Unpack[_keys.BoxBlurCall]) -> Any:
    """Take the exact mean of a square, at a cost that does not grow with its radius."""
    return _apply(Pipeline.box_blur, image, radius, keys)


def blur(image: Any, sigma: float | Each, **keys: Unpack[_keys.BlurCall]) -> Any:
    """Blur with a Gaussian."""
    return _apply(Pipeline.blur, image, sigma, keys)


def separable(image: Any, weights: Any, **keys: Unpack[_keys.SeparableCall]) -> Any:
    """Filter by a row of weights times a column, with torchvision's bytes."""
    return _apply(Pipeline.separable, image, weights, keys)


def median(image: Any, radius: int | Each, **keys: Unpack[_keys.Call]) -> Any:
    """Take the median of a square, as Pillow's `MedianFilter(2 * radius + 1)` does."""
    return _apply(Pipeline.median, image, radius, keys)


def deskew(image: Any, most_degrees: float | Each = 15, **keys: Unpack[_keys.Call]) -> Any:
    """Turn a page so that its lines of text are level. One without lines stays as it is."""
    return _apply(Pipeline.deskew, image, most_degrees, keys)


def sharpen(image: Any, sigma: float | Each, **keys: Unpack[_keys.SharpenCall]) -> Any:
    """Add `amount` times the difference from a Gaussian blur, where it reaches `threshold`."""
    return _apply(Pipeline.sharpen, image, sigma, keys)


def threshold(image: Any, level: float | str | Each, **keys: Unpack[_keys.ThresholdCall]) -> Any:
    """Make black and white, at a level in the image's range, "N%", "otsu" or "sauvola"."""
    return _apply(Pipeline.threshold, image, level, keys)


def levels(
    image: Any, ends: Sequence[float] | Literal["auto"] | Each = "auto", **keys: Unpack[_keys.Call]
) -> Any:
    """Stretch the values (low, high) to black..white. "auto" takes the image's own."""
    return _apply(Pipeline.levels, image, ends, keys)


def brightness(image: Any, factor: float | Each, **keys: Unpack[_keys.Call]) -> Any:
    """Pillow's `ImageEnhance.Brightness`: 1 changes nothing, and 0 gives black."""
    return _apply(Pipeline.brightness, image, factor, keys)


def contrast(image: Any, factor: float | Each, **keys: Unpack[_keys.Call]) -> Any:
    """Pillow's `ImageEnhance.Contrast`: 0 gives the mean grey."""
    return _apply(Pipeline.contrast, image, factor, keys)


def saturation(image: Any, factor: float | Each, **keys: Unpack[_keys.Call]) -> Any:
    """Pillow's `ImageEnhance.Color`: 0 gives grey."""
    return _apply(Pipeline.saturation, image, factor, keys)


def sharpness(image: Any, factor: float | Each, **keys: Unpack[_keys.Call]) -> Any:
    """Pillow's `ImageEnhance.Sharpness`: 0 gives its SMOOTH filter."""
    return _apply(Pipeline.sharpness, image, factor, keys)


def hue(image: Any, turn: float | Each, **keys: Unpack[_keys.Call]) -> Any:
    """Turn the hue by -0.5 to 0.5 of the circle, as torchvision does for Pillow images."""
    return _apply(Pipeline.hue, image, turn, keys)


def invert(image: Any, **keys: Unpack[_keys.Call]) -> Any:
    """Make a negative: white less each colour."""
    return _apply(Pipeline.invert, image, _NO_VALUE, keys)


def posterize(image: Any, bits: int | Each, **keys: Unpack[_keys.Call]) -> Any:
    """Keep only the highest bits of each colour."""
    return _apply(Pipeline.posterize, image, bits, keys)


def solarize(image: Any, level: float | Each, **keys: Unpack[_keys.Call]) -> Any:
    """Invert the colours that reach a level."""
    return _apply(Pipeline.solarize, image, level, keys)


def equalize(image: Any, **keys: Unpack[_keys.Call]) -> Any:
    """Flatten each colour's histogram, as Pillow does."""
    return _apply(Pipeline.equalize, image, _NO_VALUE, keys)


def autocontrast(image: Any, **keys: Unpack[_keys.Call]) -> Any:
    """Stretch each colour by itself to 0..255, as Pillow does."""
    return _apply(Pipeline.autocontrast, image, _NO_VALUE, keys)


def table(image: Any, values: Any, **keys: Unpack[_keys.TableCall]) -> Any:
    """Look each colour up in 256 values, or in three rows of them: Pillow's `point`."""
    return _apply(Pipeline.table, image, values, keys)


def convert(image: Any, format: Any, **keys: Unpack[_keys.ConvertCall]) -> Any:
    """Change the pixel format to "ORDER:TYPE", "ORDER" or ":TYPE". See `Pipeline.convert`."""
    return _apply(Pipeline.convert, image, format, keys)


def flatten(image: Any, color: Colour | Each = "white", **keys: Unpack[_keys.Call]) -> Any:
    """Composite over a colour, and drop alpha."""
    return _apply(Pipeline.flatten, image, color, keys)


def srgb(image: Any, **keys: Unpack[_keys.Call]) -> Any:
    """Convert to sRGB from the profile of a file or a Pillow image."""
    return _NO_STEPS.srgb()(image, **keys)


def normalize(
    image: Any,
    model: Literal["imagenet", "clip"] | Each | None = None,
    **keys: Unpack[_keys.NormalizeCall],
) -> Any:
    """Make a model's input, (v/255 - mean) / std. See `Pipeline.normalize`.

    `layout` is this step's key, for the result; `input_layout` says how the input's axes lie.
    """
    return _apply(Pipeline.normalize, image, model, keys)


def kernel(image: Any, name: str, /, **keys: Any) -> Any:
    """Run your own OpenCL or CUDA kernel. See `Pipeline.kernel`."""
    return _apply(Pipeline.kernel, image, name, keys)


def read(file: Any, **keys: Unpack[_keys.Call]) -> Any:
    """Decode a path, a file's bytes or an open file, or a list of them, as a viewer shows it.

    The result is a NumPy array, H×W×C or H×W, unless `to` asks for another kind.
    """
    return _NO_STEPS(file, **keys)


def info(file: Any, **keys: Unpack[_keys.Options]) -> _files.Info:
    """Read only the header of a path, a file's bytes or an open file."""
    return _files.info(file, settings_for(**keys))


def write(path: Any, image: Any, format: str | None = None, **keys: Unpack[_keys.FileCall]) -> None:
    """Write a file, which appears whole or not at all. Its extension, or `format`, says how."""
    _NO_STEPS.save(image, path, format, **keys)


def encode(image: Any, format: str, **keys: Unpack[_keys.FileCall]) -> Any:
    """Give the bytes of a file in a format such as "png"; for a list of images, a list of them."""
    return _NO_STEPS.encode(image, format, **keys)
