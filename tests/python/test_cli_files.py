"""One file: streams, names, bare pixels, pages, limits, and what a failure leaves behind."""

import io
import os
import resource
import signal
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from cli_support import draw, files_in, noise, pixels_of, posix_only, within_a_gibibyte
from PIL import Image, ImageSequence

ODD_NAMES = ["a b", "{name}", "{page}", "{{page}}", 'it\'s "so"', "-dash", "new\nline", "%s%n"]
NOT_UTF8 = os.fsdecode(b"caf\xe9")


def test_standard_input_and_output(cli):
    pixels = draw("in.png")
    result = cli.ok("-", "-o", "-", "--format", "bmp", input=Path("in.png").read_bytes())
    assert np.array_equal(pixels_of(io.BytesIO(result.stdout)), pixels)
    cli.fails(1, "standard input: ", "-", "-o", "out.png", input=b"")


def test_content_decides_the_input_and_format_the_output(cli):
    pixels = draw("really-png.jpg", format="png")
    cli.ok("really-png.jpg", "-o", "out.jpg", "--format", "bmp")
    assert Path("out.jpg").read_bytes()[:2] == b"BM"
    assert np.array_equal(pixels_of("out.jpg"), pixels)


@posix_only
def test_odd_names(cli):
    names = sorted(f"{name}.png" for name in [*ODD_NAMES, NOT_UTF8])
    for name in names:
        draw(name)
    results = cli.ok("--json", "-o", "out/", "--", *names).stdout.decode("utf-8")
    assert files_in("out") == names
    assert '"input": "new\\nline.png"' in results
    (found,) = cli.json("info", f"{NOT_UTF8}.png")
    assert found["file"] == "caf\ufffd.png" and bytes.fromhex(found["file_hex"]) == b"caf\xe9.png"
    cli.ok("./-dash.png", "-o", "-out.png")
    cli.fails(2, "put -- before it", "-dash.png", "-o", "x.png")


@posix_only
def test_an_odd_name_stays_on_one_line(cli):
    name = f"new\nline{NOT_UTF8}.png"
    cli.fails(1, "new\\nlinecaf\\xe9.png: No such file", name, "-o", "out.png")
    Path(name).write_bytes(b"no image")
    cli.fails(1, "new\\nlinecaf\\xe9.png: ", name, "-o", "out.png")
    assert cli.json(name, "-o", "out.png", status=1)["results"][0]["status"] == "failed"


def test_in_place(cli):
    pixels = draw("a.png")
    os.symlink("a.png", "link.png")
    for output in ("a.png", "./a.png", "link.png", "."):
        cli.fails(2, "--in-place", "a.png", "-o", output, "--flip", "vertical")
    cli.ok("a.png", "-o", "a.png", "--flip", "vertical", "--in-place")
    assert np.array_equal(pixels_of("a.png"), pixels[::-1])


def test_bare_pixels(cli):
    pixels = noise(5, 4, 4)
    padded = np.pad(pixels[..., [2, 1, 0, 3]].reshape(4, 20), ((0, 0), (0, 3)))
    Path("frame").write_bytes(padded.tobytes())
    layout = "5x4,pixel=bgra:unorm8,stride=23"
    cli.ok("frame", "--raw", layout, "-o", "out.png")
    assert np.array_equal(pixels_of("out.png"), pixels)
    cli.ok("out.png", "--convert", "bgr", "-o", "out.raw")
    assert Path("out.raw").read_bytes() == pixels[..., 2::-1].tobytes()
    cli.fails(1, "frame: ", "frame", "--raw", "5x5,pixel=bgra:unorm8", "-o", "short.png")

    Path("half").write_bytes(bytes([50, 25, 0, 128]))
    cli.ok("half", "--raw", "1x1,pixel=rgba:unorm8,alpha=premultiplied", "-o", "straight.png")
    assert pixels_of("straight.png").tolist() == [[[99, 49, 0, 128]]]


def test_the_result_is_fitted_to_the_format(cli):
    np.save("in.npy", np.array([[[65535, 0, 0, 65535], [0, 0, 0, 0], [25700] * 3 + [65535]]], "u2"))
    cli.ok("in.npy", "-o", "out.ppm", "--convert", ":unorm8")
    assert pixels_of("out.ppm").tolist() == [[[255, 0, 0], [255, 255, 255], [100, 100, 100]]]
    np.save("deep.npy", np.full((8, 8), 25700, np.uint16))
    cli.ok("deep.npy", "-o", "out.jpg")
    assert (pixels_of("out.jpg") == 100).all()
    cli.ok("deep.npy", "-o", "out.png", "--threshold", "10%")
    assert pixels_of("out.png").dtype == bool


# ---- Pages


def save_pages(path, sizes):
    pages = [noise(width, height, seed=i) for i, (width, height) in enumerate(sizes)]
    first, *rest = (Image.fromarray(page) for page in pages)
    first.save(path, save_all=True, append_images=rest)
    return pages


def pages_of(path):
    with Image.open(path) as image:
        return [np.asarray(page.convert("RGB")).tolist() for page in ImageSequence.Iterator(image)]


def test_choosing_pages(cli):
    cli.need("tiff")
    pages = save_pages("in.tif", [(8, 6), (5, 7), (9, 2)])
    assert b"first of 3 pages" in cli.ok("in.tif", "-o", "first.png").stderr
    assert np.array_equal(pixels_of("first.png"), pages[0])
    for index in (0, 2):
        assert cli.ok("in.tif", "-o", "p{page}.png", "--page", str(index)).stderr == b""
        assert np.array_equal(pixels_of(f"p{index}.png"), pages[index])
    cli.fails(2, "no page 3: it has 3", "in.tif", "-o", "x.png", "--page", "3")


def test_all_pages(cli):
    cli.need("tiff")
    pages = save_pages("in.tif", [(8, 6), (5, 7), (9, 2)])
    cli.ok("in.tif", "-o", "out.tif", "--page", "all", "--flip", "vertical")
    assert pages_of("out.tif") == [page[::-1].tolist() for page in pages]
    cli.ok("in.tif", "-o", "{name}/{page}/page.png", "--page", "all")
    assert [pages_of(f"in/{i}/page.png")[0] for i in range(3)] == pages_of("in.tif")
    cli.fails(1, "{page}", "in.tif", "-o", "one.jpg", "--page", "all")
    cli.fails(1, "does not stack", "in.tif", "-o", "one.npy", "--page", "all")
    assert not list(Path().glob("one.*"))
    cli.ok("in.tif", "-o", "one.npy", "--page", "all", "--crop", "5x2+0+0")
    assert np.array_equal(np.load("one.npy"), [page[:2, :5] for page in pages])
    os.rename("in.tif", "p2.tif")
    cli.fails(2, "--in-place", "p2.tif", "-o", "p{page}.tif", "--page", "all")


def test_an_animation_keeps_its_timing(cli):
    cli.need("gif")
    frames = [Image.new("RGB", (8, 8), colour) for colour in ("red", "blue", "lime")]
    frames[0].save("in.gif", save_all=True, append_images=frames[1:], duration=[20, 50, 90], loop=2)
    cli.ok("in.gif", "-o", "out.gif", "--page", "all", "--thumbnail", "4x4")
    assert pages_of("out.gif") == [np.asarray(frame)[:4, :4].tolist() for frame in frames]
    with Image.open("out.gif") as image:
        assert image.info["loop"] == 2
        assert [frame.info["duration"] for frame in ImageSequence.Iterator(image)] == [20, 50, 90]


def test_slices_become_pages(cli, device):
    stack = np.stack([noise(7, 5, seed=i) for i in range(3)])
    np.save("in.npy", stack)
    steps = ("--crop", "4x3+1+2", "--device", device)
    cli.ok("in.npy", "-o", "s{page}.png", *steps)
    assert np.array_equal([pixels_of(f"s{i}.png") for i in range(3)], stack[:, 2:, 1:5])
    cli.ok("in.npy", "-o", "out.npy", *steps)
    assert np.array_equal(np.load("out.npy"), stack[:, 2:, 1:5])
    cli.ok("in.npy", "-o", "one.png", "--page", "1", *steps)
    assert np.array_equal(pixels_of("one.png"), stack[1, 2:, 1:5])
    cli.need("tiff")
    cli.ok("in.npy", "-o", "out.tif", *steps)
    assert pages_of("out.tif") == stack[:, 2:, 1:5].tolist()


# ---- Failures

EARLIER = b"the earlier file"


@pytest.fixture
def earlier_output(cli):
    """An out.png that must still be there afterwards, with nothing new beside it."""
    os.mkdir("out")
    Path("out/out.png").write_bytes(EARLIER)
    yield "out/out.png"
    assert os.listdir("out") == ["out.png"] and Path("out/out.png").read_bytes() == EARLIER


def limit(which, value):
    return lambda: resource.setrlimit(which, (value, value))


@pytest.mark.parametrize("steps", ["", "--crop 9x9+0+0", "--resize 1x1,filter=nearest"])
@pytest.mark.parametrize("side", [64, 1200])
def test_damage_is_found_where_the_steps_do_not_look(cli, earlier_output, steps, side):
    draw("in.ppm", side, side)
    os.truncate("in.ppm", os.path.getsize("in.ppm") - 1)
    cli.fails(1, "in.ppm: ", "in.ppm", "-o", earlier_output, *steps.split())


def test_checks_come_before_the_pixels(cli, earlier_output):
    """The input stops after its header, so reading on would give another error."""
    start = b"P5\n70000 10\n255\n" + bytes(200_000)
    cli.fails(1, "no/out.png: No such file", "-", "-o", "no/out.png", input=start)
    cli.fails(1, "out.jpg: ", "-", "-o", "out/out.jpg", input=start)
    cli.fails(1, "--max-pixels", "-", "-o", earlier_output, "--max-pixels", "699999", input=start)
    cli.fails(1, "--max-pixels", "-", "-o", earlier_output, "--resize", "70000x70000", input=start)


def test_a_job_that_no_memory_holds_is_refused(cli, earlier_output):
    arguments = ("--raw", "4000000x4000000,pixel=rgba:float", "--max-pixels", str(2**60))
    cli.fails(
        1,
        "MiB of memory",
        "-",
        "-o",
        "out/x.raw",
        "--flip",
        "vertical",
        *arguments,
        input=bytes(99999),
    )


def test_a_huge_claim_is_refused_in_little_memory(cli, earlier_output):
    if b"libasan" in Path(cli.path).read_bytes():
        pytest.skip("AddressSanitizer needs unlimited address space")
    draw("in.bmp")
    data = Path("in.bmp").read_bytes()
    Path("in.bmp").write_bytes(data[:18] + struct.pack("<ii", 90000, 90000) + data[26:])
    cli.fails(1, "in.bmp: ", "in.bmp", "-o", earlier_output, **within_a_gibibyte(cli))


@posix_only
def test_a_full_disk(cli, earlier_output):
    draw("in.png", 200, 200)
    cap = limit(resource.RLIMIT_FSIZE, 1000)
    cli.fails(1, "out.png: File too large", "in.png", "-o", earlier_output, preexec_fn=cap)
    for arguments in ("in.png -o - --format png", "info in.png", "--help"):
        with tempfile.TemporaryFile(dir=".") as full:
            options = {"stdout": full, "preexec_fn": limit(resource.RLIMIT_FSIZE, 0)}
            cli.fails(1, "standard output: File too large", *arguments.split(), **options)


def test_a_closed_pipe(cli):
    draw("in.png")
    reader, writer = os.pipe()
    os.close(reader)
    cli.fails(1, "output: Broken pipe", "in.png", "-o", "-", "--format", "png", stdout=writer)
    os.close(writer)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
@posix_only
def test_a_signal_in_mid_write(cli, earlier_output, number):
    process = cli.start(
        *("-", "-o", earlier_output, "--raw", "1000x1000000,pixel=gray:unorm8", "--threads", "2"),
        stdin=subprocess.PIPE,
        bufsize=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    rows = noise(1000, 1000, 1).tobytes()
    with process, pytest.raises(BrokenPipeError):
        for sent in range(1000):
            if sent == 6:  # by now the first bands have been encoded
                process.send_signal(number)
            process.stdin.write(rows)
    assert process.returncode == -number


def test_planned_memory_does_not_grow_with_height(cli):
    def plan(height, *steps):
        raw = f"8000x{height},pixel=rgb:unorm8"
        arguments = ("-", "--raw", raw, "-o", "out.ppm", "--threads", "2", "--device", "cpu")
        text = cli.ok(*arguments, "--explain", *steps, input=bytes(99999)).stdout.decode()
        return float(text.split("host memory for pixels:")[1].split()[0])

    for height in (10_000, 100_000):
        assert plan(height, "--resize", "25%", "--sharpen", "1") < 32
        assert plan(height, "--resize", "100x20") < 32
    assert plan(10_000, "--flip", "vertical") > 8000 * 10_000 * 3 / 2**20
