"""A file with every pixel is read, with a warning for its flaw. Missing pixels stay an error."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from cli_support import (
    add_to_png,
    decode,
    decode_pages,
    draw,
    draw_frames,
    noise,
    pixels_of,
    png_chunk,
)
from PIL import Image

JPEG_KINDS = [{}, {"progressive": True}, {"restart_marker_blocks": 3}, {"optimize": True}]
TRAILER = noise(40, 10, 1).tobytes()


def check_read(cli, path, expected, words):
    result = cli.result(path, "-o", "out.npy")
    assert np.array_equal(np.load("out.npy"), expected)
    assert words in " ".join(result["warnings"])


@pytest.mark.parametrize("options", JPEG_KINDS, ids=str)
@pytest.mark.parametrize(
    ("ending", "words"),
    [
        (b"", "end marker"),
        (b"spare" * 100 + b"\xff\xd9", "spare bytes"),
        (b"trailer" + TRAILER, "end marker"),
    ],
    ids=["no end", "spare bytes", "a trailer and no end"],
)
def test_how_a_jpeg_ends(cli, options, ending, words):
    draw("whole.jpg", 200, 120, **options)
    Path("in.jpg").write_bytes(Path("whole.jpg").read_bytes()[:-2] + ending)
    check_read(cli, "in.jpg", pixels_of("whole.jpg"), words)


@pytest.mark.parametrize("options", JPEG_KINDS, ids=str)
@pytest.mark.parametrize("ending", [b"", b"\xff\xd9", bytes(20000)], ids=["cut", "ended", "zeroed"])
def test_a_jpeg_that_lacks_pixels(cli, options, ending):
    draw("whole.jpg", 200, 120, **options)
    data = Path("whole.jpg").read_bytes()
    for end in (len(data) // 2, len(data) - 300):
        Path("in.jpg").write_bytes(data[:end] + ending)
        cli.fails(1, "in.jpg: ", "in.jpg", "-o", "out.png")


def test_a_jpeg_that_goes_on_with_other_data(cli):
    draw("whole.jpg", 200, 120)
    other = noise(300, 200, 1).clip(0, 254).tobytes()
    Path("in.jpg").write_bytes(Path("whole.jpg").read_bytes()[:5000] + other)
    cli.fails(1, "other data", "in.jpg", "-o", "out.png")


@pytest.mark.parametrize("name", ["png", "gif", "jpeg", "webp", "bmp", "ppm"])
def test_bytes_after_the_end(cli, name):
    cli.need(name)
    draw(f"whole.{name}")
    Path(f"in.{name}").write_bytes(Path(f"whole.{name}").read_bytes() + b"spare")
    check_read(cli, f"in.{name}", decode(cli, f"whole.{name}"), "spare bytes")


@pytest.mark.parametrize(("name", "end_bytes"), [("png", 12), ("gif", 1)])
def test_no_end_marker(cli, name, end_bytes):
    cli.need(name)
    draw(f"whole.{name}")
    Path(f"in.{name}").write_bytes(Path(f"whole.{name}").read_bytes()[:-end_bytes])
    check_read(cli, f"in.{name}", Image.open(f"whole.{name}").convert("RGB"), "end marker")


def test_other_bytes_in_place_of_a_gifs_end(cli):
    cli.need("gif")
    draw("whole.gif")
    Path("in.gif").write_bytes(Path("whole.gif").read_bytes()[:-1] + b"some other bytes")
    check_read(cli, "in.gif", Image.open("whole.gif").convert("RGB"), "end marker")


def test_a_pngs_pixels_without_their_checksum(cli):
    pixels = draw("in.png")
    data = Path("in.png").read_bytes()
    start, stream = data[: data.index(b"IDAT") - 4], data[data.index(b"IDAT") + 4 : -16]
    Path("in.png").write_bytes(start + png_chunk(b"IDAT", stream[:-4]) + data[-12:])
    check_read(cli, "in.png", pixels, "checksum")
    for damaged in (stream[:-9], stream[:-4] + b"abcd"):
        Path("in.png").write_bytes(start + png_chunk(b"IDAT", damaged) + data[-12:])
        cli.fails(1, "damaged", "in.png", "-o", "out.png")


def test_a_spare_byte_between_a_gifs_blocks(cli):
    cli.need("gif")
    frames = draw_frames("in.gif", duration=50)
    data = Path("in.gif").read_bytes()
    place = data.rindex(b"!\xf9\4")
    Path("in.gif").write_bytes(data[:place] + b"\0" + data[place:])
    assert np.array_equal(decode_pages(cli, "in.gif"), frames)


def test_a_wrong_checksum_on_metadata(cli):
    pixels = draw("in.png")
    add_to_png("in.png", b"tEXt", b"Title\0words")
    Path("in.png").write_bytes(Path("in.png").read_bytes().replace(b"words", b"wordz"))
    check_read(cli, "in.png", pixels, "wrong checksum")


def test_exif_after_a_pngs_pixels(cli):
    pixels, exif = draw("in.png"), Image.Exif()
    exif[0x0112] = 6
    add_to_png("in.png", b"eXIf", exif.tobytes()[6:], before=b"IEND")
    cli.ok("-", "-o", "piped.png", input=Path("in.png").read_bytes())
    assert np.array_equal(decode(cli, "in.png"), np.rot90(pixels, -1))
    assert np.array_equal(pixels_of("piped.png"), np.rot90(pixels, -1))


def test_a_bitmap_without_its_file_header(cli):
    pixels = draw("in.dib")
    assert np.array_equal(decode(cli, "in.dib"), pixels)
    cli.ok("in.dib", "-o", "in.dib", "--in-place")
    assert Image.open("in.dib").format == "DIB"


@pytest.mark.parametrize("target", [10**6, 9])
def test_a_bad_pointer_to_the_next_page(cli, target):
    cli.need("tiff")
    pixels = draw("in.tif")
    data = bytearray(Path("in.tif").read_bytes())
    (start,) = struct.unpack_from("<I", data, 4)
    struct.pack_into("<I", data, start + 2 + 12 * data[start], target)
    Path("in.tif").write_bytes(data)
    check_read(cli, "in.tif", pixels, "next page")
    cli.fails(1, "there may be more", "in.tif", "-o", "out.tif", "--page", "all")


def spoil_fax(compression, places):
    page = np.repeat(noise(54, 120, 1) > 128, 32, axis=1)
    Image.fromarray(page).save("in.tif", compression=compression)
    with tifffile.TiffFile("in.tif") as file:
        start, size = file.pages[0].dataoffsets[0], file.pages[0].databytecounts[0]
    data = bytearray(Path("in.tif").read_bytes())
    for place in places:
        data[start + int(size * place)] ^= 0x5A
    Path("in.tif").write_bytes(data)
    return page


def test_a_fax_with_a_spoilt_line(cli):
    cli.need("tiff")
    page = spoil_fax("group3", [0.503])
    assert "spoilt line" in cli.result("in.tif", "-o", "out.png")["warnings"][0]
    assert (pixels_of("out.png") != page).any(axis=1).sum() == 1


@pytest.mark.parametrize(
    ("compression", "places"), [("group4", [0.503]), ("group3", np.linspace(0.1, 0.9, 60))]
)
def test_a_fax_that_does_not_recover(cli, compression, places):
    cli.need("tiff")
    spoil_fax(compression, places)
    cli.fails(1, "damaged", "in.tif", "-o", "out.png")


def test_an_index_past_a_pngs_palette_is_black(cli):
    cli.need("gif")
    image = Image.fromarray(np.array([[0, 1, 9]], "u1"), "P")
    image.putpalette([10, 20, 30, 40, 50, 60] + [0] * 60)
    file = io.BytesIO()
    image.save(file, "PNG", bits=8)
    data = file.getvalue()
    start = data.index(b"PLTE") - 4
    Path("in.png").write_bytes(
        data[:start] + data[start + 12 + int.from_bytes(data[start : start + 4]) :]
    )
    add_to_png("in.png", b"PLTE", bytes([10, 20, 30, 40, 50, 60]))
    for name in ("png", "gif", "ppm"):
        cli.ok("in.png", "-o", f"out.{name}")
        assert decode(cli, f"out.{name}").tolist() == [[[10, 20, 30], [40, 50, 60], [0, 0, 0]]]
