"""Pipelines over Ray Data's datasets, on one machine or many.

    files = ray.data.from_items([{"path": path} for path in paths])
    report = trilobe.ray.to_files(files, steps, "/data/small/{name}.webp", root="/data/photos")
    tensors = trilobe.ray.to_tensors(files, steps, device="cuda")

Each actor keeps one context for all its images. A bad image is reported, and the job goes on.
"""

import logging
import math
import os
from collections.abc import Callable, Mapping
from typing import Any, Unpack

import numpy as np

try:
    import ray.data
except ImportError as error:
    raise ImportError("trilobe.ray needs Ray Data: pip install 'trilobe[ray]'") from error

from ._contexts import set_threads
from ._keys import FileKeys
from ._paths import Identity, identity_of
from ._pipeline import Pipeline

__all__ = ["to_files", "to_tensors"]

Row = Mapping[str, Any]
Batch = dict[str, Any]

_IMAGE_COLUMNS = ("image", "bytes", "path")
_IMAGES_A_THREAD = 16


def _log(row: Row, error: Exception) -> None:
    where = f"{row['path']}: " if "path" in row and str(row["path"]) not in str(error) else ""
    logging.getLogger("trilobe").warning("an image is left out: %s%s", where, error)


def _rows(batch: Batch) -> list[dict[str, Any]]:
    return [dict(zip(batch, values, strict=True)) for values in zip(*batch.values(), strict=True)]


def _objects(values: list[Any]) -> Any:
    """NumPy would otherwise stack arrays, or fail to."""
    return np.fromiter(values, object, len(values))


class _Actor:
    def __init__(self, steps: Pipeline, column: str, device: str, threads: int) -> None:
        set_threads(threads)
        self.steps, self.column, self.device = steps, column, device


class _FirstType:
    """Tells every actor the type of the first result that any of them made."""

    dtype: str | None = None

    def settle(self, dtype: str) -> str:
        self.dtype = self.dtype or dtype
        return self.dtype


class _ToTensors(_Actor):
    def __init__(
        self, *common: Any, into: str, on_error: Callable[[Row, Exception], None], first: Any
    ) -> None:
        super().__init__(*common)
        self.into, self.on_error, self.first = into, on_error, first
        self.dtype = ""

    def check_types(self, arrays: list[Any]) -> None:
        self.dtype = self.dtype or ray.get(self.first.settle.remote(arrays[0].dtype.name))
        for other in {array.dtype.name for array in arrays} - {self.dtype}:
            raise ValueError(
                f"some images give {self.dtype} and others {other}: end the steps with convert() "
                "to one type, or with normalize()"
            )

    def __call__(self, batch: Batch) -> Batch:
        errors: dict[int, Exception] = {}
        images = list(batch[self.column])
        arrays = self.steps(images, device=self.device, to="numpy", on_error=errors.__setitem__)
        for index, error in errors.items():
            self.on_error({name: values[index] for name, values in batch.items()}, error)
        if not (good := [index for index in range(len(images)) if index not in errors]):
            return {}
        self.check_types(arrays)
        kept = {name: values[good] for name, values in batch.items() if _is_kept(name, self.column)}
        return {**kept, self.into: _objects(arrays) if isinstance(arrays, list) else arrays}


class _ToFiles(_Actor):
    def __init__(
        self, *common: Any, name: "_Namer", keys: dict[str, Any], refused: dict[str, str]
    ) -> None:
        super().__init__(*common)
        self.name, self.keys, self.refused = name, keys, refused

    def prepare(self, output: str) -> str:
        """Why it cannot be written, if it cannot."""
        try:
            if output not in self.refused:
                os.makedirs(os.path.dirname(output), exist_ok=True)
        except OSError as error:
            return str(error)
        return self.refused.get(output, "")

    def __call__(self, batch: Batch) -> Batch:
        batch = self.name.with_outputs(batch)
        errors = [self.prepare(output) for output in batch["output"]]
        due = [row for row, error in enumerate(errors) if not error]

        def note(index: int, error: Exception) -> None:
            errors[due[index]] = str(error) or repr(error)

        images, outputs = (list(batch[name][due]) for name in (self.column, "output"))
        self.steps.save(images, outputs, device=self.device, on_error=note, **self.keys)
        kept = {name: values for name, values in batch.items() if _is_kept(name, self.column)}
        return {**kept, "error": _objects(errors)}


def _is_kept(name: str, column: str) -> bool:
    return name != column or name == "path"


class _Namer:
    """Gives each row's output a whole path: actors have working folders of their own."""

    def __init__(self, output: Any, root: Any) -> None:
        self.output = output if callable(output) else os.fsdecode(output)
        self.root = None if root is None else os.path.abspath(root)
        self.folder = os.getcwd()

    def fields_of(self, row: Row) -> dict[str, Any]:
        if "path" not in row:
            return dict(row)
        path = row["path"]
        below = os.path.relpath(path, self.root) if self.root else os.path.basename(path)
        if below.startswith(os.pardir + os.sep):
            raise ValueError(f"{path} is not below the root, {self.root}")
        name, extension = os.path.splitext(below)
        return {"name": name, "ext": extension[1:], **row}

    def path_of(self, row: Row) -> str:
        if callable(self.output):
            path = os.fsdecode(self.output(row))
        else:
            fields = self.fields_of(row)
            try:
                path = self.output.format_map(fields)
            except KeyError as error:
                raise ValueError(f"the output has {error}, which is none of {[*fields]}") from None
        return os.path.normpath(os.path.join(self.folder, path))

    def may_replace_files(self) -> bool:
        """False if the template leads into a folder that is absent or empty."""
        if callable(self.output) or not (fixed := os.path.dirname(self.output.partition("{")[0])):
            return True
        folder = os.path.join(self.folder, fixed)
        return os.path.isdir(folder) and bool(os.listdir(folder))

    def with_outputs(self, batch: Batch) -> Batch:
        return {**batch, "output": _objects([self.path_of(row) for row in _rows(batch)])}


def _refuse_clashes(named: "ray.data.Dataset") -> None:
    seen: set[str] = set()
    for batch in named.select_columns(["output"]).iter_batches(batch_size=None):
        for path in batch["output"]:
            if path in seen:
                raise ValueError(f"two rows have one output, {path}: give `root`, or use {{ext}}")
            seen.add(path)


def _guard_originals(
    named: "ray.data.Dataset", overwrite: bool, reads_paths: bool
) -> dict[str, str]:
    """Why a row is not done, by its output. It is decided before any file is written.

    A file is written in place only if Trilobe reads it, and so knows what it would lose.
    """
    rows = [
        (os.path.abspath(path), output)
        for batch in named.select_columns(["path", "output"]).iter_batches(batch_size=None)
        for path, output in zip(batch["path"], batch["output"], strict=True)
    ]
    existing = {output: found for _, output in rows if (found := identity_of(output))}
    if not existing:
        return {}
    folders = {identity_of(folder) for folder in {os.path.dirname(path) for path, _ in rows}}
    owns = [identity_of(path) for path, _ in rows]
    written = {
        existing[output]: path
        for (path, output), own in zip(rows, owns, strict=True)
        if existing.get(output, own) != own
    }
    refused: dict[str, str] = {}
    in_place: set[Identity] = set()
    for (path, output), own in zip(rows, owns, strict=True):
        if own is not None and own in written:
            refused[output] = f"{path} is the output of {written[own]}, so it is not an input"
        elif reads_paths and own is not None and own == existing.get(output):
            if own in in_place:
                refused[output] = f"{path} is another name of a file that is done once"
            in_place.add(own)
        elif (
            output in existing and not overwrite and identity_of(os.path.dirname(output)) in folders
        ):
            refused[output] = f"{output} exists beside the inputs: replace it with overwrite=True"
    return refused


def _choose_column(dataset: "ray.data.Dataset", column: str | None) -> str:
    names = dataset.columns()
    wanted = [column] if column else _IMAGE_COLUMNS
    for name in wanted:
        if not names or name in names:  # an empty dataset has no columns
            return name
    raise ValueError(f"the dataset has no column {' or '.join(wanted)}, only {', '.join(names)}")


def _map(
    actor: type[_Actor],
    own: dict[str, Any],
    dataset: "ray.data.Dataset",
    steps: Pipeline,
    column: str,
    device: str | None,
    ray_keys: Mapping[str, Any] | None,
) -> "ray.data.Dataset":
    if not isinstance(steps, Pipeline):
        raise TypeError(f"the steps must be a Pipeline, not {type(steps).__name__}")
    if steps._program.length is not None:
        raise ValueError("a dataset's batches have no fixed rows, so the steps cannot have an Each")
    device = device or steps._settings.device or "cpu"
    keys = {"num_cpus": 1, **({"num_gpus": 1} if device.startswith("cuda") else {})}
    keys.update(ray_keys or {})
    threads = max(math.ceil(keys["num_cpus"]), 1)
    keys.setdefault("batch_size", _IMAGES_A_THREAD * threads)
    if not keys.keys() & {"compute", "concurrency"}:
        keys["compute"] = ray.data.ActorPoolStrategy(min_size=1)
    return dataset.map_batches(
        actor,
        batch_format="numpy",
        zero_copy_batch=True,
        fn_constructor_args=(steps, column, device, threads),
        fn_constructor_kwargs=own,
        **keys,
    )


def to_tensors(
    dataset: "ray.data.Dataset",
    steps: Pipeline,
    *,
    column: str | None = None,
    into: str = "image",
    device: str | None = None,
    on_error: Callable[[Row, Exception], None] = _log,
    ray_args: Mapping[str, Any] | None = None,
) -> "ray.data.Dataset":
    """Give a lazy dataset with each row's result in the column `into`.

    `column` holds arrays, files' bytes or paths; the default is the first of "image", "bytes" and
    "path" that exists. It is dropped, unless it is "path". A row whose image is bad is left out,
    and its actor calls `on_error(row, exception)`, which by default logs a warning. Results of
    different types are a ValueError.

    `device` is by default the pipeline's, else "cpu"; on "cuda" each actor asks for a GPU.
    `ray_args` go to `Dataset.map_batches`. An actor has a thread for each of its `num_cpus`.
    """
    shared: Any = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)(_FirstType)
    own = {"into": into, "on_error": on_error, "first": shared.remote()}
    return _map(_ToTensors, own, dataset, steps, _choose_column(dataset, column), device, ray_args)


def to_files(
    dataset: "ray.data.Dataset",
    steps: Pipeline,
    output: str | os.PathLike[str] | Callable[[Row], Any],
    *,
    root: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    column: str | None = None,
    device: str | None = None,
    ray_args: Mapping[str, Any] | None = None,
    **keys: Unpack[FileKeys],
) -> "ray.data.Dataset":
    """Write a file for each row, now, and give the rows with the columns "output" and "error".

    `output` is a function of the row, or a template of its columns. There `{name}` is the row's
    "path" without its extension, `{ext}`: below `root`, or without its folders if there is no
    root. "error" is empty where the file was written. A file appears whole or not at all, so the
    work of a lost actor is simply done again.

    If rows have a "path", an output that exists beside those files is its row's error, unless
    `overwrite` is set. To know that, a dataset of arrays or bytes is read twice, unless the
    template's folder is new. Two rows with one output are a ValueError: before any work if the
    images are paths, and otherwise perhaps after it. The other arguments are those of
    `to_tensors` and `Pipeline.save`.
    """
    for key in keys.keys() - FileKeys.__annotations__.keys():
        raise TypeError(f"to_files has no keyword {key!r}")
    column, name = _choose_column(dataset, column), _Namer(output, root)
    refused: dict[str, str] = {}
    has_paths = "path" in (dataset.columns() or ())
    looks_ahead = column == "path" or (has_paths and name.may_replace_files())
    if looks_ahead:
        named = dataset.map_batches(name.with_outputs, batch_size=None)
        named = named.select_columns(["path", "output"]).materialize()
        _refuse_clashes(named)
        refused = _guard_originals(named, overwrite, column == "path")
    own = {"name": name, "keys": keys, "refused": refused}
    report = _map(_ToFiles, own, dataset, steps, column, device, ray_args).materialize()
    if not looks_ahead:
        _refuse_clashes(report)
    return report
