"""Sending inputs through steps, into arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._batch import Batch, OnError, distinct
from ._program import Program
from ._results import Result
from ._route import Route
from ._settings import Settings

_PROBE_SIDES = ((5, 7), (7, 5), (1000, 3001), (3000, 1001), (20011, 20021), (20021, 20011))


def run_one(batch: Batch, out: Any) -> tuple[Any, Result | None]:
    route = batch.open(out)
    array = None
    if result := batch.plan()[0]:
        array = route.array_for(result, out)
        batch.run([route.wrap(array, result)])
    batch.report()
    if batch.errors or not result:
        return None, None
    return route.finish(array, result, batch.likes[0], out), result


def _probe(route: Route, program: Program, channels: Sequence[int]) -> Result | None:
    """The result of an 8-bit image, if its shape is the same for all sizes and those channels."""
    probes = [
        np.broadcast_to(np.uint8(0), (*sides, count))
        for count in channels
        for sides in _PROBE_SIDES
    ]
    images = _core.wrap_all(route.context, probes, ("hwc", 0, 0))
    found: list[Any] = _core.describe(route.context, program.handle, images, route.is_planar, False)
    made = [description for description in found if not isinstance(description, Exception)]
    if len(made) < 2 or len({description[2:6] for description in made}) > 1:
        return None
    return route.result_of(made[0])


def _empty_batch(route: Route, result: Result | None, out: Any) -> Any:
    if out is not None:
        return out[:0] if len(out) else out
    if not result or not route.target.stacks(result):
        return []
    stacked = result.stacked(0)
    return route.target.restore(route.target.empty(stacked, route.target_gpu), stacked)


def _run_stacked(batch: Batch, result: Result, out: Any) -> Any:
    route, planned = batch.route, batch.good()
    if out is not None and len(planned) < len(batch.items) == len(out):
        out = out[: len(planned)]
    stacked = result.stacked(len(planned))
    array = route.array_for(stacked, out)
    if "n" in result.axes or "d" in result.axes:
        targets: Any = [route.wrap(part, result) for part in array]
    else:
        targets = (_core.split if batch.errors else _core.slices)(route.wrap(array, stacked))
    if batch.errors:
        by_index = dict(zip(planned, targets, strict=True))
        targets = [by_index.get(index) for index in range(len(batch.items))]
    batch.run(targets)
    if len(batch.good()) < len(planned):
        rows = [row for row, index in enumerate(planned) if index not in batch.errors]
        array, stacked = array[rows], result.stacked(len(rows))
        out = None if out is None else out[: len(rows)]
    return route.finish(array, stacked, batch.likes[planned[0]], out)


def _are_alike(batch: Batch, results: list[Any]) -> bool:
    kinds = distinct([results[index] for index in batch.good()] if batch.errors else results)
    return len(kinds) == 1 and batch.route.target.stacks(kinds.pop())


def _run_listed(batch: Batch, results: list[Any], outs: Sequence[Any] | None) -> Any:
    route = batch.route
    own = outs or [None] * len(results)
    arrays: dict[int, Any] = {}
    targets: list[Any] = [None] * len(results)
    alike: dict[Result, list[int]] = {}
    for index in batch.good():
        alike.setdefault(results[index], []).append(index)
    for result, indices in alike.items():
        made = route.arrays_for(result, [own[index] for index in indices])
        arrays.update(zip(indices, made, strict=True))
        for index, image in zip(indices, route.wrap_all(made, result), strict=True):
            targets[index] = image
    batch.run(targets)
    good = batch.good()
    if outs is None and batch.errors and _are_alike(batch, results):  # only bad ones differed
        stacked = results[good[0]].stacked(len(good))
        array = route.array_for(stacked, None)
        for row, index in enumerate(good):
            array[row] = arrays[index]
        return route.finish(array, stacked, batch.likes[good[0]], None)
    return [route.finish(arrays[i], results[i], batch.likes[i], own[i]) for i in good]


def _run_opened(batch: Batch, out: Any) -> Any:
    results: list[Any] = batch.plan()
    if not batch.good():
        plain = batch.program.at(0) if batch.program.length else batch.program
        outcome = _empty_batch(batch.route, _probe(batch.route, plain, (3, 1, 4)), out)
    elif isinstance(out, list | tuple):
        outcome = _run_listed(batch, results, out)
    elif _are_alike(batch, results):
        outcome = _run_stacked(batch, results[batch.good()[0]], out)
    elif out is None:
        outcome = _run_listed(batch, results, None)
    else:
        raise ValueError("the results differ in shape or type, so out must be a list")
    batch.report()
    return outcome


def _for_no_entries(batch: Batch, out: Any) -> Any:
    """One image, of which nothing is wanted."""
    result = batch.plan()[0]
    batch.report()
    is_known = result and _probe(batch.route, batch.program, (3,))
    is_batch = result and _core.slices(batch.origins[0]) is not None
    return _empty_batch(
        batch.route,
        (result.unstacked() if is_batch else result) if result and is_known else None,
        out,
    )


def run(
    program: Program, images: Any, settings: Settings, out: Any, on_error: OnError | None
) -> Any:
    is_listed = isinstance(images, list | tuple)
    if not is_listed and program.length is None:
        return run_one(Batch(program, [images], settings, on_error, False), out)[0]
    count = program.check_length(len(images)) if is_listed else program.length
    first_out = out
    if isinstance(out, list | tuple):
        if len(out) != count:
            raise ValueError(f"out has {len(out)} arrays, for {count} images")
        first_out = out[0] if out else None
    if is_listed:
        batch = Batch(program, images, settings, on_error, True)
    else:
        batch = Batch(program, [images], settings.shared, on_error, False)
    batch.open(first_out)
    if not is_listed:
        if not count:
            return _for_no_entries(batch, out)
        batch.multiply(count)
    return _run_opened(batch, out)


def explain(program: Program, item: Any, settings: Settings) -> str:
    batch = Batch(program, [item], settings, None, False)
    route = batch.open(None)
    return _core.explain(route.context, batch.programs.get(0, program).handle, batch.origins[0])
