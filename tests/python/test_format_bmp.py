"""BMP, against files that are put together here and the BMP Suite."""

import struct
from pathlib import Path

import numpy as np
import pytest
from cli_support import decode, draw, noise, pixels_of, visible
from PIL import Image, ImageCms

PLAIN, RLE8, RLE4, FIELDS, JPEG, PNG, ALPHA_FIELDS = range(7)
PALETTE = noise(256, 1)[0]


def assemble(size, bits, data, header=40, compression=PLAIN, masks=(), colours=None):
    if header == 12:
        info = struct.pack("<IHHHH", header, *size, 1, bits)
    else:
        info = struct.pack("<IiiHHI12xI4x", header, *size, 1, bits, compression, colours or 0)
    info = (info[:header] + struct.pack(f"<{len(masks)}I", *masks)).ljust(header, b"\0")
    for colour in PALETTE[: colours or 2**bits * (0 < bits <= 8)]:
        info += colour[::-1].tobytes() + bytes(header > 12)
    Path("in.bmp").write_bytes(b"BM" + struct.pack("<8xI", 14 + len(info)) + info + data)


def bottom_up(rows):
    return b"".join(row.tobytes() + bytes(-row.nbytes % 4) for row in rows[::-1])


@pytest.mark.parametrize("header", [12, 16, 40, 52, 56, 64, 108, 124])
@pytest.mark.parametrize("bits", [1, 2, 4, 8, 24])
def test_every_header_and_depth(cli, header, bits):
    if bits == 24:
        expected = noise(13, 5)
        rows = expected[..., ::-1]
    else:
        indices = noise(13, 5, 1) >> (8 - bits)
        expected = PALETTE[indices]
        rows = [np.packbits(row[:, None] >> np.arange(bits)[::-1] & 1) for row in indices]
    assemble((13, 5), bits, bottom_up(rows), header)
    assert np.array_equal(decode(cli, "in.bmp"), expected)


def test_a_negative_height_has_the_top_row_first(cli):
    indices = noise(700, 5000, 1)
    assemble((700, -5000), 8, indices.tobytes())
    assert np.array_equal(decode(cli, "in.bmp"), PALETTE[indices])


@pytest.mark.parametrize(
    ("bits", "header", "compression", "masks"),
    [
        (16, 40, PLAIN, (0x7C00, 0x3E0, 0x1F)),
        (16, 40, FIELDS, (0xF800, 0x7E0, 0x1F)),
        (16, 40, ALPHA_FIELDS, (0xF, 0xF0, 0xF00, 0xF000)),
        (16, 124, FIELDS, (0x800, 0x1FF, 0x600, 0xF000)),
        (32, 40, PLAIN, (0xFF0000, 0xFF00, 0xFF)),
        (32, 52, FIELDS, (0xFF000000, 0xFF00, 0xFF)),
        (32, 56, FIELDS, (0xFF000000, 0xFF00, 0xFF, 0xFF0000)),
        (32, 108, FIELDS, (0x3FF00000, 0xFFC00, 0x3FF, 0xC0000000)),
        (32, 40, FIELDS, (0xFE000000, 0x1FFFF80, 0x7F)),
    ],
)
def test_bit_fields_are_scaled(cli, bits, header, compression, masks):
    words = np.random.default_rng(0).integers(0, 2**bits, (5, 13))
    data = bottom_up(words.astype(f"<u{bits // 8}"))
    assemble((13, 5), bits, data, header, compression, masks if compression else ())
    full = 65535 if max(mask.bit_count() for mask in masks) > 8 else 255
    expected = np.dstack([np.floor((words & mask) / mask * full + 0.5) for mask in masks])
    assert np.array_equal(decode(cli, "in.bmp"), expected)


def test_64_bits_are_linear_light(cli):
    assemble((1, 1), 64, struct.pack("<4h", -5, 4096, 9000, 2048))
    half = round(65535 * (1.055 * 0.5 ** (1 / 2.4) - 0.055))
    assert decode(cli, "in.bmp").tolist() == [[[65535, half, 0, 16384]]]


@pytest.mark.parametrize("masks", [(), (0xFF0000, 0xFF00, 0xFF, 0xFF000000)])
def test_a_fourth_byte_of_0_everywhere_is_opaque(cli, masks):
    data = bytes([3, 2, 1, 0, 6, 5, 4, 0])
    assemble((2, 1), 32, data, 124 if masks else 40, FIELDS if masks else PLAIN, masks)
    assert visible(decode(cli, "in.bmp")).tolist() == [[[1, 2, 3, 255], [4, 5, 6, 255]]]


@pytest.mark.parametrize(
    ("bits", "codes", "rows"),
    [
        (8, "0207 0003 01020300 0000 0509 0001", [[9] * 5, [7, 7, 1, 2, 3]]),
        (8, "0107 0002 0201 0209 0001", [[0, 0, 0, 9, 9], [7, 0, 0, 0, 0]]),
        (8, "0807 0000 0001", [[0] * 5, [7] * 5]),
        (4, "0512 0000 0005 34567000 0001", [[3, 4, 5, 6, 7], [1, 2, 1, 2, 1]]),
    ],
)
def test_run_length_codes(cli, bits, codes, rows):
    assemble((5, 2), bits, bytes.fromhex(codes), compression=RLE8 if bits == 8 else RLE4)
    assert np.array_equal(decode(cli, "in.bmp"), PALETTE[np.array(rows)])


@pytest.mark.parametrize(("name", "compression"), [("inner.png", PNG), ("inner.jpg", JPEG)])
def test_a_file_inside(cli, name, compression):
    draw(name)
    assemble((24, 16), 0, Path(name).read_bytes(), 124, compression)
    assert np.array_equal(decode(cli, "in.bmp"), pixels_of(name))


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("Huffman", {"bits": 1, "header": 64, "compression": 3}),
        ("compression", {"bits": 8, "compression": 99}),
        ("do not fit", {"bits": 7}),
        ("not next to each other", {"bits": 16, "compression": FIELDS, "masks": (5, 8, 16)}),
        ("past its row", {"bits": 8, "compression": RLE8, "data": b"\5\1\0\1"}),
        ("not in its palette", {"bits": 8, "colours": 2, "data": bytes([2] * 8)}),
        ("cut off", {"bits": 8, "compression": RLE8, "data": b"\1\1"}),
        ("in.bmp: ", {"bits": 8, "size": (-2, 2)}),
    ],
)
def test_refusals_give_the_cause(cli, words, options):
    assemble(**{"size": (2, 2), "data": bytes(64), **options})
    cli.fails(1, words, "in.bmp", "-o", "out.png")


def test_the_profile_and_resolution_are_carried(cli):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    pixels = draw("in.png", icc_profile=profile, dpi=(300, 150))
    cli.ok("in.png", "-o", "out.bmp")
    cli.ok("out.bmp", "-o", "back.png")
    with Image.open("out.bmp") as bitmap, Image.open("back.png") as back:
        assert np.array_equal(bitmap, pixels) and np.allclose(bitmap.info["dpi"], (300, 150), 1e-3)
        assert back.info["icc_profile"] == profile


def test_the_corpus(cli, corpus):
    folder = corpus / "bmpsuite"
    lines = (folder / "expected.tsv").read_text().splitlines()
    assert len(lines) > 40
    for name, *renderings in map(str.split, lines):
        if name == "q/pal1huffmsb.bmp":
            cli.fails(1, "cannot be read", str(folder / name), "-o", "out.png")
            continue
        steps = ["--srgb"] if name == "q/rgb24prof2.bmp" else []  # its profile swaps two colours
        is_deep = decode(cli, folder / name).dtype == np.uint16
        found = visible(decode(cli, folder / name, *steps, "--convert", ":unorm8")).astype(int)
        choices = [visible(Image.open(folder / path).convert("RGBA")) for path in renderings]
        apart = [np.abs(found - choice).max() for choice in choices if choice.shape == found.shape]
        assert min(apart) <= (9 if steps else is_deep), name  # that profile is only near sRGB
