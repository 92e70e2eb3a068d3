"""--convolve, --box-blur, --blur and --sharpen, against SciPy and OpenCV."""

import cv2
import formulas
import numpy as np
import pytest
from library import run
from samples import (
    assert_same,
    assert_within_a_level,
    full_scale,
    noise,
    seeds,
    side,
    visible_noise,
)
from scipy import ndimage, signal

PADDING = {"mirror": "symmetric", "clamp": "edge", "wrap": "wrap", "zero": "constant"}
SOBEL = [[1, 0, -1], [2, 0, -2], [1, 0, -1]]
NAMED = {
    "lowpass5": np.ones((5, 5), int),
    "highpass5": np.pad([[25]], 2) - 1,
    "laplacian": [[0, 1, 0], [1, -4, 1], [0, 1, 0]],
    "emboss": [[-2, -1, 0], [-1, 1, 1], [0, 1, 2]],
    "sobel-x": SOBEL,
    "sobel-y": np.transpose(SOBEL),
}


def convolved(values, mask, edge="mirror"):
    """Exact for integers."""
    mask = np.asarray(mask)
    margins = [(length // 2, length // 2) for length in mask.shape]
    padded = np.pad(values, [*margins, (0, 0)], PADDING.get(edge, "constant"))
    wide = np.result_type(padded, mask, np.int64)
    return signal.convolve(padded.astype(wide), mask[..., None], "valid", "direct")


def separably(values, taps, edge):
    return convolved(convolved(values, taps[None], edge), taps[:, None], edge)


def gaussian(values, sigma, edge):
    taps = signal.windows.gaussian(2 * int(7 * sigma + 1) + 1, sigma)
    return separably(values, taps / taps.sum(), edge)


def divided(sums, divisor, dtype, offset=0):
    """Rounded once, with halves going up."""
    quotients = (2 * (sums + offset * divisor) * np.sign(divisor) + abs(divisor)) // abs(
        2 * divisor
    )
    return np.clip(quotients, 0, full_scale(dtype))


def with_alpha_of(pixels, result):
    if pixels.shape[2] in (2, 4):
        result[..., -1] = pixels[..., -1]
    return result


def inline(mask):
    return "'" + ";".join(" ".join(map(str, row)) for row in mask) + "'"


def random_image(random, dtype):
    return visible_noise(random, side(random, 50), side(random, 90), random.integers(1, 5), dtype)


def random_integer_mask(random):
    height, width = 2 * random.integers(0, 5, 2) + 1
    largest, form = random.choice([2, 30, 3000]), random.integers(3)
    if form == 0:
        return np.outer(*(random.integers(-largest, largest, n) for n in (height, width)))
    mask = random.integers(-largest, largest, (height, width))
    if form == 1:
        mask[:] = mask[0, 0]
        mask[height // 2, width // 2] += random.integers(-largest, largest)
    return mask


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_integer_masks_are_exact(quick_device, dtype):
    for random in seeds(120, quick_device):
        pixels, mask = random_image(random, dtype), random_integer_mask(random)
        edge, divisor, offset = random.choice([*PADDING, "blank"]), mask.sum() or 1, 0
        steps = f"--convolve {inline(mask)},edge={edge}"
        if random.random() < 0.5:
            divisor, offset = np.abs(mask).sum() + 1, random.integers(-20, 130)
            steps += f",divisor={divisor},offset={offset}"
        expected = divided(convolved(pixels, mask, edge), divisor, dtype, offset)
        if edge == "blank":
            fits = convolved(np.ones_like(pixels), np.ones_like(mask), "zero") == mask.size
            expected *= fits
        actual = run(steps, pixels, quick_device)
        assert_same(actual, with_alpha_of(pixels, expected), f"{pixels.shape} {steps}")


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_fractional_masks(quick_device, dtype):
    for random in seeds(48, quick_device):
        pixels, edge = random_image(random, dtype), random.choice(list(PADDING))
        mask = random_integer_mask(random)
        mask = mask / (np.abs(mask).sum() + 0.5)
        steps = f"--convolve {inline(mask)},edge={edge},offset=0.25"
        exact = with_alpha_of(pixels, convolved(pixels, mask, edge) + 0.25)
        assert_within_a_level(run(steps, pixels, quick_device), exact, f"{pixels.shape} {steps}")


@pytest.mark.parametrize("name", NAMED)
def test_named_masks(device, name):
    pixels, mask = noise(np.random.default_rng(0), 37, 53, 1), np.array(NAMED[name])
    sums = ndimage.convolve(pixels[..., 0].astype(int), mask, mode="reflect")
    assert_same(run(f"--convolve {name}", pixels, device), divided(sums, mask.sum() or 1, "u1"))


def test_sobel_is_positive_where_it_brightens():
    ramp = np.tile(np.arange(0, 90, 10, np.uint8), (9, 1))
    assert run("--convolve sobel-x", ramp)[4, 4] == run("--convolve sobel-y", ramp.T)[4, 4] == 80


def test_the_edge_chain_equals_three_calls_of_opencv(device):
    pixels = noise(np.random.default_rng(1), 203, 311, 3)
    gray = (pixels.sum(2) // 3).astype(np.uint8)
    low = cv2.blur(gray, (5, 5), borderType=cv2.BORDER_REFLECT)
    high = cv2.filter2D(low, -1, np.float32(NAMED["highpass5"]), borderType=cv2.BORDER_REFLECT)
    assert_same(
        run("--gray=average --convolve lowpass5 --convolve highpass5", pixels, device), high
    )


def test_one_white_pixel_shows_the_mask_upright(device):
    mask = np.arange(1, 16).reshape(3, 5)
    result = run(f"--convolve {inline(mask)},divisor=255", np.pad(np.uint8([[255]]), 3), device)
    assert_same(result[2:5, 1:6], mask)


def test_lowpass_keeps_every_constant(device):
    levels = np.broadcast_to(np.arange(256, dtype=np.uint8)[:, None, None, None], (256, 6, 7, 1))
    assert_same(run("--convolve lowpass5", levels.copy(), device), levels)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3)])
def test_an_image_smaller_than_the_mask(device, shape):
    random = np.random.default_rng(2)
    pixels, mask = noise(random, *shape, 1), random.integers(0, 9, (15, 21))
    expected = divided(convolved(pixels, mask), mask.sum(), "u1")
    assert_same(run(f"--convolve {inline(mask)}", pixels, device), expected)


def test_the_largest_mask(quick_device):
    random = np.random.default_rng(3)
    pixels, mask = noise(random, 9, 12, 1, "u2"), random.integers(0, 10**6, (255, 255))
    expected = divided(convolved(pixels, mask), mask.sum(), "u2")
    assert_same(run(f"--convolve {inline(mask)}", pixels, quick_device), expected)
    fractions = mask / mask.sum()
    actual = run(f"--convolve {inline(fractions)}", pixels, quick_device)
    assert_within_a_level(actual, convolved(pixels, fractions))


def test_convolution_leaves_alpha(device):
    pixels = noise(np.random.default_rng(4), 20, 30, 4)
    assert_same(run("--convolve laplacian", pixels, device)[..., 3], pixels[..., 3])


def blurred(operation, pixels):
    has_alpha = pixels.shape[2] in (2, 4)
    return formulas.weighted_by_alpha(operation, pixels) if has_alpha else operation(pixels)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_box_blur_is_the_mean(quick_device, dtype):
    for random in seeds(60, quick_device):
        pixels, edge = random_image(random, dtype), random.choice(list(PADDING))
        radius = side(random, 40)
        taps, steps = np.ones(2 * radius + 1, int), f"--box-blur {radius},edge={edge}"
        mean = blurred(lambda v, t=taps, e=edge: separably(v, t, e) / len(t) ** 2, pixels)
        actual = run(steps, pixels, quick_device)
        if dtype == "f4":
            assert_within_a_level(actual, mean, f"{pixels.shape} {steps}")
        else:
            assert_same(actual, np.floor(mean + 0.5 + 1e-10), f"{pixels.shape} {steps}")


def test_the_largest_box(quick_device):
    pixels = noise(np.random.default_rng(5), 5, 9, 1, "u2")
    expected = divided(separably(pixels, np.ones(4001, int), "mirror"), 4001**2, "u2")
    assert_same(run("--box-blur 2000", pixels, quick_device), expected)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_blur_is_the_true_gaussian(quick_device, dtype):
    for random in seeds(48, quick_device):
        pixels, edge = random_image(random, dtype), random.choice(list(PADDING))
        sigma = round(np.exp(random.uniform(-1.5, 2.5)), 2)
        exact = blurred(lambda v, s=sigma, e=edge: gaussian(v, s, e), pixels)
        steps = f"--blur {sigma},edge={edge}"
        assert_within_a_level(run(steps, pixels, quick_device), exact, f"{pixels.shape} {steps}")


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_a_wide_blur_of_the_harshest_patterns(quick_device, dtype):
    modes = {"mirror": "reflect", "clamp": "nearest", "zero": "constant"}
    for random in seeds(40, quick_device):
        sigma, edge = round(np.exp(random.uniform(2, 5)), 2), random.choice(list(modes))
        rows, columns = np.indices(random.integers(32, 200, 2)) // random.integers(1, sigma + 1)
        pixels = np.dstack([rows % 2, (rows + columns) % 2, rows + 1 > 0]).astype(dtype)
        pixels *= full_scale(dtype)
        steps = f"--blur {sigma},edge={edge}"
        exact = ndimage.gaussian_filter(
            pixels * 1.0, (sigma, sigma, 0), mode=modes[edge], truncate=7
        )
        assert np.abs(run(steps, pixels, quick_device) - exact).max() < 0.7, (
            f"{pixels.shape} {steps}"
        )


@pytest.mark.parametrize(("sigma", "dtype"), [(2, "u1"), (30, "u1"), (500, "u1"), (500, "u2")])
def test_blur_of_an_edge_agrees_with_scipy(device, sigma, dtype):
    edge = np.repeat(np.array([[0, full_scale(dtype)]], dtype), 4 * sigma, 1)
    exact = ndimage.gaussian_filter1d(edge.astype(float), sigma, mode="reflect", truncate=7)
    assert_within_a_level(run(f"--blur {sigma}", edge, device), exact)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_sharpen(quick_device, dtype):
    for random in seeds(48, quick_device):
        pixels, edge = random_image(random, dtype), random.choice(list(PADDING))
        sigma, amount = round(random.uniform(0.3, 4), 2), random.choice([0.3, 1, 2.5, 7, 20, 100])
        threshold = random.choice([0, 0.1]) * full_scale(dtype)
        steps = f"--sharpen {sigma},amount={amount},threshold={threshold},edge={edge}"
        detail = pixels - gaussian(pixels, sigma, edge)
        exact = with_alpha_of(pixels, pixels + amount * detail * (np.abs(detail) >= threshold))
        actual = run(steps, pixels, quick_device).reshape(exact.shape)
        ties = np.abs(np.abs(detail) - threshold) < 1e-5 * threshold
        assert_within_a_level(actual, np.where(ties, actual, exact), f"{pixels.shape} {steps}")


@pytest.mark.parametrize("amount", [100, -100, 9])
def test_sharpen_does_not_magnify_its_rounding(quick_device, amount):
    """Faint detail on a bright ground is where floats have too few digits."""
    pixels = np.random.default_rng(0).integers(50_000, 50_200, (90, 110, 1), np.uint16)
    exact = pixels + amount * (pixels - gaussian(pixels, 1, "mirror"))
    actual = run(f"--sharpen 1,amount={amount}", pixels, quick_device)
    assert_within_a_level(actual.reshape(exact.shape), exact)
