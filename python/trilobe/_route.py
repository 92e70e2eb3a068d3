"""Where a call runs, and what it gives back."""

import contextlib
from collections.abc import Collection
from typing import Any

from . import _core
from ._contexts import contexts
from ._inputs import Files, kind_named, kind_of
from ._kinds import HOST, NUMPY, Kind
from ._results import Result, result_of
from ._settings import Settings


def _cuda_context(gpu: int, device: str | None) -> "_core.Context":
    name = f"cuda:{gpu}"
    if device not in (None, name, "cuda", "auto"):
        raise ValueError(f"an array is on {name}, so the steps cannot run on {device}")
    return contexts[name]


def _result_kind(kinds: Collection[Kind]) -> Kind:
    """A list of several kinds gives tensors if it has one, and otherwise arrays."""
    results = {kind.result_kind for kind in kinds}
    return results.pop() if len(results) == 1 else max({NUMPY, *results}, key=lambda k: k.rank)


class Route:
    """It follows from the kinds of the inputs, the GPU that some are on, and `out`."""

    __slots__ = (
        "context", "is_planar", "keeps_kind", "settings", "stream", "stream_kind", "target",
        "target_gpu",
    )  # fmt: skip

    def __init__(self, places: Collection[tuple[Kind, int]], settings: Settings, out: Any) -> None:
        self.settings = settings = settings.resolved
        kinds = {kind for kind, _ in places}
        on_gpu, gpu = max(places, key=lambda place: place[1], default=(NUMPY, HOST))
        if out is not None:
            if not hasattr(out, "shape") or isinstance(target := kind_of(out), Files):
                raise TypeError(f"out must be an array or a tensor, not {type(out).__name__}")
            target_gpu = target.gpu_of(out)
        else:
            target = kind_named(settings.to) if settings.to else _result_kind(kinds)
            stays = settings.to is None and kinds == {target}
            target_gpu = gpu if stays else target.home(gpu, settings.device)
        self.target, self.target_gpu = target, target_gpu
        self.keeps_kind = kinds == {target}
        self.is_planar = target.is_planar(settings.layout)
        # The result's framework gives the stream, and an input's must make its array ready there.
        self.stream_kind, gpu = (target, target_gpu) if target_gpu != HOST else (on_gpu, gpu)
        self.stream_kind = getattr(self.stream_kind, "of_planes", self.stream_kind)
        self.context = (
            contexts[settings.device] if gpu == HOST else _cuda_context(gpu, settings.device)
        )
        self.stream = None if gpu == HOST else self.stream_kind.stream(gpu)

    def lent_stream(self, kind: Kind, gpu: int) -> int | None:
        return self.stream if gpu != HOST and kind is not self.stream_kind else None

    def result_of(self, description: "_core.Description") -> Result:
        return result_of(description, self.keeps_kind, contexts.max_pixels)

    def array_for(self, result: Result, out: Any) -> Any:
        """What the steps write to: `out`, unless they work in another type."""
        if out is None:
            return self.target.empty(result, self.target_gpu)
        if kind_of(out) is not self.target or self.target.gpu_of(out) != self.target_gpu:
            raise TypeError("the arrays in out must be of one kind, on one device")
        if tuple(out.shape) != result.shape:
            raise ValueError(f"out has the shape {tuple(out.shape)}, but the result {result.shape}")
        if result.final_dtype == result.dtype:
            return out
        if (dtype := self.target.dtype_of(out)) != result.final_dtype:
            raise ValueError(f"the array holds {dtype}, where {result.final_dtype} is needed")
        return self.target.empty(result, self.target_gpu)

    def arrays_for(self, result: Result, outs: list[Any]) -> list[Any]:
        if len(outs) > 1 and outs[0] is None:
            first = self.array_for(result, None)
            with contextlib.suppress(RuntimeError):
                allocate = self.target.allocator(result, self.target_gpu)
                return [first, *(allocate() for _ in outs[1:])]
        return [self.array_for(result, out) for out in outs]

    def wrap_all(self, arrays: list[Any], result: Result) -> "list[_core.Image]":
        return _core.wrap_all(self.context, self.target.export_all(arrays, None), result.meaning)

    def wrap(self, array: Any, result: Result) -> "_core.Image":
        return _core.wrap(self.context, self.target.export(array, None), result.meaning)

    def finish(self, array: Any, result: Result, like: Any, out: Any) -> Any:
        if out is None:
            return self.target.finish(array, result, like)
        if array is not out:
            out[...] = self.target.restore(array, result)
        return out
