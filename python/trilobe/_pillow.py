"""Pillow's images."""

from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._kinds import Kind
from ._results import Result
from ._settings import Settings, pixel_format


class Mode(NamedTuple):
    format: int
    premultiplied: bool = False
    # Of 8-bit samples in Pillow's own memory, where a pixel of several takes four bytes.
    channels: int = 0
    channel_stride: int = 1


MODES = {
    "L": Mode(pixel_format("gray:unorm8"), False, 1),
    "LA": Mode(pixel_format("graya:unorm8"), False, 2, 3),
    "La": Mode(pixel_format("graya:unorm8"), True, 2, 3),
    "RGB": Mode(pixel_format("rgb:unorm8"), False, 3),
    "RGBX": Mode(pixel_format("rgbx:unorm8"), False, 4),
    "RGBA": Mode(pixel_format("rgba:unorm8"), False, 4),
    "RGBa": Mode(pixel_format("rgba:unorm8"), True, 4),
    "I;16": Mode(pixel_format("gray:unorm16")),
    "I": Mode(pixel_format("gray:sint32")),
    "F": Mode(pixel_format("gray:float")),
}
MODE_NAMES = {(mode.format, mode.premultiplied): name for name, mode in MODES.items()}


def _mode_name(result: Result) -> str | None:
    is_picture = result.axes in ("hw", "hwc")
    return MODE_NAMES.get((result.format, result.premultiplied)) if is_picture else None


def _in_known_mode(image: Any) -> Any:
    if image.mode in MODES or image.mode.startswith("I;16"):
        return image
    if image.mode == "1":
        return image.convert("L")
    has_alpha = "transparency" in image.info or image.mode == "PA"
    has_alpha |= image.mode == "P" and image.palette is not None and image.palette.mode == "RGBA"
    return image.convert("RGBA" if has_alpha else "RGB")


class Pillow(Kind):
    def __init__(self) -> None:
        from PIL import Image

        self.result_kind = self
        self.module = Image

    def _can_lend(self, image: Any) -> bool:
        """Pillow 11.2 and later lend memory that is their own and has no gaps between rows."""
        return (
            hasattr(image, "__arrow_c_array__")
            and not image.readonly
            and min(image.size) > 0
            and self.module.core.get_alignment() == 1
        )

    def open(
        self, context: "_core.Context", array: Any, settings: Settings, stream: int | None
    ) -> Any:
        if settings.format or settings.premultiplied:
            raise ValueError("order and premultiplied describe arrays; a Pillow image has its mode")
        array.load()
        image = _in_known_mode(array)
        mode = MODES.get(image.mode, MODES["I;16"])
        if mode.channels and self._can_lend(image):
            try:
                _, capsule = image.__arrow_c_array__()
                return _core.wrap_arrow(
                    capsule,
                    image.size,
                    mode.channels,
                    mode.channel_stride,
                    mode.format,
                    mode.premultiplied,
                )
            except ValueError:  # a large image lies in several blocks
                pass
        return _core.wrap(context, self._copy(image, mode), "hwc", mode.format, mode.premultiplied)

    def _copy(self, image: Any, mode: Mode) -> Any:
        if not mode.channels or min(image.size) == 0:
            samples = np.asarray(image)
            return samples.astype(samples.dtype.newbyteorder("="), copy=False)
        # Rows are pasted as they are, several times faster than np.asarray packs them.
        name, padding = ("L", ()) if mode.channels == 1 else ("RGBX", (4,))
        rows = np.empty((image.height, image.width, *padding), np.uint8)
        mapped = self.module.frombuffer(name, image.size, rows, "raw", name, 0, 1)
        mapped.im.paste(image.im, (0, 0, *image.size))
        return rows[..., :: mode.channel_stride][..., : mode.channels] if padding else rows

    def is_planar(self, layout: str | None) -> bool:
        return False

    def stacks(self, result: Result) -> bool:
        return _mode_name(result) is None

    def finish(self, array: Any, result: Result, original: Any) -> Any:
        name = _mode_name(result)
        if name is None:
            return array
        image = self.module.frombytes(name, result.shape[1::-1], array)
        if getattr(original, "mode", None) == name:
            image.info = original.info.copy()
        return image
