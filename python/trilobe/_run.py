"""Sending inputs through steps, into arrays or files."""

import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from . import _core
from ._contexts import contexts
from ._inputs import FILES, kind_named, kind_of
from ._kinds import HOST, Kind
from ._paths import is_same_file
from ._results import Result, result_of
from ._settings import Settings


def _run_files(
    context: "_core.Context",
    steps: "_core.Steps",
    sources: list["_core.Source"],
    sinks: list["_core.Sink"],
) -> None:
    for message in _core.run_files(context, steps, sources, sinks):
        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_globals.get("__package__") == __package__:
            level, frame = level + 1, frame.f_back
        warnings.warn(message, stacklevel=level)


def _in_list(error: Exception, index: int) -> Exception:
    """The error, with the image's place in its list."""
    is_ours = type(error) in (TypeError, ValueError, _core.UnsupportedError)
    if not is_ours or str(error).startswith(f"image {index}: "):
        return error
    return type(error)(f"image {index}: {error}")


def _cuda_context(gpu: int, device: str | None) -> "_core.Context":
    name = f"cuda:{gpu}"
    if device not in (None, name, "cuda", "auto"):
        raise ValueError(f"an array is on {name}, so the steps cannot run on {device}")
    return contexts[name]


class Route:
    """Where a call runs, and what it gives back, as its first input and `out` decide."""

    __slots__ = (
        "context", "gpu", "is_planar", "kind", "lent_stream", "settings", "steps", "stream",
        "target", "target_gpu",
    )  # fmt: skip

    def __init__(self, steps: "_core.Steps", first: Any, settings: Settings, out: Any) -> None:
        self.steps = steps
        self.settings = settings
        self.kind = kind = kind_of(first)
        self.gpu = gpu = kind.gpu_of(first)
        if out is not None:
            if not hasattr(out, "shape") or (target := kind_of(out)) is FILES:
                raise TypeError(f"out must be an array or a tensor, not {type(out).__name__}")
            target_gpu = target.gpu_of(out)
        elif settings.to is None and kind.result_kind is kind:
            target, target_gpu = kind, gpu
        else:
            target = kind_named(settings.to) if settings.to else kind.result_kind
            target_gpu = target.home(gpu, settings.device)
        self.target, self.target_gpu = target, target_gpu
        self.is_planar = target.is_planar(settings.layout)
        # The result's framework gives the stream, and the input's must make its array ready there.
        self.stream: int | None = None
        self.lent_stream: int | None = None
        if target_gpu != HOST:
            self.context = _cuda_context(target_gpu, settings.device)
            self.stream = target.stream(target_gpu)
            if kind is not target and gpu != HOST:
                self.lent_stream = self.stream
        elif gpu != HOST:
            self.context = _cuda_context(gpu, settings.device)
            self.stream = kind.stream(gpu)
        else:
            self.context = contexts[settings.device]

    def open_all(self, items: Sequence[Any]) -> list[Any]:
        kind, context, settings, stream = self.kind, self.context, self.settings, self.lent_stream
        opened = []
        for index, item in enumerate(items):
            try:
                if kind_of(item) is not kind:
                    raise TypeError("a list must hold one kind of image")
                if kind.gpu_of(item) != self.gpu:
                    raise ValueError("a list's images must be on one device")
                opened.append(
                    FILES.open_as(item, settings, f"image {index}")
                    if kind is FILES
                    else kind.open(context, item, settings, stream)
                )
            except (TypeError, ValueError) as error:
                raise _in_list(error, index) from None
        return opened

    def results(self, inputs: list[Any]) -> list[Result]:
        results: list[Result] = []
        try:
            results.extend(map(self.result, inputs))
        except ValueError as error:
            raise _in_list(error, len(results)) from None
        return results

    def result(self, opened: Any) -> Result:
        if self.kind is FILES:
            description = _core.source_result(
                self.context, self.steps, opened, self.is_planar, self.settings.all_pages
            )
        else:
            description = _core.image_result(self.steps, opened, self.is_planar)
        return result_of(description, self.kind is self.target, contexts.max_pixels)

    def array_for(self, result: Result, out: Any) -> Any:
        if out is None:
            return self.target.empty(result, self.target_gpu)
        if kind_of(out) is not self.target or self.target.gpu_of(out) != self.target_gpu:
            raise TypeError("the arrays in out must be of one kind, on one device")
        if tuple(out.shape) != result.shape:
            raise ValueError(f"out has the shape {tuple(out.shape)}, but the result {result.shape}")
        return out

    def wrap(self, array: Any, result: Result) -> "_core.Image":
        exported = self.target.export(array, None)
        return _core.wrap(self.context, exported, result.axes, result.format, result.premultiplied)

    def run(self, inputs: list[Any], outputs: list["_core.Image"]) -> None:
        if self.kind is not FILES:
            _core.run_images(self.context, self.steps, inputs, outputs, self.stream)
            return
        # Each file has a stream of its own, and earlier work may still use the result's memory.
        if self.target_gpu != HOST:
            self.target.wait(self.target_gpu)
        sinks = [_core.sink(output, {"name": b"the result"}) for output in outputs]
        _run_files(self.context, self.steps, inputs, sinks)

    def run_one(self, item: Any, out: Any) -> tuple[Any, Result]:
        opened = self.kind.open(self.context, item, self.settings, self.lent_stream)
        result = self.result(opened)
        array = self.array_for(result, out)
        self.run([opened], [self.wrap(array, result)])
        return self.target.finish(array, result, item), result

    def sources(self, items: Sequence[Any]) -> list["_core.Source"]:
        """For runs that take no stream."""
        opened = self.open_all(items)
        if self.gpu != HOST:
            self.kind.wait(self.gpu)
        return opened if self.kind is FILES else [_core.source(image, {}) for image in opened]


def run_one(steps: "_core.Steps", item: Any, settings: Settings, out: Any) -> Any:
    return Route(steps, item, settings, out).run_one(item, out)[0]


def _run_stacked(route: Route, inputs: list[Any], result: Result, out: Any) -> Any:
    stacked = result.stacked(len(inputs))
    array = route.array_for(stacked, out)
    if "n" in result.axes or "d" in result.axes:
        outputs = [route.wrap(part, result) for part in array]
    else:
        outputs = _core.split(route.wrap(array, stacked))
    route.run(inputs, outputs)
    return array


def run_many(steps: "_core.Steps", items: Sequence[Any], settings: Settings, out: Any) -> Any:
    is_out_a_list = isinstance(out, list | tuple)
    if is_out_a_list and len(out) != len(items):
        raise ValueError(f"out has {len(out)} arrays, for {len(items)} images")
    if not items:
        return [] if out is None else out
    route = Route(steps, items[0], settings, out[0] if is_out_a_list else out)
    inputs = route.open_all(items)
    results = route.results(inputs)
    target: Kind = route.target
    if not is_out_a_list and len(set(results)) == 1 and target.stacks(results[0]):
        return _run_stacked(route, inputs, results[0], out)
    if out is not None and not is_out_a_list:
        raise ValueError("the results differ in shape or type, so out must be a list")
    arrays = list(map(route.array_for, results, out or [None] * len(items)))
    route.run(inputs, list(map(route.wrap, arrays, results)))
    return list(map(target.finish, arrays, results, items))


def _sink(path: Any, item: Any, settings: Settings, keys: dict[str, bytes]) -> "_core.Sink":
    """In a file's output, "{page}" is a number, unless the file's own name holds that text."""
    text, is_file = os.fsencode(path), kind_of(item) is FILES
    is_so_named = isinstance(item, str | os.PathLike) and b"{page}" in os.fsencode(item)
    if not settings.all_pages and (is_so_named or not is_file):
        text = text.replace(b"{page}", b"{{page}}")
    if hasattr(item, "fileno") and is_same_file(item, path):  # the library sees only its bytes
        keys = {**keys, "in-place": b"yes"}
    return _core.sink(text, keys)


def encode(
    steps: "_core.Steps",
    items: Sequence[Any],
    paths: Sequence[Any] | None,
    settings: Settings,
    keys: dict[str, bytes],
) -> list[bytes]:
    """Writes files, or gives their content if there are no paths."""
    if not items:
        return []
    sinks = [
        _core.sink(None, keys) if paths is None else _sink(paths[index], item, settings, keys)
        for index, item in enumerate(items)
    ]
    route = Route(steps, items[0], settings, None)
    _run_files(route.context, steps, route.sources(items), sinks)
    return [_core.take_bytes(sink) for sink in sinks] if paths is None else []


def explain(steps: "_core.Steps", item: Any, settings: Settings) -> str:
    route = Route(steps, item, settings, None)
    return _core.explain(route.context, steps, route.sources([item])[0])
