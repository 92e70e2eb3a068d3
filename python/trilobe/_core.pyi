"""The public C API as plain functions. Handles free themselves, and keep alive what they borrow."""

from typing import Any, NewType

Context = NewType("Context", object)
Steps = NewType("Steps", object)
Image = NewType("Image", object)
Source = NewType("Source", object)
Sink = NewType("Sink", object)

# The input's axes and channels; then the result's slices, height, width, channels, dtype and
# pixel format, its flags, and whether it is planar.
Description = tuple[str, int, int, int, int, int, str, int, int, bool]
# An array's axes, pixel format and flags. The array fills in a format's zero halves.
Meaning = tuple[str, int, int]
# A key or None, how many entries it has, and those: rows of float64, or texts.
Entries = tuple[str | None, int, bytes | tuple[bytes | None, ...]]

class FileError(OSError):
    """A file is damaged, cut off or no image."""

class UnsupportedError(FileError, ValueError):
    """An image is over the limits, or beyond its file format or this build."""

def version() -> str: ...
def devices() -> list[tuple[str, str, str, str | None, int, int, bool]]: ...
def steps() -> list[tuple[str, list[tuple[str, str]]]]:
    """Each step's name, with the names and values of its keys."""

def parse_format(text: str, /) -> int: ...
def context(device: str | None, threads: int, max_pixels: int, /) -> Context: ...
def pipeline() -> Steps: ...
def add_step(
    steps: Steps, name: str, value: bytes, keys: tuple[bytes, ...], each: tuple[Entries, ...], /
) -> None: ...
def add_pipeline(steps: Steps, more: Steps, /) -> None: ...
def add_kernel(steps: Steps, source: str, value: bytes, /) -> None: ...
def add_command(steps: Steps, text: bytes, /) -> None: ...
def parsed_steps(steps: Steps, /) -> list[list[str]]:
    """Each step's name, value, and then its keys' names and values in turn."""

def only_moves(steps: Steps, size: tuple[int, int], flags: int, /) -> bool: ...
def wrap(context: Context, array: Any, meaning: Meaning, /) -> Image:
    """An image over a buffer or a DLPack capsule."""

def wrap_all(context: Context, arrays: list[Any], meaning: Meaning, /) -> list[Image]: ...
def wrap_arrow(
    capsule: Any,
    size: tuple[int, int],
    channels: int,
    channel_stride: int,
    format: int,
    flags: int,
    /,
) -> Image:
    """An image over the 8-bit samples that Pillow exports through Arrow."""

def wrap_frames(format: str, planes: tuple[Image, ...], /) -> Image: ...
def patches(copies: tuple[Image, ...], first: int, columns: int, rows: int, merge: int, /) -> Image:
    """A destination that is stored in those batches' slices, from `first` on."""

def view(image: Image, x: int, y: int, width: int, height: int, /) -> Image: ...
def split(origin: Image | Source, /) -> list[Image] | None:
    """A view of each slice of a batch; None for anything else."""

def slices(origin: Image | Source, /) -> list[Image] | None:
    """A quicker `split`, for `describe` and `run` alone. Each must keep its place in a list."""

def describe(
    context: Context, steps: Steps, origins: list[Any], planar: bool, all_pages: bool, /
) -> list[Description | Exception | None]:
    """An origin is an image, a source or None. Headers are read in parallel."""

def info(
    context: Context, source: Source, /
) -> tuple[tuple[int, int], str, int, int, str, int, str]:
    """Size, file format, pages and orientation; and the pixel's order, extra bands and type."""

def sizes(context: Context, files: list[Source], /) -> list[tuple[int, int, int] | None]:
    """Width, height and channels of the files that every library reads alike: 8-bit grey or RGB, in
    JPEG or in a still PNG without EXIF."""

def source(origin: Image | str | bytes | memoryview, keys: dict[str, bytes], /) -> Source:
    """Over an image, a path (`str`) or a file's content."""

def sources(origins: list[Any], keys: dict[str, bytes], /) -> list[Source]:
    """Messages call a file's content by its place in the list."""

def set_profile(source: Source, profile: bytes, /) -> None: ...
def sink(target: Image | bytes | None, keys: dict[str, bytes], /) -> Sink:
    """Into an image, a path, or memory (`None`)."""

def take_bytes(sink: Sink, /) -> bytes: ...
def explain(context: Context, steps: Steps, origin: Image | Source, /) -> str: ...
def run_array(
    context: Context,
    steps: Steps,
    array: Any,
    meaning: Meaning,
    result: Any,
    result_meaning: Meaning,
    stream: int | None,
    /,
) -> None:
    """`wrap` for both, and `run`, in one call."""

def run(
    context: Context,
    steps: Steps,
    origins: list[Any],
    targets: list[Any],
    stream: int | None,
    goes_on: bool,
    lines: tuple[bytes, ...] = ...,
    hears_signals: bool = True,
    /,
) -> tuple[list[str], list[tuple[int, Exception]]]:
    """From images or sources to images or sinks. Gives the warnings and the images' failures.

    With `lines`, each image first goes through the steps of its own.
    """
