"""Seeded images, and what Pillow makes of them."""

import io

import numpy as np
from PIL import Image


def noise(*shape, dtype="u1", seed=0):
    return np.random.default_rng([seed, *shape]).integers(0, 256, shape).astype(dtype)


def smooth(height, width, seed=0):
    """Something like a photograph, which JPEG keeps well."""
    coarse = noise(height // 24 + 2, width // 24 + 2, 3, seed=seed)
    return np.asarray(Image.fromarray(coarse).resize((width, height), Image.BICUBIC))


def resized(pixels, size, resample=Image.LANCZOS):
    return np.asarray(Image.fromarray(np.ascontiguousarray(pixels)).resize(size, resample))


def normalized(pixels, mean=0.5, std=0.5):
    """C×H×W, in float32 throughout."""
    mean, std = (np.asarray(value, "f4") for value in (mean, std))
    return ((pixels.astype("f4") / np.float32(255) - mean) / std).transpose(2, 0, 1)


def encoded(pixels, format="png", mode=None, **options):
    image, file = Image.fromarray(pixels), io.BytesIO()
    (image.convert(mode) if mode else image).save(file, format, **options)
    return file.getvalue()


def decoded(content):
    return np.asarray(Image.open(io.BytesIO(content)))


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
