"""Sending inputs through steps, into arrays or files."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from . import _core
from ._contexts import contexts
from ._flags import PREMULTIPLIED
from ._inputs import FILES, kind_named, kind_of
from ._kinds import HOST, Input, Kind
from ._paths import is_same_file
from ._pillow import Pillow
from ._program import NO_STEPS, Program
from ._results import Result, result_of
from ._settings import Settings, settings_for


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


def _groups(inputs: Sequence[Input]) -> dict[tuple[Program, bool], list[int]]:
    """The places of those that can run together, by their steps and whether they are sources."""
    groups: dict[tuple[Program, bool], list[int]] = {}
    for index, opened in enumerate(inputs):
        groups.setdefault((opened.program, opened.source is not None), []).append(index)
    return groups


def _source_of(opened: Input) -> "_core.Source":
    image: Any = opened.image
    return opened.source or _core.source(image, {})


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
        "context", "gpu", "is_planar", "kind", "lent_stream", "program", "settings", "stream",
        "target", "target_gpu",
    )  # fmt: skip

    def __init__(self, program: Program, first: Any, settings: Settings, out: Any) -> None:
        self.program = program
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

    def open_all(self, items: Sequence[Any], is_written: bool = False) -> list[Input]:
        kind, program, settings = self.kind, self.program, self.settings
        opened = []
        for index, item in enumerate(items):
            try:
                if kind_of(item) is not kind:
                    raise TypeError("a list must hold one kind of image")
                if kind.gpu_of(item) != self.gpu:
                    raise ValueError("a list's images must be on one device")
                opened.append(
                    Input(program, source=FILES.open_as(item, settings, f"image {index}"))
                    if kind is FILES
                    else kind.open(
                        self.context, item, program, settings, self.lent_stream, is_written
                    )
                )
            except (TypeError, ValueError) as error:
                raise _in_list(error, index) from None
        return opened

    def _describe(self, opened: Input) -> Result:
        steps = opened.program.handle
        if opened.image:
            description = _core.image_result(steps, opened.image, self.is_planar)
        else:
            description = _core.source_result(
                self.context, steps, _source_of(opened), self.is_planar, self.settings.all_pages
            )
        return result_of(description, self.kind is self.target, contexts.max_pixels)

    def plan(self, opened: Input) -> tuple[Input, Result]:
        """An array cannot say that it is premultiplied, so it is only if the caller said so."""
        result = self._describe(opened)
        if result.flags & ~self.settings.flags & PREMULTIPLIED and not (
            self.kind is self.target and not self.target.stacks(result)
        ):
            opened = opened._replace(program=opened.program.straightened)
            return opened, self._describe(opened)
        return opened, result

    def plan_all(self, inputs: list[Input]) -> list[Result]:
        results = []
        for index, opened in enumerate(inputs):
            try:
                inputs[index], result = self.plan(opened)
            except ValueError as error:
                raise _in_list(error, index) from None
            results.append(result)
        return results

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

    def finish(self, array: Any, result: Result, like: Any, out: Any) -> Any:
        if out is None:
            return self.target.finish(array, result, like)
        if array is not out:
            out[...] = self.target.restore(array, result)
        return out

    def wrap(self, array: Any, result: Result) -> "_core.Image":
        return _core.wrap(self.context, self.target.export(array, None), result.meaning)

    def run(self, inputs: list[Input], outputs: list["_core.Image"]) -> None:
        for (program, are_sources), places in _groups(inputs).items():
            chosen = [outputs[place] for place in places]
            if not are_sources:
                images: list[Any] = [inputs[place].image for place in places]
                _core.run_images(self.context, program.handle, images, chosen, self.stream)
                continue
            # Each file has a stream of its own, and earlier work may still use the result's memory.
            if self.target_gpu != HOST:
                self.target.wait(self.target_gpu)
            sinks = [_core.sink(output, {"name": b"the result"}) for output in chosen]
            sources = [_source_of(inputs[place]) for place in places]
            _run_files(self.context, program.handle, sources, sinks)
        if self.lent_stream is not None:
            self.target.hold(inputs, self.target_gpu)

    def run_one(self, item: Any, out: Any) -> tuple[Any, Input, Result]:
        opened = self.kind.open(self.context, item, self.program, self.settings, self.lent_stream)
        opened, result = self.plan(opened)
        array = self.array_for(result, out)
        self.run([opened], [self.wrap(array, result)])
        return self.finish(array, result, opened.like, out), opened, result

    def open_to_write(self, items: Sequence[Any]) -> list[Input]:
        """For runs that take no stream."""
        inputs = self.open_all(items, is_written=True)
        if self.gpu != HOST:
            self.kind.wait(self.gpu)
        for index, item in enumerate(items):
            if isinstance(self.kind, Pillow) and item.mode == "P":
                inputs[index] = self._with_palette(item) or inputs[index]
        return inputs

    def _with_palette(self, image: Any) -> Input | None:
        """The library takes palettes only from files."""
        result = run_one(self.program, image, settings_for(device=self.settings.device), None)
        if getattr(result, "mode", None) != "P":
            return None
        file = io.BytesIO()
        result.save(file, "png", compress_level=0)
        return Input(NO_STEPS, source=_core.source(file.getvalue(), {}))


def run_one(program: Program, item: Any, settings: Settings, out: Any) -> Any:
    return Route(program, item, settings, out).run_one(item, out)[0]


def _run_stacked(route: Route, inputs: list[Input], result: Result, out: Any) -> Any:
    stacked = result.stacked(len(inputs))
    array = route.array_for(stacked, out)
    if "n" in result.axes or "d" in result.axes:
        outputs = [route.wrap(part, result) for part in array]
    else:
        outputs = _core.split(route.wrap(array, stacked))
    route.run(inputs, outputs)
    return route.finish(array, stacked, inputs[0].like, out)


def run_many(program: Program, items: Sequence[Any], settings: Settings, out: Any) -> Any:
    is_out_a_list = isinstance(out, list | tuple)
    if is_out_a_list and len(out) != len(items):
        raise ValueError(f"out has {len(out)} arrays, for {len(items)} images")
    if not items:
        return [] if out is None else out
    route = Route(program, items[0], settings, out[0] if is_out_a_list else out)
    inputs = route.open_all(items)
    results = route.plan_all(inputs)
    target: Kind = route.target
    if not is_out_a_list and len(set(results)) == 1 and target.stacks(results[0]):
        return _run_stacked(route, inputs, results[0], out)
    if out is not None and not is_out_a_list:
        raise ValueError("the results differ in shape or type, so out must be a list")
    outs = out or [None] * len(items)
    arrays = list(map(route.array_for, results, outs))
    route.run(inputs, list(map(route.wrap, arrays, results)))
    return list(map(route.finish, arrays, results, (opened.like for opened in inputs), outs))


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
    program: Program,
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
    route = Route(program, items[0], settings, None)
    inputs = route.open_to_write(items)
    for (steps, _), places in _groups(inputs).items():
        sources = [_source_of(inputs[place]) for place in places]
        _run_files(route.context, steps.handle, sources, [sinks[place] for place in places])
    return [_core.take_bytes(sink) for sink in sinks] if paths is None else []


def explain(program: Program, item: Any, settings: Settings) -> str:
    route = Route(program, item, settings, None)
    opened = route.open_all([item])[0]
    return _core.explain(route.context, opened.program.handle, _source_of(opened))
