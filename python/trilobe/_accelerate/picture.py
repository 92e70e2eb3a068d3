"""An image, with the steps that it is still to go through."""

from types import SimpleNamespace
from typing import Any, NamedTuple

import PIL

from .._text import PILLOW_FILTERS

AS_PILLOW = "" if int(PIL.__version__.partition(".")[0]) >= 13 else ",match=pillow12"
AS_TORCHVISION = ",match=torchvision"


class NotFollowedError(ValueError):
    """The original has to do this itself."""


class Picture:
    """To a library's size functions, it looks like a C×H×W array or tensor on the host."""

    __slots__ = ("channels", "file", "height", "origin", "steps", "width")
    ndim = 3
    device = SimpleNamespace(type="cpu")

    def __init__(
        self, origin: Any, file: Any, steps: str, width: int, height: int, channels: int
    ) -> None:
        self.origin, self.file, self.steps = origin, file, steps
        self.width, self.height, self.channels = width, height, channels

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.channels, self.height, self.width

    def size(self) -> tuple[int, int, int]:
        return self.shape

    def __getitem__(self, index: tuple[Any, ...]) -> "Picture":
        top, bottom, _ = index[-2].indices(self.height)
        left, right, _ = index[-1].indices(self.width)
        return self.cut(left, top, right - left, bottom - top)

    def then(self, step: str, width: int = 0, height: int = 0, channels: int = 0) -> "Picture":
        """A number that is 0 stays as it was."""
        return Picture(
            self.origin,
            self.file,
            f"{self.steps} {step}",
            width or self.width,
            height or self.height,
            channels or self.channels,
        )

    def in_colour(self) -> "Picture":
        return self if self.channels == 3 else self.then("--convert rgb", channels=3)

    def resized(self, width: int, height: int, filter: str, match: str) -> "Picture":
        if width == self.width and height == self.height:
            return self
        if width < 1 or height < 1:
            raise NotFollowedError(f"a resize to {width}x{height} leaves nothing")
        return self.then(f"--resize {width}x{height},filter={filter}{match}", width, height)

    def resized_by_pillow(self, width: int, height: int, resample: int) -> "Picture":
        return self.resized(width, height, PILLOW_FILTERS[resample], AS_PILLOW)

    def cut(self, x: int, y: int, width: int, height: int, outside: str = "fill=0") -> "Picture":
        """It may reach past the image, where the key `outside` says what there is."""
        if width < 1 or height < 1:
            raise NotFollowedError(f"a crop to {width}x{height} leaves nothing")
        if x < 0 or y < 0 or x + width > self.width or y + height > self.height:
            return self.then(f"--crop {width}x{height}{x:+}{y:+},{outside}", width, height)
        if width == self.width and height == self.height:
            return self
        return self.then(f"--crop {width}x{height}+{x}+{y}", width, height)

    def padded(self, margins: Any, outside: str = "fill=0") -> "Picture":
        """By one number; by two, across and down; or at the left, top, right and bottom."""
        sides = list(margins) if isinstance(margins, list | tuple) else [margins]
        left, top, right, bottom = map(int, sides * (4 // len(sides)))
        width, height = left + self.width + right, top + self.height + bottom
        return self.cut(-left, -top, width, height, outside)

    def centred(self, width: int, height: int, outside: str = "fill=0") -> "Picture":
        """On a larger canvas, with the odd pixel at the right and the bottom."""
        left, top = (width - self.width) // 2, (height - self.height) // 2
        return self.cut(-left, -top, width, height, outside)


class Canvas(NamedTuple):
    """A picture on black. Its margins are made apart, so that a resize can write the rest."""

    picture: Picture
    left: int
    top: int
    width: int
    height: int

    def margins(self) -> list[tuple[int, int, int, int]]:
        """The x, y, width and height of each."""
        inner, left, top, width, height = self
        right, bottom = left + inner.width, top + inner.height
        sides = (0, top, left, inner.height), (right, top, width - right, inner.height)
        ends = (0, 0, width, top), (0, bottom, width, height - bottom)
        return [margin for margin in (*sides, *ends) if all(margin[2:])]
