"""Video frames: planes of YUV, which become RGB as the first step reads them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._flags import DATA
from ._kinds import Input, Kind
from ._program import Program
from ._settings import Settings

_PACKED = ("yuyv", "uyvy")
# FFmpeg's names: ours, and whether chroma is halved across and down.
_AV_FORMATS = {
    "nv12": ("nv12", 1, 1),
    "nv21": ("nv21", 1, 1),
    "p010le": ("p010", 1, 1),
    "yuyv422": ("yuyv", 1, 0),
    "uyvy422": ("uyvy", 1, 0),
    "yuv420p": ("i420", 1, 1),
    "yuv422p": ("i422", 1, 0),
    "yuv444p": ("i444", 0, 0),
    "yuv420p10le": ("i010", 1, 1),
    "yuv422p10le": ("i210", 1, 0),
    "yuv444p10le": ("i410", 0, 0),
}
# By the numbers of ITU-T H.273, in which 2 is unmarked. FFmpeg also leaves 0 in frames of YUV.
_AV_MATRICES = {0: "bt601", 1: "bt709", 2: "bt601", 5: "bt601", 6: "bt601", 9: "bt2020"}
_AV_FULL_RANGE = 2


class Planes:
    """One frame, or a batch of them."""

    __slots__ = ("arrays", "keys", "name")

    def __init__(self, name: str, arrays: Sequence[Any], keys: str = "") -> None:
        self.name, self.arrays, self.keys = name, arrays, keys


def _array_of(plane: Any, shape: tuple[int, int], dtype: Any) -> Any:
    """The buffer of a plane that is upside down starts at its last row."""
    start = max(-plane.line_size, 0) * (shape[0] - 1)
    return np.ndarray(shape, dtype, plane, start, (plane.line_size, dtype.itemsize))


def planes_of_av(frame: Any, settings: Settings) -> Any:
    """Without a copy; or for a format that is no YUV of ours, PyAV's RGB."""
    given = frame.format.name
    if not (known := _AV_FORMATS.get(given.replace("yuvj", "yuv"))):
        return frame.to_ndarray(format="rgb24")
    name, across, down = known
    pairs, rows = (frame.width + across) >> across, (frame.height + down) >> down
    if name in _PACKED and frame.width % 2:
        return planes_of_av(frame.reformat(format="yuv422p"), settings)
    luma = (frame.height, frame.width * (2 if name in _PACKED else 1))
    chroma = (rows, pairs * (2 if len(frame.planes) == 2 else 1))
    dtype = np.dtype("uint16" if "10" in name else "uint8")
    arrays = [
        _array_of(plane, shape, dtype)
        for plane, shape in zip(frame.planes, (luma, chroma, chroma), strict=False)
    ]
    matrix = _AV_MATRICES.get(int(frame.colorspace)) or settings.options.get("matrix")
    if not matrix:
        raise ValueError(f"the frame's colorspace, {frame.colorspace}, is unknown: give a matrix")
    is_full = "yuvj" in given or int(frame.color_range) == _AV_FULL_RANGE
    keys = f",matrix={matrix}" + ",range=full" * is_full + ",siting=center" * ("yuvj" in given)
    return Planes(name, arrays, keys)


class Frames(Kind):
    """Planes whose arrays are of one kind."""

    def __init__(self, of_planes: Kind) -> None:
        self.of_planes, self.result_kind = of_planes, of_planes.result_kind

    def gpu_of(self, array: Planes) -> int:
        gpus = self.of_planes.gpus_of(array.arrays)
        if len(gpus) > 1:
            raise ValueError("a frame's planes must be on one device")
        return gpus.pop()

    def open(
        self,
        context: "_core.Context",
        array: Planes,
        program: Program,
        settings: Settings,
        stream: int | None,
        is_written: bool = False,
    ) -> Input:
        luma = array.arrays[0]
        has_channels = luma.ndim > 2 and luma.shape[-1] <= 1 + (array.name in _PACKED)
        outer = "n" * (luma.ndim - has_channels > 2)
        planes = tuple(
            _core.wrap(
                context,
                self.of_planes.export(plane, stream),
                (outer + ("hwc" if plane.ndim > len(outer) + 2 else "hw"), 0, DATA),
            )
            for plane in array.arrays
        )
        image = _core.wrap_frames(array.name + array.keys + settings.yuv_keys, planes)
        return Input(self.of_planes.suit(luma, program)[0], image)

    def open_all(self, *arguments: Any, **keys: Any) -> None:
        return None
