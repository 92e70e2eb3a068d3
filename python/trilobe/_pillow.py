"""Pillow's images: their memory on the way in, and their making on the way out."""

from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._flags import BOOLEAN, DATA, LABELS, PREMULTIPLIED
from ._kinds import Input, Kind
from ._program import Program
from ._results import Result
from ._settings import Settings, pixel_format


class Mode(NamedTuple):
    format: int
    flags: int = 0
    # Of 8-bit samples in Pillow's own memory, where a pixel of several takes four bytes.
    channels: int = 0
    channel_stride: int = 1


MODES = {
    "L": Mode(pixel_format("gray:unorm8"), 0, 1),
    "LA": Mode(pixel_format("graya:unorm8"), 0, 2, 3),
    "La": Mode(pixel_format("graya:unorm8"), PREMULTIPLIED, 2, 3),
    "RGB": Mode(pixel_format("rgb:unorm8"), 0, 3),
    "RGBX": Mode(pixel_format("rgbx:unorm8"), 0, 4),
    "RGBA": Mode(pixel_format("rgba:unorm8"), 0, 4),
    "RGBa": Mode(pixel_format("rgba:unorm8"), PREMULTIPLIED, 4),
    "I;16": Mode(pixel_format("gray:unorm16")),
    "I": Mode(pixel_format("gray:sint32")),
    "F": Mode(pixel_format("gray:float")),
}
MODE_NAMES = {(mode.format, mode.flags): name for name, mode in MODES.items()}
# These go through the steps as another mode's bytes.
_DISGUISES = {
    "P": "L", "PA": "LA", "CMYK": "RGBA", "YCbCr": "RGB", "HSV": "RGB", "LAB": "RGB",
}  # fmt: skip
_GRAY_MODES = ("1", "L", "LA", "La", "I", "F", "I;16", "I;16B", "I;16L", "I;16N")


def _mode_name(result: Result) -> str | None:
    is_picture = result.axes in ("hw", "hwc")
    return MODE_NAMES.get((result.format, result.flags & PREMULTIPLIED)) if is_picture else None


class Like(NamedTuple):
    """The image that a result comes from."""

    image: Any
    was_made_srgb: bool


class Pillow(Kind):
    rank = 0

    def __init__(self) -> None:
        from PIL import Image

        from . import _pillow_modes

        self.result_kind = self
        self.module = Image
        self.modes = _pillow_modes

    def open(
        self,
        context: "_core.Context",
        array: Any,
        program: Program,
        settings: Settings,
        stream: int | None,
        is_written: bool = False,
    ) -> Input:
        if settings.format or settings.flags & PREMULTIPLIED:
            raise ValueError("order and premultiplied describe arrays; a Pillow image has its mode")
        array.load()
        if min(array.size) == 0:
            raise ValueError("the image is empty")
        flags = settings.flags | (LABELS if settings.gives_indices else 0)
        gives_pillow = settings.to in (None, "pillow")
        image, program = self.modes.choose_mode(array, program, flags, is_written, gives_pillow)
        if isinstance(image, np.ndarray):
            pixels = _core.wrap(context, image, ("hwc", pixel_format("graya"), flags))
            image = array
        else:
            pixels = self.wrap(context, image, flags)
        is_made_srgb = "srgb" in program.names
        origin: Any = pixels
        if (is_written or is_made_srgb) and (profile := image.info.get("icc_profile")):
            origin = _core.source(pixels, {})
            _core.set_profile(origin, profile)
        return Input(program, origin, Like(image, is_made_srgb))

    def open_all(self, *_: Any) -> None:
        return None

    def takes_each(self, array: Any) -> bool:
        """The other modes depend on what the steps do."""
        return array.mode in MODES and "transparency" not in array.info

    def _can_lend(self, image: Any) -> bool:
        """Pillow 11.2 and later lend memory that is their own and has no gaps between rows."""
        return (
            hasattr(image, "__arrow_c_array__")
            and not image.readonly
            and self.module.core.get_alignment() == 1
        )

    def wrap(self, context: "_core.Context", image: Any, flags: int) -> "_core.Image":
        if image.mode == "1":
            image, flags = image.convert("L"), flags | BOOLEAN
        elif image.mode in _DISGUISES and image.mode != "P":
            flags |= DATA
        mode = MODES.get(_DISGUISES.get(image.mode, image.mode), MODES["I;16"])
        flags |= mode.flags
        if mode.channels and self._can_lend(image):
            try:
                _, capsule = image.__arrow_c_array__()
                return _core.wrap_arrow(
                    capsule, image.size, mode.channels, mode.channel_stride, mode.format, flags
                )
            except ValueError:  # a large image lies in several blocks
                pass
        return _core.wrap(context, self._copy(image, mode), ("hwc", mode.format, flags))

    def _copy(self, image: Any, mode: Mode) -> Any:
        if not mode.channels:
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

    def _in_mode_of(self, original: Any, image: Any, array: Any) -> Any:
        if original.mode.startswith("I;16") and image.mode == "I;16":
            order = ">" if original.mode == "I;16B" else "<"
            return self.module.frombytes(original.mode, image.size, array.astype(order + "u2"))
        if original.mode in self.modes.INDEXED:
            palette = original.palette.mode
            image.putpalette(original.getpalette(palette), palette)
        elif original.mode in _DISGUISES:
            return self.module.merge(original.mode, image.split())
        return image

    def finish(self, array: Any, result: Result, like: Any) -> Any:
        name = _mode_name(result)
        if name is None:
            return self.restore(array, result)
        image = self.module.frombytes(name, result.shape[1::-1], array)
        if result.flags & BOOLEAN and name == "L":
            image = image.convert("1", dither=self.module.Dither.NONE)
        if not isinstance(like, Like):
            return image
        original = like.image
        image = self._in_mode_of(original, image, array)
        if original.mode == image.mode:
            image.info = original.info.copy()
        elif (original.mode in _GRAY_MODES) == (
            name in _GRAY_MODES
        ) and "icc_profile" in original.info:
            image.info["icc_profile"] = original.info["icc_profile"]
        if like.was_made_srgb:
            image.info.pop("icc_profile", None)
        return image
