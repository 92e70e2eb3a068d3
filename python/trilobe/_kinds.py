"""Kinds of array: how each framework lends its memory, allocates and names its stream.

No framework but NumPy is imported before the caller uses it.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._results import Result
from ._settings import Settings

HOST = -1  # in place of a CUDA device's index
DLPACK_CUDA = (2, 13)  # plain and managed memory
DLPACK_DEFAULT_STREAM = 1
_PLANAR_LAYOUTS = frozenset(("chw", "nchw", "cdhw"))


class Kind:
    """NumPy's arrays, and all else that has the buffer protocol."""

    layout = "hwc"

    def __init__(self) -> None:
        self.result_kind: Kind = self

    def gpu_of(self, array: Any) -> int:
        return HOST

    def home(self, gpu: int, device: str | None) -> int:
        """Where a new array goes, when the input is on `gpu` and the call names `device`."""
        return HOST

    def stream(self, gpu: int) -> int:
        """The current one."""
        return 0

    def wait(self, gpu: int) -> None:
        """Until the current stream's work is done."""

    def export(self, array: Any, stream: int | None) -> Any:
        """A buffer or a DLPack capsule, to be used on the current stream or else on `stream`."""
        return array

    def export_new(self, array: Any) -> Any:
        """The same for an array of our own making, which needs no checks."""
        return self.export(array, None)

    def open(
        self, context: "_core.Context", array: Any, settings: Settings, stream: int | None
    ) -> Any:
        return _core.wrap(
            context,
            self.export(array, stream),
            settings.layout or self.layout,
            settings.format,
            settings.premultiplied,
        )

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

    def finish(self, array: Any, result: Result, original: Any) -> Any:
        """What the caller gets for a filled array."""
        return array


NUMPY = Kind()


class Foreign(Kind):
    """Any other array with DLPack. Its results are NumPy's."""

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


def _named_gpu(device: str | None) -> int | None:
    """The index in "cuda:N"; None for "cuda"; HOST for any other device."""
    family, _, index = (device or "").partition(":")
    return HOST if family != "cuda" else int(index) if index.isdecimal() else None


class Torch(Foreign):
    layout = "chw"

    def __init__(self) -> None:
        import torch
        import torch.utils.dlpack

        self.result_kind = self
        self.torch = torch
        self.host = torch.device("cpu")
        # A tensor's own __dlpack__ and torch.cuda.current_stream each cost more than a launch.
        self.to_dlpack = torch.utils.dlpack.to_dlpack
        self.export_new = self.to_dlpack  # type: ignore[method-assign]
        if raw_stream := getattr(torch._C, "_cuda_getCurrentRawStream", None):
            self.stream = raw_stream  # type: ignore[method-assign]

    def gpu_of(self, array: Any) -> int:
        return array.get_device() if array.is_cuda else HOST

    def home(self, gpu: int, device: str | None) -> int:
        index = _named_gpu(device) if gpu == HOST else gpu
        if index == HOST:
            return HOST
        try:
            self.torch.cuda.init()
        except (RuntimeError, AssertionError) as error:
            raise OSError(f"PyTorch cannot use {device}: {error}") from error
        return int(self.torch.cuda.current_device()) if index is None else index

    def stream(self, gpu: int) -> int:
        return int(self.torch.cuda.current_stream(gpu).cuda_stream)

    def wait(self, gpu: int) -> None:
        self.torch.cuda.current_stream(gpu).synchronize()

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
        device = self.host if gpu == HOST else torch.device("cuda", gpu)
        return functools.partial(torch.empty, *result.shape, dtype=dtype, device=device)


class CuPy(Foreign):
    def __init__(self) -> None:
        import cupy

        self.result_kind = self
        self.cupy = cupy

    def gpu_of(self, array: Any) -> int:
        return array.device.id  # type: ignore[no-any-return]

    def home(self, gpu: int, device: str | None) -> int:
        index = _named_gpu(device) if gpu == HOST else gpu
        return int(self.cupy.cuda.Device().id) if index is None or index == HOST else index

    def stream(self, gpu: int) -> int:
        return self.cupy.cuda.get_current_stream(gpu).ptr  # type: ignore[no-any-return]

    def wait(self, gpu: int) -> None:
        self.cupy.cuda.get_current_stream(gpu).synchronize()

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
