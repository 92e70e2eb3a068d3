"""The C API through ctypes, for tests and benchmarks that need any format or device."""

import ctypes as C
import functools
import itertools
import os
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TRILOBE_BUILD", ROOT / "build")).resolve()

PREMULTIPLIED, PLANAR, EXACT_STRIDES = 1, 2, 4
ARRAY, VOLUME = 1, 2
ARGUMENT, MEMORY, IO, DATA, UNSUPPORTED, LIMIT, DEVICE = range(1, 8)

DTYPES = {
    "unorm8": "u1", "unorm16": "u2", "snorm8": "i1", "snorm16": "i2",
    "uint8": "u1", "uint16": "u2", "uint32": "u4", "sint8": "i1", "sint16": "i2", "sint32": "i4",
    "half": "f2", "float": "f4", "bfloat16": "u2",
    "unorm565": "u2", "unorm555": "u2", "unorm101010": "u4",
}  # fmt: skip
PACKED = ("unorm565", "unorm555", "unorm101010")


class Desc(C.Structure):
    _fields_ = [
        *((name, C.c_uint32) for name in ("struct_size", "flags", "format", "kind")),
        *((name, C.c_int64) for name in ("width", "height", "slices")),
        *((f"{axis}_stride", C.c_int64) for axis in ("x", "y", "slice", "channel")),
    ]


class ContextOptions(C.Structure):
    _fields_ = [
        ("struct_size", C.c_uint32),
        ("flags", C.c_uint32),
        ("threads", C.c_uint64),
        ("max_pixels", C.c_uint64),
        ("max_device_memory", C.c_uint64),
        ("device", C.c_char_p),
        ("opencl_queue", C.c_void_p),
        ("cuda_context", C.c_void_p),
    ]


class DeviceInfo(C.Structure):
    _fields_ = [
        *((name, C.c_char_p) for name in ("name", "model", "driver", "problem")),
        *((name, C.c_uint64) for name in ("memory", "largest_allocation", "largest_image_side")),
        *((name, C.c_uint32) for name in ("compute_units", "is_gpu")),
    ]


class TrilobeError(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


@functools.cache
def load():
    library = C.CDLL(str(BUILD / "libtrilobe.so"))
    for name in ("tl_error_message", "tl_order_name", "tl_type_name"):
        getattr(library, name).restype = C.c_char_p
    return library


def check(status):
    if status:
        raise TrilobeError(status, load().tl_error_message().decode(errors="replace"))


class Handle:
    """Owns what `create(*arguments, &handle)` makes."""

    _as_parameter_ = None

    def __init__(self, create, free, *arguments):
        self._as_parameter_, self.free = C.c_void_p(), free
        check(create(*arguments, C.byref(self._as_parameter_)))

    def __del__(self):
        if self._as_parameter_:
            self.free(self._as_parameter_)


class Context(Handle):
    def __init__(self, device="cpu", threads=0, no_fuse=False, max_pixels=0):
        options = ContextOptions(C.sizeof(ContextOptions), no_fuse, threads, max_pixels)
        options.device = device.encode()
        super().__init__(load().tl_context_create, load().tl_context_free, C.byref(options))


class Pipeline(Handle):
    def __init__(self, steps):
        super().__init__(load().tl_pipeline_create, load().tl_pipeline_free)
        check(load().tl_pipeline_parse(self, steps.encode()))


class Image(Handle):
    def __init__(self, array, desc):
        self.array, self.desc = array, desc
        pixels = C.c_void_p(array.ctypes.data)
        super().__init__(load().tl_image_wrap, load().tl_image_free, C.byref(desc), pixels)


@functools.cache
def has_opencl_gpu():
    devices = Handle(load().tl_device_list_create, load().tl_device_list_free)
    load().tl_device_list_at.restype = C.POINTER(DeviceInfo)
    listed = (load().tl_device_list_at(devices, C.c_size_t(i)) for i in itertools.count())
    return any(
        info[0].is_gpu and info[0].name.startswith(b"opencl")
        for info in itertools.takewhile(bool, listed)
    )


def format_of(array):
    """The format that a file of these samples would have."""
    order = ("gray", "graya", "rgb", "rgba")[array.shape[-1] - 1 if array.ndim > 2 else 0]
    return f"{order}:{next(name for name, code in DTYPES.items() if array.dtype == code)}"


def format_name(code):
    return f"{load().tl_order_name(code >> 8).decode()}:{load().tl_type_name(code & 255).decode()}"


def wrap(array, pixel=None, premultiplied=False, kind=ARRAY):
    """An H×W, H×W×C or N×H×W×C array, as it lies."""
    code = C.c_uint32()
    check(load().tl_format_parse((pixel or format_of(array)).encode(), C.byref(code)))
    full = array[None, :, :, None] if array.ndim == 2 else array[None] if array.ndim == 3 else array
    (slices, height, width, _), strides = full.shape, full.strides
    flags = EXACT_STRIDES | (PREMULTIPLIED if premultiplied else 0)
    desc = Desc(C.sizeof(Desc), flags, code, kind if array.ndim == 4 else 0, width, height, slices)
    desc.slice_stride, desc.y_stride, desc.x_stride, desc.channel_stride = strides
    return Image(array, desc)


def new_output(pipeline, source):
    """An image for the result. Its array is interleaved in shape, even where it lies in planes."""
    desc = Desc(C.sizeof(Desc))
    check(load().tl_pipeline_output(pipeline, C.byref(source.desc), C.byref(desc)))
    dtype = np.dtype(DTYPES[format_name(desc.format).split(":")[1]])
    channels = load().tl_format_bytes(desc.format) // dtype.itemsize
    if desc.flags & PLANAR:
        array = np.empty((desc.slices, channels, desc.height, desc.width), dtype)
        array = array.transpose(0, 2, 3, 1)
    else:
        array = np.empty((desc.slices, desc.height, desc.width, channels), dtype)
    if source.array.ndim < 4 and desc.slices == 1:
        array = array[0, :, :, 0] if channels == 1 else array[0]
    return Image(array, desc)


def bind(context, pipeline, source, destination):
    """A function that does the run and nothing else, for timing."""
    function, one = load().tl_run_images, C.c_size_t(1)
    images = C.byref(source._as_parameter_), C.byref(destination._as_parameter_)

    def call(_alive=(source, destination)):
        check(function(context, pipeline, *images, one, None))

    return call


@functools.cache
def shared_context(device):
    return Context(device)


def run(steps, array, device="cpu", **layout):
    """The result of the command's `steps`. `device` is a name or a Context."""
    pipeline, source = Pipeline(steps), wrap(array, **layout)
    destination = new_output(pipeline, source)
    context = shared_context(device) if isinstance(device, str) else device
    bind(context, pipeline, source, destination)()
    return destination.array


@functools.cache
def device_problem(name):
    try:
        shared_context(name)
    except TrilobeError as error:
        return str(error)
    return None
