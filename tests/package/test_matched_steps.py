"""The steps that give another library's bytes, against that library."""

import math

import numpy as np
import pytest
import trilobe
from pictures import assert_same, noise, smooth
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

ENHANCERS = {
    "brightness": ImageEnhance.Brightness,
    "contrast": ImageEnhance.Contrast,
    "saturation": ImageEnhance.Color,
    "sharpness": ImageEnhance.Sharpness,
}
FILTERS = {"nearest": Image.NEAREST, "bilinear": Image.BILINEAR, "bicubic": Image.BICUBIC}


def pictures(device, modes=("RGB", "L"), count=30):
    """A GPU compiles for each mode, and a CPU that stands in for one is slow."""
    random = np.random.default_rng(len(modes))
    for index in range(count if device == "cpu" else 2 * len(modes)):
        mode = modes[index % len(modes)]
        height, width = random.integers(1, 150, 2)
        shape = (height, width, len(mode)) if len(mode) > 1 else (height, width)
        low, high = sorted(random.integers(0, 256, 2))
        pixels = (noise(*shape, seed=index) * ((high - low) / 255) + low).astype("u1")
        yield Image.fromarray(pixels), random


def assert_image(actual, expected):
    assert actual.mode == expected.mode
    assert_same(np.asarray(actual), np.asarray(expected))


@pytest.mark.parametrize("name", ENHANCERS)
def test_enhancers(device, name):
    for image, random in pictures(device, ("RGB", "L", "RGBA")):
        for factor in 0, 1, random.uniform(0, 1), random.uniform(1, 4):
            made = getattr(trilobe, name)(image, factor, device=device)
            assert_image(made, ENHANCERS[name](image).enhance(factor))


def test_tables(device):
    for image, random in pictures(device):
        for name in "invert", "equalize", "autocontrast":
            assert_image(
                getattr(trilobe, name)(image, device=device), getattr(ImageOps, name)(image)
            )
        for name, value in (
            ("posterize", random.integers(1, 9)),
            ("solarize", random.uniform(0, 257)),
        ):
            expected = getattr(ImageOps, name)(
                image, value.item() if name == "posterize" else value
            )
            assert_image(getattr(trilobe, name)(image, value, device=device), expected)
        table = random.integers(0, 256, (len(image.mode), 256))
        assert_image(
            trilobe.table(image, table, device=device), image.point(table.ravel().tolist())
        )


def test_a_table_of_floats(device):
    pixels, table = noise(31, 45, 3), np.random.default_rng(0).normal(size=(3, 256)).astype("f4")
    made = trilobe.table(pixels, table, type=np.float32, device=device)
    assert_same(made, table[np.arange(3), pixels])


def test_autocontrast_of_every_range(device):
    ranges = np.array([(low, high) for high in range(256) for low in range(high + 1)])
    ramps = np.clip(np.arange(256), ranges[:, :1], ranges[:, 1:]).astype("u1")[:, None]
    expected = [np.asarray(ImageOps.autocontrast(Image.fromarray(ramp))) for ramp in ramps]
    assert_same(trilobe.autocontrast(ramps, layout="nhw", device=device), np.stack(expected))


@pytest.mark.parametrize("turn", [0.0, 0.1, -0.37])
def test_hue_of_every_colour(device, turn):
    colours = np.arange(1 << 24, dtype="<u4").view("u1").reshape(4096, 4096, 4)[..., :3]
    hsv = np.array(Image.fromarray(colours).convert("HSV"))
    hsv[..., 0] += np.uint8(int(turn * 255) % 256)
    expected = Image.frombytes("HSV", (4096, 4096), hsv).convert("RGB")
    assert np.array_equal(trilobe.hue(colours, turn, device=device), expected)


def test_pillow_s_blur(device):
    for image, random in pictures(device, ("RGB", "L", "RGBA")):
        for sigma in random.uniform(0.1, 2), random.uniform(2, 40):
            made = trilobe.blur(image, sigma, match="pillow", device=device)
            assert_image(made, image.filter(ImageFilter.GaussianBlur(sigma)))


@pytest.mark.parametrize("filter", FILTERS)
def test_pillow_s_warps(device, filter):
    for image, random in pictures(device, ("RGB", "L", "RGBA")):
        fill = tuple(random.integers(0, 256, len(image.mode)).tolist())
        ours = {"filter": filter, "fill": fill, "device": device}
        theirs = {"resample": FILTERS[filter], "fillcolor": fill}
        size = tuple(random.integers(1, 150, 2).tolist())
        spread = np.array([0.5, 0.5, 20, 0.5, 0.5, 20, 0.004, 0.004])
        general = np.array([1, 0, 0, 0, 1, 0, 0, 0]) + random.uniform(-spread, spread)
        for numbers in general, general[:6], general[:6] * (1, 0, 1, 0, 1, 1), (1, 0, 3, 0, 1, -2):
            method = Image.AFFINE if len(numbers) == 6 else Image.PERSPECTIVE
            expected = image.transform(size, method, tuple(numbers), **theirs)
            assert_image(trilobe.transform(image, numbers, size=size, **ours), expected)
        for degrees in random.uniform(-400, 400), 90 * int(random.integers(-4, 5)):
            for canvas in "same", "expand":
                made = trilobe.rotate(image, degrees, match="pillow", canvas=canvas, **ours)
                assert_image(made, image.rotate(degrees, expand=canvas == "expand", **theirs))


def test_perspective_puts_the_corners_at_the_corners(device):
    corners = np.array([(20, 10), (300, 30), (310, 220), (5, 200)])
    places = np.dstack(np.meshgrid(np.arange(320) + 0.5, np.arange(240) + 0.5)).astype("f4")
    made = trilobe.perspective(places, corners, filter="bilinear", device=device)
    height, width = made.shape[:2]
    assert (width, height) == (round(math.hypot(305, 20)), round(math.hypot(15, 190)))
    rows = []
    for (x, y), (u, v) in zip(
        [(0, 0), (width, 0), (width, height), (0, height)], corners, strict=True
    ):
        rows += [(x, y, 1, 0, 0, 0, -u * x, -u * y), (0, 0, 0, x, y, 1, -v * x, -v * y)]
    matrix = np.append(np.linalg.solve(rows, corners.ravel()), 1).reshape(3, 3)
    x, y = np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5)
    seen = np.dstack((x, y, np.ones_like(x))) @ matrix.T
    np.testing.assert_allclose(made, seen[..., :2] / seen[..., 2:], atol=1e-3)


@pytest.mark.parametrize(
    ("edge", "mode"),
    [("clamp", "edge"), ("mirror", "symmetric"), ("reflect", "reflect"), ("wrap", "wrap")],
)
def test_a_crop_s_edges(device, edge, mode):
    for pixels in noise(9, 14, 3), noise(1, 2, 3):
        size = (pixels.shape[1] + 50, pixels.shape[0] + 7)
        made = trilobe.crop(pixels, size, at=(-30, -2), edge=edge, device=device)
        assert_same(made, np.pad(pixels, ((2, 5), (30, 20), (0, 0)), mode))


@pytest.mark.parametrize("filter", ["bilinear", "box", "nearest"])
def test_opencv_s_resize(device, filter):
    cv2 = pytest.importorskip("cv2", reason="OpenCV is not installed")
    flag = {"bilinear": cv2.INTER_LINEAR, "box": cv2.INTER_AREA, "nearest": cv2.INTER_NEAREST}[
        filter
    ]
    random = np.random.default_rng(1)
    for index in range(600 if device == "cpu" else 24):
        size = random.integers(1, 200, 2)
        whole = size * (random.integers(1, 5, 2) if index % 8 else 2)
        width, height = whole if index % 4 == 0 else random.integers(1, 500, 2)
        pixels = noise(height, width, (3, 1, 4)[index % 3], seed=index)
        made = trilobe.resize(pixels, size, match="opencv", filter=filter, device=device)
        expected = cv2.resize(pixels, size.tolist(), interpolation=flag)
        assert_same(made, expected.reshape(made.shape))


def test_the_letterbox_of_yolo(device):
    cv2 = pytest.importorskip("cv2", reason="OpenCV is not installed")
    steps = trilobe.Pipeline.parse(
        "--resize 640x640,fit=pad,round=even,match=opencv,fill=114 --normalize mean=0,std=1",
        device=device,
    )
    halves = [(1280, 721), (1280, 723), (333, 1280)]
    for width, height in [*halves, *np.random.default_rng(2).integers(30, 1500, (20, 2)).tolist()]:
        pixels, scale = smooth(height, width), min(640 / width, 640 / height)
        inner = cv2.resize(pixels, (round(width * scale), round(height * scale)))
        down, across = (640 - side for side in inner.shape[:2])
        margins = down // 2, down - down // 2, across // 2, across - across // 2
        boxed = cv2.copyMakeBorder(inner, *margins, cv2.BORDER_CONSTANT, value=(114,) * 3)
        assert_same(steps(pixels), boxed.transpose(2, 0, 1).astype("f4") / np.float32(255))


@pytest.mark.parametrize(
    ("steps", "pixels", "cause"),
    [
        ("--equalize", noise(4, 4, dtype="u2"), "8-bit"),
        ("--blur 2,match=pillow", noise(4, 4, dtype="f4"), "8-bit"),
        ("--resize 9x9,match=opencv,filter=lanczos3", noise(4, 4), "bilinear"),
        ("--perspective 0:0:9:9:9:0:0:9", noise(4, 4), "convex"),
        ("--transform 1:2:3", noise(4, 4), "six or eight"),
        ("--table 1:2:3", noise(4, 4), "256"),
        ("--separable 1:1", noise(4, 4), "odd"),
        ("--hue 2", noise(4, 4), "0.5"),
    ],
)
def test_refusals_name_the_cause(steps, pixels, cause):
    with pytest.raises(ValueError, match=cause):
        trilobe.Pipeline.parse(steps)(pixels)
