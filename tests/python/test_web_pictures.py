"""Writing AVIF and smaller JPEGs, read back by Pillow; and sizes as people type them."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from cli_support import draw, noise, pixels_of
from PIL import Image
from test_cli_metadata import PUBLIC, draw_photo, metadata_of
from test_format_heif import smooth


@pytest.fixture
def avif(cli):
    if not next(f for f in cli.json("formats")["file_formats"] if f["name"] == "avif")["write"]:
        pytest.skip("this build has no libavif")


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_lossless_avif_keeps_every_pixel(cli, avif, channels):
    pixels = draw("in.png", 37, 21, channels)
    cli.ok("in.png", "-o", "out.avif", "--lossless")
    assert np.array_equal(pixels_of("out.avif"), pixels)


def test_avifs_quality_trades_size_for_error_and_leaves_alpha_exact(cli, avif):
    pixels = smooth(4) // 2 + noise(96, 64, 4) // 8 + 64
    Image.fromarray(pixels).save("in.png")
    sizes, errors = [], []
    for quality in "20", "60", "95%":
        cli.ok("in.png", "-o", "out.avif", "--quality", quality)
        sizes.append(os.path.getsize("out.avif"))
        errors.append(np.abs(pixels_of("out.avif").astype(int) - pixels).mean())
        assert np.array_equal(pixels_of("out.avif")[..., 3], pixels[..., 3])
    assert sizes == sorted(set(sizes)) and errors == sorted(errors, reverse=True)
    assert errors[-1] < 2


def test_avif_carries_the_profile_and_public_metadata(cli, avif):
    draw_photo("in.jpg", 6)
    cli.ok("in.jpg", "-o", "out.avif")
    assert {**metadata_of("out.avif"), "dpi": None} == {**PUBLIC, "dpi": None}
    assert pixels_of("out.avif").shape[:2] == pixels_of("in.jpg").shape[1::-1]


@pytest.mark.parametrize("orientation", range(2, 9))
def test_avif_keeps_an_orientation_that_was_not_applied(cli, avif, orientation):
    draw_photo("in.png", orientation)
    cli.ok("in.png", "-o", "out.avif", "--no-auto-orient", "--lossless")
    cli.ok("out.avif", "-o", "later.png")
    cli.ok("in.png", "-o", "upright.png")
    assert np.array_equal(pixels_of("later.png"), pixels_of("upright.png"))


def test_avif_is_not_replaced_unless_loss_is_allowed(cli, avif):
    draw("in.avif", speed=10)
    before = Path("in.avif").read_bytes()
    cli.fails(1, "--allow-loss", "in.avif", "-o", "in.avif", "--in-place", "--flip", "vertical")
    assert Path("in.avif").read_bytes() == before


def is_progressive(path):
    with Image.open(path) as image:
        return "progressive" in image.info


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_is_as_small_as_pillows_optimised_one(cli, progressive):
    image = Image.fromarray(smooth(3) // 2 + noise(96, 64) // 8)
    image.save("in.png")
    image.save("pillow.jpg", quality=85, optimize=True, progressive=progressive)
    cli.ok("in.png", "-o", "out.jpg", *["--progressive"] * progressive)
    assert is_progressive("out.jpg") == progressive
    assert np.array_equal(pixels_of("out.jpg"), pixels_of("pillow.jpg"))
    assert os.path.getsize("out.jpg") <= os.path.getsize("pillow.jpg")


def test_a_progressive_jpeg_stays_so_in_place(cli):
    draw("in.jpg", progressive=True)
    cli.ok("in.jpg", "-o", "in.jpg", "--in-place", "--flip", "vertical")
    assert is_progressive("in.jpg")


@pytest.mark.parametrize(
    ("size", "expected"), [("20", (20, 10)), ("30x", (30, 15)), ("x5", (10, 5)), ("900x", (80, 40))]
)
def test_a_thumbnail_needs_only_one_side(cli, size, expected):
    draw("in.png", 80, 40)
    cli.ok("in.png", "-o", "out.png", "--thumbnail", size)
    assert pixels_of("out.png").shape[1::-1] == expected


@pytest.mark.parametrize(
    ("step", "typed", "ours"),
    [
        ("--resize", "800x600>", "800x600,fit=inside,enlarge=no"),
        ("--resize", "800x>", "800x,enlarge=no"),
        ("--resize", "800x600^", "800x600,fit=outside"),
        ("--resize", "800x600!", "800x600"),
        ("--resize", "0.5", "50%"),
        ("--resize", "800", "800x"),
        ("--thumbnail", "800x600>", "800x600"),
        ("--thumbnail", "200>", "200"),
        ("--thumbnail", "800x600^", "800x600,fit=cover"),
        ("--crop", "10,10,20,20", "20x20+10+10"),
    ],
)
def test_other_tools_sizes_get_our_spelling(cli, step, typed, ours):
    draw("in.png", 80, 40)
    result = cli.run("in.png", "-o", "out.png", step, typed)
    assert result.returncode == 2
    assert re.search(r"write (\S+)", result.stderr.decode())[1] == ours
    cli.ok("in.png", "-o", "out.png", step, ours)


def test_an_output_without_its_flag(cli):
    draw("in.png")
    cli.fails(2, "-o out.png", "in.png", "out.png", "--resize", "50%")
