"""The stand-in for a transform of torchvision's or timm's."""

import contextlib
import copy
import functools
import io
import itertools
import math
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils._pytree import tree_map_only

from .._kinds import HOST
from . import draws, samples
from .engine import Ending, Engine, Reading, is_file, ramp, table_of
from .known_transforms import Role, moves_bytes, role_of, stages_of, takes_bytes
from .mirror import mirrored, parts_of
from .picture import NotFollowedError
from .traced import Traced

_FEWEST_DRAWN_TOGETHER = 4
_CHECKED_SIZES = ((97, 61), (260, 347), (640, 400))
_REHEARSED_DRAWS = 80
_LONGEST_PART = 160
Due = list[Callable[[], None]]


def _load(file: Any) -> Any:
    """As ImageFolder and timm's datasets do: with no regard to EXIF."""
    with Image.open(file if isinstance(file, str) else io.BytesIO(file)) as image:
        return image.convert("RGB")


def _apply(stages: list[Any], image: Any) -> Any:
    for stage in stages:
        image = stage(image)
    return image


class _Tracing:
    """Transforms in turn, on a list of images."""

    def __init__(self, stages: list[Any]) -> None:
        self.stages = [(mirrored(stage), draws.on_list(stage)) for stage in stages]

    def __call__(self, images: list[Any]) -> list[Any]:
        is_long = len(images) >= _FEWEST_DRAWN_TOGETHER
        for on_one, on_list in self.stages:
            if on_list and is_long and set(map(type, images)) == {Traced}:
                images = on_list(images)
            else:
                images = list(map(on_one, images))
        return images


class _Route:
    """The stages as one type of input meets them. Those that are not traced stay the original's."""

    def __init__(self, stages: list[Any], given: type) -> None:
        self.given, roles = given, list(map(role_of, stages))
        first = 0
        while given is Image.Image and roles[first : first + 1] in ([Role.MOVE], [Role.PICTURE]):
            first += 1
        self.on_pillow, self.after_pillow = _Tracing(stages[:first]), stages[first:]
        self.makes_tensors = given is not Image.Image or Role.TO_TENSOR in roles[first : first + 1]
        self.on_values: list[Any] = []
        moves, end = [], first
        while self.makes_tensors and end < len(stages):
            if roles[end] in (Role.TO_TENSOR, Role.VALUES):
                self.on_values.append(stages[end])
            elif moves_bytes(stages[end]) and self._keeps_levels():
                moves.append(stages[end])
            else:
                break
            end += 1
        self.on_bytes, self.rest = _Tracing(moves), stages[end:]
        self.only_erases = all(role is Role.ERASING for role in roles[end:])
        self.endings: dict[int, tuple[Ending, int, type]] = {}

    def _ramp_after(self, channels: int) -> Any:
        if self.given is not Image.Image:
            return _apply(self.on_values, torch.from_numpy(ramp(channels)).as_subclass(self.given))
        pixels = ramp(channels).transpose(1, 2, 0)
        return _apply(self.on_values, Image.fromarray(pixels if channels > 1 else pixels[..., 0]))

    def _keeps_levels(self) -> bool:
        mapped = self._ramp_after(3)
        return mapped.dtype == torch.uint8 and np.array_equal(mapped, ramp(3))

    def ending_for(self, channels: int) -> tuple[Ending, int, type]:
        """With the result's channels and class."""
        if channels not in self.endings:
            mapped = self._ramp_after(channels)
            self.endings[channels] = table_of(mapped), len(mapped), type(mapped)
        return self.endings[channels]


class Transform:
    """Takes what the original does; a path or a file's bytes; or a list, which gives a batch."""

    original: Any

    def __init__(self, original: Any, device: str) -> None:
        original = original.original if isinstance(original, Transform) else original
        self._stages = copy.deepcopy(stages_of(original))
        self.original, self.device = copy.deepcopy(original), device
        self._engine = Engine(device, Reading(_load, orients=False))
        self._routes: dict[type, _Route] = {}
        first = self._stages[0] if self._stages else None
        self._traces_tensors = first is not None and takes_bytes(first)
        with self._generators_kept():
            self._check()
            if self._engine.device != "cpu":
                self._rehearse()

    def __reduce__(self) -> tuple[Any, ...]:
        return Transform, (self.original, self.device)

    def __repr__(self) -> str:
        return f"trilobe.accelerate({self.original!r}, device={self.device!r})"

    def __call__(self, images: Any, *more: Any) -> Any:
        if more or not isinstance(images, list):
            if more or isinstance(images, tuple | dict):  # v2's samples, with boxes or masks
                return self._at_home(self.original(images, *more))
            return _apart(self._run([images]))[0]
        if len(images) > _LONGEST_PART and self._engine.device != "cpu":
            results = self._run_in_parts(images)
        else:
            results = self._run(images) if images else []
        if (
            isinstance(results, list)
            and results
            and all(isinstance(each, torch.Tensor) for each in results)
        ):
            is_alike = len({(each.shape, each.dtype) for each in results}) == 1
            return _like(torch.stack(results), type(results[0])) if is_alike else results
        return results

    def _at_home(self, result: Any) -> Any:
        return tree_map_only(torch.Tensor, lambda tensor: tensor.to(self._engine.home), result)

    def _trace(self, image: Any) -> Any:
        if type(image) is Traced or not isinstance(image, Image.Image):
            return image
        is_plain = image.mode in ("RGB", "L") and min(image.size) > 0
        return Traced(self._engine.open(image), self._engine, image.info) if is_plain else image

    def _route_for(self, given: type) -> _Route:
        if given not in self._routes:
            self._routes[given] = _Route(self._stages, given)
        return self._routes[given]

    def _run_in_parts(self, items: list[Any]) -> Any:
        """Each part is drawn while the GPU makes the one before it."""
        length = math.ceil(len(items) / math.ceil(len(items) / _LONGEST_PART))
        due: Due = []
        try:
            parts = [self._run(items[at : at + length], due) for at in range(0, len(items), length)]
        finally:
            _complete(due)
        if all(
            isinstance(part, torch.Tensor) and part.shape[1:] == parts[0].shape[1:]
            for part in parts
        ):
            return _like(torch.cat(parts), type(parts[0]))
        return [result for part in parts for result in _apart(part)]

    def _run(self, items: list[Any], due: Due | None = None) -> Any:
        """A batch, or a list of the results. They are whole once what is `due` has been called."""
        engine = self._engine
        are_files = list(map(is_file, items))
        if any(are_files):
            opened = iter(engine.open_files(list(itertools.compress(items, are_files))))
            pairs = zip(items, are_files, strict=True)
            items = [Traced(next(opened), engine) if is_so else item for item, is_so in pairs]
        if all(isinstance(item, Image.Image) for item in items):
            route = self._route_for(Image.Image)
            traced = items if all(are_files) else list(map(self._trace, items))
            return self._finish(route, list(map(self._trace, route.on_pillow(traced))), due)
        if len(set(map(type, items))) > 1:
            return [_apart(self._run([item]))[0] for item in items]
        if all(map(self._is_of_bytes, items)):
            images = [Traced(engine.open(item), engine) for item in items]
            return self._finish(self._route_for(type(items[0])), images, due)
        return [self._at_home(self.original(_on_host(item))) for item in items]

    def _is_of_bytes(self, item: Any) -> bool:
        is_picture = type(item).__name__ in ("Tensor", "Image") and isinstance(item, torch.Tensor)
        is_bytes = is_picture and item.dtype == torch.uint8 and item.ndim == 3
        return is_bytes and len(item) in (1, 3) and item.numel() > 0 and self._traces_tensors

    def _finish(self, route: _Route, images: list[Any], due: Due | None) -> Any:
        traced = [image for image in images if type(image) is Traced]
        made: Any = iter(())
        if traced and route.makes_tensors:
            with contextlib.suppress(NotFollowedError):
                for channels in {image.picture.channels for image in traced}:
                    route.ending_for(channels)
                made = self._make_tensors(route, traced, due)
                if len(traced) == len(images):
                    return made
                made, traced = iter(_apart(made)), []
        if traced:
            pictures = self._engine.to_pillow([image.picture for image in traced])
            for picture, image in zip(pictures, traced, strict=True):
                picture.info = dict(image.info)
            made = (self._by_original(route, image) for image in pictures)
        return [
            next(made) if type(image) is Traced else self._by_original(route, image)
            for image in images
        ]

    def _by_original(self, route: _Route, image: Any) -> Any:
        if route.given is not Image.Image:
            image = torch.from_numpy(np.atleast_3d(np.array(image))).permute(2, 0, 1)
            image = image.as_subclass(route.given)
        return self._at_home(_apply(route.after_pillow, image))

    def _make_tensors(self, route: _Route, images: list[Traced], due: Due | None) -> Any:
        engine = self._engine
        if route.on_bytes.stages:
            images = route.on_bytes(
                [Traced(image.picture, engine, is_tensor=True) for image in images]
            )
        pictures = [image.picture for image in images]
        if len({picture.shape for picture in pictures}) == 1:
            return self._make_batch(route, pictures, due)
        return [_apart(self._make_batch(route, [picture], None))[0] for picture in pictures]

    def _make_batch(self, route: _Route, pictures: list[Any], due: Due | None) -> Any:
        engine, first = self._engine, pictures[0]
        ending, channels, made = route.ending_for(first.channels)
        if channels != first.channels:
            pictures = [picture.in_colour() for picture in pictures]
        array = engine.allocate((len(pictures), channels, first.height, first.width), ending.dtype)
        batch, call = torch.as_tensor(array), (pictures, engine.slices_of(array), ending)
        if not route.only_erases:
            engine.run(*call)
            return [self._at_home(_apply(route.rest, _like(each, made))) for each in batch.cpu()]
        if due is None:
            engine.run(*call)
            _erase(route.rest, batch)
        else:
            _complete(due)
            due += engine.start(*call), functools.partial(_erase, route.rest, batch)
        return _like(batch, made)

    # ---- When it is made --------------------------------------------------------------------

    @contextlib.contextmanager
    def _generators_kept(self) -> Iterator[None]:
        gpus = [] if self._engine.gpu == HOST else [self._engine.gpu]
        states = random.getstate(), np.random.get_state()
        try:
            with torch.random.fork_rng(gpus, device_type="cuda"):
                yield
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])

    def _check(self) -> None:
        for size in _CHECKED_SIZES:
            image = samples.noise(*size)
            for given in image, torch.from_numpy(np.array(image)).permute(2, 0, 1):
                try:
                    with self._generators_kept():
                        theirs = self.original(given)
                except samples.REFUSALS:
                    continue
                if text := samples.difference(self(given), theirs):
                    raise ValueError(f"accelerate does not equal {self.original!r}: {text}")
                break

    def _rehearse(self) -> None:
        """Has every program compiled that some draw may need."""
        kept, self._stages = (self._stages, self._routes), copy.deepcopy(self._stages)
        self._routes = {}
        for stage in self._stages:
            _make_all_likely(stage)
        kinds = samples.of_every_kind(self._engine, [(640, 480), (501, 575)], self._traces_tensors)
        lists = [images * _REHEARSED_DRAWS for images in kinds]
        samples.rehearse(self, [*lists, *lists, *itertools.chain(*lists)])
        self._stages, self._routes = kept


def _complete(due: Due) -> None:
    while due:
        due.pop(0)()


def _erase(stages: list[Any], batch: Any) -> None:
    for stage in stages:
        eraser = copy.copy(stage)
        eraser.inplace = True
        if len(batch) > 1:  # timm's can draw its noise where it is needed
            eraser.device = batch.device
        for each in batch:
            eraser(each)


def _make_all_likely(transform: Any) -> None:
    for name in "p", "prob":
        if isinstance(chance := getattr(transform, name, None), float) and 0 < chance < 1:
            setattr(transform, name, 0.5)
    for part in parts_of(transform):
        _make_all_likely(part)


def _on_host(item: Any) -> Any:
    return item.cpu() if isinstance(item, torch.Tensor) else item


def _like(tensor: Any, cls: type) -> Any:
    return tensor if cls is torch.Tensor else tensor.as_subclass(cls)


def _apart(results: Any) -> list[Any]:
    return results if isinstance(results, list) else [_like(x, type(results)) for x in results]
