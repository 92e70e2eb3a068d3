"""--rotate and --affine."""

import cv2
import formulas
import numpy as np
import pytest
from library import run
from PIL import Image
from samples import (
    assert_same,
    assert_within_a_level,
    full_scale,
    noise,
    seeds,
    side,
    visible_noise,
)
from scipy import ndimage

FILTERS = ("nearest", "bilinear", "bicubic", "lanczos3")


def check_warp(device, random, pixels, step, u, v):
    filter_name, edge = random.choice(FILTERS), random.choice(["fill", "clamp", "mirror"])
    steps = f"{step},filter={filter_name},edge={edge}" + (",fill=white" if edge == "fill" else "")
    full, channels = float(full_scale(pixels.dtype)), pixels.shape[2]
    if channels in (2, 4) and filter_name != "nearest":
        fill = [full * full] * (channels - 1) + [full]
        exact = formulas.weighted_by_alpha(
            lambda values: formulas.sample(values, u, v, filter_name, edge, fill), pixels
        )
    else:
        exact = formulas.sample(pixels, u, v, filter_name, edge, full)
    actual = run(steps, pixels, device).reshape(exact.shape)
    if filter_name == "nearest":  # float64 may put a tie on either side
        ties = (np.abs(u - np.round(u)) < 1e-7) | (np.abs(v - np.round(v)) < 1e-7)
        exact[ties] = actual[ties]
    assert_within_a_level(actual, exact, f"{pixels.shape} {steps}")


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_rotation_follows_the_formula(quick_device, dtype):
    for random in seeds(80, quick_device):
        height, width = side(random, 70), side(random, 70)
        pixels = visible_noise(random, height, width, random.integers(1, 5), dtype)
        degrees, canvas = round(random.uniform(-400, 400), 3), random.choice(["expand", "same"])
        positions = formulas.rotation_positions(width, height, degrees, canvas)
        check_warp(quick_device, random, pixels, f"--rotate {degrees},canvas={canvas}", *positions)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_affine_follows_the_formula(quick_device, dtype):
    for random in seeds(48, quick_device):
        pixels = visible_noise(random, side(random, 50), side(random, 50), 1, dtype)
        matrix = np.vstack([random.normal(0, 1, (2, 3)) * (1, 1, 9), (0, 0, 1)])
        width, height = side(random, 60), side(random, 60)
        y, x = np.mgrid[:height, :width] + 0.5
        u, v, _ = np.tensordot(np.linalg.inv(matrix), [x, y, np.ones_like(x)], 1)
        step = f"--affine {':'.join(map(str, matrix[:2].flat))},size={width}x{height}"
        check_warp(quick_device, random, pixels, step, u, v)


def test_positions_hold_at_a_hundred_thousand(quick_device):
    pixels = noise(np.random.default_rng(0), 3, 100_000, 1, "u2")
    u, v = formulas.rotation_positions(100_000, 3, 0.0017, "same")
    actual = run("--rotate 0.0017,canvas=same,edge=mirror", pixels, quick_device)
    assert_within_a_level(actual, formulas.sample(pixels, u, v, "bicubic", "mirror"))


def test_it_turns_as_pillow_opencv_and_scipy_do(device):
    pixels = cv2.GaussianBlur(noise(np.random.default_rng(1), 61, 80, 1), (0, 0), 2)
    actual = run("--rotate 25,canvas=same,filter=bilinear", pixels, device)
    matrix = cv2.getRotationMatrix2D((39.5, 30), 25, 1)
    inner = np.s_[15:-15, 20:-20]
    for other in (
        np.asarray(Image.fromarray(pixels).rotate(25, Image.BILINEAR)),
        cv2.warpAffine(pixels, matrix, (80, 61)),
        ndimage.rotate(pixels, 25, reshape=False, order=1),
    ):
        assert_within_a_level(actual[inner], other[inner].astype(float))


@pytest.mark.parametrize("shape", [(7, 7), (8, 8), (7, 130), (70, 9), (1, 2)])
def test_quarter_turns_only_move_pixels(device, shape):
    pixels = noise(np.random.default_rng(2), *shape, 4)
    for turns in (1, 2, 3, -1, 5):
        assert_same(run(f"--rotate {90 * turns}", pixels, device), np.rot90(pixels, turns))
    assert_same(run("--rotate 90 " * 4, pixels, device), pixels)


@pytest.mark.parametrize("filter_name", FILTERS)
@pytest.mark.parametrize("shape", [(6, 9), (9, 6)])
def test_half_turns_neither_shift_nor_blur(device, filter_name, shape):
    pixels = noise(np.random.default_rng(3), *shape, 4)
    keys = f"canvas=same,filter={filter_name}"
    assert_same(run(f"--rotate 0,{keys}", pixels, device), pixels)
    assert_same(run(f"--rotate 180,{keys}", pixels, device), pixels[::-1, ::-1])


def test_a_straightened_blank_page_has_no_frame(device):
    page = np.full((150, 110), 180, np.uint8)
    assert (run("--rotate -1.5,edge=clamp --threshold sauvola", page, device) == 255).all()


def test_hidden_colour_does_not_bleed(device):
    pixels = np.full((20, 20, 4), (0, 255, 0, 0), np.uint8)
    pixels[5:15, 5:15] = 255, 0, 0, 255
    result = run("--rotate 30", pixels, device)
    assert (result[result[..., 3] > 0][:, :3] == (255, 0, 0)).all()
    assert result[0, 0, 3] == 0
