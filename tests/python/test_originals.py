"""No run destroys an original: in place, or by the name of an output."""

import os
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from cli_support import decode, draw, draw_frames, files_in, noise, pixels_of, posix_only
from PIL import Image, JpegImagePlugin

FLIP = ("--flip", "horizontal")


def in_place(path, *arguments):
    return (path, "-o", path, "--in-place", *FLIP, *arguments)


# ---- In place


@pytest.mark.parametrize("name", ["tiff", "gif", "webp", "png"])
def test_pages_and_losslessness_stay(cli, name):
    cli.need(name)
    frames = draw_frames(f"in.{name}", duration=50, lossless=True)
    assert cli.result(*in_place(f"in.{name}"))["lost"] == []
    found = decode(cli, f"in.{name}", "--page", "all", "--convert", "rgb")
    assert np.array_equal(found, np.array(frames)[:, :, ::-1])


def test_a_file_keeps_its_format_whatever_its_name(cli):
    pixels = draw("in.jpg", format="PNG")
    cli.ok(*in_place("in.jpg"))
    assert Image.open("in.jpg").format == "PNG" and np.array_equal(
        pixels_of("in.jpg"), pixels[:, ::-1]
    )


@pytest.mark.parametrize("subsampling", [0, 1, 2])
def test_a_jpeg_keeps_its_tables_unless_a_quality_is_given(cli, subsampling):
    draw("in.jpg", quality=97, subsampling=subsampling)
    tables = Image.open("in.jpg").quantization
    cli.ok(*in_place("in.jpg"))
    with Image.open("in.jpg") as written:
        assert (written.quantization, JpegImagePlugin.get_sampling(written)) == (
            tables,
            subsampling,
        )
    cli.ok(*in_place("in.jpg", "--quality", "50"))
    assert Image.open("in.jpg").quantization[0][0] == 16


def test_an_array_keeps_its_axes(cli):
    planes = np.moveaxis(noise(), 2, 0)
    np.save("in.npy", planes)
    cli.ok(*in_place("in.npy"))
    assert np.array_equal(np.load("in.npy"), planes[:, :, ::-1])


@pytest.mark.parametrize(
    ("shape", "columns"), [((6, 9, 1), 1), ((1, 6, 9), 2), ((2, 6, 9, 1), 2), ((6, 9), 1)]
)
def test_an_array_keeps_an_axis_of_one_channel(cli, shape, columns):
    array = np.arange(np.prod(shape), dtype="u1").reshape(shape)
    np.save("in.npy", array)
    cli.ok(*in_place("in.npy"))
    assert np.array_equal(np.load("in.npy"), np.flip(array, columns))


def second_view():
    draw_frames("in.jpg", 2, format="MPO")
    return "in.jpg", "pictures"


def motion_photo():
    draw("in.jpg")
    Path("in.jpg").write_bytes(
        Path("in.jpg").read_bytes() + b"\0\0\0\x18ftypmp42" + noise().tobytes()
    )
    return "in.jpg", "pictures"


def pyramid():
    with tifffile.TiffWriter("in.tif") as file:
        file.write(noise())
        file.write(noise()[::2, ::2], subfiletype=1)
    return "in.tif", "pictures"


def inks():
    Image.fromarray(noise()).convert("CMYK").save("in.jpg")
    return "in.jpg", "inks"


def doubles():
    np.save("in.npy", noise(channels=1) / 7)
    return "in.npy", "depth"


def tiff_of_doubles():
    tifffile.imwrite("in.tif", noise(channels=1) / 7)
    return "in.tif", "depth"


def frames_in_a_row():
    Path("in.ppm").write_bytes((b"P6 24 16 255\n" + noise().tobytes()) * 2)
    return "in.ppm", "pages"


@pytest.mark.parametrize(
    "make", [second_view, motion_photo, pyramid, inks, doubles, tiff_of_doubles, frames_in_a_row]
)
def test_a_loss_is_refused_unless_it_is_allowed(cli, make):
    cli.need("tiff")
    path, loss = make()
    before = Path(path).read_bytes()
    for words in (loss, "--allow-loss"):
        cli.fails(1, words, *in_place(path))
    assert (files_in(), Path(path).read_bytes()) == ([path], before)
    result = cli.result(*in_place(path, "--allow-loss"))
    assert result["lost"] and result["warnings"] and Path(path).read_bytes() != before


def test_what_was_asked_for_is_no_loss(cli):
    cli.need("tiff")
    tifffile.imwrite("in.tif", noise(channels=4), photometric="rgb", extrasamples=[0])
    cli.fails(1, "bands", *in_place("in.tif", "--srgb"))
    assert cli.result(*in_place("in.tif", "--gray"))["lost"] == []
    draw_frames("in.png")
    assert cli.result(*in_place("in.png", "--page", "1"))["lost"] == []


@posix_only
def test_standard_input_may_be_the_output(cli):
    path, loss = second_view()
    with open(path, "rb") as file:
        cli.fails(1, loss, "-", "-o", path, stdin=file)


@posix_only
def test_owner_acl_and_attributes_stay(cli):
    draw("in.png")
    entries = [(1, 6, -1), (2, 4, 4321), (4, 4, -1), (0x10, 4, -1), (0x20, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    attributes = {"user.rating": b"5", "system.posix_acl_access": acl}
    try:
        os.chown("in.png", 1234, 5678)
        for name, value in attributes.items():
            os.setxattr("in.png", name, value)
    except OSError as error:
        pytest.skip(f"this user or file system cannot set them: {error}")
    before = os.stat("in.png")
    cli.ok(*in_place("in.png"))
    after = os.stat("in.png")
    assert (after.st_uid, after.st_gid, after.st_mode) == (1234, 5678, before.st_mode)
    assert {name: os.getxattr("in.png", name) for name in attributes} == attributes


@posix_only
def test_new_bytes_are_synced_before_the_rename(cli):
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    draw("in.png")
    command = ["strace", "-f", "-o", "trace", "-e", "trace=/^(fsync|rename.*)$", cli.path]
    if subprocess.run([*command, *in_place("in.png")], check=False).returncode:
        pytest.skip("strace cannot trace here")
    trace = Path("trace").read_text()
    assert trace.index("fsync") < trace.index("rename")


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_file_is_done_once_under_all_its_names(cli, link):
    pixels = draw("in/m.png")
    for name in ("in/a.png", "in/z.png"):
        link(os.path.abspath("in/m.png"), name)
    report = cli.json("in", "in/m.png", "-o", "in/", "--in-place", *FLIP)
    assert (report["written"], report["replaced"], len(report["warnings"])) == (1, 1, 3)
    assert files_in("in") == ["a.png", "m.png", "z.png"]
    for name in ("in/a.png", "in/z.png"):
        assert os.path.samefile(name, "in/m.png") and os.path.islink(name) == (link is os.symlink)
        assert np.array_equal(pixels_of(name), pixels[:, ::-1])


# ---- Outputs that exist


@pytest.mark.parametrize("inputs", [["a.bmp", "b.bmp"], ["a.bmp"], ["a.bmp", "a.png"]])
def test_a_file_beside_the_inputs_is_not_replaced(cli, inputs):
    new, original = draw("a.bmp"), draw("a.png", seed=1)
    draw("b.bmp")
    result = cli.run(*inputs, "-o", "{name}.png")
    assert (
        result.returncode == 1
        and b"--overwrite" in result.stderr
        and b"--skip-existing" in result.stderr
    )
    assert os.path.exists("b.png") == ("b.bmp" in inputs)
    cli.ok(*inputs, "-o", "{name}.png", "--skip-existing")
    assert np.array_equal(pixels_of("a.png"), original)
    assert cli.json(*inputs, "-o", "{name}.png", "--overwrite")["replaced"] >= 1
    assert np.array_equal(pixels_of("a.png"), new)


@posix_only
def test_a_link_does_not_get_round_that(cli):
    draw("in/a.bmp")
    original = draw("in/a.png", seed=1)
    os.symlink("in", "folder")
    os.mkdir("out")
    os.symlink("../in/a.png", "out/a.png")
    for output in ("folder/{name}.png", "out/{name}.png"):
        cli.fails(1, "--overwrite", "in/a.bmp", "-o", output)
    assert np.array_equal(pixels_of("in/a.png"), original)


def test_outputs_elsewhere_and_plain_names_are_replaced_and_counted(cli):
    draw("in/a.png")
    assert b"replaced" not in cli.ok("in", "-o", "in/out/").stderr
    assert b"1 replaced" in cli.ok("in", "-o", "in/out/").stderr
    draw("in/b.png", seed=1)
    cli.ok("in/a.png", "-o", "in/b.png")
    assert np.array_equal(pixels_of("in/b.png"), pixels_of("in/a.png"))


@pytest.mark.parametrize("option", ["--overwrite", "--skip-existing"])
def test_a_repeated_batch_does_not_feed_on_its_results(cli, option):
    draw("a.png")
    draw("sub/b.png")
    cli.ok(".", "-o", "{name}-small.png", "--resize", "50%")
    names = files_in()
    result = cli.ok(".", "-o", "{name}-small.png", "--resize", "50%", option)
    assert files_in() == names and b"a-small.png: it is the output of" in result.stderr


def test_skipping_leaves_each_page_that_exists_but_no_empty_file(cli):
    frames = draw_frames("in.png")
    original = draw("in-0.bmp", seed=9)
    Path("in-1.bmp").touch()
    cli.fails(1, "in-0.bmp", "in.png", "-o", "{name}-{page}.bmp")
    cli.ok("in.png", "-o", "{name}-{page}.bmp", "--skip-existing")
    assert np.array_equal(
        [pixels_of(f"in-{page}.bmp") for page in range(3)], [original, *frames[1:]]
    )


@posix_only
def test_a_link_to_a_descriptor_is_written_through(cli):
    draw("in.png")
    cli.ok("in.png", "-o", "expected.bmp")
    os.symlink("/proc/self/fd/1", "link.bmp")
    expected = Path("expected.bmp").read_bytes()
    assert cli.ok("in.png", "-o", "link.bmp").stdout == expected
    Path("log").write_bytes(b"earlier")
    with open("log", "ab") as log:
        cli.ok("in.png", "-o", "link.bmp", stdout=log)
    assert Path("log").read_bytes() == b"earlier" + expected and os.path.islink("link.bmp")
