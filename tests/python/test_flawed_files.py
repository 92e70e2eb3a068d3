"""A file with every pixel is read, with a warning for its flaw. Missing pixels stay an error."""

import io
import shutil
import struct
import subprocess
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
PAGE = (
    b"<h1>504 Gateway Time-out</h1>\n<p>The server did not answer; try again shortly.</p>\n" * 200
)
JPEG_END = b"\xff\xd9"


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


def random_jpeg(random, options):
    """Its bytes up to the end marker, and how many of those the last scan has."""
    width, height = random.integers(100, 300, 2)
    detail = random.integers(0, 256, (height // 3, width // random.integers(1, 9), 3), np.uint8)
    file = io.BytesIO()
    image = Image.fromarray(detail).resize((width, height)).convert(random.choice(["L", "RGB"]))
    image.save(file, "JPEG", quality=int(random.integers(50, 100)), **options)
    data = file.getvalue()[:-2]
    return data, len(data) - data.rindex(b"\xff\xda")


@pytest.mark.parametrize("options", JPEG_KINDS, ids=str)
def test_whole_jpegs_with_any_trailer(cli, options):
    random = np.random.default_rng(1)
    Path("in").mkdir()
    wholes = [random_jpeg(random, options)[0] for _ in range(100)]
    for index, data in enumerate(wholes):
        Path(f"in/{index}.jpg").write_bytes(data + (random.bytes(3000) if index % 2 else PAGE))
    cli.ok("in", "-o", "out/{name}.npy")
    for index, data in enumerate(wholes):
        assert np.array_equal(np.load(f"out/{index}.npy"), Image.open(io.BytesIO(data + JPEG_END)))


@pytest.mark.parametrize("options", JPEG_KINDS, ids=str)
@pytest.mark.parametrize(("other", "most_read"), [("text", 0), ("noise", 25)])
def test_cut_jpegs_that_go_on(cli, options, other, most_read):
    """A few blocks of noise can be valid codes, and one time in four their padding is right too."""
    random = np.random.default_rng(2)
    Path("in").mkdir()
    for index in range(100):
        data, scan_bytes = random_jpeg(random, options)
        kept = data[: -random.integers(100, min(scan_bytes - 20, 600))]
        rest = PAGE if other == "text" else random.bytes(9000)
        Path(f"in/{index}.jpg").write_bytes(kept + rest)
    assert cli.run("in", "-o", "out/{name}.npy").returncode == 1
    assert len(list(Path().glob("out/*.npy"))) <= most_read


@pytest.mark.parametrize("options", [{}, {"progressive": True}], ids=str)
@pytest.mark.parametrize("side", [400, 3000], ids=["held", "too long to hold"])
def test_how_a_jpeg_from_a_pipe_ends(cli, options, side):
    pixels = Image.fromarray(noise(side, side, 1))
    pixels.save("whole.jpg", quality=100, **options)
    data = Path("whole.jpg").read_bytes()[:-2]
    cli.ok("-", "-o", "out.npy", input=data + PAGE)
    assert np.array_equal(np.load("out.npy"), pixels_of("whole.jpg"))
    cli.fails(1, "other data", "-", "-o", "out.npy", input=data[:-400] + PAGE)


def recoded(data, *options):
    if not shutil.which("jpegtran"):
        pytest.skip("jpegtran is not installed: libjpeg-turbo-progs brings it")
    return subprocess.check_output(["jpegtran", *options], input=data)


@pytest.mark.parametrize(
    "scans",
    [
        "0; 1 2;",
        "0 1 2:0-0,0,0; 1:1-63,0,0; 2:1-63,0,0; 0:1-8,0,0; 0:9-63,0,0;",
        "0 1 2:0-0,0,1; 0:1-63,0,0; 1:1-63,0,0; 2:1-63,0,0; 0 1 2:0-0,1,0;",
        "0 1 2:0-0,0,0; 0:1-63,0,0; 1:1-63,0,0; 2:1-5,0,0; 2:6-63,0,1; 2:6-63,1,0;",
    ],
    ids=["sequential", "first of AC", "refining DC", "refining AC"],
)
def test_every_kind_of_last_scan(cli, scans):
    draw("whole.jpg", 203, 123)
    Path("scans").write_text(scans)
    data = recoded(Path("whole.jpg").read_bytes(), "-scans", "scans")[:-2]
    Path("in.jpg").write_bytes(data + PAGE)
    check_read(cli, "in.jpg", pixels_of("whole.jpg"), "end marker")
    cli.fails(1, "the JPEG is damaged", "-", "-o", "out.png", input=data[:-60] + PAGE)


def test_arithmetic_codes_need_their_marker(cli):
    draw("whole.jpg", 200, 120)
    data = recoded(Path("whole.jpg").read_bytes(), "-arithmetic")
    Path("in.jpg").write_bytes(data)
    assert np.array_equal(decode(cli, "in.jpg"), pixels_of("whole.jpg"))
    cli.fails(1, "arithmetic", "-", "-o", "out.png", input=data[:-2] + PAGE)


def test_the_corpus_with_trailers_for_end_markers(cli, corpus):
    checked = 0
    for path in sorted(corpus.glob("jpeg/*/*.jpg")):
        data, whole = path.read_bytes(), cli.run(path, "-o", "whole.npy", "--page", "0")
        is_arithmetic = b"\xff\xc9\0" in data or b"\xff\xca\0" in data
        if is_arithmetic or whole.returncode or whole.stderr or not data.endswith(JPEG_END):
            continue
        Path("in.jpg").write_bytes(data[:-2] + PAGE)
        assert np.array_equal(decode(cli, "in.jpg", "--page", "0"), np.load("whole.npy")), path
        checked += 1
    assert checked >= 10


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
