"""Orientation, profiles, EXIF and resolution, against Pillow; and --thumbnail."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
from cli_support import decode, draw, noise, pixels_of
from PIL import Image, ImageCms, ImageOps

ORIENTATION, MAKE, GPS = 0x0112, 0x010F, 0x8825
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))


def profile_with_red_and_blue_swapped():
    data = bytearray(SRGB.tobytes())
    red, blue = data.index(b"rXYZ") + 4, data.index(b"bXYZ") + 4
    (red_at,), (blue_at,) = (struct.unpack_from(">I", data, at) for at in (red, blue))
    struct.pack_into(">I", data, red, blue_at)
    struct.pack_into(">I", data, blue, red_at)
    return bytes(data)


PROFILE = profile_with_red_and_blue_swapped()


def draw_photo(path, orientation=1, **options):
    exif = Image.Exif()
    exif[ORIENTATION], exif[MAKE] = orientation, "Camera"
    exif.get_ifd(GPS)[1] = "N"
    draw(path, exif=exif, icc_profile=PROFILE, dpi=(300, 200), **options)


def metadata_of(path):
    with Image.open(path) as image:
        image.load()
        exif = image.getexif()
        dpi = image.info.get("dpi")
        return {
            "profile": image.info.get("icc_profile"),
            "make": exif.get(MAKE),
            "location": bool(exif.get_ifd(GPS)),
            "orientation": exif.get(ORIENTATION, 1),
            "dpi": dpi and tuple(round(value) for value in dpi),
        }


NOTHING = {"profile": None, "make": None, "location": False, "orientation": 1, "dpi": None}
PUBLIC = {**NOTHING, "profile": PROFILE, "make": "Camera", "dpi": (300, 200)}


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once(cli, orientation):
    draw_photo("in.jpg", orientation)
    cli.ok("in.jpg", "-o", "out.png", "--resize", "200%")
    with Image.open("in.jpg") as image:
        upright = ImageOps.exif_transpose(image)
    expected = upright.resize((upright.width * 2, upright.height * 2), Image.LANCZOS)
    assert np.array_equal(pixels_of("out.png"), expected)
    dpi = (400, 600) if orientation >= 5 else (600, 400)
    assert metadata_of("out.png") == {**PUBLIC, "dpi": dpi}


def test_no_auto_orient_keeps_the_tag(cli):
    draw_photo("in.jpg", 6)
    cli.ok("in.jpg", "-o", "out.png", "--no-auto-orient")
    assert np.array_equal(pixels_of("out.png"), pixels_of("in.jpg"))
    assert metadata_of("out.png") == {**PUBLIC, "orientation": 6}


@pytest.mark.parametrize("output", ["out.png", "out.jpg"])
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", PUBLIC),
        ("--metadata color", {**NOTHING, "profile": PROFILE}),
        ("--thumbnail 12x12", {**NOTHING, "profile": PROFILE}),
        ("--metadata all", {**PUBLIC, "location": True}),
        ("--thumbnail 6x6 --metadata public", {**PUBLIC, "dpi": (75, 75)}),
        ("--metadata color --dpi 96", {**NOTHING, "profile": PROFILE, "dpi": (96, 96)}),
        ("--resize 12x16", {**PUBLIC, "dpi": (150, 200)}),
        ("--rotate 90", {**PUBLIC, "dpi": (200, 300)}),
        ("--crop 4x4 --dpi 72", {**PUBLIC, "dpi": (72, 72)}),
        ("--gray", {**PUBLIC, "profile": None}),
    ],
)
def test_metadata_stays_true(cli, output, arguments, expected):
    if "--gray" in arguments:
        cli.need_colour()
    draw_photo("in.jpg")
    cli.ok("in.jpg", "-o", output, *arguments.split())
    assert metadata_of(output) == expected


@pytest.mark.parametrize("name", ["png", "jpeg", "webp", "tiff"])
def test_a_resized_photo_keeps_its_profile_and_loses_its_preview(cli, name):
    cli.need(name)
    draw("preview.jpg", 8, 8)
    preview = Path("preview.jpg").read_bytes()
    main = struct.pack("<HHHI4sI", 1, MAKE, 2, 4, b"Cam", 26)
    second = struct.pack("<HHHIIHHIII", 2, 513, 4, 1, 56, 514, 4, 1, len(preview), 0)
    draw("in.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0" + main + second + preview, icc_profile=PROFILE)
    cli.ok("in.jpg", "-o", f"out.{name}", "--resize", "50%")
    found = metadata_of(f"out.{name}")
    assert (found["profile"], found["make"]) == (PROFILE, "Cam")
    assert preview[-40:] not in Path(f"out.{name}").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [("--metadata none", NOTHING), ("--srgb", {**PUBLIC, "profile": None})],
)
def test_dropping_the_profile_keeps_the_look(cli, arguments, expected):
    draw_photo("in.png")
    result = cli.run("in.png", "-o", "out.png", *arguments.split())
    if b"lcms" in result.stderr:
        pytest.skip(result.stderr.decode())
    with Image.open("in.png") as image:
        converted = ImageCms.profileToProfile(image, io.BytesIO(PROFILE), SRGB)
    assert np.abs(pixels_of("out.png") - np.asarray(converted, int)).max() <= 1
    assert metadata_of("out.png") == expected


def test_exif_tells_the_new_size_and_colour_space(cli):
    exif = Image.Exif()
    exif.get_ifd(0x8769).update({0xA001: 0xFFFF, 0xA002: 24, 0xA003: 16})
    draw("in.jpg", exif=exif, icc_profile=PROFILE)
    result = cli.run("in.jpg", "-o", "out.jpg", "--srgb", "--resize", "9x5")
    if b"lcms" in result.stderr:
        pytest.skip(result.stderr.decode())
    with Image.open("out.jpg") as written:
        assert written.getexif().get_ifd(0x8769) == {0xA001: 1, 0xA002: 9, 0xA003: 5}


def profile_of_inks():
    """Each ink darkens and tints, by a table with two points an axis."""
    inks = np.indices((2, 2, 2, 2)).reshape(4, -1).T
    lab = np.array([95, 128, 128]) + inks @ [
        [-20, -25, -30],
        [-25, 45, 0],
        [-5, 0, 50],
        [-40, 0, 0],
    ]
    table = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + (np.eye(3) * 65536).astype(">i4").tobytes()
    table += bytes(range(256)) * 4 + (lab * [2.55, 1, 1]).astype("u1").tobytes()
    table += bytes(range(256)) * 3
    header = struct.pack(">I4xI12s12x4s", 144 + len(table), 0x4200000, b"prtrCMYKLab ", b"acsp")
    header += SRGB.tobytes()[40:128]
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


@pytest.mark.parametrize("name", ["jpeg", "tiff"])
@pytest.mark.parametrize("arguments", ["", "--srgb", "--metadata none"])
def test_inks_go_to_srgb_through_their_profile(cli, name, arguments):
    cli.need(name)
    inks = Image.frombytes("CMYK", (24, 16), noise(channels=4).tobytes())
    inks.save(f"in.{name}", icc_profile=profile_of_inks())
    cli.need_colour()
    cli.ok(f"in.{name}", "-o", "out.png", *arguments.split())
    with Image.open(f"in.{name}") as image:
        profile = io.BytesIO(profile_of_inks())
        converted = ImageCms.profileToProfile(image, profile, SRGB, outputMode="RGB")
        assert np.array_equal(decode(cli, f"in.{name}"), image.convert("RGB"))
    assert np.abs(pixels_of("out.png") - np.asarray(converted, int)).max() <= 1
    assert metadata_of("out.png")["profile"] is None


@pytest.mark.parametrize(
    ("name", "orientation", "size"),
    [
        ("clic-street-carts.png", 1, "256x256"),
        ("clic-crochet-doll.png", 6, "100x100"),
        ("hubble_deep_field.jpg", 3, "120x120,fit=cover"),
        ("astronaut.png", 7, "125x125"),
    ],
)
def test_thumbnail_is_near_the_full_resize(cli, corpus, name, orientation, size):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    with Image.open(corpus / "photos" / name) as photo:
        # Odd sides leave the shrunk picture a last pixel that is only partly there.
        odd = photo.convert("RGB").crop((0, 0, photo.width - 3, photo.height - 5))
    odd.save("in.jpg", quality=92, exif=exif)
    assert b"shrunk by" in cli.ok("in.jpg", "--thumbnail", size, "--explain").stdout
    cli.ok("in.jpg", "-o", "quick.png", "--thumbnail", size)
    cli.ok("in.jpg", "-o", "full.png", "--resize", size if "fit" in size else f"{size},fit=inside")
    error = pixels_of("quick.png").astype(float) - pixels_of("full.png")
    assert 10 * np.log10(255**2 / (error**2).mean()) >= 40


def test_thumbnail_never_enlarges_and_shrinks_in_the_decoder_only_when_first(cli):
    draw("in.jpg", 400, 300)
    cli.ok("in.jpg", "-o", "out.png", "--thumbnail", "999x999")
    assert np.array_equal(pixels_of("out.png"), pixels_of("in.jpg"))
    assert b"shrunk by 4 " in cli.ok("in.jpg", "--thumbnail", "48x48", "--explain").stdout
    assert b"shrunk by 2 " in cli.ok("in.jpg", "--thumbnail", "51x51", "--explain").stdout
    assert b"shrunk" not in cli.ok("in.jpg", "--gray", "--thumbnail", "50x50", "--explain").stdout


def test_a_build_that_cannot_convert_colours_refuses_what_needs_it(cli):
    if cli.has_colour():
        pytest.skip("this build has Little CMS")
    draw("in.png", icc_profile=PROFILE)
    cli.fails(1, "liblcms2-dev", "in.png", "-o", "out.ppm")
    cli.ok("in.png", "-o", "out.png")
    assert Image.open("out.png").info["icc_profile"] == PROFILE
