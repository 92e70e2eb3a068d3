"""Steps as text, which is what a pipeline keeps and pickles."""

import functools
import os
import shlex
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from . import _core, _text
from ._each import Each, Entries, entries_of

KEY_NAMES = {step: frozenset(name for name, _ in keys) for step, keys in _core.steps()}
_SIZED = ("resize", "thumbnail", "crop")


class Step(NamedTuple):
    name: str
    """Empty for a command line, which `value` then holds."""
    value: str
    keys: tuple[tuple[str, str], ...] = ()
    source: str | None = None
    """A kernel's, if it is in no file."""
    torchvision_filter: str | None = None
    """The name of that library's constant, if one was given. Its NEAREST is not Pillow's."""
    each: tuple[Entries, ...] = ()

    def has(self, name: str) -> bool:
        """For any image."""
        return bool(self.key(name)) or any(entries.key == name for entries in self.each)

    def at(self, index: int) -> "Step | None":
        """As that image gets it."""
        step = self._replace(each=())
        for entries in self.each:
            is_size = entries.key == "size" if entries.key else self.name in _SIZED
            text = entries.text_at(index, is_size)
            if entries.key:
                step = step.with_keys(**{entries.key: text})
            elif text is None:
                return None
            else:
                step = step._replace(value=text)
        return step

    def key(self, name: str) -> str | None:
        return next((value for key, value in self.keys if key.lower() == name), None)

    def with_keys(self, **changes: str | None) -> "Step":
        """None takes a key away."""
        kept = [(key, value) for key, value in self.keys if key.lower() not in changes]
        added = [(key, value) for key, value in changes.items() if value is not None]
        each = tuple(entries for entries in self.each if entries.key not in changes)
        return self._replace(keys=(*kept, *added), each=each)

    def joined(self) -> str:
        """Value and keys, as the command takes them."""
        parts = [self.value, *(f"{name}={value}" for name, value in self.keys)]
        for key, length, _ in self.each:
            parts.insert(len(parts) if key else 0, f"{key}=" * bool(key) + f"<{length} entries>")
        return ",".join(part.replace(",", "\\,") for part in parts if part)

    def __str__(self) -> str:
        if not self.name:
            return self.value
        return f"--{self.name}={shlex.quote(self.joined())}" if self.joined() else f"--{self.name}"

    def add_to(self, steps: "_core.Steps") -> None:
        if not self.name:
            _core.add_command(steps, os.fsencode(self.value))
        elif self.source is not None and not self.each:
            _core.add_kernel(steps, self.source, os.fsencode(self.joined()))
        elif all(entries.length for entries in self.each):
            pairs = self.keys if self.source is None else (*self.keys, ("source", self.source))
            keys = tuple(os.fsencode(text) for pair in pairs for text in pair)
            _core.add_step(steps, self.name, os.fsencode(self.value), keys, self.each)


def key_texts(keys: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
    """A key that is None keeps its default."""
    return tuple((key, _text.key(key, value)) for key, value in keys.items() if value is not None)


def _torchvision_name(filter: Any) -> str | None:
    return filter.name if type(filter).__module__.startswith("torchvision") else None


def _spell_key(key: str, value: Any) -> str:
    if key == "filter" and (_torchvision_name(value) or "").startswith("NEAREST"):
        raise TypeError("torchvision's nearest differs by the kind of image: in Each, use a name")
    return _text.key(key, value)


def any_step(name: str, spell: Callable[[Any], str], value: Any, keys: Mapping[str, Any]) -> Step:
    """`spell` gives a value's text."""
    varying = [key for key, given in keys.items() if isinstance(given, Each)]
    each = [entries_of(key, keys[key], functools.partial(_spell_key, key)) for key in varying]
    if isinstance(value, Each):
        each.append(entries_of(None, value, spell))
    fixed = key_texts({key: keys[key] for key in keys if key not in varying} if varying else keys)
    chosen = _torchvision_name(keys.get("filter")) if name == "resize" else None
    text = "" if isinstance(value, Each) else spell(value)
    return Step(name, text, fixed, None, chosen, tuple(each))


def make_step(name: str, spell: Callable[[Any], str], value: Any, keys: Mapping[str, Any]) -> Step:
    for key in keys.keys() - KEY_NAMES[name]:
        known = ", ".join(sorted(KEY_NAMES[name])) or "none"
        raise TypeError(f"{name} has no keyword {key!r}: its own are {known}")
    return any_step(name, spell, value, keys)
