"""--gray and --threshold, against Pillow, OpenCV and scikit-image."""

import cv2
import numpy as np
import pytest
from library import run
from PIL import Image
from samples import assert_same, assert_within_a_level, full_scale, noise, seeds, side
from skimage.filters import threshold_otsu, threshold_sauvola

COLOURS = noise(np.random.default_rng(0), 200, 301, 4)


def test_gray_is_pillows(device):
    assert_same(run("--gray", COLOURS, device), Image.fromarray(COLOURS).convert("LA"))
    rgb = COLOURS[..., :3].copy()
    assert_same(run("--gray", rgb, device), Image.fromarray(rgb).convert("L"))


def test_gray_of_every_colour(quick_device):
    rgb = np.arange(2**24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)[..., :3].copy()
    assert np.array_equal(run("--gray", rgb, quick_device), Image.fromarray(rgb).convert("L"))
    assert np.array_equal(run("--gray=average", rgb, quick_device), rgb.sum(2, np.uint16) // 3)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize(
    ("method", "weights"),
    [
        ("bt601", (0.299, 0.587, 0.114)),
        ("bt709", (0.2126, 0.7152, 0.0722)),
        ("average", [1 / 3] * 3),
    ],
)
def test_gray_weights(quick_device, dtype, method, weights):
    pixels = noise(np.random.default_rng(1), 50, 70, 3, dtype)
    assert_within_a_level(run(f"--gray={method}", pixels, quick_device), pixels @ np.array(weights))


@pytest.mark.parametrize("channels", [1, 2])
def test_grey_stays_as_it_is(device, channels):
    gray = COLOURS[..., :channels].copy()
    assert_same(run("--gray=bt709", gray, device), gray)


@pytest.mark.parametrize(
    ("dtype", "value", "limit"),
    [
        *(("u1", str(limit), limit) for limit in (0, 1, 128, 127.5, 255, 256)),
        ("u1", "50%", 127.5),
        ("u2", "1000", 1000),
        ("u2", "25%", 16383.75),
        ("f4", "0.5", 0.5),
        ("f4", "100%", 1),
    ],
)
def test_fixed_threshold(quick_device, dtype, value, limit):
    pixels = noise(np.random.default_rng(2), 90, 111, 2, dtype)
    for invert in ("no", "yes"):
        result = run(f"--threshold {value},invert={invert}", pixels, quick_device)
        white = (pixels[..., 0].astype(float) >= limit) != (invert == "yes")
        assert result.dtype == pixels.dtype
        assert_same(result[..., 0], white * full_scale(dtype))
        assert_same(result[..., 1], pixels[..., 1])


def test_colour_goes_through_gray(device):
    rgb = COLOURS[..., :3].copy()
    expected = Image.fromarray(rgb).convert("L").point(lambda v: 255 * (v >= 100))
    assert_same(run("--threshold 100", rgb, device), expected)


def two_humps(random, shape, dtype):
    means = np.where(random.random(shape) < random.uniform(0.1, 0.9), *random.uniform(0, 1, 2))
    values = np.clip(random.normal(means, random.uniform(0.01, 0.2)), 0, 1)
    return (values * full_scale(dtype)).astype(dtype)


def test_otsu_is_opencvs(device):
    for random in seeds(100, device):
        gray = two_humps(random, (5 + side(random, 90), 5 + side(random, 90)), "u1")
        expected = cv2.threshold(gray, 0, 255, cv2.THRESH_OTSU)[1]
        assert_same(run("--threshold otsu", gray, device), expected)


def test_otsu_of_deeper_samples(quick_device):
    for random in seeds(12, quick_device):
        gray = two_humps(random, (60, 70), "u2")
        white = gray > threshold_otsu(gray)
        assert_same(run("--threshold otsu", gray, quick_device), white * 65535)
        floats = run("--threshold otsu", np.float32(gray / 65535), quick_device)
        assert (floats != white).mean() < 0.002


@pytest.mark.parametrize(("level", "expected"), [(0, 0), (127, 0), (128, 255), (255, 255)])
def test_otsu_of_a_constant(device, level, expected):
    assert (run("--threshold otsu", np.full((9, 9), level, np.uint8), device) == expected).all()


def test_otsu_of_forty_megapixels(device):
    gray = np.tile(two_humps(np.random.default_rng(3), (50, 80), "u1") | 128, (100, 100))
    expected = cv2.threshold(gray, 0, 255, cv2.THRESH_OTSU)[1]
    assert np.array_equal(run("--threshold otsu", gray, device), expected)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_sauvola_is_scikit_images(quick_device, dtype):
    for random in seeds(40, quick_device):
        gray = two_humps(random, (side(random, 80), side(random, 120)), dtype)
        window, k = 2 * side(random, 30) + 1, random.choice([0.05, 0.2, 0.5])
        levels, margin = gray.astype(float) * 255 / full_scale(dtype), window // 2
        # Its own mirror leaves out the last pixel, so it is given ours.
        limits = threshold_sauvola(np.pad(levels, margin, "symmetric"), window, k, r=128)
        limits = limits[margin:-margin, margin:-margin]
        actual = run(f"--threshold sauvola,window={window},k={k}", gray, quick_device)
        is_clear = np.abs(levels - limits) > (0.01 if dtype == "f4" else 1e-4)
        assert_same(actual[is_clear], ((levels > limits) * full_scale(dtype))[is_clear])


def test_sauvola_cleans_a_document_as_well_as_scikit_image(device, corpus):
    page = Image.open(corpus / "documents" / "2JohnC1V3.ppm")
    ink = ~np.asarray(Image.open(corpus / "documents" / "2JohnC1V3-GroundTruth.pbm"))
    gray = np.asarray(page.convert("L"))

    def f_measure(found):
        return 2 * (found & ink).sum() / (found.sum() + ink.sum())

    for window in (25, 75):
        ours = f_measure(run(f"--threshold sauvola,window={window}", np.asarray(page), device) == 0)
        theirs = f_measure(gray <= threshold_sauvola(gray, window, 0.2, r=128))
        print(f"window {window}: {ours:.6f}, and scikit-image {theirs:.6f}")
        assert ours >= theirs > 0.8


def test_otsu_of_a_page_with_blank_margins(device):
    page = np.full((1500, 1501), 251, np.uint8)
    page[200:900, 333:1400] = two_humps(np.random.default_rng(4), (700, 1067), "u1")
    expected = cv2.threshold(page, 0, 255, cv2.THRESH_OTSU)[1]
    assert np.array_equal(run("--threshold otsu", page, device), expected)
