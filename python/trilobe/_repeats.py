"""Calls like an earlier one. On a small array, deciding how to run costs more than running."""

from collections.abc import Callable
from typing import Any

from . import _core
from ._contexts import contexts
from ._flags import LABELS
from ._kinds import HOST
from ._program import Program
from ._results import Result
from ._run import Route
from ._settings import Settings

_MOST_KEPT = 64


def _repeat_of(
    route: Route, program: Program, given: "_core.Meaning", result: Result
) -> Callable[[Any], Any]:
    kind, gpu, steps, made = route.kind, route.gpu, program.handle, result.meaning
    device = route.settings.device if gpu == HOST else f"cuda:{gpu}"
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


class Repeats(dict[tuple[Any, ...], Callable[[Any], Any]]):
    """A pipeline's, by the class, shape, type and device of an array."""

    def run_first(
        self, call: tuple[Any, ...], program: Program, item: Any, settings: Settings
    ) -> Any:
        route = Route(program, item, settings, None)
        array, opened, result = route.run_one(item, None)
        stays = route.target is route.kind and route.target_gpu == route.gpu
        if stays and opened.meaning and not opened.meaning[2] & LABELS:
            if len(self) >= _MOST_KEPT:
                self.clear()
            self[call] = _repeat_of(route, opened.program, opened.meaning, result)
        return array
