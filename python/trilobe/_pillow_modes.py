"""Which mode a Pillow image goes through the steps in. It keeps its own wherever they allow."""

import io
from typing import Any

import numpy as np
from PIL import Image, ImageColor

from . import _core
from ._program import Program, with_fills, without_scaling

INDEXED = ("P", "PA")
NOT_RGB = ("CMYK", "YCbCr", "HSV", "LAB")

_MOVES = frozenset(
    ("resize", "thumbnail", "crop", "flip", "rotate", "affine", "perspective", "transform")
)
_FILTERS = _MOVES | {"blur", "box-blur", "sharpen", "convolve", "separable", "median"}
_ORDERS_WITH_ALPHA = frozenset(("graya", "rgba", "bgra", "argb", "abgr", "ra", "a"))


def _takes_transparency(program: Program) -> bool:
    orders = {
        step.value.lower().partition(":")[0] for step in program.steps if step.name == "convert"
    }
    return "flatten" in program.names or bool(orders & _ORDERS_WITH_ALPHA)


def _shows_through(image: Any) -> bool:
    has_alpha = image.mode == "P" and image.palette is not None and image.palette.mode == "RGBA"
    return has_alpha or image.mode == "PA" or "transparency" in image.info


def only_moves(image: Any, program: Program, flags: int) -> bool:
    idle = {"flatten"} if not _shows_through(image) else set()
    idle |= set() if image.info.get("icc_profile") else {"srgb"}
    return program.names <= _MOVES | idle and _core.only_moves(program.handle, image.size, flags)


def _colour_of(fill: str, mode: str) -> tuple[int, ...] | None:
    """None for numbers that are the mode's own samples."""
    if fill[0] == "#" or fill[0].isalpha():
        return (0, 0, 0, 0) if fill.lower() == "transparent" else ImageColor.getrgb(fill)
    numbers = tuple(round(float(part)) for part in fill.split(":"))
    return numbers if mode in INDEXED and len(numbers) >= 3 else None


def _with_own_fills(image: Any, program: Program) -> tuple[Any, Program]:
    """Colours become the mode's samples; a palette that lacks one gains it."""
    samples: dict[str, str] = {}
    for fill in filter(None, (step.key("fill") for step in program.steps)):
        if not (colour := _colour_of(fill, image.mode)):
            continue
        if image.mode in INDEXED:
            image = image.copy()
            is_clear = colour[3:] == (0,) and isinstance(image.info.get("transparency"), int)
            index = (
                image.info["transparency"] if is_clear else image.palette.getcolor(colour, image)
            )
            image.putpalette(image.palette.tobytes(), image.palette.mode)
            samples[fill] = f"{index}:255" if image.mode == "PA" else str(index)
        else:
            pixel: Any = Image.new("RGB", (1, 1), colour[:3]).convert(image.mode).split()
            samples[fill] = ":".join(str(band.getpixel((0, 0))) for band in pixel)
    return image, program.rewritten(with_fills, tuple(samples.items())) if samples else program


def _as_shown(image: Any, uses_profile: bool) -> Any:
    if image.mode == "1":
        return image.convert("L")
    if image.mode == "CMYK" and uses_profile and (profile := image.info.get("icc_profile")):
        from PIL import ImageCms

        srgb = ImageCms.createProfile("sRGB")
        shown: Any = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
        shown.info.clear()
        return shown
    return image.convert("RGBA" if _shows_through(image) else "RGB")


def _with_key_as_alpha(image: Any) -> Any:
    """An image; or for 16 bits, where Pillow has no mode with alpha, an array."""
    if image.mode in ("L", "RGB"):
        return image.convert(image.mode + "A")
    if not image.mode.startswith("I;16"):
        return image
    gray = np.asarray(image).astype(np.uint16)
    return np.dstack((gray, (gray != image.info["transparency"]) * np.uint16(65535)))


def choose_mode(
    image: Any, program: Program, flags: int, is_written: bool, gives_pillow: bool
) -> tuple[Any, Program]:
    """The image to run, and its steps."""
    if image.mode == "1" and only_moves(image, program, flags):
        return image, program
    if not is_written and (
        only_moves(image, program, flags)
        if image.mode in INDEXED
        else image.mode in NOT_RGB and gives_pillow and program.names <= _FILTERS
    ):
        try:
            return _with_own_fills(image, program)
        except ValueError:  # the palette is full
            pass
    if image.mode in ("1", *INDEXED, *NOT_RGB):
        image = _as_shown(image, is_written or "srgb" in program.names)
    if "transparency" in image.info and (is_written or _takes_transparency(program)):
        return _with_key_as_alpha(image), program
    return image, program.rewritten(without_scaling) if image.mode == "I" else program
