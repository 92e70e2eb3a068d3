"""WebP: stills and animations, against Pillow and libvips."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
from cli_support import (
    check_cut_off,
    decode,
    decode_pages,
    draw,
    frames_in_pillow,
    noise,
    pixels_in_libvips,
    pixels_of,
    visible,
    within_a_gibibyte,
)
from PIL import Image, ImageOps, ImageSequence


@pytest.fixture(autouse=True)
def needs_webp(cli):
    cli.need("webp")


def draw_animation(path, channels=4, **options):
    """Little changes from frame to frame, so the encoder stores parts and blends them."""
    frames = [noise(40, 30, channels) for _ in range(4)]
    for index, frame in enumerate(frames):
        frame[4 * index : 4 * index + 6, 10:20] = 60 * index
    first, *rest = (Image.fromarray(frame) for frame in frames)
    first.save(path, save_all=True, append_images=rest, duration=[10, 20, 30, 45], **options)


@pytest.mark.parametrize("lossless", [False, True])
@pytest.mark.parametrize("channels", [3, 4])
def test_pixels_equal_pillows(cli, channels, lossless):
    draw("still.webp", 45, 37, channels, lossless=lossless)
    assert np.array_equal(decode(cli, "still.webp"), pixels_of("still.webp"))
    draw_animation("moving.webp", channels, lossless=lossless)
    expected = frames_in_pillow("moving.webp")
    assert np.array_equal([visible(page) for page in decode_pages(cli, "moving.webp")], expected)
    assert np.array_equal(visible(decode(cli, "moving.webp", "--page", "2")), expected[2])


def test_the_corpus(cli, corpus):
    paths = sorted(corpus.glob("webp/*/*.webp"))
    assert len(paths) > 10
    for path in paths:
        references = sorted(path.parent.glob(f"ref/{path.stem}[.-]*png"))
        expected = [frame for name in references or [path] for frame in frames_in_pillow(name)]
        if "orientation" in path.name:
            with Image.open(path) as image:
                expected = [visible(ImageOps.exif_transpose(image))]
        assert np.array_equal([visible(page) for page in decode_pages(cli, path)], expected), path


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_lossless_keeps_every_sample(cli, channels):
    pixels = draw("in.png", 100, 80, channels)
    cli.ok("in.png", "-o", "out.webp", "--lossless")
    expected = Image.fromarray(pixels).convert("RGB" if channels % 2 else "RGBA")
    assert np.array_equal(pixels_of("out.webp"), expected)
    assert np.array_equal(pixels_in_libvips("out.webp"), expected)


@pytest.mark.parametrize(("arguments", "quality"), [([], 85), (["--quality", "40"], 40)])
def test_lossy_is_as_good_and_as_small_as_pillows(cli, arguments, quality):
    photo = Image.fromarray(noise(20, 15)).resize((200, 150), Image.BICUBIC)
    photo.save("in.bmp")
    cli.ok("in.bmp", "-o", "out.webp", *arguments)
    theirs = io.BytesIO()
    photo.save(theirs, "webp", quality=quality)
    assert Path("out.webp").stat().st_size == pytest.approx(theirs.tell(), rel=0.05)
    errors = [np.abs(pixels_of(p) - np.asarray(photo, int)).mean() for p in ("out.webp", theirs)]
    assert errors[0] == pytest.approx(errors[1], rel=0.05)


def test_an_animation_keeps_its_frames_and_timing(cli):
    draw_animation("in.webp", lossless=True, loop=3)
    cli.ok("in.webp", "-o", "out.webp", "--page", "all", "--lossless")
    assert np.array_equal(frames_in_pillow("out.webp"), frames_in_pillow("in.webp"))
    with Image.open("out.webp") as image:
        delays = [
            frame.load() and frame.info["duration"] for frame in ImageSequence.Iterator(image)
        ]
        assert delays == [10, 20, 30, 45] and image.info["loop"] == 3


@pytest.mark.parametrize("output", ["out.webp", "out.gif"])
def test_frames_have_one_size(cli, output):
    cli.need("tiff", "gif")
    Image.new("RGB", (4, 4)).save("in.tif", save_all=True, append_images=[Image.new("RGB", (5, 4))])
    cli.fails(1, "one size", "in.tif", "-o", output, "--page", "all")


def test_too_long_a_side(cli):
    draw("in.png", 16384, 1, 1)
    cli.fails(1, "16383", "in.png", "-o", "out.webp")


@pytest.mark.parametrize("lossless", [False, True])
@pytest.mark.parametrize("save", [draw, draw_animation])
def test_cut_off(cli, save, lossless):
    save("in.webp", lossless=lossless)
    check_cut_off(cli, "in.webp")


def test_huge_claims(cli):
    draw_animation("moving.webp")
    data = Path("moving.webp").read_bytes()
    side = (40_000 - 1).to_bytes(3, "little")
    Path("moving.webp").write_bytes(data[:24] + side + side + data[30:])
    cli.fails(1, "--max-pixels", "moving.webp", "-o", "out.png", **within_a_gibibyte(cli))
    draw("still.webp")
    data = Path("still.webp").read_bytes()
    Path("still.webp").write_bytes(data[:26] + struct.pack("<HH", 16383, 16383) + data[30:])
    cli.fails(1, "still.webp: ", "still.webp", "-o", "out.png", **within_a_gibibyte(cli))
