"""What only the command for Windows does, and that its bytes are this system's. Wine runs it."""

import contextlib
import os
import pty
import re
import signal
import subprocess
import time
from pathlib import Path

import library
import numpy as np
import pytest
from cli_support import WINDOWS_COMMAND, Command, draw, files_in, pixels_of

pytestmark = pytest.mark.skipif(not WINDOWS_COMMAND, reason=".ci/checks/windows runs these")


@pytest.mark.parametrize(
    "steps",
    [
        "--resize 61x47",
        "--resize 173%,filter=hamming --sharpen 1.5",
        "--resize 40x,light=linear --convert :unorm16 --blur 2.5",
        "--rotate 17,filter=lanczos3 --median 2",
        "--resize 99x33,match=torchvision,filter=bicubic --hue 0.2 --normalize clip",
        "--rotate 31,match=pillow --gray --threshold sauvola",
    ],
)
def test_its_bytes_are_this_systems(cli, steps):
    for extension in "png", "jpg", "webp", "gif", "tif":
        draw(f"in/{extension}.{extension}", 157, 93)
    cli.ok("in", "-o", "there/{name}.npy", *steps.split())
    Command(library.BUILD / "trilobe").ok("in", "-o", "here/{name}.npy", *steps.split())
    assert len(files_in("here")) == 5
    for name in files_in("here"):
        assert Path("there", name).read_bytes() == Path("here", name).read_bytes(), name


def test_long_paths_in_any_script(cli):
    deep = Path(*["папка 写真 " + "x" * 60] * 6)
    pixels = draw(f"in/{deep}/né 😀.png")
    (result,) = cli.json("in\\", "-o", "вы\\{name}.bmp")["results"]
    assert result["output"] == f"вы/{deep}/né 😀.bmp"
    assert np.array_equal(pixels_of(result["output"]), pixels)
    cli.ok(result["output"], "-o", result["output"], "--in-place", "--flip", "vertical")
    assert np.array_equal(pixels_of(result["output"]), pixels[::-1])
    assert len(files_in("вы")) == 1


def test_patterns_are_expanded(cli):
    for name in "a/one.JPG", "b/twö.jpg", "b/three.jpeg", "c/four.png", "b/.hidden.jpg":
        draw(name)
    cli.ok("?\\*.jpg", "c/f??r.*", "-o", "out/{name}.bmp")
    assert files_in("out") == ["four.bmp", "one.bmp", "twö.bmp"]
    cli.fails(1, "*.gif: No such file", "*.gif", "-o", "out.png")


def test_outputs_that_differ_only_in_case_clash(cli):
    draw("Ä.png"), draw("ä.jpg")
    cli.fails(2, "would both write", "Ä.png", "ä.jpg", "-o", "out/{name}.bmp")


def test_nul_is_written_through(cli):
    draw("in.png")
    cli.ok("in.png", "-o", "NUL", "--format", "png")
    assert files_in() == ["in.png"]


# `auto` would load PoCL, and Wine crashes when a signal reaches one of that library's threads.
ONE_CORE = "--device", "cpu", "--threads", "1"
SLOW_BATCH = "in", "-o", "out/", *ONE_CORE, "--resize", "2000x2000", "--blur", "30"


def draw_batch(count=300):
    for index in range(count):
        draw(f"in/{index}.png")


def wait_for_an_output():
    deadline = time.monotonic() + 60
    while not any(Path("out").glob("[0-9]*")) and time.monotonic() < deadline:
        time.sleep(0.02)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_only_whole_files(cli, number):
    draw_batch()
    process = cli.start(*SLOW_BATCH, "--json", stdout=subprocess.PIPE)
    wait_for_an_output()
    process.send_signal(number)  # Wine makes Ctrl-C of SIGINT
    printed = process.communicate(timeout=60)[0]
    assert (b'"interrupted": true' in printed) == (number == signal.SIGINT)
    cli.ok("--version")  # by now, Wine has closed the dead one's files
    assert 0 < len(files_in("out")) < 300
    assert all(pixels_of(f"out/{name}").shape == (2000, 2000, 3) for name in files_in("out"))


def test_a_console_gets_a_progress_bar(cli):
    draw_batch(12)
    ours, theirs = pty.openpty()
    process = cli.start(*SLOW_BATCH, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):
        while b"written" not in shown:
            shown = re.sub(rb"\x1b\[\?25[lh]", b"", shown + os.read(ours, 4096))
    assert process.wait(60) == 0 and b"files/s" in shown and b"#-" in shown
    os.close(ours)
