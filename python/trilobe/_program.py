"""A pipeline's steps as the library holds them, and the variants that some inputs need."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

from . import _core
from ._steps import Step

Rewrite = tuple[Callable[..., Iterable[Step]], *tuple[Any, ...]]
"""A function that gives the steps in place of one, and its further arguments."""

_MOST_VARIANTS = 64


def _compile(steps: Iterable[Step], earlier: "_core.Steps | None" = None) -> "_core.Steps":
    handle = _core.pipeline()
    if earlier:
        _core.add_pipeline(handle, earlier)
    for step in steps:
        step.add_to(handle)
    return handle


def _parse(command: Step) -> Iterable[Step]:
    for name, value, *keys in _core.parsed_steps(_compile([command])):
        yield Step(name, value, tuple(zip(keys[::2], keys[1::2], strict=True)))


class Program:
    def __init__(self, given: tuple[Step, ...], handle: "_core.Steps | None" = None) -> None:
        self.given = given
        self.handle = handle or _compile(given)
        self._variants: dict[Rewrite, Program] = {}
        lengths = {entries.length for step in given for entries in step.each}
        if len(lengths) > 1:
            raise ValueError(f"every Each must be as long, but they have {sorted(lengths)} entries")
        self.length = lengths.pop() if lengths else None
        """How many images it has values for, if it has an `Each`."""

    def then(self, step: Step) -> "Program":
        return Program((*self.given, step), _compile([step], self.handle))

    def check_length(self, count: int) -> int:
        if self.length not in (None, count):
            raise ValueError(f"the steps have values for {self.length} images, but got {count}")
        return count

    def at(self, index: int) -> "Program":
        """The steps of that image alone."""
        if not self.length:
            return self
        return Program(tuple(filter(None, (step.at(index) for step in self.given))))

    @functools.cached_property
    def steps(self) -> tuple[Step, ...]:
        """With each command line taken apart."""
        return tuple(
            part for step in self.given for part in ([step] if step.name else _parse(step))
        )

    @functools.cached_property
    def names(self) -> frozenset[str]:
        return frozenset(step.name for step in self.steps)

    @functools.cached_property
    def straightened(self) -> "Program":
        """For a result whose colour is premultiplied, unless that was asked for."""
        if any((step.key("alpha") or "").lower() == "premultiplied" for step in self.steps):
            return self
        return Program((*self.steps, Step("convert", "", (("alpha", "straight"),))))

    def rewritten(self, *rewrite: Any) -> "Program":
        if not (variant := self._variants.get(rewrite)):
            rule, *arguments = rewrite
            steps = tuple(new for step in self.steps for new in rule(step, *arguments))
            if len(self._variants) >= _MOST_VARIANTS:
                self._variants.clear()
            variant = self._variants[rewrite] = self if steps == self.steps else Program(steps)
        return variant


NO_STEPS = Program(())


def for_tensors(step: Step) -> Iterable[Step]:
    is_nearest = step.torchvision_filter in ("NEAREST", "NEAREST_EXACT")
    is_plain = is_nearest and not step.has("match") and not step.has("region")
    yield _as_torchvision(step) if is_plain else step


def _as_torchvision(step: Step) -> Step:
    is_exact = step.torchvision_filter == "NEAREST_EXACT" or step.key("filter") == "nearest-exact"
    name = "nearest-exact" if is_exact else "nearest"
    return step.with_keys(filter=name, match="torchvision", edge=None, light=None, precision=None)


def for_masks(step: Step) -> Iterable[Step]:
    """As torchvision does, whatever filter the picture beside it gets."""
    if step.name == "resize" and not step.has("region"):
        yield _as_torchvision(step)
    elif step.name in ("resize", "rotate", "affine", "perspective", "transform"):
        yield step.with_keys(filter="nearest")
    else:
        yield step


def without_scaling(step: Step) -> Iterable[Step]:
    """For integers that have no white."""
    if step.name == "normalize":
        yield Step("convert", ":float")
    yield step


def with_fills(step: Step, fills: tuple[tuple[str, str], ...]) -> Iterable[Step]:
    fill = step.key("fill")
    yield step.with_keys(fill=dict(fills).get(fill, fill)) if fill else step
