"""The stand-in for a processor of transformers': a subclass of the original's class."""

import base64
import contextlib
import copy
import sys
from typing import Any

import numpy as np
from PIL import Image
from transformers import BatchFeature, ProcessorMixin, is_torch_available
from transformers.image_utils import infer_channel_dimension_format

from . import samples
from .engine import Engine, Reading, is_file
from .families import FAMILIES, Family
from .picture import NotFollowedError, Picture
from .request import Request, tracer_class
from .traced import Traced

_COMMON_SETTINGS = frozenset((
    "do_convert_rgb", "do_resize", "size", "default_to_square", "crop_size", "resample",
    "do_rescale", "rescale_factor", "do_normalize", "image_mean", "image_std", "do_pad", "pad_size",
    "do_center_crop", "data_format", "input_data_format", "device", "return_tensors",
    "disable_grouping", "image_seq_length",
))  # fmt: skip
_CHECKED_SIZES = ((97, 61), (53, 130), (1100, 420))
_REHEARSED_SIZES = ((640, 480), (333, 501), (1500, 400), (161, 97), (2001, 1501), (1200, 2400))


def _nested(function: Any, items: Any) -> Any:
    is_listed = isinstance(items, list | tuple)
    return [_nested(function, item) for item in items] if is_listed else function(items)


def _reading_of(original: Any) -> Reading:
    """Releases and back ends differ, so the loader is asked."""

    def load(file: Any) -> Any:
        text = file if isinstance(file, str) else base64.b64encode(file).decode()
        return original.fetch_images(text)

    file = samples.jpeg(samples.noise(37, 26), orientation=6)
    loaded = load(file)
    is_pillows = isinstance(loaded, Image.Image)
    theirs = np.asarray(loaded if is_pillows else loaded.permute(1, 2, 0))
    reading = Reading(load, theirs.shape[1] == 26, reads_xmp=is_pillows)
    engine = Engine("cpu", reading)
    ours = engine.to_pillow(engine.open_files([file]))[0]
    return reading._replace(is_like_ours=np.array_equal(ours, theirs))


class _Parts:
    """What a stand-in has beside the original's attributes, which it must not add to."""

    def __init__(self, original: Any, device: str, family: Family) -> None:
        self.cls, self.device, self.family = type(original), device, family
        self.engine = Engine(device, _reading_of(copy.copy(original)))
        self.module = sys.modules[self.cls.__module__]
        self.tracer_class = tracer_class(self.cls)
        self.endings: dict[Any, Any] = {}
        settings = self.cls.valid_kwargs.__annotations__.keys()
        self.unknown_settings = settings - _COMMON_SETTINGS - set(family.settings.split())


def _with_attributes(cls: type, attributes: dict[str, Any]) -> Any:
    made = object.__new__(cls)  # type: ignore[var-annotated]
    made.__dict__ = attributes
    return made


class StandIn:
    _parts: _Parts

    def _as_original(self) -> Any:
        return _with_attributes(self._parts.cls, self.__dict__)

    def __reduce__(self) -> tuple[Any, ...]:
        return stand_in_for, (self._as_original(), self._parts.device)

    def __copy__(self) -> Any:
        return _with_attributes(type(self), dict(self.__dict__))

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return _with_attributes(type(self), copy.deepcopy(self.__dict__, memo))

    def fetch_images(self, images: Any) -> Any:
        """Files become Pillow images that are decoded only when, and where, they are needed."""
        engine, files = self._parts.engine, []
        _nested(lambda item: files.append(item) if is_file(item) else None, images)
        opened = iter(engine.open_files(files) if files else ())
        fetch = super().fetch_images  # type: ignore[misc]
        return _nested(lambda item: Traced(next(opened), engine) if is_file(item) else fetch(item), images)

    def _open(self, image: Any, settings: dict[str, Any]) -> Picture:
        engine = self._parts.engine
        converts, given_format = settings["do_convert_rgb"], settings["input_data_format"]
        if type(image) is Traced:
            picture = image.picture
        elif isinstance(image, Image.Image):
            is_plain = image.mode in ("RGB", "L") and "transparency" not in image.info
            picture = engine.open(image) if is_plain else None
        elif image.ndim == 3 and _holds_bytes(image):
            format = given_format or infer_channel_dimension_format(image, (1, 3, 4))
            axes = "hwc" if format == "channels_last" else "chw"
            picture = engine.open(image, axes) if image.shape[axes.index("c")] == 3 else None
        else:
            picture = None
        if picture is not None:
            return picture.in_colour() if converts else picture
        prepared = self._as_original().process_image(
            _on_host(image), do_convert_rgb=converts, input_data_format=given_format
        )
        if prepared.ndim != 3 or not _holds_bytes(prepared):
            raise NotFollowedError("an image does not hold bytes")
        return engine.open(prepared)

    def _follow(self, images: Any, more: tuple[Any, ...], settings: dict[str, Any]) -> Any:
        parts = self._parts
        tracer = _with_attributes(parts.tracer_class, self.__dict__)
        request = Request(parts.engine, tracer, parts.module, settings, parts.endings)
        pictures = _nested(lambda image: self._open(image, settings), images)
        if not pictures:
            raise NotFollowedError("there is no image")
        return request.deliver(parts.family.rule(request, pictures, *more))

    def _preprocess_image_like_inputs(self, images: Any, *more: Any, **settings: Any) -> Any:
        parts = self._parts
        for name in parts.unknown_settings:
            if settings.get(name) != getattr(parts.cls, name, None):
                raise ValueError(f"accelerate does not know {parts.cls.__name__}'s setting {name}")
        home, settings["device"] = settings.get("device") or parts.engine.home, None
        images = self._prepare_images_structure(images)  # type: ignore[attr-defined]
        try:
            features = self._follow(images, more, settings)
        except NotFollowedError:
            on_host = _nested(_on_host, images)
            features = self._as_original()._preprocess_image_like_inputs(on_host, *more, **settings)
        return features if home == "cpu" == parts.engine.home else _moved(features, home)


def _holds_bytes(array: Any) -> bool:
    return str(array.dtype).endswith("uint8")


def _on_host(image: Any) -> Any:
    return image.cpu() if hasattr(image, "cpu") else image


def _moved(value: Any, device: Any) -> Any:
    if isinstance(value, BatchFeature):
        value.data = {key: _moved(each, device) for key, each in value.data.items()}
    elif isinstance(value, list):
        return [_moved(each, device) for each in value]
    elif hasattr(value, "is_cuda"):
        return value.to(device, non_blocking=not value.is_cuda)
    return value


def _sizes_taken(original: Any, sizes: Any) -> list[tuple[int, int]]:
    """A processor that does not resize needs whole patches, and few."""
    patch = getattr(original, "patch_size", None)
    if original.do_resize or not isinstance(patch, int):
        return list(sizes)
    unit = patch * getattr(original, "merge_size", 1)
    return [(unit * (2 + index), unit * 3) for index in range(len(sizes))]


def _check(stand_in: Any, original: Any) -> None:
    name, tensors = type(original).__name__, "pt" if is_torch_available() else "np"
    tolerance = stand_in._parts.family.tolerance
    # Without a fall back to the original, so that a setting that is not followed comes to light.
    strict = _with_attributes(type(name, (_Strict, type(stand_in)), {}), vars(stand_in))
    for size in _sizes_taken(original, _CHECKED_SIZES):
        image = samples.noise(*size)
        theirs = original(image, return_tensors=tensors, device="cpu")
        try:
            text = samples.difference(strict(image, return_tensors=tensors), theirs, tolerance)
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"accelerate does not know this release's {name}: {error}") from error
        if text:
            raise ValueError(f"accelerate does not equal this {name}: {text}")


class _Strict:
    def _follow(self, *arguments: Any) -> Any:
        try:
            return super()._follow(*arguments)  # type: ignore[misc]
        except NotFollowedError as error:
            raise ValueError(f"accelerate cannot follow this {type(self).__name__}: {error}") from None


def _rehearse(stand_in: Any, original: Any) -> None:
    """Has every program compiled that a request may need."""
    sizes = _sizes_taken(original, _REHEARSED_SIZES)
    for images in samples.of_every_kind(stand_in._parts.engine, sizes):
        for image in images:
            for request in image, [image, image], [[image, image]]:
                with contextlib.suppress(ValueError):  # the original may refuse grey
                    stand_in(request)


def stand_in_for(original: Any, device: str) -> Any:
    if isinstance(original, StandIn):
        original = original._as_original()
    if isinstance(original, ProcessorMixin) and hasattr(original, "image_processor"):
        whole = copy.copy(original)
        whole.image_processor = stand_in_for(original.image_processor, device)
        return whole
    cls = type(original)
    family = FAMILIES.get(cls.__name__.removesuffix("Pil").removesuffix("ImageProcessor"))
    if not family or not cls.__module__.startswith("transformers.models."):
        raise ValueError(f"accelerate does not know {cls.__module__}.{cls.__qualname__}")
    if not hasattr(cls, "backend"):
        raise ValueError(f"accelerate needs the {cls.__name__} of transformers 5.4 or later")
    for name in vars(original):
        if callable(getattr(cls, name, None)) and name != "valid_kwargs":
            raise ValueError(f"accelerate does not know the {name} that {cls.__name__} was given")
    names = {"_parts": _Parts(original, device, family), "__module__": cls.__module__}
    stand_in = _with_attributes(type(cls.__name__, (StandIn, cls), names), copy.deepcopy(vars(original)))
    _check(stand_in, original)
    if stand_in._parts.engine.device != "cpu":
        _rehearse(stand_in, original)
    return stand_in
