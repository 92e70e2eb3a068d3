"""Sending inputs through steps into files, and reading their headers."""

import io
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _core
from ._batch import Batch, OnError, name_error
from ._contexts import contexts
from ._inputs import Files, kind_of, place_of
from ._kinds import Input
from ._paths import is_same_file
from ._pillow import Pillow
from ._program import NO_STEPS, Program
from ._run import run
from ._settings import Settings, settings_for


class Info(NamedTuple):
    """What a file's header says."""

    size: tuple[int, int]
    """(width, height) as the steps see it: upright, unless `auto_orient` is off."""
    format: str
    """Such as "jpeg"."""
    pages: int
    """Pages, frames or slices."""
    orientation: int
    """EXIF's, from 1 to 8."""
    pixel_format: str
    """Such as "rgb:unorm8"."""


def info(file: Any, settings: Settings) -> Info:
    kind, _ = place_of(file)
    if not isinstance(kind, Files):
        raise TypeError(
            f"info takes a path, a file's bytes or an open file, not {type(file).__name__}"
        )
    place = file.tell() if hasattr(file, "seekable") and file.seekable() else None
    try:
        source = kind.open_as(file, settings, "the input")
        size, format, pages, orientation, order, bands, type_name = _core.info(
            contexts["cpu"], source
        )
    except (OSError, ValueError) as error:
        raise name_error(error, 0, [file], False) from None
    finally:
        if place is not None:  # so that the steps can read it next
            file.seek(place)
    more = f"+{bands}" if bands else ""
    return Info(size, format, pages, orientation, f"{order}{more}:{type_name}")


def _sink(path: Any, item: Any, settings: Settings, keys: dict[str, bytes]) -> "_core.Sink":
    """In a file's output, "{page}" is a number, unless the file's own name holds that text."""
    text, is_file = os.fsencode(path), isinstance(place_of(item)[0], Files)
    is_so_named = isinstance(item, str | os.PathLike) and b"{page}" in os.fsencode(item)
    if not settings.all_pages and (is_so_named or not is_file):
        text = text.replace(b"{page}", b"{{page}}")
    if hasattr(item, "fileno") and is_same_file(item, path):  # the library sees only its bytes
        keys = {**keys, "in-place": b"yes"}
    return _core.sink(text, keys)


def _keep_palette(batch: Batch, program: Program, index: int) -> None:
    """The library takes palettes only from files."""
    image = batch.items[index]
    if not isinstance(kind_of(image), Pillow) or image.mode != "P":
        return
    result = run(program.at(index), image, settings_for(device=batch.settings.device), None, None)
    if getattr(result, "mode", None) == "P":
        file = io.BytesIO()
        result.save(file, "png", compress_level=0)
        batch.take(index, Input(NO_STEPS, _core.source(file.getvalue(), {})))


def encode(
    program: Program,
    images: Any,
    paths: Sequence[Any] | None,
    settings: Settings,
    keys: dict[str, bytes],
    on_error: OnError | None,
) -> list[bytes]:
    """Writes files, or gives their content if there are no paths."""
    _core.sink(None, keys)  # which checks them
    is_listed = isinstance(images, list | tuple)
    if is_listed:
        program.check_length(len(images))
    elif program.length == 0:
        return []
    batch = Batch(program, images if is_listed else [images], settings, on_error, is_listed, paths)
    batch.open(None, is_written=True)
    if not is_listed and program.length:
        batch.multiply(program.length, is_written=True)
    sinks: list[Any] = [None] * len(batch.items)

    def prepare(index: int) -> None:
        _keep_palette(batch, program, index)
        item = batch.items[index]
        sinks[index] = (
            _sink(paths[index], item, settings, keys) if paths else _core.sink(None, keys)
        )

    batch.attempt(prepare)
    batch.run(sinks)
    batch.report()
    return [] if paths is not None else [_core.take_bytes(sinks[index]) for index in batch.good()]
