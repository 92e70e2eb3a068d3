"""What holds for every file format: other programs read it, and failures lose nothing."""

import os
import resource
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from cli_support import (
    check_cut_off,
    decode,
    draw,
    files_in,
    noise,
    pixels_in_libvips,
    visible,
    within_a_gibibyte,
)
from PIL import Image

FORMATS = ["png", "jpeg", "webp", "tiff", "gif", "bmp", "pbm", "ppm", "pam", "pfm", "npy"]


@pytest.fixture(params=FORMATS)
def sample(request, cli):
    """The name of a small file that we wrote."""
    cli.need(request.param)
    draw("source.png", 60, 40)
    cli.ok("source.png", "-o", f"sample.{request.param}")
    return f"sample.{request.param}"


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("name", ["png", "jpeg", "webp", "tiff", "gif", "bmp", "pnm"])
def test_what_we_write_opens_in_pillow_and_libvips(cli, name, channels):
    cli.need(name)
    pixels = draw("in.png", 61, 37, channels)
    cli.ok("in.png", "-o", f"out.{name}", *(["--lossless"] if name == "webp" else []))
    ours = visible(decode(cli, f"out.{name}"))
    if name not in ("jpeg", "gif") and (name != "pnm" or channels % 2):
        assert np.array_equal(ours, visible(pixels))
    assert np.array_equal(ours, visible(Image.open(f"out.{name}").convert("RGBA")))
    if name not in ("bmp", "pnm"):  # the libvips that pip installs has no reader for these
        assert np.array_equal(ours, visible(pixels_in_libvips(f"out.{name}")))


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("name", ["png", "tiff"])
def test_16_bits_are_kept(cli, name, channels):
    cli.need(name)
    np.save("in.npy", noise(channels=channels).astype("u2") * 251)
    cli.ok("in.npy", "-o", f"out.{name}")
    assert np.array_equal(pixels_in_libvips(f"out.{name}"), np.load("in.npy"))


def test_cut_off_anywhere(cli, sample):
    check_cut_off(cli, sample, places=150)


def test_pipes_and_wrong_extensions_change_nothing(cli, sample):
    data = Path(sample).read_bytes()
    assert cli.ok("source.png", "-o", "-", "--format", sample.split(".")[1]).stdout == data
    Path("misnamed.avif").write_bytes(data)
    assert np.array_equal(decode(cli, "misnamed.avif"), decode(cli, sample))
    cli.ok("-", "-o", "piped.npy", input=data)
    assert np.array_equal(np.load("piped.npy"), decode(cli, sample))
    cli.fails(1, "standard input: ", "-", "-o", "piped.png", input=data[: len(data) // 2])


def test_changed_bytes_give_a_picture_or_one_line(cli, sample):
    data, random = Path(sample).read_bytes(), np.random.default_rng(0)
    os.mkdir("in")
    for index in range(150):
        changed = bytearray(data)
        for place in random.integers(-150, 150, 2) if index % 2 else random.integers(0, 1e6, 3):
            changed[place % len(data)] = random.integers(256)
        Path(f"in/{index}{Path(sample).suffix}").write_bytes(changed)
    result = cli.run("in", "-o", "out/{name}.raw", "--max-pixels", "1000000", "--page", "0")
    lines = result.stderr.decode().splitlines()[:-1]
    failures = [line for line in lines if not line.startswith("trilobe: warning: in/")]
    assert result.returncode == (1 if failures else 0)
    assert all(line.startswith("trilobe: in/") for line in failures), failures
    assert len(failures) + len(files_in("out")) == 150


def test_a_full_disk_leaves_the_earlier_file(cli, sample):
    earlier, names = Path(sample).read_bytes(), files_in()
    for size in (0, len(earlier) // 2, len(earlier) - 1):
        cli.fails(
            1,
            f"{sample}: File too large",
            *("source.png", "-o", sample),
            preexec_fn=lambda size=size: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        )
        assert (Path(sample).read_bytes(), files_in()) == (earlier, names)


def claim(name, side):
    """A small file whose header says that it is large."""
    if name == "ppm":
        return b"P6 %d %d 255\n" % (side, side) + bytes(99)
    if name == "npy":
        text = repr({"descr": "<f4", "fortran_order": True, "shape": (side, side, 3)}).encode()
        return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text + bytes(99)
    draw(f"small.{name}", progressive=True)
    data = bytearray(Path(f"small.{name}").read_bytes())
    if name == "jpg":
        struct.pack_into(">HH", data, data.index(b"\xff\xc2") + 5, side, side)
    elif name == "bmp":
        struct.pack_into("<II", data, 18, side, side)
    else:
        struct.pack_into(">II", data, 16, side, side)
        data[28] = 1  # interlaced
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    return bytes(data)


@pytest.mark.parametrize("name", ["png", "jpg", "bmp", "ppm", "npy"])
def test_a_huge_claim_is_refused_in_little_memory(cli, name):
    for side, words in [(60000, "--max-pixels"), (30000, "cut off")]:
        Path("in").write_bytes(claim(name, side))
        cli.fails(
            1, words, "in", "-o", "out.png", "--rotate", "3,canvas=same", **within_a_gibibyte(cli)
        )
        assert cli.json("info", "in")[0]["width"] == side
        options = {"input": claim(name, side), **within_a_gibibyte(cli)}
        cli.fails(1, "standard input: ", "-", "-o", "out.png", **options)
        assert not Path("out.png").exists()


def test_an_empty_file_and_a_missing_folder(cli):
    Path("empty.png").touch()
    cli.fails(1, "empty.png: the file is empty", "empty.png", "-o", "out.png")
    draw("in.png")
    cli.fails(1, "missing/out.png: No such file or directory", "in.png", "-o", "missing/out.png")
    assert files_in() == ["empty.png", "in.png"]
