"""--levels, against its formula in float64."""

import numpy as np
import pytest
from library import TrilobeError, run

RANGES = {
    "u1": (20, 230),
    "u2": (900, 50000),
    "i2": (-3000, 3000),
    "i4": (-7, 10**6),
    "f4": (-2.5, 255),
}


def samples(dtype, channels):
    low, high = RANGES[dtype]
    values = np.random.default_rng(0).uniform(
        low - (high - low) / 20, high * 1.1, (37, 53, channels)
    )
    return values.clip(0 if dtype[0] == "u" else None).astype(dtype)


def check(found, values, low, high):
    full = {"u1": 255, "f4": 1}.get(values.dtype.str[1:], 65535)
    expected = ((values.astype(float) - low) / (high - low)).clip(0, 1) * full
    assert np.abs(found.reshape(values.shape) - expected).max() <= (1e-6 if full == 1 else 0.51)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("dtype", RANGES)
def test_a_range_is_stretched(device, dtype, channels):
    values, (low, high) = samples(dtype, channels), RANGES[dtype]
    check(run(f"--levels {low}:{high}", values, device), values, low, high)
    check(run("--levels auto", values, device), values, float(values.min()), float(values.max()))


def test_a_reversed_range_inverts_and_alpha_stays(device):
    values = samples("u1", 4)
    found = run("--levels 255:0", values, device)
    assert np.array_equal(found, np.dstack([255 - values[..., :3], values[..., 3]]))


def test_auto_passes_over_what_is_not_finite():
    values = np.array([[2, 4, 6, np.inf, -np.inf]], "f4")
    assert run("--levels auto", values).ravel().tolist() == [0, 0.5, 1, 1, 0]


@pytest.mark.parametrize("value", ["5", "5:5", "1:2:3", "low:high", "0:1e99"])
def test_what_is_no_range(value):
    with pytest.raises(TrilobeError, match="LOW"):
        run(f"--levels {value}", samples("u1", 1))
