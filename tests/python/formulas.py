"""The steps as float64 formulas, written from their definitions and sharing nothing with the C."""

import math

import numpy as np


def cubic(b, c):
    def weight(x):
        x = np.abs(x)
        near = (12 - 9 * b - 6 * c) * x**3 + (-18 + 12 * b + 6 * c) * x**2 + 6 - 2 * b
        far = (-b - 6 * c) * x**3 + (6 * b + 30 * c) * x**2 - (12 * b + 48 * c) * x + 8 * b + 24 * c
        return np.where(x < 1, near, np.where(x < 2, far, 0)) / 6

    return weight


def lanczos(lobes):
    return lambda x: np.where(np.abs(x) < lobes, np.sinc(x) * np.sinc(x / lobes), 0)


def hamming(x):
    return np.where(np.abs(x) < 1, np.sinc(x) * (0.54 + 0.46 * np.cos(np.pi * x)), 0)


FILTERS = {
    "lanczos3": (3, lanczos(3)),
    "bicubic": (2, cubic(0, 0.5)),
    "hamming": (1, hamming),
    "bilinear": (1, lambda x: np.maximum(1 - np.abs(x), 0)),
    "box": (0.5, lambda x: ((x > -0.5) & (x <= 0.5)) * 1.0),
    "lanczos2": (2, lanczos(2)),
    "lanczos4": (4, lanczos(4)),
    "mitchell": (2, cubic(1 / 3, 1 / 3)),
}


def mirrored(index, size):
    index = index % (2 * size)
    return np.where(index < size, index, 2 * size - 1 - index)


def folded(index, size, edge):
    return mirrored(index, size) if edge == "mirror" else np.clip(index, 0, size - 1)


def resample(values, axis, outputs, filter_name="lanczos3", edge="renormalize", in_bytes=False):
    """One pass. With `in_bytes` it has the 22-bit weights and the rounding of 8-bit images."""
    values = np.moveaxis(values, axis, 0)
    inputs = len(values)
    if inputs == outputs:
        return np.moveaxis(values, 0, axis)
    radius, weigh = FILTERS[filter_name]
    scale = inputs / outputs
    stretch = max(scale, 1)
    rows = []
    for centre in (np.arange(outputs) + 0.5) * scale:
        taps = np.arange(*(math.floor(centre + side * radius * stretch + 0.5) for side in (-1, 1)))
        if edge == "renormalize":
            taps = taps[(taps >= 0) & (taps < inputs)]
        weights = weigh((taps - centre + 0.5) * (1 / stretch))
        weights /= weights.sum()
        if in_bytes:
            weights = np.trunc(weights * 2**22 + np.copysign(0.5, weights)) / 2**22
        rows.append(np.tensordot(weights, values[folded(taps, inputs, edge)], 1))
    result = np.moveaxis(np.array(rows), 0, axis)
    return np.clip(np.floor(result + 0.5), 0, 255) if in_bytes else result


def resize(values, width, height, **keys):
    """The passes go in Pillow 13's order, which matters where they are rounded."""
    values, passes = values.astype(float), [(1, width), (0, height)]
    if values.shape[0] - height > max(0, 2 * (values.shape[1] - width)):
        passes.reverse()
    for axis, outputs in passes:
        values = resample(values, axis, outputs, **keys)
    return values


def weighted_by_alpha(operation, values):
    """`operation` on premultiplied colour, made straight again."""
    values = values.astype(float)
    alpha = values[..., -1:]
    result = operation(np.concatenate([values[..., :-1] * alpha, alpha], -1))
    alpha = result[..., -1:]
    result[..., :-1] = np.where(alpha > 0, result[..., :-1] / np.where(alpha > 0, alpha, 1), 0)
    return result


def to_light(values, light):
    if light == "linear":
        return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
    return values**light


def from_light(values, light):
    values = np.maximum(values, 0)
    if light == "linear":
        return np.where(values <= 0.0031308, values * 12.92, 1.055 * values ** (1 / 2.4) - 0.055)
    return values ** (1 / light)


def sample(values, u, v, filter_name, edge, fill=0):
    """H×W×C `values` at the positions (u, v), where pixel centres lie at halves."""
    height, width = values.shape[:2]

    def pixels(x, y):
        found = values[folded(y, height, edge), folded(x, width, edge)].astype(float)
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        return np.where(inside[..., None], found, fill) if edge == "fill" else found

    if filter_name == "nearest":
        return pixels(np.floor(u).astype(int), np.floor(v).astype(int))
    radius, weigh = FILTERS[filter_name]
    x, y = np.floor(u - 0.5).astype(int), np.floor(v - 0.5).astype(int)
    total = weights = 0
    for j in range(1 - radius, radius + 1):
        for i in range(1 - radius, radius + 1):
            weight = (weigh(x + i + 0.5 - u) * weigh(y + j + 0.5 - v))[..., None]
            total, weights = total + weight * pixels(x + i, y + j), weights + weight
    return total / weights


def rotation_positions(width, height, degrees, canvas="expand"):
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    out_width, out_height = width, height
    if canvas == "expand":
        out_width = math.ceil(abs(width * cosine) + abs(height * sine) - 1e-9)
        out_height = math.ceil(abs(width * sine) + abs(height * cosine) - 1e-9)
    y, x = np.mgrid[:out_height, :out_width] + 0.5
    x, y = x - out_width / 2, y - out_height / 2
    return cosine * x - sine * y + width / 2, sine * x + cosine * y + height / 2
