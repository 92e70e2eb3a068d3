"""The CPU writes large outputs past its caches, with kernels that small images never reach."""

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
