"""Opens images as pictures, and makes their pixels."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from .. import _core
from .._batch import warn
from .._contexts import contexts
from .._inputs import Files, kind_named
from .._kinds import HOST, named_gpu
from .picture import NotFollowedError, Picture

FILE_TYPES = (str, bytes, os.PathLike, bytearray, memoryview)
LEVELS = np.arange(256, dtype=np.uint8)


def is_file(item: Any) -> bool:
    if isinstance(item, FILE_TYPES):
        return True
    return getattr(item, "ndim", 0) == 1 and str(item.dtype).endswith("uint8")


class Ending(NamedTuple):
    """The last steps, which all the pictures of a run share."""

    steps: "_core.Steps"
    dtype: str


def ending_of(steps: str, dtype: str) -> Ending:
    handle = _core.pipeline()
    _core.add_command(handle, steps.encode())
    return Ending(handle, dtype)


NO_ENDING = ending_of("", "uint8")
_TABLE_TYPES = {"uint8": "unorm8", "float32": "float", "float16": "half", "bfloat16": "bfloat16"}


def ramp(channels: int) -> Any:
    """Every level in every channel, C×1×256."""
    return np.tile(LEVELS, (channels, 1, 1))


def table_of(mapped: Any) -> Ending:
    """Does what the original did to a `ramp`. No order of operations can then differ from its."""
    dtype = str(mapped.dtype).removeprefix("torch.")
    if dtype not in _TABLE_TYPES:
        raise NotFollowedError(f"no step makes {dtype}")
    values = np.array(mapped.tolist()).reshape(-1, len(LEVELS))
    if dtype == "uint8" and (values == LEVELS).all():
        return NO_ENDING
    if not np.isfinite(values).all():
        raise NotFollowedError("the mean or deviation gives values that are not finite")
    numbers = ":".join(map(repr, values.ravel().tolist()))
    return ending_of(f"--table {numbers},type={_TABLE_TYPES[dtype]}", dtype)


class Reading(NamedTuple):
    """How the original reads files."""

    load: Callable[[Any], Any]
    """From a path or content to RGB: a Pillow image, or a C×H×W tensor."""
    orients: bool
    is_like_ours: bool = True
    reads_xmp: bool = False


def _with_content(file: Any) -> Any:
    if isinstance(file, str) and os.path.isfile(file):
        with open(file, "rb") as opened:
            return opened.read()
    return file if isinstance(file, str | bytes) else bytes(file)


def _hides_orientation(content: Any) -> bool:
    """Pillow also finds one in XMP, and in a PNG's texts."""
    if not isinstance(content, bytes):
        return False
    is_png = content.startswith(b"\x89PNG")
    marks = (b"XML:com.adobe.xmp", b"Raw profile type") if is_png else (b"tiff:Orientation",)
    return any(mark in content for mark in marks)


@functools.cache
def _worker() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "trilobe")


class Engine:
    """Its arrays are PyTorch's on a CUDA device, and otherwise NumPy's."""

    def __init__(self, device: str, reading: Reading) -> None:
        self.gpu, self.reading = HOST, reading
        self.pillow: Any = kind_named("pillow")
        if named_gpu(device) != HOST:
            self.tensors: Any = kind_named("torch")
            self.gpu = self.tensors.home(HOST, device)
            device = f"cuda:{self.gpu}"
        self.device = device
        self.home = "cpu" if self.gpu == HOST else device
        self.source_keys = {} if reading.orients else {"auto-orient": b"no"}
        contexts[device]

    @functools.cached_property
    def black(self) -> dict[int, Picture]:
        """One pixel, by its channels."""
        return {n: self.open(self.allocate((1, 1, n), "uint8", True), "hwc") for n in (1, 3)}

    # ---- Arrays -----------------------------------------------------------------------------

    def allocate(self, shape: Sequence[int], dtype: str, is_zeroed: bool = False) -> Any:
        if self.gpu == HOST and dtype != "bfloat16":
            # NumPy asks for huge pages, which spares most of the time that a fresh batch costs.
            return (np.zeros if is_zeroed else np.empty)(shape, dtype)
        torch = kind_named("torch").torch  # type: ignore[attr-defined]
        make = torch.zeros if is_zeroed else torch.empty
        return make(shape, dtype=getattr(torch, dtype), device=self.home)

    def wrap(self, array: Any, axes: str) -> "_core.Image":
        lent = array if isinstance(array, np.ndarray) else kind_named("torch").export_new(array)
        return _core.wrap(contexts[self.device], lent, (axes, 0, 0))

    def slices_of(self, batch: Any) -> list[Any]:
        return _core.split(self.wrap(batch, "nchw")) or []

    # ---- Opening ----------------------------------------------------------------------------

    def open(self, image: Any, axes: str = "chw") -> Picture:
        """A Pillow image of mode RGB or L; or an array or tensor of bytes."""
        if isinstance(image, Image.Image):
            image.load()
            (width, height), channels = image.size, len(image.mode)
        else:
            sides = dict(zip(axes, image.shape, strict=True))
            width, height, channels = sides["w"], sides["h"], sides["c"]
        if channels not in (1, 3) or not (width and height):
            raise NotFollowedError(f"an image is {width}x{height}, with {channels} channels")
        if isinstance(image, Image.Image):
            origin = self.pillow.wrap(contexts[self.device], image, 0)
        else:
            is_elsewhere = str(getattr(image, "device", "cpu")) not in ("cpu", self.home)
            origin = self.wrap(image.to(self.home) if is_elsewhere else image, axes)
        return Picture(origin, None, "", width, height, channels)

    def open_files(self, files: Sequence[Any]) -> list[Picture]:
        """As RGB. Those on which libraries differ are left to the original's loader."""
        reading = self.reading
        files = [file if type(file) is bytes else Files.origin_of(file) for file in files]
        if not reading.is_like_ours:
            return [self.open(reading.load(file)) for file in files]
        origins = list(map(_with_content, files)) if reading.reads_xmp else list(files)
        sources = _core.sources(origins, self.source_keys)
        sizes = _core.sizes(contexts[self.device], sources)
        return [
            Picture(source, file, "", *size).in_colour()
            if size and not (reading.reads_xmp and _hides_orientation(origin))
            else self.open(reading.load(file))
            for file, origin, source, size in zip(files, origins, sources, sizes, strict=True)
        ]

    # ---- Running ----------------------------------------------------------------------------

    def _call_for(self, pictures: Sequence[Picture], targets: list[Any], ending: Ending) -> Any:
        lines = tuple([picture.steps.encode() for picture in pictures])
        origins = [picture.origin for picture in pictures]
        stream = None if self.gpu == HOST else self.tensors.stream(self.gpu)
        return contexts[self.device], ending.steps, origins, targets, stream, True, lines

    def run(self, pictures: Sequence[Picture], targets: list[Any], ending: Ending) -> None:
        self._settle(
            pictures, targets, ending, _core.run(*self._call_for(pictures, targets, ending))
        )

    def start(
        self, pictures: Sequence[Picture], targets: list[Any], ending: Ending
    ) -> Callable[[], None]:
        """Runs on another thread, which needs no GIL meanwhile. Call the result to wait for it."""
        call: Any = *self._call_for(pictures, targets, ending), False
        future = _worker().submit(_core.run, *call)
        return lambda: self._settle(pictures, targets, ending, future.result())

    def _settle(
        self, pictures: Sequence[Picture], targets: list[Any], ending: Ending, outcome: Any
    ) -> None:
        messages, failures = outcome
        for message in messages:
            warn(message)
        for index, error in failures:
            failed = pictures[index]
            if failed.file is None or not isinstance(error, OSError):
                raise error
            # Other loaders make do with some damage that ours refuses.
            origin = self.open(self.reading.load(failed.file)).origin
            again = Picture(
                origin, None, failed.steps, failed.width, failed.height, failed.channels
            )
            self.run([again], [targets[index]], ending)

    def keep(self, pictures: Sequence[Picture]) -> list[Picture]:
        """Decodes and runs them now, for pictures of which several results are made."""
        kept = list(pictures)
        due = [index for index, each in enumerate(pictures) if each.steps or each.file is not None]
        for index in due:
            channels, height, width = pictures[index].shape
            kept[index] = self.open(self.allocate((height, width, channels), "uint8"), "hwc")
        if due:
            self.run([pictures[at] for at in due], [kept[at].origin for at in due], NO_ENDING)
        return kept

    def to_pillow(self, pictures: Sequence[Picture]) -> list[Any]:
        arrays = [np.empty((each.height, each.width, each.channels), "u1") for each in pictures]
        self.run(pictures, [self.wrap(array, "hwc") for array in arrays], NO_ENDING)
        return [Image.fromarray(each if each.shape[2] > 1 else each[..., 0]) for each in arrays]
