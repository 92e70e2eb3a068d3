"""One call of a processor: the steps that families share, and the arrays that they fill."""

import functools
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from transformers.image_processing_backends import BatchFeature, PilBackend, TorchvisionBackend
from transformers.image_utils import SizeDict

from .. import _core
from .._inputs import kind_named
from .engine import Ending, Engine, ramp, table_of
from .picture import AS_TORCHVISION, Canvas, NotFollowedError, Picture
from .rebinding import rebound

_MOST_ENDINGS = 32


def _resize_tensor(picture: Picture, size: Any, interpolation: Any, antialias: bool) -> Picture:
    if not antialias or interpolation.value in ("box", "hamming"):
        raise NotFollowedError(f"torchvision's {interpolation.value} is not matched")
    return picture.resized(int(size[1]), int(size[0]), interpolation.value, AS_TORCHVISION)


def _resize_array(
    picture: Picture, size: Any, resample: int, reducing_gap: Any, **_: Any
) -> Picture:
    if reducing_gap:
        raise NotFollowedError("Pillow's reducing_gap is not matched")
    return picture.resized_by_pillow(int(size[1]), int(size[0]), resample)


def _crop_array(picture: Picture, size: Any, **_: Any) -> Picture:
    height, width = map(int, size)
    return picture.cut((picture.width - width) // 2, (picture.height - height) // 2, width, height)


class Learned:
    """What a stand-in keeps from call to call."""

    def __init__(self) -> None:
        self.endings: dict[str, tuple[Ending, int]] = {}
        self.dtypes: dict[str, str] = {}
        """Of the original's results, by key: releases differ."""


@functools.cache
def tracer_class(cls: type) -> type:
    """The processor's class, on a back end that resizes and crops pictures."""
    backend: Any = PilBackend if issubclass(cls, PilBackend) else TorchvisionBackend
    names = {
        **backend.resize.__globals__,
        "np_resize": _resize_array,
        "np_center_crop": _crop_array,
    }
    if backend is TorchvisionBackend:
        names["tvF"] = SimpleNamespace(
            InterpolationMode=names["tvF"].InterpolationMode,
            resize=_resize_tensor,
            pad=lambda picture, padding, fill: picture.padded(padding, f"fill={fill}"),
            crop=lambda picture, top, left, height, width: picture.cut(left, top, width, height),
        )
    methods = {name: rebound(getattr(backend, name), names) for name in ("resize", "center_crop")}
    methods["resize_plainly"] = methods["resize"]
    return type(cls.__name__, (cls, type(backend.__name__, (backend,), methods)), {})


class Request:
    def __init__(
        self,
        engine: Engine,
        tracer: Any,
        module: Any,
        settings: dict[str, Any],
        learned: Learned,
    ) -> None:
        self.engine, self.tracer, self.module = engine, tracer, module
        """The original's methods, for pictures; and its functions."""
        self.settings: Any = SimpleNamespace(**settings)
        self.is_pillows = tracer.backend == "pil"
        self.ending: Ending | None = None
        self.after: dict[str, Any] = {}
        """What the original adds to its result without making tensors of it."""
        self._endings, self.dtypes = learned.endings, learned.dtypes
        self._pictures: list[Picture] = []
        self._targets: list[Any] = []

    # ---- Steps ------------------------------------------------------------------------------

    def resize_to(self, picture: Picture, width: int, height: int) -> Picture:
        size = SizeDict(height=height, width=width)
        return self.tracer.resize_plainly(picture, size, self.settings.resample)  # type: ignore[no-any-return]

    def resize(self, picture: Picture, **keys: Any) -> Picture:
        """By the processor's own rule, if it resizes."""
        if not self.settings.do_resize:
            return picture
        keys |= {"size": self.settings.size, "resample": self.settings.resample}
        return self.tracer.resize(picture, **keys)  # type: ignore[no-any-return]

    def crop(self, picture: Picture) -> Picture:
        if not self.settings.do_center_crop:
            return picture
        return self.tracer.center_crop(picture, self.settings.crop_size)  # type: ignore[no-any-return]

    def _normalized(self, levels: Any, values: tuple[Any, ...]) -> Any:
        rescales, factor, normalizes, mean, std = values
        if not self.is_pillows:
            tensor = kind_named("torch").torch.from_numpy(levels)  # type: ignore[attr-defined]
            return self.tracer.rescale_and_normalize(tensor, *values)
        levels = self.tracer.rescale(levels, factor) if rescales else levels
        return self.tracer.normalize(levels, mean, std) if normalizes else levels

    def normalize(self, pictures: Sequence[Picture], gives_floats: bool = False) -> int:
        """Chooses the table that all go through last. Gives the channels that they then have."""
        own = self.settings
        values = own.do_rescale, own.rescale_factor, own.do_normalize, own.image_mean, own.image_std
        channels = max(picture.channels for picture in pictures)
        if any(picture.channels != channels for picture in pictures):
            raise NotFollowedError("grey and colour images are mixed")
        key = repr((values, channels, gives_floats))
        if key not in self._endings:
            mapped = self._normalized(ramp(channels), values)
            if len(self._endings) >= _MOST_ENDINGS:
                self._endings.clear()
            ending = table_of(np.asarray(mapped, np.float32) if gives_floats else mapped)
            self._endings[key] = ending, len(mapped)
        self.ending, self.channels = self._endings[key]
        return self.channels

    # ---- Results ----------------------------------------------------------------------------

    def allocate(self, *shape: int, is_zeroed: bool = False) -> Any:
        assert self.ending
        return self.engine.allocate(shape, self.ending.dtype, is_zeroed)

    def _put(self, picture: Picture, target: Any) -> None:
        self._pictures.append(picture.in_colour() if self.channels == 3 else picture)
        self._targets.append(target)

    def put(self, picture: Picture, array: Any) -> None:
        """At the top left of a C×H×W array."""
        self._put(picture, self.engine.wrap(array[:, : picture.height, : picture.width], "chw"))

    def put_patches(
        self,
        picture: Picture | Canvas,
        copies: Sequence[Any],
        first: int,
        grid: Any,
        merge: int = 1,
    ) -> None:
        """Into wrapped batches, from their slice `first` on. `grid` is rows and columns."""
        patches = _core.patches(tuple(copies), first, grid[1], grid[0], merge)
        if isinstance(picture, Picture):
            self._put(picture, patches)
            return
        inner = picture.picture
        self._put(inner, _core.view(patches, picture.left, picture.top, inner.width, inner.height))
        black = self.engine.black[self.channels]
        for margin in picture.margins():
            self._put(black.cut(1, 1, *margin[2:]), _core.view(patches, *margin))

    def stack(self, pictures: Sequence[Picture], size: tuple[int, int] | None = None) -> Any:
        """N×C×H×W, padded with zeros to a height and width. Without one, sizes may stay ragged."""
        sizes = {(picture.height, picture.width) for picture in pictures}
        if size is None and len(sizes) > 1:
            return [self.stack([picture])[0] for picture in pictures]
        size = size or next(iter(sizes))
        if any(height > size[0] or width > size[1] for height, width in sizes):
            raise NotFollowedError("an image is larger than pad_size")
        batch = self.allocate(len(pictures), self.channels, *size, is_zeroed=sizes != {size})
        if sizes == {size}:
            for picture, target in zip(pictures, self.engine.slices_of(batch), strict=True):
                self._put(picture, target)
        else:
            for picture, array in zip(pictures, batch, strict=True):
                self.put(picture, array)
        return batch

    def listed(self, batch: Any) -> Any:
        """For a value that is a list in the original, until tensors are asked for."""
        return batch if self.settings.return_tensors else list(batch)

    def _in_kind(self, value: Any, is_torch: bool) -> Any:
        if isinstance(value, list):
            return [self._in_kind(each, is_torch) for each in value]
        if isinstance(value, np.ndarray):
            return kind_named("torch").torch.from_numpy(value) if is_torch else value  # type: ignore[attr-defined]
        return value.cpu().numpy() if hasattr(value, "is_cuda") and not is_torch else value

    def deliver(self, data: dict[str, Any]) -> Any:
        assert self.ending
        self.engine.run(self._pictures, self._targets, self.ending)
        tensors = self.settings.return_tensors
        is_torch = tensors == "pt" if tensors else not self.is_pillows
        data = {key: self._in_kind(value, is_torch) for key, value in data.items()}
        # There are two classes of that name.
        features = getattr(self.module, "BatchFeature", BatchFeature)(data, tensor_type=tensors)
        features.update(self.after)
        return features
