"""What Pillow has no counterpart for, against the formula; and faults that resizers have had."""

import formulas
import numpy as np
import pytest
from library import VOLUME, run
from samples import (
    assert_same,
    assert_within_a_level,
    full_scale,
    noise,
    seeds,
    side,
    visible_noise,
)

EDGES = ("renormalize", "mirror", "clamp")


def random_keys(random):
    keys = {"filter_name": random.choice(list(formulas.FILTERS)), "edge": random.choice(EDGES)}
    return keys, f"filter={keys['filter_name']},edge={keys['edge']}"


def exact_resize(pixels, width, height, **keys):
    def resize(values):
        return formulas.resize(values, width, height, **keys)

    has_alpha = pixels.shape[2] in (2, 4) and pixels.shape[:2] != (height, width)
    return formulas.weighted_by_alpha(resize, pixels) if has_alpha else resize(pixels)


def test_bytes_with_every_filter_and_edge(quick_device):
    for random in seeds(200, quick_device):
        pixels = noise(random, side(random, 60), side(random, 60), random.choice([1, 3]))
        width, height = side(random, 60), side(random, 60)
        keys, text = random_keys(random)
        steps = f"--resize {width}x{height},{text}"
        expected = formulas.resize(pixels, width, height, in_bytes=True, **keys)
        assert_same(run(steps, pixels, quick_device), expected, f"{pixels.shape} {steps}")


@pytest.mark.parametrize("dtype", ["u1", "u2", "f2", "f4"])
def test_floats_between_the_passes(quick_device, dtype):
    for random in seeds(60, quick_device):
        shape = side(random, 70), side(random, 70), random.integers(1, 5)
        pixels = visible_noise(random, *shape, dtype)
        width, height = side(random, 70), side(random, 70)
        keys, text = random_keys(random)
        steps = f"--resize {width}x{height},{text},precision=high"
        exact = exact_resize(pixels, width, height, **keys)
        assert_within_a_level(run(steps, pixels, quick_device), exact, f"{shape} {steps}")


@pytest.mark.parametrize(("dtype", "light"), [("u1", "linear"), ("u1", 2.2), ("u2", "linear")])
def test_light(quick_device, dtype, light):
    for random in seeds(40, quick_device):
        shape = 2 + side(random, 60), side(random, 60), random.integers(1, 5)
        pixels = visible_noise(random, *shape, dtype)
        width, height = side(random, 60), shape[0] + random.choice([-2, -1, 9])
        keys, text = random_keys(random)
        colours = np.s_[..., : 3 if shape[2] > 2 else 1]
        values = pixels / full_scale(dtype)
        values[colours] = formulas.to_light(values[colours], light)
        values = exact_resize(values, width, height, **keys)
        values[colours] = formulas.from_light(values[colours], light)
        steps = f"--resize {width}x{height},{text},light={light}"
        actual = run(steps, pixels, quick_device)
        assert_within_a_level(actual, values * full_scale(dtype), f"{shape} {steps}")


@pytest.mark.parametrize("dtype", ["u2", "f4"])
@pytest.mark.parametrize("outputs", [7, 3333])
def test_a_side_of_a_hundred_thousand(quick_device, dtype, outputs):
    pixels = noise(np.random.default_rng(2), 2, 100_000, 1, dtype)
    exact = formulas.resize(pixels, outputs, 2)
    assert_within_a_level(run(f"--resize {outputs}x2", pixels, quick_device), exact)
    tall = run(f"--resize 2x{outputs}", pixels.swapaxes(0, 1), quick_device)
    assert_within_a_level(tall, exact.swapaxes(0, 1))


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_a_volume_is_resized_in_depth(device, dtype):
    volume = noise(np.random.default_rng(3), 9 * 8, 11, 1, dtype).reshape(9, 8, 11, 1)
    exact = volume.astype(float)
    for axis, outputs in ((2, 6), (1, 13), (0, 4)):
        exact = formulas.resample(exact, axis, outputs, in_bytes=dtype == "u1")
    assert_within_a_level(run("--resize 6x13x4", volume, device, kind=VOLUME), exact)


@pytest.mark.parametrize("filter_name", [*formulas.FILTERS, "nearest"])
def test_a_constant_stays(device, filter_name):
    for before, after in ((3000, 3), (3, 3000), (97, 61)):
        for level in (255, 1, 128):
            wide = np.full((2, before, 3), level, np.uint8)
            assert (run(f"--resize {after}x3,filter={filter_name}", wide, device) == level).all()
            tall = wide.swapaxes(0, 1)
            assert (run(f"--resize 3x{after},filter={filter_name}", tall, device) == level).all()


@pytest.mark.parametrize("keys", ["", ",precision=high"])
def test_a_white_disc_gets_no_dark_rim(device, keys):
    y, x = np.mgrid[-50:50, -50:50]
    disc = np.repeat((np.hypot(x, y) < 35)[..., None] * np.uint8(255), 4, 2)
    for size in ("37x37", "251x251"):
        result = run(f"--resize {size}{keys}", disc, device)
        assert ((result[..., 3] > 0) & (result[..., 3] < 255)).any()
        assert (result[result[..., 3] > 0][:, :3] == 255).all()


def test_high_precision_keeps_a_faint_colour(device):
    faint = np.full((40, 50, 4), (200, 100, 50, 3), np.uint8)
    result = run("--resize 23x77,precision=high", faint, device)
    assert_within_a_level(result, np.broadcast_to(faint[0, 0].astype(float), (77, 23, 4)))


@pytest.mark.parametrize("width", [17, 40, 133])
def test_symmetry_is_kept(device, width):
    half = noise(np.random.default_rng(4), 9, 31, 4)
    half[..., 3] = 255
    result = run(f"--resize {width}x7,precision=high", np.hstack([half, half[:, ::-1]]), device)
    assert_within_a_level(result, result[:, ::-1].astype(float))


STRIPES = np.tile(np.uint8([0, 255]), (8, 365))


def test_fine_stripes_shrink_to_flat_grey(device):
    assert_within_a_level(run("--resize 100x8", STRIPES, device)[:, 3:-3], np.full((8, 94), 127.5))


def test_stripes_halved_in_linear_light(device):
    result = run("--resize 365x8,light=linear", STRIPES, device)
    assert_within_a_level(result[:, 3:-3], np.full((8, 359), 187.5))


@pytest.mark.parametrize("light", ["linear", 2.2])
def test_dark_levels_survive_light(device, light):
    for level in range(15):
        dark = np.full((9, 30), level, np.uint8)
        assert (run(f"--resize 13x20,light={light}", dark, device) == level).all()


@pytest.mark.parametrize("light", ["linear", 2.2])
def test_ringing_below_zero_is_black(device, light):
    edge = np.repeat(np.uint8([[0, 255]]), 10, 1)
    rings = formulas.resize(edge, 75, 1) < 0
    assert rings.any()
    assert (run(f"--resize 75x1,light={light}", edge, device)[rings] == 0).all()
    assert (run(f"--resize 75x1,light={light}", np.float32(edge / 255), device)[rings] == 0).all()


def test_mirrored_edges_use_all_taps(device):
    pixels = noise(np.random.default_rng(5), 720, 1280, 3)
    result = run("--resize 1920x1080,edge=mirror", pixels, device)
    assert_same(result, formulas.resize(pixels, 1920, 1080, edge="mirror", in_bytes=True))
    assert (result[:, :3] != run("--resize 1920x1080", pixels, device)[:, :3]).any()
