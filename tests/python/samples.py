"""Seeded images, and what "within 1 level" means."""

import os

import numpy as np

SCALE = int(os.environ.get("TRILOBE_TEST_SCALE", "1"))


def seeds(count, device="cpu"):
    """Generators for `count` cases; fewer on a GPU, which compiles a kernel for each new form."""
    return map(np.random.default_rng, range(SCALE * (count if device == "cpu" else count // 4)))


def full_scale(dtype):
    return 1 if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max


def noise(random, height, width, channels, dtype="u1"):
    """H×W×C samples, a fifth of them at each end of the range, where sums overflow."""
    values = np.clip(random.uniform(-1 / 3, 4 / 3, (height, width, channels)), 0, 1)
    return (values * full_scale(dtype)).astype(dtype)


def visible_noise(random, height, width, channels, dtype):
    """Noise whose alpha, if it has any, is far enough from 0 to divide by."""
    values = noise(random, height, width, channels, dtype)
    if channels in (2, 4):
        values[..., -1] = random.uniform(0.6, 1, (height, width)) * full_scale(dtype)
    return values


def side(random, largest):
    """From 1, with small sides as likely as large ones."""
    return int(np.exp(random.uniform(0, np.log(largest + 1))))


def assert_same(actual, expected, case=""):
    expected = np.asarray(expected)
    assert actual.shape[:2] == expected.shape[:2], case
    np.testing.assert_array_equal(actual, expected.reshape(actual.shape), err_msg=str(case))


def assert_within_a_level(actual, exact, case=""):
    assert actual.shape[:2] == exact.shape[:2], case
    exact = exact.reshape(actual.shape)
    if actual.dtype.kind == "f":
        allowed = 1e-5 * max(1, np.abs(exact).max())
        if actual.dtype == np.float16:
            allowed += np.spacing(np.abs(exact).astype(np.float16)).astype(float)
    else:
        limits = np.iinfo(actual.dtype)
        exact = np.clip(np.floor(exact + 0.5), limits.min, limits.max)
        allowed = 1 + (1e-5 * np.abs(exact).max() if actual.itemsize == 4 else 0)
    excess = np.abs(actual - exact) - allowed
    worst = np.unravel_index(np.argmax(excess), excess.shape)
    assert excess[worst] <= 0, f"{case}: {actual[worst]}, not {exact[worst]}, at {worst}"
