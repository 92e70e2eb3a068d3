"""Bands, palettes, 1-bit images and the values of samples stay as they are."""

import os

import numpy as np
import pytest
import tifffile
from cli_support import decode, draw_frames, noise, pixels_of
from PIL import Image, ImageSequence

MOVES = {
    "": lambda image: image,
    "--resize 50%,filter=nearest": lambda image: image.resize((12, 8), Image.NEAREST),
    "--rotate 90": lambda image: image.transpose(Image.ROTATE_90),
    "--flip horizontal --crop 9x5+2+3": lambda image: image.transpose(Image.FLIP_LEFT_RIGHT).crop(
        (2, 3, 11, 8)
    ),
    "--rotate 180 --flip vertical": lambda image: image.transpose(Image.FLIP_LEFT_RIGHT),
}
PALETTE_FORMATS = ["png", "gif", "bmp", "tiff"]


def bands(count, dtype="u2"):
    return np.dstack([noise(channels=1, seed=seed) for seed in range(count)]).astype(dtype)


@pytest.mark.parametrize("planes", ["contig", "separate"])
@pytest.mark.parametrize(
    ("count", "photometric", "dtype"),
    [
        (8, "minisblack", "u2"),
        (4, "rgb", "u1"),
        (2, "minisblack", "f4"),
        (3, "minisblack", "u1"),
        (13, "rgb", "i2"),
    ],
)
def test_bands_survive_to_tiff_and_arrays(cli, count, photometric, dtype, planes):
    cli.need("tiff")
    pixels = bands(count, dtype)
    extras = [0] * (count - (3 if photometric == "rgb" else 1))
    stored = np.moveaxis(pixels, 2, 0) if planes == "separate" else pixels
    tifffile.imwrite(
        "in.tif", stored, photometric=photometric, planarconfig=planes, extrasamples=extras
    )
    assert np.array_equal(decode(cli, "in.tif"), pixels)
    assert cli.result("in.tif", "-o", "out.tif", "--rotate", "90")["lost"] == []
    with tifffile.TiffFile("out.tif") as file:
        assert np.array_equal(file.asarray(), np.rot90(pixels))
        assert list(file.pages[0].extrasamples) == extras
    assert cli.run("compare", "in.tif", "in.tif").returncode == 0
    result = cli.result("in.tif", "-o", "out.png", "--levels", "0:255")
    assert "bands" in result["lost"] and "bands" in result["warnings"][0]


def test_each_band_is_resized_by_itself(cli, device):
    pixels = bands(6, "u1")
    np.save("in.npy", pixels)
    resized = decode(cli, "in.npy", "--layout", "hwc", "--resize", "15x9", "--device", device)
    for band in range(6):
        expected = Image.fromarray(pixels[..., band]).resize((15, 9), Image.LANCZOS)
        assert np.array_equal(resized[..., band], expected)


def test_compare_sees_every_band(cli):
    pixels = bands(6)
    np.save("a.npy", pixels)
    pixels[3, 4, 5] += 7
    np.save("b.npy", pixels)
    found = cli.json("compare", "a.npy", "b.npy", "--layout", "hwc", "--diff", "d.png", status=1)
    assert found["max_difference"] == pixels_of("d.png")[3, 4] == 7
    assert found["pixel_format"] == "gray+5:unorm16"


def labels():
    """Two of its entries are one colour, so only the indices tell them apart."""
    image = Image.fromarray(noise(channels=1) % 16, "P")
    image.putpalette([9, 9, 9] * 2 + noise(14, 1).ravel().tolist())
    return image


@pytest.mark.parametrize("steps", MOVES)
@pytest.mark.parametrize("name", PALETTE_FORMATS)
def test_a_palette_stays_through_moves(cli, name, steps):
    cli.need(name)
    labels().save(f"in.{name}", optimize=False)
    for source, output in ((name, name), (name, "png")):
        cli.ok(f"in.{source}", "-o", f"out.{output}", *steps.split())
        with Image.open(f"out.{output}") as written:
            assert written.mode == "P" and np.array_equal(written, MOVES[steps](labels()))
            assert written.getpalette()[:48] == labels().getpalette()


def test_a_palettes_alpha_stays_and_a_fill_joins_it(cli):
    labels().save("in.png", transparency=bytes([255, 0, 128]))
    cli.ok("in.png", "-o", "out.png", "--crop", "26x16+0+0,fill=#010203")
    with Image.open("out.png") as written, Image.open("in.png") as source:
        assert np.array_equal(np.asarray(written)[:, :24], source)
        shown = np.asarray(written.convert("RGBA"))
        assert np.array_equal(shown[:, :24], source.convert("RGBA"))
        assert (shown[:, 24:] == (1, 2, 3, 255)).all()


def test_a_palette_is_filtered_as_colours(cli):
    labels().save("in.png")
    cli.ok("in.png", "-o", "out.png", "--resize", "50%")
    assert np.array_equal(
        pixels_of("out.png"), labels().convert("RGB").resize((12, 8), Image.LANCZOS)
    )


def test_an_animation_keeps_its_colours_through_moves(cli):
    cli.need("gif")
    frames = draw_frames("in.gif", duration=40)
    cli.ok("in.gif", "-o", "out.gif", "--rotate", "90")
    found = [
        np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(Image.open("out.gif"))
    ]
    assert np.array_equal(found, [np.rot90(frame) for frame in frames])


@pytest.mark.parametrize("steps", MOVES)
@pytest.mark.parametrize("name", ["png", "tiff", "bmp", "pnm"])
def test_one_bit_stays_through_moves(cli, name, steps):
    cli.need(name)
    image = Image.fromarray(noise(channels=1) > 99)
    image.save(f"in.{name}")
    cli.ok(f"in.{name}", "-o", f"out.{name}", *steps.split())
    with Image.open(f"out.{name}") as written:
        assert written.mode == "1" and np.array_equal(written, MOVES[steps](image))
        assert name != "tiff" or written.info["compression"] == "group4"


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "u4"])
@pytest.mark.parametrize("name", ["png", "pgm", "tiff"])
def test_integers_keep_their_values(cli, dtype, name):
    cli.need(name)
    values = (noise(channels=1) % 21).astype(dtype)
    np.save("in.npy", values)
    assert cli.ok("in.npy", "-o", f"out.{name}").stderr == b""
    assert np.array_equal((tifffile.imread if name == "tiff" else pixels_of)(f"out.{name}"), values)


@pytest.mark.parametrize(
    ("dtype", "outside"), [("f4", 1.6), ("f4", -0.6), ("i2", -1), ("u4", 70000)]
)
def test_clipping_over_a_tenth_is_an_error(cli, dtype, outside):
    values = np.zeros((10, 10), dtype)
    values[0] = outside
    np.save("in.npy", values)
    assert "values" in cli.result("in.npy", "-o", "tenth.png")["lost"]
    values[1, 0] = outside
    np.save("in.npy", values)
    for words in ("--convert", "--levels"):
        cli.fails(1, words, "in.npy", "-o", "out.png")
    assert not os.path.exists("out.png")
    cli.ok("in.npy", "-o", "out.png", "--convert", ":unorm8")
    cli.ok("in.npy", "-o", "out.png", "--levels", "auto")
    assert np.array_equal(pixels_of("out.png") > 0, values == values.max())


def test_floats_that_ring_are_not_counted(cli):
    np.save("in.npy", np.array([[-0.5, 1.5]], "f4"))
    assert cli.ok("in.npy", "-o", "out.png").stderr == b""
    assert pixels_of("out.png").tolist() == [[0, 65535]]
