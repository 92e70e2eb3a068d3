"""Resize, rotate, filter and threshold images, with Pillow's bytes on every device.

    small = trilobe.resize(image, (width, height), filter="bicubic")
    steps = trilobe.Pipeline().resize((224, 224), filter="bilinear").normalize(mean=0.5, std=0.5)
    batch = steps(images)

Each step is a function, and a method of `Pipeline`, which runs several fused.
"""

from . import _core
from ._accelerate import accelerate
from ._contexts import Device, devices, set_max_pixels, set_threads
from ._core import FileError, UnsupportedError
from ._each import Each
from ._files import Info
from ._functions import (
    affine,
    autocontrast,
    blur,
    box_blur,
    brightness,
    contrast,
    convert,
    convolve,
    crop,
    deskew,
    encode,
    equalize,
    flatten,
    flip,
    gray,
    hue,
    info,
    invert,
    kernel,
    levels,
    median,
    normalize,
    perspective,
    posterize,
    read,
    resize,
    rotate,
    saturation,
    separable,
    sharpen,
    sharpness,
    solarize,
    srgb,
    table,
    threshold,
    thumbnail,
    transform,
    write,
)
from ._pipeline import Pipeline

__version__ = _core.version()

__all__ = [
    "Device", "Each", "FileError", "Info", "Pipeline", "UnsupportedError", "accelerate", "affine",
    "autocontrast", "blur", "box_blur", "brightness", "contrast", "convert", "convolve", "crop",
    "deskew", "devices", "encode", "equalize", "flatten", "flip", "gray", "hue", "info", "invert",
    "kernel", "levels", "median", "normalize", "perspective", "posterize", "read", "resize",
    "rotate", "saturation", "separable", "set_max_pixels", "set_threads", "sharpen", "sharpness",
    "solarize", "srgb", "table", "threshold", "thumbnail", "transform", "write",
]  # fmt: skip
