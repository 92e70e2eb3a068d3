"""GIF: frames as they are displayed, and our palettes."""

import configparser
import struct
from pathlib import Path

import numpy as np
import pytest
from cli_support import (
    check_cut_off,
    decode,
    decode_pages,
    frames_in_pillow,
    noise,
    pixels_in_libvips,
    visible,
    within_a_gibibyte,
)
from PIL import Image, ImageSequence

COLOURS = {"k": (0, 0, 0), "r": (255, 0, 0), "g": (0, 255, 0), "b": (0, 0, 255)}
KEEP, BACKGROUND, PREVIOUS = 1, 2, 3


@pytest.fixture(autouse=True)
def needs_gif(cli):
    cli.need("gif")


def image(rows, x=0, y=0, delay=0, disposal=0, clear=None, size=None):
    """Rows such as "rg bk", in 8-bit codes with a clear code before each."""
    lines = rows.split()
    codes = b"".join(bytes([128, "krgb?".index(letter)]) for letter in "".join(lines)) + b"\x81"
    flags, index = disposal << 2 | (clear is not None), "krgb".index(clear or "k")
    control = b"!\xf9\x04" + struct.pack("<BHBB", flags, delay, index, 0)
    place = struct.pack("<HHHHB", x, y, *(size or (len(lines[0]), len(lines))), 0)
    return control + b"," + place + bytes([7, len(codes)]) + codes + b"\0"


def assemble(*blocks, size=(2, 2)):
    palette = bytes(value for colour in COLOURS.values() for value in colour)
    screen = struct.pack("<HHBBB", *size, 0x81, 3, 0)
    Path("in.gif").write_bytes(b"GIF89a" + screen + palette + b"".join(blocks) + b";")


def picture(rows):
    return [[[*COLOURS[c], 255] if c != "." else [0] * 4 for c in row] for row in rows.split()]


@pytest.mark.parametrize(
    ("blocks", "frames"),
    [
        ([], [".. .."]),
        ([image("r", 1, 1)], [".. .r"]),
        ([image("rg bk", 1, 1), image("g", 5, 0)], [".. .r"]),
        ([image("rg bk", clear="g")], ["r. bk"]),
        (
            [image("rr rr"), image("g", delay=5), image("b", 1), image("k", 1, 1)],
            ["gr rr", "gb rk"],
        ),
        ([image("rr rr", delay=1), image("gk kg", delay=1, clear="k")], ["rr rr", "gr rg"]),
        (
            [image("rr rr", 0, 0, 1, KEEP), image("g", 0, 0, 1, BACKGROUND), image("b", 1, 1, 1)],
            ["rr rr", "gr rr", ".r rb"],
        ),
        (
            [image("rg bk", 0, 0, 1, KEEP), image("r r", 1, 0, 1, PREVIOUS), image("g", 0, 1, 1)],
            ["rg bk", "rr br", "rg gk"],
        ),
        ([image("rr rr", 0, 0, 1, PREVIOUS), image("g", delay=1)], ["rr rr", "g. .."]),
        ([b"!\xfe\x02hi\0", b"!\xff\x01?\0", b"!\x2a\0", image("rg bk")], ["rg bk"]),
    ],
)
def test_frames_as_displayed(cli, blocks, frames):
    assemble(*blocks)
    expected = [picture(rows) for rows in frames]
    assert [visible(page).tolist() for page in decode_pages(cli, "in.gif")] == expected
    last = decode(cli, "in.gif", "--page", str(len(frames) - 1))
    assert visible(last).tolist() == expected[-1]


@pytest.mark.parametrize("height", [16, 17, 21, 43])
def test_interlaced_and_opaque(cli, height):
    Image.fromarray(noise(30, height)).quantize(200).save("in.gif", interlace=True)
    with Image.open("in.gif") as written:
        assert np.array_equal(decode(cli, "in.gif"), written.convert("RGB"))


def test_the_corpus(cli, corpus):
    descriptions = sorted(corpus.glob("gif/pygif/*.conf"))
    assert len(descriptions) > 15
    for path in descriptions:
        conf = configparser.ConfigParser()
        conf.read(path)
        frames = conf["config"]["frames"].split(",")
        expected = [(path.parent / conf[frame]["pixels"]).read_bytes() for frame in frames]
        pages = decode_pages(cli, path.parent / conf["config"]["input"])
        assert [visible(page).tobytes() for page in pages] == expected, path
    for path in corpus.glob("gif/pillow/*.gif"):
        pages = [visible(page) for page in decode_pages(cli, path)]
        with Image.open(path) as animation:
            delays = [frame.info.get("duration") for frame in ImageSequence.Iterator(animation)]
            loops = b"NETSCAPE" in path.read_bytes()
        frames = zip(frames_in_pillow(path), [*delays[:-1], 1], strict=True)
        assert np.array_equal(pages, [frame for frame, delay in frames if delay or loops]), path


def compress(indices, root_bits, clears):
    """LZW, in blocks. Once its table is full it goes on without a clear code."""
    clear, table, run = 1 << root_bits, {}, indices[0]
    codes = [(clear, root_bits + 1)] * clears
    for index in [*indices[1:], None]:
        if (run, index) in table:
            run = table[run, index]
            continue
        free = clear + 2 + len(table)
        codes.append((run, (free - 1).bit_length()))
        if free < 4096:
            table[run, index] = free
        run = index
    bits = "".join(f"{code:0{width}b}" for code, width in reversed(codes))
    data = int(bits, 2).to_bytes((len(bits) + 7) // 8, "little")
    blocks = [data[start : start + 255] for start in range(0, len(data), 255)]
    return bytes([root_bits]) + b"".join(bytes([len(block)]) + block for block in blocks) + b"\0"


@pytest.mark.parametrize("clears", [0, 2])
@pytest.mark.parametrize("root_bits", [2, 5, 8])
def test_every_code_size(cli, root_bits, clears):
    indices = noise(200, 150, 1) % 4
    indices[20:40] = 1
    data = compress(indices.ravel().tolist(), root_bits, clears)
    whole = b"," + struct.pack("<HHHHB", 0, 0, 200, 150, 0) + data
    assemble(whole, image("k"), size=(200, 150))
    indices[0, 0] = 0
    assert np.array_equal(decode(cli, "in.gif"), np.array(list(COLOURS.values()))[indices])
    assemble(b"," + struct.pack("<HHHHB", 0, 0, 200, 151, 0) + data, size=(200, 151))
    cli.fails(1, "the GIF is damaged", "in.gif", "-o", "out.png")


@pytest.mark.parametrize(("size", "flags"), [((0, 1), 0), ((1, 0), 0x80), ((0, 0), 0)])
def test_an_empty_image_without_data_leaves_the_canvas_bare(cli, size, flags):
    assemble(b"," + struct.pack("<HHHHB", 0, 0, *size, flags))
    assert decode(cli, "in.gif").tolist() == picture(".. ..")


def test_without_a_palette_an_index_is_a_grey(cli):
    Path("in.gif").write_bytes(b"GIF89a" + struct.pack("<HH3x", 2, 1) + image("rb") + b";")
    assert np.array_equal(visible(decode(cli, "in.gif")), frames_in_pillow("in.gif")[0])


@pytest.mark.parametrize(("colours", "clear"), [(1, 0), (2, 1), (3, 0), (255, 1), (256, 0), (0, 1)])
def test_colours_that_fit_are_kept(cli, colours, clear):
    palette = np.zeros((colours + clear, 4), "u1")
    palette[:colours] = [(100 + i % 7, 100 + i // 7 % 7, i // 49, 255) for i in range(colours)] or 0
    pixels = palette[np.arange(30 * 40).reshape(30, 40) % len(palette)]
    np.save("in.npy", pixels)
    cli.ok("in.npy", "-o", "out.gif")
    assert np.array_equal(frames_in_pillow("out.gif"), [pixels])
    assert np.array_equal(visible(pixels_in_libvips("out.gif")), pixels)


def test_partial_alpha_is_cut_at_half_and_flattened(cli):
    np.save("in.npy", np.array([[[0, 127], [0, 128], [0, 255]]], "u1"))
    cli.ok("in.npy", "-o", "out.gif")
    expected = [[0, 0, 0, 0], [127, 127, 127, 255], [0, 0, 0, 255]]
    assert frames_in_pillow("out.gif")[0].tolist() == [expected]


@pytest.mark.parametrize("side", [4, 150])
def test_our_palette_is_closer_than_pillows(cli, side):
    photo = Image.fromarray(noise(side, side)).resize((400, 300), Image.BICUBIC)
    photo.save("in.bmp")
    cli.ok("in.bmp", "-o", "out.gif")
    photo.save("theirs.gif")
    ours, theirs = (
        ((frames_in_pillow(path)[0][..., :3] - np.asarray(photo, float)) ** 2).mean()
        for path in ("out.gif", "theirs.gif")
    )
    assert ours < theirs


def test_written_frames_replace_each_other(cli):
    frames = np.array([picture(rows) for rows in ("rg bk", "r. ..", "r. ..", ".. .g")], "u1")
    np.save("in.npy", frames)
    cli.ok("in.npy", "-o", "out.gif")
    assert np.array_equal(frames_in_pillow("out.gif"), frames)
    assert np.array_equal(visible(pixels_in_libvips("out.gif", n=-1)), np.vstack(frames))
    assert np.array_equal(decode_pages(cli, "out.gif"), frames)


def test_the_profile_is_carried(cli):
    from test_cli_metadata import PROFILE

    Image.fromarray(noise()).save("in.png", icc_profile=PROFILE)
    cli.ok("in.png", "-o", "out.gif")
    cli.ok("out.gif", "-o", "out.png")
    with Image.open("out.png") as written:
        assert written.info["icc_profile"] == PROFILE


def test_cut_off(cli):
    first, second = (Image.fromarray(noise(seed=seed)) for seed in range(2))
    first.save("in.gif", save_all=True, append_images=[second], duration=50, loop=0)
    check_cut_off(cli, "in.gif", places=150)


@pytest.mark.parametrize(
    ("blocks", "size", "words"),
    [
        ([image("r?")], (2, 2), "palette"),
        ([image("r", size=(2, 2))], (2, 2), "damaged"),
        ([image("r")], (0, 2), "in.gif: "),
        ([image("r")], (65535, 65535), "--max-pixels"),
        ([image("r", delay=1)] * 2000, (3000, 3000), "--max-pixels"),
        ([b"," + struct.pack("<HHHHB", 0, 0, 1, 1, 0) + compress([1], 9, 1)], (1, 1), "10 bits"),
        ([image("r", size=(65535, 65535))], (2, 2), "--max-pixels"),
        ([image("r", size=(30000, 30000))], (30000, 30000), "damaged"),
    ],
)
def test_damage_and_huge_claims(cli, blocks, size, words):
    assemble(*blocks, size=size)
    cli.fails(1, words, "in.gif", "-o", "out.png", **within_a_gibibyte(cli))
