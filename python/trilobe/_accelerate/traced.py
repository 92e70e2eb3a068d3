"""A Pillow image that notes what is done to it."""

import functools
from typing import Any

from PIL import Image, ImageFilter

from .._text import PILLOW_FILTERS
from .engine import Engine
from .picture import AS_TORCHVISION, Picture

_TRANSPOSES = {
    Image.Transpose.FLIP_LEFT_RIGHT: "--flip horizontal",
    Image.Transpose.FLIP_TOP_BOTTOM: "--flip vertical",
    Image.Transpose.ROTATE_180: "--rotate 180",
}
_COEFFICIENTS = {Image.Transform.AFFINE: 6, Image.Transform.PERSPECTIVE: 8}
_WARP_FILTERS = (Image.Resampling.NEAREST, Image.Resampling.BILINEAR, Image.Resampling.BICUBIC)


@functools.lru_cache(maxsize=1024)
def _table_step(levels: tuple[int, ...]) -> str:
    return "--table " + ":".join(map(str, levels[:256] if levels == levels[:256] * 3 else levels))


@functools.lru_cache(maxsize=64)
def fill_key(fill: Any, channels: int) -> str | None:
    """None for a colour that is not plain levels."""
    levels = fill if isinstance(fill, tuple) else (fill or 0,)
    is_plain = all(type(level) is int and 0 <= level <= 255 for level in levels)
    if is_plain and (len(levels) == channels or levels == (0,)):
        return "fill=" + ":".join(map(str, levels))
    return None


class Traced(Image.Image):  # type: ignore[misc]
    """Of mode RGB or L. Whatever needs its pixels gets them, and leaves an ordinary image."""

    palette = None

    def __init__(
        self, picture: Picture, engine: Engine, info: Any = None, is_tensor: bool = False
    ) -> None:
        self.picture, self.engine = picture, engine
        self.is_tensor = is_tensor
        """It stands for a tensor of bytes, which torchvision resizes in its own way."""
        self._size = picture.width, picture.height
        self._mode = "RGB" if picture.channels == 3 else "L"
        self.info = info or {}

    def load(self) -> Any:
        if self.is_tensor:
            raise ValueError("accelerate cannot follow this transform of a tensor")
        made = self.engine.to_pillow([self.picture])[0]
        made.info = dict(self.info)
        self.__dict__, self.__class__ = made.__dict__, Image.Image
        return made.load()

    def __getattr__(self, name: str) -> Any:
        """Pillow's other fields come with the pixels."""
        if name not in ("im", "_im", "readonly", "_readonly", "_exif"):
            raise AttributeError(name)
        self.load()
        return getattr(self, name)

    def of(self, picture: Picture) -> "Traced":
        return Traced(picture, self.engine, self.info, self.is_tensor)

    def then(self, step: str) -> "Traced":
        return Traced(self.picture.then(step), self.engine, self.info, self.is_tensor)

    def copy(self) -> "Traced":
        return self.of(self.picture)

    def convert(self, mode: Any = None, *more: Any, **keys: Any) -> Any:
        if more or keys or mode not in ("RGB", "L"):
            return Image.Image.convert(self, mode, *more, **keys)
        if mode == "L" and self.picture.channels == 3:
            return self.of(self.picture.then("--gray", channels=1))
        return self.of(self.picture.in_colour() if mode == "RGB" else self.picture)

    def crop(self, box: Any) -> Any:
        left, top, right, bottom = map(round, box)
        if right <= left or bottom <= top:
            return Image.Image.crop(self, box)
        return self.of(self.picture.cut(left, top, right - left, bottom - top))

    def resize(self, size: Any, resample: Any = None, *more: Any, **keys: Any) -> Any:
        if more or keys or resample is None:
            return Image.Image.resize(self, size, resample, *more, **keys)
        width, height = size
        if self.is_tensor:
            filter = PILLOW_FILTERS[resample]
            return self.of(self.picture.resized(width, height, filter, AS_TORCHVISION))
        return self.of(self.picture.resized_by_pillow(width, height, resample))

    def transpose(self, method: Any) -> Any:
        step = _TRANSPOSES.get(method)
        return self.then(step) if step else Image.Image.transpose(self, method)

    def transform(
        self,
        size: Any,
        method: Any,
        data: Any = None,
        resample: Any = Image.Resampling.NEAREST,
        fill: int = 1,
        fillcolor: Any = None,
    ) -> Any:
        outside = fill_key(fillcolor, self.picture.channels)
        if not (outside and fill and method in _COEFFICIENTS and resample in _WARP_FILTERS):
            return Image.Image.transform(self, size, method, data, resample, fill, fillcolor)
        numbers = ":".join([repr(float(number)) for number in data[: _COEFFICIENTS[method]]])
        width, height = size
        keys = f"size={width}x{height},filter={PILLOW_FILTERS[resample]},{outside}"
        return self.of(self.picture.then(f"--transform {numbers},{keys}", width, height))

    def point(self, lut: Any, mode: Any = None) -> Any:
        if callable(lut) and not isinstance(lut, Image.ImagePointHandler):
            lut = [round(lut(level)) for level in range(256)] * self.picture.channels
        if mode or not isinstance(lut, list) or len(lut) != 256 * self.picture.channels:
            return Image.Image.point(self, lut, mode)
        return self.then(_table_step(tuple(lut)))

    def filter(self, filter: Any) -> Any:
        radius = filter.radius if type(filter) is ImageFilter.GaussianBlur else None
        if not isinstance(radius, int | float) or radius < 0:
            return Image.Image.filter(self, filter)
        return self.then(f"--blur {float(radius)!r},match=pillow") if radius else self.copy()
