"""Calls like an earlier one. On a small array, deciding how to run costs more than running."""

import copy
from collections.abc import Callable
from typing import Any

from . import _core
from ._batch import Batch, warn
from ._contexts import contexts
from ._flags import LABELS
from ._inputs import kind_named
from ._kinds import HOST
from ._program import Program
from ._results import Result
from ._run import run_one
from ._settings import Settings

_MOST_KEPT = 64
Repeat = Callable[[Any], Any]


def _keep(known: dict[Any, Any], key: Any, value: Any) -> Any:
    if len(known) >= _MOST_KEPT:
        known.clear()
    known[key] = value
    return value


class _Habit:
    """How arrays of one class, type and device run, whatever their size."""

    def __init__(self, batch: Batch, meaning: "_core.Meaning", first: Result) -> None:
        route = batch.route
        self.kind, self.gpu, self.is_planar = route.target, route.target_gpu, route.is_planar
        self.device = batch.settings.device if self.gpu == HOST else f"cuda:{self.gpu}"
        self.steps = batch.programs.get(0, batch.program).handle
        self.meaning, self.first, self.result_of = meaning, first, route.result_of
        self.by_description: dict[Any, Repeat] = {}

    def repeat_for(self, item: Any) -> Repeat | None:
        context = contexts[self.device]
        try:
            image = _core.wrap(context, self.kind.export(item, None), self.meaning)
        except (TypeError, ValueError):
            return None
        description: Any = _core.describe(context, self.steps, [image], self.is_planar, False)[0]
        if repeat := self.by_description.get(description):
            return repeat
        if isinstance(description, Exception):
            return None
        result = self.result_of(description)
        if result.meaning != self.first.meaning:
            return None
        return _keep(self.by_description, description, self.repeat_of(result))  # type: ignore[no-any-return]

    def repeat_of(self, result: Result) -> Repeat:
        kind, gpu, device, steps = self.kind, self.gpu, self.device, self.steps
        given, made = self.meaning, result.meaning
        allocate, stream = kind.allocator(result, gpu), kind.stream
        export, export_new = kind.export, kind.export_new

        def repeat(item: Any) -> Any:
            lent = export(item, None)
            try:
                array = allocate()
            except RuntimeError:
                array = kind.empty(result, gpu)  # which raises what our callers expect
            queue = None if gpu == HOST else stream(gpu)
            _core.run_array(contexts[device], steps, lent, given, export_new(array), made, queue)
            return array

        return repeat


def _pillow_repeat(batch: Batch) -> Repeat:
    """For images of the mode of the batch's, which gave an array or an image on the host."""
    program, settings, route = batch.program, batch.settings, batch.route
    kind, target, device = kind_named("pillow"), route.target, settings.device

    def repeat(item: Any) -> Any:
        context = contexts[device]
        steps, origin, like, _ = kind.open(context, item, program, settings, None)
        description: Any = _core.describe(context, steps.handle, [origin], route.is_planar, False)[
            0
        ]
        if isinstance(description, Exception):
            raise copy.copy(description)
        result = route.result_of(description)
        array = target.empty(result, HOST)
        made = _core.wrap(context, target.export_new(array), result.meaning)
        messages, failures = _core.run(context, steps.handle, [origin], [made], None, False)
        for message in messages:
            warn(message)
        if failures:
            raise failures.pop()[1]
        return target.finish(array, result, like)

    return repeat


class Repeats(dict[tuple[Any, ...], Repeat]):
    """A pipeline's, by the class, shape, type and device of an array."""

    def __init__(self) -> None:
        self.habits: dict[tuple[Any, ...], _Habit] = {}

    def learn(self, call: tuple[Any, ...], item: Any) -> Repeat | None:
        """For a new size of a known sort."""
        habit = self.habits.get((call[0], len(call[1]), *call[2:]))
        repeat = habit.repeat_for(item) if habit else None
        return _keep(self, call, repeat) if repeat else None

    def run_pillow(self, program: Program, image: Any, settings: Settings) -> Any:
        call = (type(image), image.mode)
        if repeat := self.get(call):
            return repeat(image)
        batch = Batch(program, [image], settings, None, False)
        made, _ = run_one(batch, None)
        if batch.route.target_gpu == HOST and image.mode in ("L", "RGB") and not batch.programs:
            _keep(self, call, _pillow_repeat(batch))
        return made

    def run_first(self, call: tuple[Any, ...], batch: Batch) -> Any:
        array, result = run_one(batch, None)
        stays = batch.route.keeps_kind and batch.route.target_gpu == call[3]
        if stays and result and batch.meaning and not batch.meaning[2] & LABELS:
            habit = _Habit(batch, batch.meaning, result)
            _keep(self.habits, (call[0], len(call[1]), *call[2:]), habit)
            _keep(self, call, habit.repeat_of(result))
        return array
