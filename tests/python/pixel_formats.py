"""Pixel formats as OpenCL 1.2 section 8.3 describes them, in NumPy."""

import numpy as np
from library import DTYPES, PACKED

# Channels in memory order: l is grey, and i is grey and alpha at once.
ORDERS = {
    "r": "r", "rx": "rx", "a": "a", "intensity": "i", "gray": "l", "graya": "la", "ra": "ra",
    "rg": "rg", "rgx": "rgx", "rgb": "rgb", "rgbx": "rgbx", "bgr": "bgr", "bgrx": "bgrx",
    "rgba": "rgba", "bgra": "bgra", "argb": "argb", "abgr": "abgr",
}  # fmt: skip
FIELDS = {  # (shift, bits) of red, green and blue
    "unorm565": ((11, 5), (5, 6), (0, 5)),
    "unorm555": ((10, 5), (5, 5), (0, 5)),
    "unorm101010": ((20, 10), (10, 10), (0, 10)),
}
FORMATS = [
    f"{order}:{name}"
    for name in DTYPES
    for order in (("rgb", "rgbx") if name in PACKED else ORDERS)
]


def is_float(type_name):
    return type_name in ("half", "float", "bfloat16")


def scale_of(type_name):
    """The code that stands for 1."""
    return np.iinfo(DTYPES[type_name]).max if "norm" in type_name else 1


def decode(words, type_name):
    """The float64 values that stored samples stand for."""
    if type_name in PACKED:
        fields = [(words >> shift & 2**n - 1) / (2**n - 1) for shift, n in FIELDS[type_name]]
        return np.concatenate(fields, -1)
    if type_name == "bfloat16":
        return (words.astype(np.uint32) << 16).view(np.float32).astype(float)
    values = words.astype(float) / scale_of(type_name)
    return np.maximum(values, -1) if type_name.startswith("snorm") else values


def encode(values, type_name):
    """The samples for float32 values."""
    values, dtype = np.asarray(values, np.float32), DTYPES[type_name]
    if type_name == "bfloat16":
        bits = values.view(np.uint32).astype(np.uint64)
        return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(dtype)
    if is_float(type_name):
        return values.astype(dtype)
    values = np.where(np.isnan(values), 0, values)
    if type_name in PACKED:
        word = 0
        for channel, (shift, bits) in enumerate(FIELDS[type_name]):
            code = np.rint(np.clip(values[..., [channel]], 0, 1) * np.float32(2**bits - 1))
            word |= code.astype(dtype) << shift
        return word
    codes = np.rint((values * np.float32(scale_of(type_name))).astype(float))
    return np.clip(codes, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def random_pixels(random, height, width, pixel):
    """Any codes; floats from 0 to 1."""
    order, type_name = pixel.split(":")
    shape = height, width, 1 if type_name in PACKED else len(ORDERS[order])
    if is_float(type_name):
        return encode(random.random(shape), type_name)
    limits = np.iinfo(DTYPES[type_name])
    return random.integers(limits.min, limits.max, shape, limits.dtype, endpoint=True)


def as_rgba(words, pixel):
    """What a pixel stands for: a missing colour is 0, and missing alpha is 1."""
    order, type_name = pixel.split(":")
    values = decode(words, type_name)
    rgba = np.zeros((*words.shape[:-1], 4))
    rgba[..., 3] = 1
    for place, letter in enumerate("rgb" if type_name in PACKED else ORDERS[order]):
        for channel in {"l": "rgb", "i": "rgba", "x": ""}.get(letter, letter):
            rgba[..., "rgba".index(channel)] = values[..., place]
    return rgba
