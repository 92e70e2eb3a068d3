"""A call's options, checked once and kept in the form that a run needs."""

import contextlib
import functools
import os
import typing
from typing import Any

from . import _core, _text
from ._contexts import contexts
from ._flags import DATA, PREMULTIPLIED
from ._keys import Layout, Options

OPTION_NAMES = frozenset(Options.__annotations__)
LAYOUTS = typing.get_args(Layout)
KIND_NAMES = ("numpy", "torch", "cupy", "pillow")

YUV_ORDERS = (
    "nv12",
    "nv21",
    "i420",
    "yuyv",
    "uyvy",
    "p010",
    "i422",
    "i444",
    "i010",
    "i210",
    "i410",
)

_TYPE_BITS = 0xFF


def pixel_format(text: str) -> int:
    """The library's number for "ORDER:TYPE"; the type is 0 after an order alone."""
    if ":" in text:
        return _core.parse_format(text)
    return _core.parse_format(f"{text}:unorm8") & ~_TYPE_BITS


def _name(option: str, value: Any, choices: tuple[str, ...] = ()) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str):
        raise TypeError(f"{option} must be text, not {value!r}")
    if choices and value.lower() not in choices:
        raise ValueError(f"{option} must be one of {', '.join(choices)}, not {value!r}")
    return value.lower()


class Settings:
    __slots__ = (
        "all_pages",
        "device",
        "flags",
        "format",
        "gives_indices",
        "layout",
        "options",
        "source_keys",
        "to",
        "wants_gpu",
        "yuv",
        "yuv_keys",
    )

    def __init__(self, **options: Any) -> None:
        for name in options.keys() - OPTION_NAMES:
            raise TypeError(f"there is no option {name!r}: use {', '.join(sorted(OPTION_NAMES))}")
        self.options = options
        device, order = options.get("device"), _name("order", options.get("order"))
        # A torch.device prints as its name.
        self.device = _name("device", str(device) if hasattr(device, "type") else device)
        self.layout = _name("layout", options.get("layout"), LAYOUTS)
        self.to = _name("to", options.get("to"), KIND_NAMES)
        self.yuv = order if order in YUV_ORDERS else None
        choices = {name: _name(name, options.get(name)) for name in ("matrix", "range", "siting")}
        self.yuv_keys = "".join(f",{name}={value}" for name, value in choices.items() if value)
        self.format = pixel_format(order) if order and order not in ("data", self.yuv) else 0
        self.flags = DATA if order == "data" else 0
        self.flags |= PREMULTIPLIED if options.get("premultiplied") else 0
        self.source_keys = {
            name.replace("_", "-"): _text.key(name, options[name]).encode()
            for name in ("page", "auto_orient", "decode", "order", "palette")
            if options.get(name) is not None
        }
        if self.yuv:
            del self.source_keys["order"]
        if self.yuv_keys:
            self.source_keys["yuv"] = self.yuv_keys[1:].encode()
        if self.layout in ("hwc", "chw", "nhw"):
            self.source_keys["fallback-layout"] = self.layout.encode()
        self.gives_indices = self.source_keys.get("palette", b"").lower() == b"indices"
        self.all_pages = self.source_keys.get("page", b"").lower() == b"all"
        _core.source(b"", self.source_keys)  # which checks their values
        device = self.device or os.environ.get("TRILOBE_DEVICE", "").lower() or "auto"
        self.wants_gpu = self.source_keys.get("decode", b"").lower() == b"gpu" and device == "auto"

    @property
    def resolved(self) -> "Settings":
        """With decode="gpu", "auto" means CUDA where there is any, and tensors stay there."""
        if self.wants_gpu:
            with contextlib.suppress(OSError):
                contexts["cuda"]
                return settings_for(**{**self.options, "device": "cuda"})
        return self

    @property
    def shared(self) -> "Settings":
        """For a file that gives many results."""
        return _shared(self)


@functools.lru_cache(maxsize=256)
def _shared(settings: Settings) -> Settings:
    shared = Settings(**settings.options)
    shared.source_keys["share"] = b"yes"
    return shared


settings_for = functools.lru_cache(maxsize=256, typed=True)(Settings)
