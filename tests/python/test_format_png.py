"""PNG and its animations, against files that are put together here, Pillow and libvips."""

import struct
import zlib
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
    pixels_of,
    visible,
    within_a_gibibyte,
)
from PIL import Image

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNELS = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
KINDS = [
    *((GREY, depth) for depth in (1, 2, 4, 8, 16)),
    *((PALETTE, depth) for depth in (1, 2, 4, 8)),
    *((kind, depth) for kind in (RGB, GREY_ALPHA, RGBA) for depth in (8, 16)),
]
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]
KEEP, CLEAR, RESTORE = range(3)


def chunk(name, data=b""):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def deflate(samples, depth=8, interlaced=False):
    passes = [*ADAM7, (1, 0, 2, 1)] if interlaced else [(0, 0, 1, 1)]
    rows = [row for y, x, down, across in passes for row in samples[y::down, x::across]]
    bits = (row.reshape(-1, 1) >> np.arange(depth)[::-1] & 1 for row in rows if row.size)
    return zlib.compress(b"".join(b"\0" + np.packbits(row).tobytes() for row in bits))


def assemble(size, kind, depth, *chunks, interlaced=False):
    header = chunk(b"IHDR", struct.pack(">IIBBxxB", *size, depth, kind, interlaced))
    Path("in.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + b"".join(chunks) + chunk(b"IEND"))


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(("kind", "depth"), KINDS)
def test_every_kind_with_and_without_a_transparency_key(cli, kind, depth, interlaced):
    samples = np.random.default_rng(depth).integers(0, 2**depth, (11, 13, CHANNELS[kind]))
    full, extra = (65535 if depth == 16 else 255), []
    colours = samples * full // (2**depth - 1)
    key, alpha = samples[3, 4].astype(">u2"), (samples != samples[3, 4]).any(axis=2) * full
    if kind == PALETTE:
        palette, key = noise(2**depth, 1)[0], noise(2**depth - 1, 1, 1, seed=1)[0]
        colours, alpha = palette[samples[..., 0]], np.append(key, 255)[samples]
        extra = [chunk(b"PLTE", palette.tobytes())]
    pixels = chunk(b"IDAT", deflate(samples, depth, interlaced))
    gamma = chunk(b"gAMA", struct.pack(">I", 100000))
    assemble((13, 11), kind, depth, gamma, *extra, pixels, interlaced=interlaced)
    assert np.array_equal(decode(cli, "in.png"), colours.squeeze())
    if kind not in (GREY_ALPHA, RGBA):
        extra.append(chunk(b"tRNS", key.tobytes()))
        assemble((13, 11), kind, depth, *extra, pixels, interlaced=interlaced)
        assert np.array_equal(decode(cli, "in.png"), np.dstack([colours, alpha]))


def test_the_corpus(cli, corpus):
    paths = sorted(corpus.glob("pngsuite/*.png"))
    assert len(paths) > 100
    for path in paths:
        if path.name.startswith("x"):
            cli.fails(1, f"{path.name}: ", str(path), "-o", "out.png")
        else:
            assert np.array_equal(decode(cli, path), pixels_in_libvips(path)), path


def mixed_picture():
    """Noise, a soft picture, a pattern and blank paper, which are each deflated their own way."""
    soft = np.asarray(Image.fromarray(noise(90, 40)).resize((700, 300)))
    parts = [noise(700, 300) // 16, soft, np.tile(noise(7, 5), (60, 100, 1)), soft * 0]
    return np.vstack(parts)


def test_what_we_write_is_small_and_the_same_on_any_threads(cli):
    pixels = mixed_picture()
    Image.fromarray(pixels).save("pillow.png")
    for threads in "135":
        cli.ok("pillow.png", "-o", f"{threads}.png", "--threads", threads)
        assert Path(f"{threads}.png").read_bytes() == Path("1.png").read_bytes()
    assert np.array_equal(pixels_of("1.png"), pixels)
    assert Path("1.png").stat().st_size < 1.05 * Path("pillow.png").stat().st_size


@pytest.mark.parametrize("size", [(1_000_003, 1), (1, 1_000_003)])
def test_sides_over_libpngs_own_limit(cli, size):
    np.save("in.npy", noise(*size, 1))
    cli.ok("in.npy", "-o", "out.png")
    assert np.array_equal(pixels_of("out.png"), np.load("in.npy"))
    assert np.array_equal(decode(cli, "out.png"), np.load("in.npy"))


@pytest.mark.parametrize("sample", ["unorm8", "unorm16"])
def test_a_threshold_gives_one_bit(cli, sample):
    np.save("in.npy", noise(37, 5, 1))
    cli.ok("in.npy", "-o", "out.png", "--convert", f":{sample}", "--threshold", "50%")
    assert pixels_of("out.png").dtype == bool
    assert np.array_equal(pixels_of("out.png"), np.load("in.npy") >= 128)


def test_inflated_metadata_is_bounded(cli):
    bomb = zlib.compress(struct.pack(">I", 1 << 26) + bytes(1 << 26), 1)
    pixels = chunk(b"IDAT", deflate(np.array([[7]])))
    assemble((1, 1), GREY, 8, chunk(b"zTXt", b"note\0\0" + bomb), pixels)
    assert decode(cli, "in.png").tolist() == [[7]]
    assemble((1, 1), GREY, 8, chunk(b"iCCP", b"name\0\0" + bomb), pixels)
    cli.fails(1, "profile", "in.png", "-o", "out.png", **within_a_gibibyte(cli))


def test_too_few_rows(cli):
    assemble((4, 5), GREY, 8, chunk(b"IDAT", deflate(noise(4, 4, 1))))
    cli.fails(1, "the PNG is damaged", "in.png", "-o", "out.png")


# ---- Animations


def animate(kind, depth, frames, stated=None):
    """Frames of (samples, x, y, disposal, blends) on 2x2, after a picture that is none of them."""
    chunks = [chunk(b"acTL", struct.pack(">II", stated or len(frames), 0))]
    chunks.append(chunk(b"IDAT", deflate(np.ones((2, 2, CHANNELS[kind]), int), depth)))
    for index, (samples, x, y, disposal, blends) in enumerate(frames):
        size = len(samples[0]), len(samples)
        control = struct.pack(">5I2H2B", 2 * index, *size, x, y, 1, 20, disposal, blends)
        data = struct.pack(">I", 2 * index + 1) + deflate(np.array(samples), depth)
        chunks += [chunk(b"fcTL", control), chunk(b"fdAT", data)]
    assemble((2, 2), kind, depth, *chunks)


def test_frames_are_disposed_of(cli):
    whole = ([[10, 20], [30, 40]], 0, 0, KEEP, 0)
    animate(GREY, 8, [whole, ([[5]], 1, 0, RESTORE, 1), ([[6]], 0, 1, KEEP, 0)])
    expected = [[[10, 20], [30, 40]], [[10, 5], [30, 40]], [[10, 20], [6, 40]]]
    assert np.array_equal(decode_pages(cli, "in.png"), expected)
    animate(GREY, 8, [whole, ([[5]], 1, 0, CLEAR, 1), ([[6]], 0, 1, KEEP, 0)])
    last = decode(cli, "in.png", "--page", "2")
    assert last.tolist() == [[[10, 255], [0, 0]], [[6, 255], [40, 255]]]


@pytest.mark.parametrize("depth", [8, 16])
def test_frames_are_blended(cli, depth):
    under, over = np.random.default_rng(depth).integers(1, 2**depth, (2, 2, 2, 4))
    animate(RGBA, depth, [(under, 0, 0, KEEP, 1), (over, 0, 0, KEEP, 1), (over, 0, 0, KEEP, 0)])
    full = 2**depth - 1
    upper = over[..., 3:] / full
    lower = under[..., 3:] / full * (1 - upper)
    colour = (over * upper + under * lower)[..., :3] / (upper + lower)
    blended = np.dstack([colour, (upper + lower) * full])
    assert np.abs(np.array(decode_pages(cli, "in.png")) - [under, blended, over]).max() <= 0.5


@pytest.mark.parametrize("mode", ["RGB", "P"])
def test_pillows_animation_keeps_its_frames_and_timing(cli, mode):
    cli.need("webp")
    first = Image.fromarray(noise()).convert(mode)
    second = first.copy()
    second.paste(first.crop((0, 0, 5, 5)), (7, 3))
    first.save("in.png", save_all=True, append_images=[second], duration=[30, 70], loop=3)
    pages = [visible(page) for page in decode_pages(cli, "in.png")]
    assert np.array_equal(pages, frames_in_pillow("in.png"))
    assert b"first of 2 pages" in cli.ok("in.png", "-o", "out.bmp").stderr
    cli.ok("-", "-o", "out.webp", "--page", "all", input=Path("in.png").read_bytes())
    with Image.open("out.webp") as written:
        written.seek(1)
        written.load()
        assert (written.info["duration"], written.info["loop"]) == (70, 3)
    check_cut_off(cli, "in.png")


@pytest.mark.parametrize("channels", [1, 4])
def test_an_apng_takes_all_pages(cli, channels):
    frames = [Image.fromarray(noise(300, 200, channels, seed)) for seed in range(3)]
    frames[0].save("in.png", save_all=True, append_images=frames[1:], duration=[30, 70, 99], loop=2)
    cli.ok("in.png", "-o", "out.apng", "--page", "all")
    assert np.array_equal(frames_in_pillow("out.apng"), [visible(frame) for frame in frames])
    with Image.open("out.apng") as written:
        written.seek(2)
        assert (written.info["duration"], written.info["loop"]) == (99, 2)


def test_damaged_animations(cli):
    animate(GREY, 8, [([[1]], 0, 0, KEEP, 0)], stated=2)
    cli.fails(1, "number of frames", "in.png", "-o", "out.png")
    animate(GREY, 8, [([[1]], 2**32 - 1, 0, KEEP, 0)])
    cli.fails(1, "outside the picture", "in.png", "-o", "out.png")
    animate(GREY, 8, [([[1]], 0, 0, KEEP, 0)] * 17)
    cli.fails(1, "--max-pixels", "in.png", "-o", "out.png", "--max-pixels", "4")
