"""Sizes, crops, flips and padding."""

import numpy as np
import pytest
from library import run
from PIL import Image, ImageColor, ImageOps
from samples import assert_same, noise, seeds, side

PIXELS = noise(np.random.default_rng(0), 30, 41, 3)
IMAGE = Image.fromarray(PIXELS)


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ((4000, 3), "100x", (100, 1)),
        ((3, 4000), "x100", (1, 100)),
        ((400, 300), "50%", (200, 150)),
        ((400, 300), "0.01%", (1, 1)),
        ((100, 100), "29%,round=down", (29, 29)),
        ((4, 3), "6x", (6, 5)),
        ((4, 3), "6x,round=down", (6, 4)),
        ((400, 300), "100x100,fit=inside", (100, 75)),
        ((400, 300), "100x100,fit=outside", (133, 100)),
        ((400, 300), "100x100,fit=cover", (100, 100)),
        ((400, 300), "100x100,FIT=Pad", (100, 100)),
        ((400, 300), "800x800,fit=inside,enlarge=no", (400, 300)),
        ((400, 300), "800x100,enlarge=no", (400, 100)),
        ((400, 300), "50x,region=0:0:100:200", (50, 100)),
    ],
)
def test_sizes(before, value, after):
    assert run(f"--resize {value}", np.zeros(before[::-1], np.uint8)).shape[::-1] == after


def test_cover_is_a_resize_and_then_a_crop(quick_device):
    for random in seeds(80, quick_device):
        width, height, target = side(random, 120), side(random, 120), side(random, 30)
        image = Image.fromarray(noise(random, height, width, 3))
        size = [target * length // min(width, height) for length in (width, height)]
        center, half = (("down", int), ("even", round))[random.integers(2)]
        x, y = (half((length - target) / 2) for length in size)
        expected = image.resize(size, Image.BICUBIC).crop((x, y, x + target, y + target))
        steps = f"--resize {target}x{target},fit=cover,round=down,center={center},filter=bicubic"
        assert_same(run(steps, np.asarray(image), quick_device), expected, (image.size, steps))


def test_pad_centres_on_the_fill(device):
    expected = Image.new("RGB", (20, 20), "teal")
    expected.paste(IMAGE.resize((20, 15), Image.LANCZOS), (0, 2))
    assert_same(run("--resize 20x20,fit=pad,fill=teal", PIXELS, device), expected)


def test_pad_is_transparent_where_there_is_alpha():
    result = run("--resize 4x8,fit=pad", np.full((4, 4, 4), 255, np.uint8))
    assert result[:, 0, 3].tolist() == [0, 0, 255, 255, 255, 255, 0, 0]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("--crop 10x7+3+20", IMAGE.crop((3, 20, 13, 27))),
        ("--crop 10x7", IMAGE.crop((15, 11, 25, 18))),
        ("--crop 10x7,center=even", IMAGE.crop((16, 12, 26, 19))),
        ("--crop 50x9-4+25,fill=black", IMAGE.crop((-4, 25, 46, 34))),
        ("--crop 45x34,fill=#ff8000", ImageOps.expand(IMAGE, 2, "#ff8000")),
        ("--flip horizontal", ImageOps.mirror(IMAGE)),
        ("--flip vertical", ImageOps.flip(IMAGE)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_crops_and_flips(device, steps, expected):
    assert_same(run(steps, PIXELS, device), expected)


def test_every_css_colour():
    for name in list(ImageColor.colormap):
        pixel = run(f"--crop 1x1-1-1,fill={name.upper()}", PIXELS)[0, 0]
        assert tuple(pixel) == ImageColor.getrgb(name), name
