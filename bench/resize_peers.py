"""Other libraries' resizers, each on one thread and in its own best layout.

Each function takes a job and its pixels, and gives a call that does the resize and nothing else,
or None if the library cannot do that job. A library that is not installed raises ImportError.
"""

import ctypes as C
import ctypes.util
import functools
import importlib
import importlib.metadata
import os
import sys
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace
from unittest import mock

import numpy as np
from timing import Call


@dataclass(frozen=True)
class Job:
    name: str
    source: tuple[int, int]
    size: tuple[int, int]
    mode: str = "RGB"  # as in Pillow: "RGBa" is premultiplied
    filter: str = "lanczos3"
    dtype: str = "uint8"
    light: str = "encoded"
    count: int = 1  # images, in a batch

    @property
    def is_plain(self) -> bool:
        return self.dtype == "uint8" and self.light == "encoded"


def _pillow_call(module: ModuleType, job: Job, pixels: np.ndarray) -> Call | None:
    if not job.is_plain:
        return None
    image = module.frombytes(job.mode, job.source, pixels.tobytes())
    chosen = module.Resampling[job.filter.removesuffix("3").upper()]
    return lambda: image.resize(job.size, chosen)


def pillow(job: Job, pixels: np.ndarray) -> Call | None:
    return _pillow_call(importlib.import_module("PIL.Image"), job, pixels)


@functools.cache
def _pillow_simd_module() -> ModuleType:
    """Pillow-SIMD takes Pillow's name, so it is loaded aside, from the folder $PILLOW_SIMD."""
    folder = os.environ.get("PILLOW_SIMD")
    if not folder or not os.path.isdir(f"{folder}/PIL"):
        raise ImportError("PILLOW_SIMD does not name its folder")
    with mock.patch.dict(sys.modules), mock.patch.object(sys, "path", [folder, *sys.path]):
        for name in [name for name in sys.modules if name.partition(".")[0] == "PIL"]:
            del sys.modules[name]
        return importlib.import_module("PIL.Image")


def pillow_simd(job: Job, pixels: np.ndarray) -> Call | None:
    return _pillow_call(_pillow_simd_module(), job, pixels)


def fast_image_resize(job: Job, pixels: np.ndarray) -> Call | None:
    import cykooz_resizer as fir

    if job.light != "encoded":
        return None
    name = {"uint8": "U8", "uint16": "U16", "float32": "F32"}[job.dtype]
    kind = fir.PixelType[name if job.mode == "L" else f"{name}x{len(job.mode)}"]
    chosen = fir.FilterType["catmull_rom" if job.filter == "bicubic" else job.filter]
    options = fir.ResizeOptions(fir.ResizeAlg.convolution(chosen), use_alpha=job.mode == "RGBA")
    source, result = (
        fir.ImageData(*job.source, kind, pixels.tobytes()),
        fir.ImageData(*job.size, kind),
    )
    return functools.partial(fir.Resizer().resize, source, result, options)


def pic_scale(job: Job, pixels: np.ndarray) -> Call | None:
    """Its binding copies from and to Pillow images; stand-ins spare it both copies."""
    import pic_scale as peer
    from PIL import Image

    if not job.is_plain:
        return None
    chosen = {"lanczos3": "LANCZOS", "bicubic": "CATMULL_ROM"}.get(job.filter, job.filter.upper())
    mode, data = job.mode.upper(), pixels.tobytes()
    plan = peer.Plan(
        job.source, job.size, getattr(peer.Resampling, chosen), mode, job.mode == "RGBA"
    )
    image = SimpleNamespace(mode=mode, size=job.source, tobytes=lambda *_: data)

    def call() -> None:
        real, Image.frombytes = Image.frombytes, lambda *_: None
        plan.resize(image)
        Image.frombytes = real

    return call


def libvips(job: Job, pixels: np.ndarray) -> Call | None:
    import pyvips

    if job.light != "encoded":
        return None
    pyvips.concurrency_set(1)
    pyvips.cache_set_max(0)
    image = pyvips.Image.new_from_array(pixels)
    kernel = {"bicubic": "cubic", "bilinear": "linear"}.get(job.filter, job.filter)
    across, down = (new / old for new, old in zip(job.size, job.source, strict=True))

    def call() -> object:
        if job.mode != "RGBA":
            return image.resize(across, vscale=down, kernel=kernel, gap=0).copy_memory()
        result = image.premultiply().resize(across, vscale=down, kernel=kernel, gap=0)
        return result.unpremultiply().cast(image.format).copy_memory()

    try:
        call()
    except pyvips.Error:  # such as a ratio too large for it
        return None
    return call


class _ZimgFormat(C.Structure):
    _fields_ = [
        *((name, C.c_int) for name in ("version", "width", "height", "type")),
        ("subsampling", C.c_int * 2),
        ("family", C.c_int),
        ("colour", C.c_int * 3),
        *((name, C.c_int) for name in ("depth", "range", "parity", "chroma")),
        ("region", C.c_double * 4),
        ("alpha", C.c_int),
    ]


class _ZimgOptions(C.Structure):
    _fields_ = [
        *((name, C.c_int) for name in ("version", "filter")),
        ("parameters", C.c_double * 2),
        ("chroma_filter", C.c_int),
        ("chroma_parameters", C.c_double * 2),
        *((name, C.c_int) for name in ("dither", "cpu")),
        ("peak", C.c_double),
        ("approximate_gamma", C.c_char),
    ]


class _ZimgPlane(C.Structure):
    _fields_ = [("data", C.c_void_p), ("stride", C.c_ssize_t), ("mask", C.c_int)]


class _ZimgBuffer(C.Structure):
    _fields_ = [("version", C.c_int), ("planes", _ZimgPlane * 4)]


ZIMG_VERSION = 2 << 8 | 4


def _aligned(size: int) -> np.ndarray:
    block = np.zeros(size + 64, np.uint8)
    return block[-block.ctypes.data % 64 :][:size]


def _zimg_image(peer: C.CDLL, job: Job, size: tuple[int, int]) -> SimpleNamespace:
    form, buffer = _ZimgFormat(), _ZimgBuffer(ZIMG_VERSION)
    peer.zimg_image_format_default(C.byref(form), ZIMG_VERSION)
    form.width, form.height = size
    form.type = {"uint8": 0, "uint16": 1, "float32": 3}[job.dtype]
    form.family, form.range = job.mode != "L", 1
    form.alpha = {"RGBA": 1, "RGBa": 2}.get(job.mode, 0)
    stride = -(-size[0] * np.dtype(job.dtype).itemsize // 64) * 64
    planes = _aligned(len(job.mode) * size[1] * stride).reshape(-1, size[1], stride)
    for index, plane in enumerate(planes):
        buffer.planes[index] = _ZimgPlane(plane.ctypes.data, stride, -1)
    return SimpleNamespace(form=form, buffer=buffer, planes=planes.view(job.dtype)[..., : size[0]])


@functools.cache
def _zimg_library() -> C.CDLL:
    try:
        return C.CDLL(ctypes.util.find_library("zimg") or "libzimg.so.2")
    except OSError as error:
        raise ImportError("libzimg is not installed") from error


def zimg(job: Job, pixels: np.ndarray) -> Call | None:
    """It works on planes, and is not charged for making them."""
    peer = _zimg_library()
    if job.light != "encoded":
        return None
    source, result = _zimg_image(peer, job, job.source), _zimg_image(peer, job, job.size)
    source.planes[:] = pixels.transpose(2, 0, 1)
    options, size = _ZimgOptions(), C.c_size_t()
    peer.zimg_graph_builder_params_default(C.byref(options), ZIMG_VERSION)
    options.filter = {"bilinear": 1, "bicubic": 2, "lanczos3": 5}[job.filter]
    peer.zimg_filter_graph_build.restype = C.c_void_p
    built = peer.zimg_filter_graph_build(
        C.byref(source.form), C.byref(result.form), C.byref(options)
    )
    graph = C.c_void_p(built)
    if not graph or peer.zimg_filter_graph_get_tmp_size(graph, C.byref(size)):
        raise RuntimeError(f"zimg refused {job.name}")
    scratch = _aligned(size.value)

    def call() -> None:
        ends = C.byref(source.buffer), C.byref(result.buffer), C.c_void_p(scratch.ctypes.data)
        if peer.zimg_filter_graph_process(graph, *ends, None, None, None, None):
            raise RuntimeError(f"zimg failed on {job.name}")

    return call


FAST = {
    "Pillow-SIMD": pillow_simd,
    "fast_image_resize": fast_image_resize,
    "pic-scale": pic_scale,
    "zimg": zimg,
}
ALL = {**FAST, "libvips": libvips, "Pillow": pillow}


def version_of(name: str) -> str:
    """Of a peer that is installed. For the two in Rust, it is their Python binding's."""
    if name == "zimg":
        parts = [C.c_uint() for _ in range(3)]
        _zimg_library().zimg_get_version_info(*map(C.byref, parts))
        return ".".join(str(part.value) for part in parts)
    if name == "libvips":
        return ".".join(str(importlib.import_module("pyvips").version(i)) for i in range(3))
    if name == "Pillow-SIMD":
        return str(_pillow_simd_module().__version__)
    return importlib.metadata.version("cykooz_resizer" if name == "fast_image_resize" else name)
