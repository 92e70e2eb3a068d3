"""The stand-in for a processor of transformers': a subclass of the original's class."""

import base64
import copy
import sys
from collections import UserDict
from contextvars import ContextVar
from typing import Any

import numpy as np
from PIL import Image
from transformers import BaseImageProcessor, ProcessorMixin, image_processing_utils
from transformers.image_utils import infer_channel_dimension_format

from .._kinds import HOST
from . import processor_trials, samples
from .engine import Engine, Reading, is_file
from .families import FAMILIES, Family
from .picture import NotFollowedError, Picture
from .rebinding import rebound
from .request import Learned, Request, tracer_class
from .traced import Traced

_COMMON_SETTINGS = frozenset((
    "do_convert_rgb", "do_resize", "size", "default_to_square", "crop_size", "resample",
    "do_rescale", "rescale_factor", "do_normalize", "image_mean", "image_std", "do_pad", "pad_size",
    "do_center_crop", "data_format", "input_data_format", "device", "return_tensors",
    "disable_grouping", "image_seq_length",
))  # fmt: skip
_MOST_CHECKED_CALLS = 256
_is_in_whole_processor = ContextVar("is_in_whole_processor", default=False)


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


def _checking_once(validate: Any) -> Any:
    passed: set[tuple[Any, str]] = set()

    def validate_new(schema: Any, settings: dict[str, Any]) -> None:
        if (call := (schema, repr(settings))) not in passed:
            validate(schema, settings)
            if len(passed) < _MOST_CHECKED_CALLS:
                passed.add(call)

    return validate_new


class _CheckingOnce(BaseImageProcessor):  # type: ignore[misc]
    """Checking the types of a call's settings takes as long as a GPU's resize."""

    _names = vars(image_processing_utils)
    preprocess = rebound(
        BaseImageProcessor.preprocess,
        {**_names, "validate_typed_dict": _checking_once(_names["validate_typed_dict"])},
    )


class _Parts:
    """What a stand-in has beside the original's attributes, which it must not add to."""

    def __init__(self, original: Any, device: str, family: Family) -> None:
        self.cls: Any = type(original)
        self.device, self.family = device, family
        self.engine = Engine(device, _reading_of(copy.copy(original)))
        self.module = sys.modules[self.cls.__module__]
        self.tracer_class = tracer_class(self.cls)  # type: ignore[arg-type]
        self.learned = Learned()
        self.falls_back = False
        """To the original. Not at first, so that a setting that is not followed comes to light."""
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
        return _nested(
            lambda item: Traced(next(opened), engine) if is_file(item) else fetch(item), images
        )

    def _open(self, image: Any, settings: dict[str, Any]) -> Picture:
        engine = self._parts.engine
        converts, given_format = settings["do_convert_rgb"], settings["input_data_format"]
        picture: Picture | None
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
            picture = picture.in_colour() if converts else picture
            # Made RGB beforehand, grey needs no resizing programs of its own.
            return engine.keep([picture])[0] if picture.steps and engine.gpu != HOST else picture
        prepared = self._as_original().process_image(
            _on_host(image), do_convert_rgb=converts, input_data_format=given_format
        )
        if prepared.ndim != 3 or not _holds_bytes(prepared):
            raise NotFollowedError("an image does not hold bytes")
        return engine.open(prepared)

    def _follow(self, images: Any, more: tuple[Any, ...], settings: dict[str, Any]) -> Any:
        parts = self._parts
        tracer = _with_attributes(parts.tracer_class, self.__dict__)
        request = Request(parts.engine, tracer, parts.module, settings, parts.learned)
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
            if not parts.falls_back:
                raise
            on_host = _nested(_on_host, images)
            features = self._as_original()._preprocess_image_like_inputs(on_host, *more, **settings)
        stays = home == "cpu" == parts.engine.home or _is_in_whole_processor.get()
        return features if stays else _moved(features, home)


class WholeStandIn:
    """For a processor that has an image processor, and also a tokenizer or rules for prompts."""

    image_processor: StandIn

    def __reduce__(self) -> tuple[Any, ...]:
        original = _with_attributes(type(self).__bases__[1], self.__dict__)
        return stand_in_for, (original, self.image_processor._parts.device)

    def __call__(self, *arguments: Any, **keys: Any) -> Any:
        # It reads the images' sizes on the host, so small tensors go to the device only at the end.
        earlier = _is_in_whole_processor.set(True)
        try:
            features = super().__call__(*arguments, **keys)  # type: ignore[misc]
        finally:
            _is_in_whole_processor.reset(earlier)
        home = self.image_processor._parts.engine.home
        return features if home == "cpu" else _moved(features, home)


def _holds_bytes(array: Any) -> bool:
    return str(array.dtype).endswith("uint8")


def _on_host(image: Any) -> Any:
    return image.cpu() if hasattr(image, "cpu") else image


def _moved(value: Any, device: Any) -> Any:
    if isinstance(value, UserDict):
        value.data = {key: _moved(each, device) for key, each in value.data.items()}
    elif isinstance(value, list):
        return [_moved(each, device) for each in value]
    elif hasattr(value, "is_cuda"):
        return value.to(device, non_blocking=not value.is_cuda)
    return value


def stand_in_for(original: Any, device: str) -> Any:
    if isinstance(original, StandIn):
        original = original._as_original()
    if isinstance(original, ProcessorMixin) and hasattr(original, "image_processor"):
        cls = type(original).__bases__[1] if isinstance(original, WholeStandIn) else type(original)
        whole = type(cls.__name__, (WholeStandIn, cls), {"__module__": cls.__module__})
        part = stand_in_for(original.image_processor, device)
        return _with_attributes(whole, {**vars(original), "image_processor": part})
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
    stand_in = _with_attributes(
        type(cls.__name__, (StandIn, cls, _CheckingOnce), names), copy.deepcopy(vars(original))
    )
    parts = stand_in._parts
    processor_trials.compare(stand_in, original, family.tolerance, parts.learned.dtypes)
    if parts.engine.device != "cpu":
        processor_trials.rehearse(stand_in, parts.engine)
    parts.falls_back = True
    return stand_in
