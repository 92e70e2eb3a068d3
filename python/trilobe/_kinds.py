"""Kinds of array: how each framework lends its memory, allocates and names its stream.

No framework but NumPy is imported before the caller uses it.
"""

import contextlib
import functools
import operator
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._flags import BOOLEAN, DATA, LABELS, LAYOUT_IS_GUESSED, WIDE
from ._program import Program, for_masks, for_tensors
from ._results import Result
from ._settings import Settings

HOST = -1  # in place of a CUDA device's index
DLPACK_CUDA = (2, 13)  # plain and managed memory
DLPACK_DEFAULT_STREAM = 1
_NARROWED = ("bool", "int64", "uint64", "float64")
_PLANAR_LAYOUTS = frozenset(("chw", "nchw", "cdhw"))


class Input(NamedTuple):
    """One image of a call, made ready."""

    program: Program
    origin: "_core.Image | _core.Source"
    """A source for a file, or for an image whose profile counts."""
    like: Any = None
    """What the result is to resemble."""
    meaning: "_core.Meaning | None" = None
    """Of an array that was taken as it is."""


@functools.cache
def _waiter() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "trilobe")


class Kind:
    """NumPy's arrays, and all else that has the buffer protocol."""

    layout = "hwc"
    rank = 1
    """In a list of several kinds, the highest gives the result's."""

    def __init__(self) -> None:
        self.result_kind: Kind = self

    def gpu_of(self, array: Any) -> int:
        return HOST

    def gpus_of(self, arrays: Sequence[Any]) -> set[int]:
        return set(map(self.gpu_of, arrays))

    def home(self, gpu: int, device: str | None) -> int:
        """Where a new array goes, when the input is on `gpu` and the call names `device`."""
        return HOST

    def stream(self, gpu: int) -> int:
        """The current one."""
        return 0

    def export(self, array: Any, stream: int | None) -> Any:
        """A buffer or a DLPack capsule, to be used on the current stream or else on `stream`."""
        return array

    def export_all(self, arrays: Sequence[Any], stream: int | None) -> list[Any]:
        return [self.export(array, stream) for array in arrays]

    def export_new(self, array: Any) -> Any:
        """The same for an array of our own making, which needs no checks."""
        return self.export(array, None)

    def event(self, gpu: int) -> Any:
        """One that follows the current stream's work; None while a graph is captured."""

    def hold(self, items: Any, gpu: int) -> None:
        """Keeps another framework's arrays until the current stream is done with them."""
        if event := self.event(gpu):
            _waiter().submit(lambda _: event.synchronize(), items)

    def dtype_of(self, array: Any) -> str:
        return str(getattr(array, "dtype", ""))

    def cast(self, array: Any, dtype: str) -> Any:
        return array.astype(dtype)

    def _narrowed(self, array: Any) -> tuple[Any, int]:
        """The array in a type that the steps have, and the flags that remember its own."""
        dtype = self.dtype_of(array)
        if dtype == "bool":
            return self.cast(array, "uint8") * 255, LABELS | BOOLEAN
        if dtype == "float64":
            return self.cast(array, "float32"), 0
        if dtype not in ("int64", "uint64"):
            return array, 0
        narrow = self.cast(array, dtype.replace("64", "32"))
        if (self.cast(narrow, dtype) != array).any():
            raise ValueError("the array has integers that need over 32 bits")
        return narrow, LABELS | WIDE

    def suit(self, array: Any, program: Program) -> tuple[Program, int]:
        """The steps as this array needs them, and its flags."""
        return program, 0

    def open(
        self,
        context: "_core.Context",
        array: Any,
        program: Program,
        settings: Settings,
        stream: int | None,
        is_written: bool = False,
    ) -> Input:
        program, flags = self.suit(array, program)
        samples, of_type = self._narrowed(array)
        meaning = self._meaning(settings, flags, of_type)
        image = _core.wrap(context, self.export(samples, stream), meaning)
        return Input(program, image, array, meaning if samples is array else None)

    def _meaning(self, settings: Settings, flags: int, of_type: int) -> "_core.Meaning":
        flags |= settings.flags
        if not (settings.layout or settings.format or flags & DATA):
            flags |= LAYOUT_IS_GUESSED
        return settings.layout or self.layout, settings.format, flags | of_type

    def open_all(
        self,
        context: "_core.Context",
        arrays: Sequence[Any],
        program: Program,
        settings: Settings,
        stream: int | None,
    ) -> tuple[Program, list[Any]] | None:
        """A quicker `open` for many of one class. It may raise, or give None, if they differ."""
        if self.dtype_of(arrays[0]) in _NARROWED:
            return None
        program, flags = self.suit(arrays[0], program)
        meaning = self._meaning(settings, flags, 0)
        return program, _core.wrap_all(context, self.export_all(arrays, stream), meaning)

    def takes_each(self, array: Any) -> bool:
        """Whether `open` can suit steps to it that have an `Each`."""
        return True

    def empty(self, result: Result, gpu: int) -> Any:
        if result.dtype == "bfloat16":
            raise TypeError("NumPy has no bfloat16: ask for a tensor with to='torch'")
        return np.empty(result.shape, result.dtype)

    def allocator(self, result: Result, gpu: int) -> Callable[[], Any]:
        """A quicker `empty`, for a result that it has made before. It may raise RuntimeError."""
        return functools.partial(np.empty, result.shape, np.dtype(result.dtype))

    def is_planar(self, layout: str | None) -> bool:
        """Whether a result has its channels first, unless a step chooses."""
        return (layout or self.layout) in _PLANAR_LAYOUTS

    def stacks(self, result: Result) -> bool:
        return True

    def restore(self, array: Any, result: Result) -> Any:
        """A filled array, in the caller's type."""
        if result.flags & BOOLEAN:
            return array > 127
        return self.cast(array, result.final_dtype) if result.flags & WIDE else array

    def finish(self, array: Any, result: Result, like: Any) -> Any:
        """What the caller gets for it."""
        return self.restore(array, result)


NUMPY = Kind()


class Foreign(Kind):
    """An array with DLPack. Its results are NumPy's."""

    def __init__(self) -> None:
        self.result_kind = NUMPY

    def gpu_of(self, array: Any) -> int:
        family, index = array.__dlpack_device__()
        return int(index) if family in DLPACK_CUDA else HOST

    def export(self, array: Any, stream: int | None) -> Any:
        is_on_host = self.gpu_of(array) == HOST
        keys = {} if is_on_host else {"stream": stream or DLPACK_DEFAULT_STREAM}
        with contextlib.suppress(TypeError):  # from an older producer
            return array.__dlpack__(max_version=(1, 0), **keys)
        return array.__dlpack__(**keys)


class Other(Foreign):
    """An array of a framework that we do not know, which NumPy converts where that is needed."""

    def _narrowed(self, array: Any) -> tuple[Any, int]:
        needs_cast = self.dtype_of(array) in _NARROWED
        if needs_cast and self.gpu_of(array) == HOST:
            return super()._narrowed(np.from_dlpack(array))
        return array, 0


def named_gpu(device: str | None) -> int | None:
    """The index in "cuda:N"; None for "cuda"; HOST for any other device."""
    family, _, index = (device or "").partition(":")
    return HOST if family != "cuda" else int(index) if index.isdecimal() else None


def _is_of_torchvision(array: Any, name: str) -> bool:
    return isinstance(array, getattr(sys.modules.get("torchvision.tv_tensors"), name, ()))


class Torch(Foreign):
    layout = "chw"
    rank = 3

    def __init__(self) -> None:
        import torch
        import torch.utils.dlpack

        self.result_kind = self
        self.torch = torch
        self.devices = functools.cache(
            lambda gpu: torch.device("cpu") if gpu == HOST else torch.device("cuda", gpu)
        )
        # A tensor's own __dlpack__ and torch.cuda.current_stream each cost more than a launch.
        self.to_dlpack = torch.utils.dlpack.to_dlpack
        self.export_new = self.to_dlpack  # type: ignore[method-assign]
        if raw_stream := getattr(torch._C, "_cuda_getCurrentRawStream", None):
            self.stream = raw_stream  # type: ignore[method-assign]

    def gpu_of(self, array: Any) -> int:
        return array.get_device() if array.is_cuda else HOST

    def gpus_of(self, arrays: Sequence[Any]) -> set[int]:
        gpus = set(map(self.torch.Tensor.get_device, arrays))
        return gpus if gpus == {self.gpu_of(arrays[0])} else super().gpus_of(arrays)

    def export_all(self, arrays: Sequence[Any], stream: int | None) -> list[Any]:
        needs_care = any(map(operator.attrgetter("requires_grad"), arrays)) or any(
            map(self.torch.Tensor.is_neg, arrays)
        )
        if stream is None and not needs_care:
            with contextlib.suppress(RuntimeError, BufferError):
                return list(map(self.to_dlpack, arrays))
        return super().export_all(arrays, stream)

    def home(self, gpu: int, device: str | None) -> int:
        index = named_gpu(device) if gpu == HOST else gpu
        if index == HOST:
            return HOST
        try:
            current = self.torch.cuda.current_device()  # which starts CUDA
        except (RuntimeError, AssertionError) as error:
            raise OSError(f"PyTorch cannot use {device}: {error}") from error
        return int(current) if index is None else index

    def stream(self, gpu: int) -> int:
        return int(self.torch.cuda.current_stream(gpu).cuda_stream)

    def event(self, gpu: int) -> Any:
        if self.torch.cuda.is_current_stream_capturing():
            return None
        return self.torch.cuda.current_stream(gpu).record_event(
            self.torch.cuda.Event(blocking=True)
        )

    def dtype_of(self, array: Any) -> str:
        return str(array.dtype).removeprefix("torch.")

    def cast(self, array: Any, dtype: str) -> Any:
        return array.to(getattr(self.torch, dtype))

    def suit(self, array: Any, program: Program) -> tuple[Program, int]:
        if _is_of_torchvision(array, "BoundingBoxes") or _is_of_torchvision(array, "KeyPoints"):
            raise TypeError(f"{type(array).__name__} are coordinates, and the steps take pixels")
        if _is_of_torchvision(array, "Mask"):
            return program.rewritten(for_masks), LABELS | DATA
        return program.rewritten(for_tensors), 0

    def finish(self, array: Any, result: Result, like: Any) -> Any:
        array = self.restore(array, result)
        return array.as_subclass(type(like)) if _is_of_torchvision(like, "Mask") else array

    def export(self, array: Any, stream: int | None) -> Any:
        if array.requires_grad:
            if self.torch.is_grad_enabled():
                raise ValueError("no gradient passes through the steps: detach() the tensor")
            array = array.detach()
        if array.is_neg():
            raise ValueError("the tensor is a negated view: resolve_neg() it")
        try:
            return self.to_dlpack(array) if stream is None else super().export(array, stream)
        except (RuntimeError, BufferError) as error:
            raise TypeError(f"this tensor cannot be an image: {error}") from error

    def empty(self, result: Result, gpu: int) -> Any:
        try:
            return self.allocator(result, gpu)()
        except RuntimeError as error:
            raise (MemoryError if "memory" in str(error) else OSError)(str(error)) from error

    def allocator(self, result: Result, gpu: int) -> Callable[[], Any]:
        torch, dtype = self.torch, getattr(self.torch, result.dtype)
        return functools.partial(torch.empty, *result.shape, dtype=dtype, device=self.devices(gpu))


class CuPy(Foreign):
    rank = 2

    def __init__(self) -> None:
        import cupy

        self.result_kind = self
        self.cupy = cupy

    def gpu_of(self, array: Any) -> int:
        return array.device.id  # type: ignore[no-any-return]

    def home(self, gpu: int, device: str | None) -> int:
        index = named_gpu(device) if gpu == HOST else gpu
        return int(self.cupy.cuda.Device().id) if index is None or index == HOST else index

    def stream(self, gpu: int) -> int:
        return self.cupy.cuda.get_current_stream(gpu).ptr  # type: ignore[no-any-return]

    def event(self, gpu: int) -> Any:
        stream = self.cupy.cuda.get_current_stream(gpu)
        with self.cupy.cuda.Device(gpu):
            is_capturing = stream.ptr and stream.is_capturing()
            return None if is_capturing else stream.record(self.cupy.cuda.Event(block=True))

    def export(self, array: Any, stream: int | None) -> Any:
        if stream is not None:
            return super().export(array, stream)
        try:
            return array.__dlpack__(stream=-1)  # which asks for no waiting
        except BufferError as error:
            raise TypeError(f"this array cannot be an image: {error}") from error

    def empty(self, result: Result, gpu: int) -> Any:
        if self.cupy.cuda.runtime.getDevice() == gpu:
            return self.cupy.empty(result.shape, result.dtype)
        with self.cupy.cuda.Device(gpu):
            return self.cupy.empty(result.shape, result.dtype)

    def allocator(self, result: Result, gpu: int) -> Callable[[], Any]:
        return functools.partial(self.empty, result, gpu)
