"""What only large images reach on the CPU: writing past the caches, and threads that share rows."""

import library
import numpy as np
import pytest

WIDTH, OUTPUT_BYTES, GUARD = 2501, 17 << 20, 0xA5
OPAQUE = [(0, 0), (0, 0), (0, 1)]
# The steps, the input's channels and type, and the same job in NumPy.
JOBS = [
    ("--flip horizontal", 1, np.uint8, lambda a: a[:, ::-1]),
    ("--flip horizontal", 3, np.uint8, lambda a: a[:, ::-1]),
    ("--flip horizontal", 3, np.uint16, lambda a: a[:, ::-1]),
    ("--flip vertical", 3, np.uint8, lambda a: a[::-1]),
    ("--rotate 180", 4, np.uint8, lambda a: a[::-1, ::-1]),
    ("--convert bgra", 4, np.uint8, lambda a: a[..., [2, 1, 0, 3]]),
    ("--convert rgb", 4, np.uint8, lambda a: a[..., :3]),
    ("--convert rgb", 1, np.uint8, lambda a: a.repeat(3, axis=2)),
    ("--convert rgba", 3, np.uint8, lambda a: np.pad(a, OPAQUE, constant_values=255)),
    ("--convert :float", 3, np.uint16, lambda a: a / np.float32(65535)),
    ("--convert rgb:float", 4, np.uint8, lambda a: a[..., :3] / np.float32(255)),
]


@pytest.mark.parametrize(("steps", "channels", "dtype", "formula"), JOBS)
def test_large_output_is_right_and_stays_in_its_rows(steps, channels, dtype, formula, monkeypatch):
    row = formula(np.zeros((1, WIDTH, channels), dtype))
    shape = (OUTPUT_BYTES // row.nbytes, WIDTH, channels)
    random = np.random.default_rng(channels)
    source = random.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    expected = formula(source)
    pipeline = library.Pipeline(steps)
    for instruction_set, threads, padding in (("avx2", 1, 0), ("avx512", 3, 4), ("avx2", 2, 12)):
        monkeypatch.setenv("TRILOBE_CPU", instruction_set)
        memory = np.full((shape[0] + 2, row.nbytes + padding), GUARD, np.uint8)
        rows = memory[1:-1, : row.nbytes]
        out = rows.view(row.dtype).reshape(expected.shape)
        ends = library.wrap(source), library.wrap(out, output_format(steps, out))
        library.bind(library.Context("cpu", threads), pipeline, *ends)()
        assert np.array_equal(out, expected)
        rows[:] = GUARD
        assert (memory == GUARD).all()


def output_format(steps, out):
    return "bgra:unorm8" if steps.endswith("bgra") else library.format_of(out)


@pytest.mark.parametrize(
    "steps",
    [
        "--resize 61% --sharpen 1",
        "--convolve highpass5 --box-blur 9",
        "--convert :float --box-blur 3 --blur 1",
        "--rotate 10 --threshold sauvola",
    ],
)
def test_rows_that_threads_take_from_each_other(steps):
    """More threads than cores end far apart, so those that are done take rows from the rest."""
    source = np.random.default_rng(1).integers(0, 256, (2000, 900, 3), np.uint8)
    expected = library.run(steps, source, library.Context("cpu", 1))
    crowded = library.Context("cpu", 13)
    for _ in range(5):
        assert np.array_equal(library.run(steps, source, crowded), expected)
