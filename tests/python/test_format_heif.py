"""Reading HEIC and AVIF. Pillow, libvips and heif-enc make the files."""

import io
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from cli_support import (
    check_cut_off,
    decode,
    draw,
    noise,
    pixels_in_libvips,
    pixels_of,
    within_a_gibibyte,
)
from PIL import Image, ImageCms, ImageOps
from test_cli_metadata import PUBLIC, draw_photo, metadata_of


@pytest.fixture(autouse=True)
def needs_heif(cli):
    cli.need("heic", "avif")


def smooth(channels, seed=0):
    planes = [Image.fromarray(noise(4, 3, 1, seed + c)).resize((96, 64)) for c in range(channels)]
    return np.dstack(planes)


def save_heic(path, pixels):
    if not shutil.which("heif-enc"):
        pytest.skip("heif-enc is not installed: libheif-examples brings it")
    Image.fromarray(pixels).save("source.png")
    options = ["-L", "-p", "chroma=444"]
    if subprocess.run(["heif-enc", *options, "source.png", "-o", path], check=False).returncode:
        pytest.skip("heif-enc has no HEVC encoder")


def save_avif(path, pixels, **options):
    pyvips = pytest.importorskip("pyvips", reason="pyvips is not installed")
    space = "rgb16" if pixels.dtype == "u2" else "srgb"
    image = pyvips.Image.new_from_array(pixels, interpretation=space)
    image.heifsave(path, compression="av1", lossless=True, effort=0, **options)


@pytest.mark.parametrize("channels", [3, 4])
def test_avif_equals_pillows_but_for_rounding(cli, channels):
    Image.fromarray(smooth(channels)).save("in.avif", subsampling="4:4:4", speed=10)
    assert cli.json("info", "in.avif")[0]["format"] == "avif"
    assert np.abs(decode(cli, "in.avif").astype(int) - pixels_of("in.avif")).max() <= 1


@pytest.mark.parametrize("channels", [3, 4])
def test_heic_gives_its_source_but_for_rounding(cli, channels):
    save_heic("in.heic", smooth(channels))
    assert cli.json("info", "in.heic")[0]["format"] == "heic"
    assert np.abs(decode(cli, "in.heic").astype(int) - smooth(channels)).max() <= 1


@pytest.mark.parametrize("bits", [10, 12])
def test_deep_samples_fill_16_bits(cli, bits):
    save_avif("in.avif", smooth(4).astype("u2") * 257, bitdepth=bits)
    stored = pixels_in_libvips("in.avif") >> (16 - bits)
    assert np.array_equal(decode(cli, "in.avif"), np.floor(stored * 65535.0 / (2**bits - 1) + 0.5))


def test_pages(cli):
    save_avif("in.avif", np.vstack([smooth(3), smooth(3, 5)]), page_height=64, bitdepth=8)
    for page in (0, 1):
        expected = pixels_in_libvips("in.avif", page=page)
        assert np.array_equal(decode(cli, "in.avif", "--page", str(page)), expected)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once_and_metadata_carried(cli, orientation):
    draw_photo("in.avif", orientation, subsampling="4:4:4", speed=10)
    cli.ok("in.avif", "-o", "out.png")
    with Image.open("in.avif") as image:
        upright = np.asarray(ImageOps.exif_transpose(image), int)
    assert np.abs(pixels_of("out.png") - upright).max() <= 1
    assert metadata_of("out.png") == {**PUBLIC, "dpi": None}


def test_primaries_that_are_named_by_number_become_a_profile(cli):
    cli.need_colour()
    Image.new("RGB", (8, 8), (200, 100, 50)).save("in.avif", subsampling="4:4:4", quality=100)
    assert cli.json("info", "in.avif")[0]["profile"] is None
    data = bytearray(Path("in.avif").read_bytes())
    data[data.index(b"nclx") + 5] = 12
    Path("in.avif").write_bytes(data)
    cli.ok("in.avif", "-o", "out.png")
    profile = io.BytesIO(metadata_of("out.png")["profile"])
    shown = ImageCms.profileToProfile(
        Image.open("out.png"), profile, ImageCms.createProfile("sRGB")
    )
    assert np.abs(np.asarray(shown)[0, 0] - np.array([215, 93, 31])).max() <= 3  # by P3's matrix


def test_heic_cannot_be_written(cli):
    draw("in.png")
    cli.fails(1, "out.heic: ", "in.png", "-o", "out.heic")


def test_avif_cut_off(cli):
    draw("in.avif", channels=4, speed=10)
    check_cut_off(cli, "in.avif")


def test_heic_cut_off(cli):
    save_heic("in.heic", smooth(3))
    check_cut_off(cli, "in.heic")


@pytest.mark.parametrize("side", [3, 30_000, 100_000])
def test_a_false_size(cli, side):
    draw("in.avif", speed=10)
    data = Path("in.avif").read_bytes()
    at = data.index(b"ispe") + 8
    Path("in.avif").write_bytes(data[:at] + struct.pack(">II", side, side) + data[at + 8 :])
    cli.fails(1, "in.avif: ", "in.avif", "-o", "out.png", **within_a_gibibyte(cli))
