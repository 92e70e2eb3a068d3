"""The keywords that calls take, for editors and type checkers.

A step's keys are the command's. The library checks their values, and a test holds these to its
table. `XKeys` are those of a Pipeline's method, and `XCall` those of the function.
"""

import enum
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypedDict

from ._each import Each

Size = Sequence[int | None] | str
Colour = str | float | Sequence[float]
Layout = Literal["hwc", "chw", "nhw", "nhwc", "nchw", "dhw", "dhwc", "cdhw"]
Filter = Literal[
    "lanczos3", "bicubic", "hamming", "bilinear", "box", "nearest",
    "lanczos2", "lanczos4", "mitchell", "mks2013", "mks2021", "lanczos", "nearest-exact",
]  # fmt: skip


class _Options(TypedDict, total=False):
    device: Any
    """Where to run: "auto", "cpu", "cuda[:N]" or "opencl[:N]". Default: where the pixels are."""
    to: Literal["numpy", "torch", "cupy", "pillow"] | None
    """The result's kind. Default: the input's; NumPy for a file."""
    order: str | None
    """What an array's channels are, such as "bgr"; "data", which filters them all alike; or
    for video frames "nv12", "nv21", "i420", "yuyv", "uyvy" or "p010"."""
    matrix: Literal["bt601", "bt709", "bt2020"]
    range: Literal["limited", "full"]
    siting: Literal["left", "center"]
    """How a video frame becomes RGB. Default: as it is marked, or else the first of each."""
    palette: Literal["colours", "indices"]
    """With "indices", a palette image gives its labels."""
    premultiplied: bool
    """Whether an array's colour is already multiplied by alpha."""
    page: int | Literal["all"] | None
    """Which page or frame of a file, from 0."""
    auto_orient: bool
    """Whether a file's EXIF orientation is applied, as it is by default."""
    decode: Literal["auto", "cpu", "gpu"]
    """Where JPEG files are decoded, to the same pixels. Default: on the GPU that runs the steps."""


class Options(_Options, total=False):
    layout: Layout | None
    """How an array's axes lie. Default: "chw" for tensors, and "hwc" for all else."""


class _Errors(TypedDict, total=False):
    on_error: Callable[[int, Exception], object] | None
    """Called with the index and the exception of each bad image, which is then left out."""


class Call(Options, _Errors, total=False):
    out: Any
    """An array or tensor for the result, of its shape and type."""


class FileKeys(TypedDict, total=False):
    quality: int
    """From 1 to 100, for lossy formats. Default: 85, and 60 for AVIF."""
    progressive: bool
    """For JPEG."""
    lossless: bool
    metadata: Literal["all", "public", "color", "none"]
    """What is carried over from a file. Default: "public", without location; "all" in place."""
    dpi: float
    allow_loss: bool
    """Lets a file replace itself though it loses pages, bands, depth or metadata."""


class FileCall(FileKeys, Options, _Errors, total=False): ...


class ResizeKeys(TypedDict, total=False):
    filter: Filter | enum.Enum | int | Each
    fit: Literal["stretch", "inside", "outside", "cover", "pad"] | Each
    round: Literal["nearest", "down", "even"] | Each
    center: Literal["down", "even"] | Each
    enlarge: bool | Each
    region: Sequence[float] | Each
    edge: Literal["renormalize", "mirror", "clamp"] | Each
    light: Literal["encoded", "linear"] | float | Each
    precision: Literal["default", "high"] | Each
    match: Literal["pillow13", "pillow12", "torchvision", "opencv"] | Each
    fill: Colour | Each


class ThumbnailKeys(TypedDict, total=False):
    fit: Literal["inside", "cover"] | Each


class CropKeys(TypedDict, total=False):
    at: Sequence[int] | Each
    center: Literal["down", "even"] | Each
    fill: Colour | Each
    edge: Literal["fill", "clamp", "mirror", "reflect", "wrap"] | Each


class _WarpKeys(TypedDict, total=False):
    filter: (
        Literal["bicubic", "nearest", "bilinear", "lanczos3", "lanczos"] | enum.Enum | int | Each
    )
    edge: Literal["fill", "clamp", "mirror"] | Each
    fill: Colour | Each


class RotateKeys(_WarpKeys, total=False):
    canvas: Literal["expand", "same"] | Each
    match: Literal["trilobe", "pillow"] | Each


class AffineKeys(_WarpKeys, total=False):
    size: Size | Each


class TransformKeys(TypedDict, total=False):
    size: Size | Each
    filter: Literal["bicubic", "nearest", "bilinear"] | enum.Enum | int | Each
    fill: Colour | Each


class BoxBlurKeys(TypedDict, total=False):
    edge: Literal["mirror", "clamp", "wrap", "zero", "blank"] | Each


class BlurKeys(BoxBlurKeys, total=False):
    match: Literal["gaussian", "pillow"] | Each


class SeparableKeys(TypedDict, total=False):
    down: Sequence[float] | Each


class TableKeys(TypedDict, total=False):
    type: Literal["unorm8", "float", "half", "bfloat16"] | Any | Each


class ConvolveKeys(BoxBlurKeys, total=False):
    divisor: float | Each
    offset: float | Each


class SharpenKeys(BoxBlurKeys, total=False):
    amount: float | Each
    threshold: float | Each


class ThresholdKeys(TypedDict, total=False):
    window: int | Each
    k: float | Each
    invert: bool | Each


class ConvertKeys(TypedDict, total=False):
    alpha: Literal["same", "straight", "premultiplied"] | Each


class NormalizeKeys(TypedDict, total=False):
    mean: float | Sequence[float] | Each
    std: float | Sequence[float] | Each
    type: Literal["float", "half", "bfloat16"] | Any | Each
    """Or such a type of NumPy's or PyTorch's."""
    layout: Literal["chw", "hwc"] | Each


class NormalizeCall(NormalizeKeys, _Options, _Errors, total=False):
    input_layout: Layout | None
    out: Any


class ResizeCall(ResizeKeys, Call, total=False): ...


class ThumbnailCall(ThumbnailKeys, Call, total=False): ...


class CropCall(CropKeys, Call, total=False): ...


class RotateCall(RotateKeys, Call, total=False): ...


class AffineCall(AffineKeys, Call, total=False): ...


class TransformCall(TransformKeys, Call, total=False): ...


class SeparableCall(SeparableKeys, Call, total=False): ...


class TableCall(TableKeys, Call, total=False): ...


class BoxBlurCall(BoxBlurKeys, Call, total=False): ...


class BlurCall(BlurKeys, Call, total=False): ...


class ConvolveCall(ConvolveKeys, Call, total=False): ...


class SharpenCall(SharpenKeys, Call, total=False): ...


class ThresholdCall(ThresholdKeys, Call, total=False): ...


class ConvertCall(ConvertKeys, Call, total=False): ...
