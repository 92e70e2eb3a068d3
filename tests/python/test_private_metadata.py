"""No location travels by default, and --metadata all keeps everything."""

import re
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from cli_support import draw, jpeg_segment, noise
from PIL import Image, IptcImagePlugin, PngImagePlugin

PHOTO, GPS = 0x8769, 0x8825
LATITUDE = (48.0, 8.0, 12.3457)
SECRETS = [
    b"InGpsTags",
    b"InXmpText",
    b"InIptcCity",
    b"InMakersNote",
    b"InPreview",
    b"InComment",
    b"SerialNo",
]
XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" '
    b'xmlns:tiff="http://ns.adobe.com/tiff/1.0/" photoshop:City="InXmpText" tiff:Orientation="1"/>'
    b"</rdf:RDF></x:xmpmeta>"
)
IPTC = b"\x1c\2\x5a\0\x0aInIptcCity\0"
RESOURCES = b"8BIM\4\4\0\0" + struct.pack(">I", len(IPTC)) + IPTC
PREVIEW = b"\xff\xd8\xff\xe1\0\x0bInPreview\xff\xd9"
SOURCES = ["jpeg", "png", "webp", "tiff", "avif"]
OUTPUTS = ["jpeg", "png", "webp", "tiff", "gif", "bmp", "ppm"]


def camera_exif():
    exif = Image.Exif()
    exif.update({0x010F: "Maker", 0x013B: "Author", 0x8298: "Rights", 0x010E: "Caption"})
    exif[GPS] = {2: LATITUDE, 0x1C: b"InGpsTags"}
    exif[PHOTO] = {
        0x829A: 0.125,
        0x9003: "2020:01:02 03:04:05",
        0x927C: b"InMakersNote" + PREVIEW,
        0xA431: "SerialNo",
    }
    return exif


def draw_located(name):
    exif, options = camera_exif(), {"xmp": XMP}
    if name == "jpeg":
        extra = jpeg_segment(0xED, b"Photoshop 3.0\0" + RESOURCES) + jpeg_segment(
            0xE0, b"JFXX\0\x10" + PREVIEW
        )
        options |= {"extra": extra, "comment": b"InComment"}
    elif name == "png":
        options["pnginfo"] = PngImagePlugin.PngInfo()
        options["pnginfo"].add_itxt("XML:com.adobe.xmp", XMP.decode())
        options["pnginfo"].add_text("Comment", "InComment", zip=True)
    elif name == "tiff":
        exif.update({700: XMP, 33723: IPTC})
        exif = exif.tobytes()
    draw(f"in.{name}", exif=exif, **options)


def secrets_in(path):
    data = Path(path).read_bytes()
    for match in re.finditer(
        rb"\0(\x78[\x01\x5e\x9c\xda])", data if data.startswith(b"\x89PNG") else b""
    ):
        try:
            data += zlib.decompressobj().decompress(data[match.start(1) :])
        except zlib.error:
            continue
    found = {secret for secret in SECRETS if secret in data or secret.hex().encode() in data}
    has_latitude = any(struct.pack(order + "I", 123457) in data for order in "<>")
    return found | ({b"latitude"} if has_latitude else set())


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("source", SOURCES)
def test_no_byte_of_a_location_travels(cli, source, output):
    cli.need(source, output)
    draw_located(source)
    assert {b"latitude", b"InXmpText", b"InMakersNote", b"InPreview"} <= secrets_in(f"in.{source}")
    for steps in ("", "--resize 50%", "--thumbnail 8x8", "--no-auto-orient"):
        cli.ok(f"in.{source}", "-o", f"out.{output}", *steps.split())
        assert secrets_in(f"out.{output}") == set()


@pytest.mark.parametrize("output", OUTPUTS[:4])
@pytest.mark.parametrize("source", SOURCES)
def test_credits_travel(cli, source, output):
    cli.need(source, output)
    draw_located(source)
    cli.ok(f"in.{source}", "-o", f"out.{output}", "--resize", "50%")
    with Image.open(f"out.{output}") as written:
        exif = written.getexif()
        assert [exif[tag] for tag in (0x010F, 0x013B, 0x8298, 0x010E)] == [
            "Maker",
            "Author",
            "Rights",
            "Caption",
        ]
        assert exif.get_ifd(PHOTO) == {0x829A: 0.125, 0x9003: "2020:01:02 03:04:05"}


@pytest.mark.parametrize("output", OUTPUTS[:4])
@pytest.mark.parametrize("source", SOURCES)
def test_all_keeps_all_but_previews(cli, source, output):
    cli.need(source, output)
    draw_located(source)
    cli.ok(f"in.{source}", "-o", f"out.{output}", "--resize", "50%", "--metadata", "all")
    assert secrets_in(f"out.{output}") == secrets_in(f"in.{source}") - {b"InPreview"}
    with Image.open(f"out.{output}") as written:
        assert written.getexif().get_ifd(GPS)[2] == LATITUDE
        assert b"InXmpText" in written.info["xmp"]
        if source in ("jpeg", "tiff") and output in ("jpeg", "tiff"):
            assert IptcImagePlugin.getiptcinfo(written)[2, 90] == b"InIptcCity"


@pytest.mark.parametrize("name", SOURCES[:4])
def test_in_place_keeps_all_whatever_the_steps(cli, name):
    cli.need(name)
    draw_located(name)
    before = secrets_in(f"in.{name}")
    cli.ok(f"in.{name}", "-o", f"in.{name}", "--in-place", "--thumbnail", "8x8")
    assert secrets_in(f"in.{name}") == before - {b"InPreview"}


def test_all_says_what_a_format_cannot_hold(cli):
    draw_located("jpeg")
    result = cli.result("in.jpeg", "-o", "out.bmp", "--metadata", "all")
    assert "metadata" in result["lost"] and result["warnings"]


def test_xmp_follows_an_orientation_that_was_applied(cli):
    exif = Image.Exif()
    exif[0x0112] = 6
    draw("in.jpg", exif=exif, xmp=XMP.replace(b'Orientation="1"', b'Orientation="6"'))
    cli.ok("in.jpg", "-o", "out.jpg", "--metadata", "all")
    assert Image.open("out.jpg").info["xmp"] == XMP


def test_a_name_in_utf8_is_kept(cli):
    name = "Zoë Müller\0".encode()
    draw(
        "in.jpg",
        exif=b"Exif\0\0II*\0" + struct.pack("<IHHHIII", 8, 1, 0x013B, 129, len(name), 26, 0) + name,
    )
    cli.ok("in.jpg", "-o", "out.jpg")
    assert Image.open("out.jpg").getexif()[0x013B].encode("latin-1") == name[:-1]


def test_a_map_stays_true(cli):
    cli.need("tiff")
    keys = (1, 1, 0, 1, 3072, 0, 1, 32633)
    tags = [
        (33550, "d", 3, (10, 20, 0)),
        (33922, "d", 6, (0, 0, 0, 500000, 4000000, 0)),
        (34735, "H", 8, keys),
        (42113, "s", 0, "-9999"),
    ]
    tifffile.imwrite("in.tif", noise(channels=1), extratags=tags)
    assert "map" in cli.result("in.tif", "-o", "public.tif")["warnings"][0]
    with tifffile.TiffFile("public.tif") as file:
        assert 33922 not in file.pages[0].tags
    cli.ok("in.tif", "-o", "out.tif", "--metadata", "all", "--crop", "8x8+4+2", "--resize", "50%")
    with tifffile.TiffFile("out.tif") as file:
        found = {tag.code: tag.value for tag in file.pages[0].tags}
    assert (found[33550], found[34735], found[42113]) == ((20, 40, 0), keys, "-9999")
    column, row, _, east, north, _ = found[33922]
    assert np.allclose([east - 20 * column, north + 40 * row], [500040, 3999960])


def test_each_page_keeps_its_own_tags(cli):
    cli.need("tiff")
    for index in range(3):
        tags = [(65000, "s", 0, f"page {index}")] * (index != 1)
        tifffile.imwrite(
            "in.tif", noise(seed=index), extratags=tags, append=True, metadata=None, software=False
        )
    cli.ok("in.tif", "-o", "in.tif", "--in-place")
    with tifffile.TiffFile("in.tif") as file:
        assert [page.tags.valueof(65000) for page in file.pages] == ["page 0", None, "page 2"]
        assert np.array_equal(
            [page.asarray() for page in file.pages], [noise(seed=seed) for seed in range(3)]
        )
