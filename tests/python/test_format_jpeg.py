"""JPEG, whose pixels are Pillow's."""

import struct
from pathlib import Path

import numpy as np
import pytest
from cli_support import check_cut_off, decode, noise, pixels_of
from PIL import Image, ImageOps

SCAN, END = b"\xff\xda", b"\xff\xd9"


def photo(width=67, height=45, mode="RGB"):
    small = Image.frombytes(mode, (9, 7), noise(9, 7, Image.getmodebands(mode)).tobytes())
    return small.resize((width, height))


def in_pillow(path):
    with Image.open(path) as image:
        return np.asarray(
            ImageOps.exif_transpose(image).convert("L" if image.mode == "L" else "RGB")
        )


@pytest.mark.parametrize("size", [(1, 1), (67, 45), (16, 400)])
@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("L", {}),
        ("RGB", {"subsampling": "4:2:0"}),
        ("RGB", {"subsampling": "4:2:2", "restart_marker_blocks": 2}),
        ("RGB", {"subsampling": "4:4:4", "optimize": True}),
        ("RGB", {"progressive": True}),
        ("RGB", {"keep_rgb": True}),
        ("CMYK", {}),
    ],
)
def test_pixels_equal_pillows(cli, size, mode, options):
    photo(*size, mode).save("in.jpg", **options)
    assert np.array_equal(decode(cli, "in.jpg"), in_pillow("in.jpg"))


def test_inks_give_their_colours_not_the_negative(cli):
    Image.new("CMYK", (8, 8), (0, 255, 255, 0)).save("cmyk.jpg", quality=100)
    assert np.abs(decode(cli, "cmyk.jpg")[4, 4] - np.array([255, 0, 0])).max() <= 1
    # Pillow stores 255 less each ink. As YCCK, these are red's inks with no black.
    stored = Image.new("RGB", (1, 1), (0, 255, 255)).convert("YCbCr").getpixel((0, 0))
    Image.new("CMYK", (8, 8), (*(255 - value for value in stored), 0)).save("ycck.jpg", quality=100)
    data = bytearray(Path("ycck.jpg").read_bytes())
    data[data.index(b"Adobe") + 11] = 2
    Path("ycck.jpg").write_bytes(data)
    assert np.abs(decode(cli, "ycck.jpg")[4, 4] - np.array([255, 0, 0])).max() <= 2
    assert np.array_equal(decode(cli, "ycck.jpg"), in_pillow("ycck.jpg"))


def test_the_corpus(cli, corpus):
    paths = [path for pattern in ("**/*.jp*g", "**/*.mpo") for path in corpus.glob(pattern)]
    assert len(paths) > 20
    for path in paths:
        assert np.array_equal(decode(cli, path), in_pillow(path)), path
        assert cli.json("info", str(path))[0]["pages"] == 1, path


def test_the_corpus_stands_upright(cli, corpus):
    scenes = [decode(cli, path) for path in sorted(corpus.glob("exif-orientation/*.jpg"))]
    assert len(scenes) == 9
    for scene in scenes:
        assert np.abs(scene.astype(int) - scenes[1]).mean() < 5  # each shows its own number


@pytest.mark.parametrize(
    ("mode", "quality", "subsampling"),
    [("L", 85, 0), ("RGB", 85, 2), ("RGB", 1, 2), ("RGB", 90, 0)],
)
def test_what_we_write_equals_pillows(cli, mode, quality, subsampling):
    photo(mode=mode).save("in.png")
    photo(mode=mode).save("pillow.jpg", quality=quality, subsampling=subsampling)
    cli.ok("in.png", "-o", "out.jpg", *(["--quality", str(quality)] if quality != 85 else []))
    assert np.array_equal(pixels_of("out.jpg"), pixels_of("pillow.jpg"))


def test_a_profile_of_several_segments(cli):
    profile = bytes(16) + b"RGB " + noise(300, 200).tobytes()
    photo().save("in.jpg", icc_profile=profile)
    cli.ok("in.jpg", "-o", "out.jpg")
    with Image.open("out.jpg") as written:
        assert written.info["icc_profile"] == profile


@pytest.mark.parametrize("stray", [b"\1\2\3", bytes(5000)], ids=["few", "padding"])
def test_stray_bytes_that_cameras_leave(cli, stray):
    photo().save("clean.jpg")
    data = Path("clean.jpg").read_bytes()
    Path("in.jpg").write_bytes(data.replace(SCAN, stray + SCAN)[:-2] + stray + END + b"trailer")
    assert np.array_equal(decode(cli, "in.jpg"), in_pillow("clean.jpg"))


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("damage", ["zeroed", "removed", "closed early"])
def test_lost_data_is_an_error_and_not_grey(cli, damage, progressive):
    photo(400, 300).save("in.jpg", progressive=progressive)
    data = Path("in.jpg").read_bytes()
    middle = (data.rindex(SCAN) + len(data)) // 2
    rest = {"zeroed": bytes(900) + data[middle + 200 :], "removed": data[middle + 600 :]}
    Path("in.jpg").write_bytes(data[:middle] + rest.get(damage, END))
    cli.fails(1, "the JPEG is damaged", "in.jpg", "-o", "out.png")


def test_too_many_scans(cli):
    photo().save("in.jpg", progressive=True)
    data = Path("in.jpg").read_bytes()
    Path("in.jpg").write_bytes(data[:-2] + data[data.rindex(SCAN) : -2] * 1000 + END)
    cli.fails(1, "more than 256 scans", "in.jpg", "-o", "out.png")


def test_a_progressive_file_cut_off(cli):
    photo().save("in.jpg", progressive=True)
    check_cut_off(cli, "in.jpg", places=200)


def test_damaged_exif_loses_no_pixels(cli):
    photo().save("in.jpg", exif=b"Exif\0\0II*\0" + struct.pack("<IHHHII", 8, 999, 274, 3, 99, 9999))
    cli.ok("in.jpg", "-o", "out.png")
    assert np.array_equal(pixels_of("out.png"), decode(cli, "in.jpg"))
    assert pixels_of("out.png").shape == (45, 67, 3)
