"""Steps as text, which is what a pipeline keeps and pickles."""

import os
import shlex
from collections.abc import Mapping
from typing import Any, NamedTuple

from . import _core, _text

KEY_NAMES = {step: frozenset(name for name, _ in keys) for step, keys in _core.steps()}


class Step(NamedTuple):
    name: str
    """Empty for a command line, which `value` then holds."""
    value: str
    keys: tuple[tuple[str, str], ...] = ()
    source: str | None = None
    """A kernel's, if it is in no file."""
    torchvision_filter: str | None = None
    """The name of that library's constant, if one was given. Its NEAREST is not Pillow's."""

    def key(self, name: str) -> str | None:
        return next((value for key, value in self.keys if key.lower() == name), None)

    def with_keys(self, **changes: str | None) -> "Step":
        """None takes a key away."""
        kept = [(key, value) for key, value in self.keys if key.lower() not in changes]
        added = [(key, value) for key, value in changes.items() if value is not None]
        return self._replace(keys=(*kept, *added))

    def joined(self) -> str:
        """Value and keys, as the command takes them."""
        parts = [self.value, *(f"{name}={value}" for name, value in self.keys)]
        return ",".join(part.replace(",", "\\,") for part in parts if part)

    def __str__(self) -> str:
        if not self.name:
            return self.value
        return f"--{self.name}={shlex.quote(self.joined())}" if self.joined() else f"--{self.name}"

    def add_to(self, steps: "_core.Steps") -> None:
        if not self.name:
            _core.add_command(steps, os.fsencode(self.value))
        elif self.source is not None:
            _core.add_kernel(steps, self.source, os.fsencode(self.joined()))
        else:
            keys = tuple(os.fsencode(text) for pair in self.keys for text in pair)
            _core.add_step(steps, self.name, os.fsencode(self.value), keys)


def key_texts(keys: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
    """A key that is None keeps its default."""
    return tuple((key, _text.key(key, value)) for key, value in keys.items() if value is not None)


def make_step(name: str, value: str, keys: Mapping[str, Any]) -> Step:
    for key in keys.keys() - KEY_NAMES[name]:
        known = ", ".join(sorted(KEY_NAMES[name])) or "none"
        raise TypeError(f"{name} has no keyword {key!r}: its own are {known}")
    chosen: Any = keys.get("filter")
    is_torchvision = name == "resize" and type(chosen).__module__.startswith("torchvision")
    return Step(name, value, key_texts(keys), None, chosen.name if is_torchvision else None)
