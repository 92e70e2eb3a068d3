"""The array that holds a result."""

import functools
from typing import NamedTuple

from . import _core
from ._flags import BOOLEAN, DATA, WIDE


class Result(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    axes: str
    format: int
    flags: int

    @property
    def meaning(self) -> "_core.Meaning":
        return self.axes, self.format, self.flags

    @property
    def final_dtype(self) -> str:
        """The caller's, where the steps work in another."""
        if self.flags & BOOLEAN:
            return "bool"
        return self.dtype.replace("32", "64") if self.flags & WIDE else self.dtype

    def stacked(self, count: int) -> "Result":
        return Result((count, *self.shape), self.dtype, "n" + self.axes, self.format, self.flags)

    def unstacked(self) -> "Result":
        return Result(self.shape[1:], self.dtype, self.axes[1:], self.format, self.flags)


@functools.lru_cache(maxsize=1024)
def result_of(description: "_core.Description", keeps_kind: bool, max_pixels: int) -> Result:
    """The result has the input's axes, and those that the steps add.

    A picture that turns grey is H×W, as in NumPy, Pillow and OpenCV, unless it is planar or one
    of a batch, where the lone channel keeps the other axes from being misread.
    """
    given, given_channels, slices, height, width, channels, dtype, format, flags, planar = (
        description
    )
    if width * height * slices > max_pixels:  # the run would say so, but after the allocation
        raise _core.UnsupportedError(
            f"the result has {width * height * slices} pixels, over the limit of {max_pixels}: "
            "raise it with set_max_pixels()"
        )
    outer = "n" if "n" in given else "d" if "d" in given or slices > 1 else ""
    if "c" in given:
        has_channels = channels > 1 or given_channels == 1 or planar or bool(outer)
    else:
        has_channels = channels > 1 or (planar and not keeps_kind)
    if not has_channels:
        axes = outer + "hw"
    elif planar:
        axes = "cdhw" if outer == "d" else outer + "chw"
    else:
        axes = outer + "hwc"
    sides = {outer: slices, "h": height, "w": width, "c": channels}
    return Result(tuple(sides[axis] for axis in axes), dtype, axes, format, flags & ~DATA)
