"""--resize gives the bytes of the real Pillow: by default the newest, and on request 12.3."""

import numpy as np
import PIL
import pytest
from library import run
from PIL import Image
from samples import assert_same, noise, seeds, side

FILTERS = [member.name.lower() for member in Image.Resampling]
MODES = ("L", "LA", "RGB", "RGBA")
MATCH = ",match=pillow12" if PIL.__version__.startswith("12.") else ""


def check(device, pixels, width, height, filter_name, region=None, mode=None):
    mode = mode or MODES[pixels.shape[2] - 1]
    steps = f"--resize {width}x{height},filter={filter_name}{MATCH}"
    if region:
        steps += ",region=" + ":".join(map(str, region))
    image = Image.frombytes(mode, pixels.shape[1::-1], pixels.tobytes())
    expected = image.resize((width, height), Image.Resampling[filter_name.upper()], region)
    actual = run(steps, pixels, device, premultiplied=mode.endswith("a"))
    assert_same(actual, expected, f"{pixels.shape} {steps}")


def random_image(random, height, width):
    return noise(random, height, width, random.integers(1, 5))


@pytest.mark.parametrize("filter_name", FILTERS)
def test_random_sizes(quick_device, filter_name):
    for random in seeds(400, quick_device):
        pixels = random_image(random, side(random, 160), side(random, 260))
        check(quick_device, pixels, side(random, 260), side(random, 160), filter_name)


@pytest.mark.parametrize("filter_name", FILTERS)
def test_random_regions(quick_device, filter_name):
    for random in seeds(150, quick_device):
        width, height = side(random, 150), side(random, 150)
        x, y = (np.sort(random.uniform(0, limit, 2)) for limit in (width, height))
        region = [x[0], y[0], x[1], y[1]]
        size = side(random, 120), side(random, 120)
        if random.random() < 0.3:
            region = [*np.floor(region[:2]), *np.ceil(region[2:])]
            if random.random() < 0.5:
                size = int(region[2] - region[0]), int(region[3] - region[1])
        pixels = random_image(random, height, width)
        check(quick_device, pixels, *size, filter_name, tuple(map(float, region)))


@pytest.mark.parametrize("filter_name", FILTERS)
def test_ratios_to_a_thousand(quick_device, filter_name):
    for random in seeds(80, quick_device):
        short = side(random, 7)
        lengths = [short, short * int(random.choice([100, 333, 1000])) + int(random.integers(3))]
        random.shuffle(lengths)
        before, after = np.array([lengths[0], side(random, 40)]), [lengths[1], side(random, 40)]
        order = random.permutation(2)
        pixels = random_image(random, *before[order])
        check(quick_device, pixels, after[order[1]], after[order[0]], filter_name)


def test_whole_ratios(quick_device):
    """These have symmetric weights, which kernels may exploit."""
    for random in seeds(200, quick_device):
        ratio = int(random.choice([2, 3, 4, 8]))
        small = np.array([side(random, 50), side(random, 90)])
        before, after = (small * ratio, small) if random.random() < 0.6 else (small, small * ratio)
        pixels = random_image(random, *before)
        check(quick_device, pixels, after[1], after[0], random.choice(FILTERS))


def test_premultiplied(quick_device):
    for random in seeds(60, quick_device):
        mode = random.choice(["La", "RGBa"])
        pixels = noise(random, side(random, 90), side(random, 90), len(mode))
        size = side(random, 90), side(random, 90)
        check(quick_device, pixels, *size, random.choice(FILTERS), mode=mode)


@pytest.mark.parametrize(
    ("before", "after"),
    [((1280, 720, 4), (1920, 1080)), ((1921, 1081, 3), (224, 224)), ((1999, 1333, 3), (999, 667))],
)
def test_photograph_sizes(device, before, after):
    width, height, channels = before
    check(device, noise(np.random.default_rng(1), height, width, channels), *after, "lanczos")


def test_tall_images_shrink_downwards_first(quick_device):
    for width, height in ((3, 300), (3, 301), (5, 2000)):
        pixels = noise(np.random.default_rng(height), height, width, 3)
        check(quick_device, pixels, 2, 40, "lanczos")
        check(quick_device, pixels, 7, height + 1, "bicubic")


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("is_tall", [False, True])
def test_a_line_too_long_for_a_table_of_weights(device, channels, is_tall):
    line = np.random.default_rng(0).integers(0, 256, (1, 2_000_000, channels), np.uint8)
    pixels = (line.swapaxes(0, 1) if is_tall else line).copy()
    image = Image.fromarray(pixels[..., 0] if channels == 1 else pixels)
    for length in (777, 1_300_001):
        size = (1, length) if is_tall else (length, 1)
        found = run("--resize {}x{}".format(*size) + MATCH, pixels, device)
        assert np.array_equal(found.ravel(), np.ravel(image.resize(size, Image.LANCZOS)))
