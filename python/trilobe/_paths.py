"""Which names are one file, so that a call replaces no original."""

import contextlib
import os
from collections.abc import Sequence
from typing import Any

Identity = tuple[int, int]


def identity_of(file: Any) -> Identity | None:
    """Of a path or an open file. Anything else, and a file that is not there, has none."""
    with contextlib.suppress(OSError, ValueError, AttributeError):
        facts = os.stat(file if isinstance(file, str | os.PathLike) else file.fileno())
        return facts.st_dev, facts.st_ino
    return None


def is_same_file(image: Any, path: Any) -> bool:
    identity = identity_of(image)
    return identity is not None and identity == identity_of(os.fsdecode(path))


def refuse_clashes(images: Sequence[Any], paths: Sequence[Any]) -> None:
    if len(paths) < 2:
        return
    if len({os.path.normcase(os.path.realpath(os.fsencode(path))) for path in paths}) < len(paths):
        raise ValueError("two images would be written to one path")
    identities = [identity_of(image) for image in images]
    inputs = set(identities) - {None}
    for path, own in zip(map(os.fsdecode, paths), identities, strict=True):
        if (written := identity_of(path)) in inputs and written != own:
            raise ValueError(f"{path} is one image's output and another's input")
