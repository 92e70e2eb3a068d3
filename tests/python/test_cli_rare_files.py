"""What few files have: makers' notes, oversized EXIF, grey profiles and wide integers."""

import io
import os
import struct
import threading
from pathlib import Path

import numpy as np
import pytest
from cli_support import decode, draw, noise, pixels_of
from PIL import Image

MAKE, DESCRIPTION, ORIENTATION, PHOTO, MAKER_NOTE = 0x010F, 0x010E, 0x0112, 0x8769, 0x927C


def exif_with(note=None, description=None, orientation=1):
    exif = Image.Exif()
    exif[MAKE], exif[ORIENTATION] = "Camera", orientation
    if note:
        exif.get_ifd(PHOTO)[MAKER_NOTE] = note
    if description:
        exif[DESCRIPTION] = description
    return exif


def test_a_makers_note_stays_at_its_offset(cli):
    """Such notes point into themselves by offsets from the start of EXIF."""
    note = b"maker's own " * 20
    draw("in.jpg", exif=exif_with(note))
    cli.ok("in.jpg", "-o", "out.jpg", "--resize", "50%", "--dpi", "300", "--metadata", "all")
    with Image.open("in.jpg") as before, Image.open("out.jpg") as after:
        assert after.info["exif"].index(note) == before.info["exif"].index(note)
        assert after.getexif().get_ifd(PHOTO)[MAKER_NOTE] == note
        assert after.getexif()[MAKE] == "Camera" and after.getexif()[0x011A] == 300


def test_a_preview_inside_a_makers_note_is_dropped(cli):
    preview = io.BytesIO()
    Image.fromarray(noise(seed=1)).save(preview, "jpeg")
    draw("in.jpg", exif=exif_with(b"note" + preview.getvalue()))
    cli.ok("in.jpg", "-o", "out.jpg", "--crop", "8x8")
    assert preview.getvalue() not in Path("out.jpg").read_bytes()
    with Image.open("out.jpg") as after:
        assert after.getexif()[MAKE] == "Camera"


def test_exif_too_large_for_jpeg_loses_its_largest_entry(cli):
    draw("in.png", exif=exif_with(description="x" * 70_000))
    cli.ok("in.png", "-o", "out.jpg")
    with Image.open("out.jpg") as after:
        assert after.getexif()[MAKE] == "Camera" and DESCRIPTION not in after.getexif()


@pytest.mark.parametrize("through_a_pipe", [False, True])
def test_jpeg_segments_of_other_programs_are_passed_over(cli, through_a_pipe):
    draw("plain.jpg")
    data = Path("plain.jpg").read_bytes()
    padded = data[:2] + (b"\xff\xed\xff\xff" + bytes(65533)) * 5 + data[2:]
    Path("in.jpg").write_bytes(padded)
    cli.ok("-" if through_a_pipe else "in.jpg", "-o", "out.npy", input=padded)
    assert np.array_equal(np.load("out.npy"), pixels_of("plain.jpg"))


@pytest.mark.parametrize("name", ["tiff", "webp"])
def test_an_orientation_that_is_not_applied_is_kept(cli, name):
    cli.need(name)
    pixels = draw("in.png", exif=exif_with(orientation=6))
    cli.ok("in.png", "-o", f"out.{name}", "--no-auto-orient", "--lossless")
    assert np.array_equal(decode(cli, f"out.{name}", "--no-auto-orient"), pixels)
    assert np.array_equal(decode(cli, f"out.{name}"), np.rot90(pixels, -1))


def linear_gray_profile():
    white = struct.pack(">3i", 63190, 65536, 54061)
    tags = {b"wtpt": b"XYZ " + bytes(4) + white, b"kTRC": b"curv" + bytes(8)}
    table, body = struct.pack(">I", len(tags)), b""
    for name, content in tags.items():
        table += name + struct.pack(">II", 132 + 12 * len(tags) + len(body), len(content))
        body += content
    header = bytes(4) + b"\2\x10\0\0mntrGRAYXYZ " + bytes(12) + b"acsp" + bytes(28) + white
    return struct.pack(">I", 128 + len(table + body)) + header.ljust(124, b"\0") + table + body


def test_a_gray_profile_is_converted_through_the_srgb_curve(cli):
    cli.need_colour()
    light = np.arange(256) / 255
    Image.fromarray(np.arange(256, dtype="u1")[None]).save(
        "in.png", icc_profile=linear_gray_profile()
    )
    expected = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    assert np.abs(decode(cli, "in.png", "--srgb")[0] - 255 * expected).max() <= 1


def test_a_named_pipe_is_written_and_not_replaced(cli):
    pixels = draw("in.png")
    os.mkfifo("out.png")
    received = []
    reader = threading.Thread(
        target=lambda: received.append(Path("out.png").read_bytes()), daemon=True
    )
    reader.start()
    cli.ok("in.png", "-o", "out.png")
    reader.join(60)
    assert Path("out.png").is_fifo()
    assert np.array_equal(pixels_of(io.BytesIO(received[0])), pixels)


@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_differences_of_deep_samples(cli, dtype):
    first, second = np.array([[1000, 7, 3]], dtype), np.array([[10, 7, 500]], dtype)
    np.save("a.npy", first)
    np.save("b.npy", second)
    report = cli.json("compare", "a.npy", "b.npy", "--diff", "diff.npy", status=1)
    assert report["max_difference"] == 990 and np.load("diff.npy").tolist() == [[990, 0, 497]]
