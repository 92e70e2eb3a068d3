"""The images of one call, from their opening to their run. A bad one drops out on the way."""

import contextlib
import copy
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from . import _core
from ._flags import PREMULTIPLIED
from ._inputs import Files, kind_of, place_of, places_of
from ._kinds import HOST, Input, Kind
from ._program import Program
from ._results import Result
from ._route import Route
from ._settings import Settings

OnError = Callable[[int, Exception], object]
_FAULTS = (OSError, ValueError, TypeError, MemoryError)


def warn(message: str) -> None:
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)


def distinct(values: list[Any]) -> set[Any]:
    """Most lists hold one object throughout, which is seen sooner than it is hashed."""
    return set(values[:1] if values == values[:1] * len(values) else values)


def name_error(error: Any, index: int, paths: Sequence[Any], is_listed: bool) -> Any:
    """Gives it `index` and `filename`. A message that names no file gets the image's place."""
    message = error.strerror if getattr(error, "errno", None) else str(error)
    names = [os.fspath(path) for path in paths if isinstance(path, str | os.PathLike)]
    named = next((name for name in names if message.startswith(f"{os.fsdecode(name)}: ")), None)
    is_ours = type(error) in (TypeError, ValueError, _core.FileError, _core.UnsupportedError)
    if named and getattr(error, "errno", None):  # whose text ends in the name
        error = type(error)(error.errno, message.removeprefix(f"{os.fsdecode(named)}: "))
    elif is_listed and is_ours and not named and not message.startswith(f"image {index}: "):
        error = type(error)(f"image {index}: {message}")
    error.index = index
    if names and (getattr(error, "errno", None) or type(error) is not OSError):
        error.filename = named or names[0]
    return error


class Batch:
    """Its lists have a place for each image, where one that has failed has no origin.

    No frame may hold on to an error that passed through it. That circle would keep the images, and
    their GPU memory, until the next garbage collection.
    """

    def __init__(
        self,
        program: Program,
        items: Sequence[Any],
        settings: Settings,
        on_error: OnError | None,
        is_listed: bool,
        outputs: Sequence[Any] | None = None,
    ) -> None:
        self.program, self.items, self.settings = program, items, settings
        self.on_error, self.is_listed, self.outputs = on_error, is_listed, outputs
        self.errors: dict[int, Exception | None] = {}
        self.origins: list[Any] = [None] * len(items)
        self.programs: dict[int, Program] = {}
        """Of those that do not run `program`."""
        self.likes = list(items)
        self.meaning: _core.Meaning | None = None
        self.is_split = False
        self.lends = False

    def good(self) -> Sequence[int]:
        everyone = range(len(self.items))
        return (
            [index for index in everyone if index not in self.errors] if self.errors else everyone
        )

    def fail(self, index: int, error: Exception) -> None:
        paths = [self.items[index], *(self.outputs[index : index + 1] if self.outputs else ())]
        error = name_error(error, index, paths, self.is_listed)
        if self.on_error is None:
            try:
                raise error from None
            finally:
                del error
        self.errors[index] = error
        self.origins[index] = None

    def attempt(self, action: Callable[[int], None]) -> None:
        for index in self.good():
            try:
                action(index)
            except _FAULTS as error:
                self.fail(index, error)

    def report(self) -> None:
        for index in sorted(self.errors) if self.on_error else ():
            self.on_error(index, self.errors[index])  # type: ignore[misc, arg-type]
        self.errors = dict.fromkeys(self.errors)

    # ---- Opening ----------------------------------------------------------------------------

    def open(self, out: Any, is_written: bool = False) -> Route:
        common = places_of(self.items)
        places = {} if common else self._find_places()
        self.route = route = Route([common] if common else set(places.values()), self.settings, out)
        if not (common and self.is_listed and self._open_together(*common)):
            self.attempt(lambda index: self._open(index, *(common or places[index]), is_written))
        return route

    def _find_places(self) -> dict[int, tuple[Kind, int]]:
        places: dict[int, tuple[Kind, int]] = {}
        gpus: list[int] = []

        def find(index: int) -> None:
            kind, gpu = place_of(self.items[index])
            if gpu != HOST:
                gpus.append(gpu)
                if gpu != gpus[0]:
                    raise ValueError("a list's images cannot be on several GPUs")
            places[index] = kind, gpu

        self.attempt(find)
        return places

    def _lent_stream(self, kind: Kind, gpu: int) -> int | None:
        stream = self.route.lent_stream(getattr(kind, "of_planes", kind), gpu)
        self.lends |= stream is not None
        return stream

    def _open_together(self, kind: Kind, gpu: int) -> bool:
        context, stream = self.route.context, self._lent_stream(kind, gpu)
        try:
            opened = kind.open_all(context, self.items, self.program, self.settings, stream)
        except _FAULTS:  # opening each alone tells whose it is
            return False
        if opened:
            self.program, self.origins = opened
        return bool(opened)

    def _open(self, index: int, kind: Kind, gpu: int, is_written: bool) -> None:
        item, program = self.items[index], self.program
        if program.length and not kind.takes_each(item):
            program = program.at(index)
        if isinstance(kind, Files):
            name = f"image {index}" if self.is_listed else "the input"
            opened = Input(program, kind.open_as(item, self.settings, name))
        else:
            stream = self._lent_stream(kind, gpu)
            opened = kind.open(self.route.context, item, program, self.settings, stream, is_written)
        self.take(index, opened)

    def take(self, index: int, opened: Input) -> None:
        self.origins[index], self.likes[index] = opened.origin, opened.like
        self.meaning = opened.meaning
        self.programs.pop(index, None)
        if opened.program is not self.program:
            self.programs[index] = opened.program

    def multiply(self, count: int, is_written: bool = False) -> None:
        """Makes its one image that of every entry; or, if that is a batch, each slice one's."""
        item, origin = self.items[0], self.origins[0]
        self.items, self.likes = [item] * count, self.likes * count
        self.is_listed = True
        if origin is None:
            self.origins = [None] * count
            self.errors = dict.fromkeys(range(count), self.errors[0])
            return
        kind = kind_of(item)
        if kind.takes_each(item):
            self.program = self.programs.pop(0, self.program)
        slices = _core.slices(origin)
        self.is_split = slices is not None
        if slices and len(slices) not in (1, count):
            raise ValueError(f"the steps have values for {count} images, but got {len(slices)}")
        self.origins = (slices or [origin]) * (count // len(slices or [origin]))
        if not kind.takes_each(item):
            self.attempt(lambda index: self._open(index, kind, HOST, is_written))

    # ---- Planning and running ---------------------------------------------------------------

    def _by_program(self) -> list[tuple[Program, list[Any]]]:
        """Each with the origins that are its own."""
        if not self.programs:
            return [(self.program, self.origins)]
        groups: dict[Program, list[Any]] = {}
        for index in self.good():
            program = self.programs.get(index, self.program)
            if program not in groups:
                groups[program] = [None] * len(self.origins)
            groups[program][index] = self.origins[index]
        return list(groups.items())

    def _describe(self, program: Program, origins: list[Any]) -> list[Any]:
        route = self.route
        return _core.describe(
            route.context, program.handle, origins, route.is_planar, self.settings.all_pages
        )

    def _needs_straightening(self, result: Result) -> bool:
        """An array cannot say that it is premultiplied, so it is only if the caller said so."""
        stays_pillow = self.route.keeps_kind and not self.route.target.stacks(result)
        return bool(result.flags & ~self.settings.flags & PREMULTIPLIED) and not stays_pillow

    def _result_of(self, description: Any) -> Result:
        if isinstance(description, Exception):
            raise copy.copy(description)
        result = self.route.result_of(description)
        return result.unstacked() if self.is_split else result

    def plan(self) -> list[Result | None]:
        groups = self._by_program()
        descriptions = self._describe(*groups[0]) if groups else []
        for group in groups[1:]:
            descriptions = [
                a or b for a, b in zip(descriptions, self._describe(*group), strict=True)
            ]
        results: list[Result | None] = [None] * len(self.origins)

        def plan_one(index: int) -> None:
            result = self._result_of(descriptions[index])
            if self._needs_straightening(result):
                program = self.programs.get(index, self.program).at(index).straightened
                self.programs[index] = program
                result = self._result_of(self._describe(program, [self.origins[index]])[0])
            results[index] = result

        if len(results) > 1 and not self.errors:
            with contextlib.suppress(*_FAULTS):  # planning each alone tells whose it is
                known = {each: self._result_of(each) for each in distinct(descriptions)}
                if not any(map(self._needs_straightening, known.values())):
                    if len(known) == 1:
                        return [*known.values()] * len(results)
                    return list(map(known.__getitem__, descriptions))
        self.attempt(plan_one)
        return results

    def run(self, targets: list[Any]) -> None:
        route, goes_on = self.route, self.on_error is not None
        held = list(self.origins) if self.lends else None
        try:
            for program, origins in self._by_program():
                messages, failures = _core.run(
                    route.context, program.handle, origins, targets, route.stream, goes_on
                )
                for message in messages:
                    warn(message)
                for index, error in failures:
                    self.fail(index, copy.copy(error))
        finally:
            if held and route.target_gpu != HOST:
                route.target.hold(held, route.target_gpu)
