"""However a file states its colours or the shape of its pixels, the result looks the same."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
from cli_support import add_to_png, decode, draw, noise, pixels_of
from PIL import Image, ImageCms
from test_cli_metadata import PROFILE, SRGB

OUTPUTS = ["png", "jpeg", "webp", "tiff", "gif", "bmp", "ppm"]
ADOBE_TO_SRGB = np.array([[1.39836, -0.39836, 0], [0, 1, 0], [0, -0.04293, 1.04293]])
P3_TO_SRGB = np.array(
    [[1.22494, -0.22494, 0], [-0.04206, 1.04206, 0], [-0.01964, -0.07864, 1.09827]]
)
COLOUR = np.array([110, 161, 69])


def srgb_of(light):
    light = np.clip(light, 0, 1)
    return 255 * np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)


def shown(path):
    """The first pixel, as a viewer with colour management shows it."""
    with Image.open(path) as image:
        profile, image = (
            image.info.get("icc_profile"),
            image.convert("L" if image.mode == "L" else "RGB"),
        )
    data = Path(path).read_bytes()
    if not profile and b"acsp" in data:  # Pillow passes over those of GIF and BMP
        start = data.index(b"acsp") - 36
        profile = data[start:]
        if data.startswith(b"GIF"):
            profile = b"".join(data[place : place + 255] for place in range(start, len(data), 256))
    if profile:
        image = ImageCms.profileToProfile(image, io.BytesIO(profile), SRGB, outputMode="RGB")
    return np.asarray(image.convert("RGB"), float)[0, 0]


def flat(path, **options):
    Image.new("RGB", (16, 16), tuple(COLOUR)).save(path, **options)
    return path


def by_profile():
    return flat("in.png", icc_profile=PROFILE), COLOUR[::-1]


def by_gamma():
    add_to_png(flat("in.png"), b"gAMA", struct.pack(">I", 100000))
    return "in.png", srgb_of(COLOUR / 255)


def by_chromaticities():
    points = (31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000)
    add_to_png(flat("in.png"), b"gAMA", struct.pack(">I", 45471))
    add_to_png("in.png", b"cHRM", struct.pack(">8I", *points))
    return "in.png", srgb_of(ADOBE_TO_SRGB @ (COLOUR / 255) ** 2.2)


def by_codes():
    add_to_png(flat("in.png"), b"cICP", bytes([12, 13, 0, 1]))
    return "in.png", srgb_of(P3_TO_SRGB @ ((COLOUR / 255 + 0.055) / 1.055) ** 2.4)


def by_exif():
    exif = Image.Exif()
    exif.get_ifd(0x8769).update({0xA001: 0xFFFF, 0xA005: {1: "R03"}})
    flat("in.jpg", exif=exif, quality=100, subsampling=0)
    return "in.jpg", srgb_of(ADOBE_TO_SRGB @ (COLOUR / 255) ** 2.2)


STATEMENTS = [by_profile, by_gamma, by_chromaticities, by_codes, by_exif]


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("state", STATEMENTS)
def test_the_look_stays(cli, state, output):
    cli.need(output)
    cli.need_colour()
    source, expected = state()
    for steps in ("--resize 50%", "--thumbnail 8x8", "--srgb", "--metadata none"):
        cli.ok(source, "-o", f"out.{output}", "--quality", "100", *steps.split())
        assert np.abs(shown(f"out.{output}") - expected).max() <= 3, steps


@pytest.mark.parametrize("state", STATEMENTS)
def test_arrays_get_the_stored_values_unless_asked(cli, state):
    cli.need_colour()
    source, expected = state()
    assert np.array_equal(decode(cli, source), pixels_of(source))
    assert np.abs(decode(cli, source, "--srgb")[0, 0] - expected).max() <= 2


def test_grey_is_made_of_what_is_shown(cli):
    cli.need_colour()
    source, expected = by_gamma()
    cli.ok(source, "-o", "out.png", "--gray")
    assert abs(shown("out.png")[0] - expected @ [0.299, 0.587, 0.114]) <= 1


def test_a_profile_that_looks_like_srgb_changes_no_byte(cli):
    cli.need_colour()
    pixels = draw("in.png", icc_profile=SRGB.tobytes())
    cli.ok("in.png", "-o", "out.ppm")
    assert np.array_equal(pixels_of("out.ppm"), pixels)


def test_a_damaged_profile_is_a_warning(cli):
    cli.need_colour()
    pixels = draw("in.png", icc_profile=PROFILE[:200])
    assert b"colours may look wrong" in cli.ok("in.png", "-o", "out.ppm").stderr
    assert np.array_equal(pixels_of("out.ppm"), pixels)


def pq_of(nits):
    power = (np.asarray(nits) / 10000) ** (2610 / 16384)
    return ((3424 + 2413 * 32 * power) / (4096 + 2392 * 32 * power)) ** (2523 / 32)


def nits_of(signal):
    root = signal ** (32 / 2523)
    return 10000 * (np.maximum(root - 3424 / 4096, 0) / (2413 / 128 - 2392 / 128 * root)) ** (
        16384 / 2610
    )


def tone_mapped(nits):
    """BT.2390's EETF, from 1000 nits to the 203 of an ordinary white."""
    signal, top = np.minimum(pq_of(nits) / pq_of(1000), 1), pq_of(203) / pq_of(1000)
    knee = 1.5 * top - 0.5
    t = (signal - knee) / (1 - knee)
    curve = (
        (2 * t**3 - 3 * t**2 + 1) * knee
        + (t**3 - 2 * t**2 + t) * (1 - knee)
        + (3 * t**2 - 2 * t**3) * top
    )
    return srgb_of(nits_of(np.where(signal < knee, signal, curve) * pq_of(1000)) / 203)


@pytest.mark.parametrize("name", ["png", "avif"])
def test_hdr_is_tone_mapped(cli, name):
    cli.need(name)
    cli.need_colour()
    codes = np.rint(pq_of([1, 20, 100, 203, 500, 1000]) * 255).astype("u1")
    image = Image.fromarray(np.repeat(np.tile(codes, (8, 1)), 8, axis=1)).convert("RGB")
    image.save(f"in.{name}", quality=100, subsampling="4:4:4")
    if name == "png":
        add_to_png("in.png", b"cICP", bytes([9, 16, 0, 1]))
    else:
        data = Path("in.avif").read_bytes()
        Path("in.avif").write_bytes(data.replace(b"nclx\0\1\0\r", b"nclx\0\x09\0\x10"))
    cli.ok(f"in.{name}", "-o", "out.png")
    assert "icc_profile" not in Image.open("out.png").info
    assert np.abs(pixels_of("out.png")[4, 4::8, 1] - tone_mapped(nits_of(codes / 255))).max() <= 2
    assert np.array_equal(decode(cli, f"in.{name}"), image)


def test_hlg_puts_its_reference_white_where_pq_does(cli):
    cli.need_colour()
    Image.new("RGB", (4, 4), (191,) * 3).save("in.png")
    add_to_png("in.png", b"cICP", bytes([9, 18, 0, 1]))
    cli.ok("in.png", "-o", "out.png")
    assert np.abs(pixels_of("out.png")[0, 0] - tone_mapped(203)).max() <= 2


def test_hdr_in_place_stays_hdr(cli):
    pixels = draw("in.png")
    add_to_png("in.png", b"cICP", bytes([9, 16, 0, 1]))
    cli.ok("in.png", "-o", "in.png", "--in-place", "--flip", "vertical")
    assert b"cICP\x09\x10" in Path("in.png").read_bytes()
    assert np.array_equal(pixels_of("in.png"), pixels[::-1])


@pytest.mark.parametrize("name", ["tiff", "png", "jpeg", "bmp"])
def test_pixels_that_are_not_square(cli, name):
    cli.need(name)
    Image.fromarray(noise(408, 294, 1)).save(f"fax.{name}", dpi=(204, 98))  # 2 by 3 inches
    cli.ok(f"fax.{name}", "-o", "thumbnail.png", "--thumbnail", "90x90")
    assert Image.open("thumbnail.png").size == (60, 90)
    cli.ok(f"fax.{name}", "-o", f"turned.{name}", "--rotate", "90")
    assert np.rint(np.array(Image.open(f"turned.{name}").info["dpi"], float)).tolist() == [98, 204]
    cli.ok(f"turned.{name}", "-o", "bare.png", "--metadata", "color")
    cli.ok("bare.png", "-o", "thumbnail.png", "--thumbnail", "90x90")
    assert Image.open("thumbnail.png").size == (90, 60)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_no_auto_orient_leaves_a_heif_as_stored(cli, orientation):
    cli.need("avif")
    exif = Image.Exif()
    exif[0x0112] = orientation
    draw("in.avif", exif=exif, subsampling="4:4:4", speed=10)
    cli.ok("in.avif", "-o", "out.png", "--no-auto-orient")
    assert np.abs(pixels_of("out.png").astype(int) - pixels_of("in.avif")).max() <= 1
    assert Image.open("out.png").getexif().get(0x0112, 1) == orientation
