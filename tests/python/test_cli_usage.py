"""Flags, help, hints and exit statuses."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from cli_support import draw, files_in, pixels_of
from PIL import Image

MANUAL = Path(__file__).parents[2] / "docs" / "command.md"


def test_resize_equals_pillow(cli, device):
    pixels = draw("in.png", 61, 43)
    result = cli.ok("in.png", "-o", "out.png", "--resize", "100x30", "--device", device)
    expected = Image.fromarray(pixels).resize((100, 30), Image.LANCZOS)
    assert np.array_equal(pixels_of("out.png"), expected)
    assert result.stdout == b""


@pytest.mark.parametrize(
    "arguments",
    [
        "in.png -o out.png --resize 12x8,filter=box --flip horizontal",
        "--resize=12x8,filter=box --output=out.png --flip=horizontal in.png",
        "in.png --RESIZE 12X8,Filter=BOX --Flip Horizontal --Output out.png --DEVICE CPU",
        "-o out.png --resize 12x8,filter=box --flip horizontal --threads 9 --threads 1 -- in.png",
    ],
)
def test_spellings_mean_the_same(cli, arguments):
    pixels = draw("in.png")
    cli.ok(*arguments.split(), env={**os.environ, "LC_ALL": "de_DE.UTF-8"})
    expected = np.asarray(Image.fromarray(pixels).resize((12, 8), Image.BOX))
    assert np.array_equal(pixels_of("out.png"), expected[:, ::-1])


def test_steps_run_in_order_and_take_negative_values(cli):
    pixels = draw("in.png")
    cli.ok("in.png", "-o", "out.png", "--crop", "10x6+0+0", "--rotate", "-90")
    assert np.array_equal(pixels_of("out.png"), np.rot90(pixels[:6, :10], -1))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--gray average", "write --gray=average"),
        ("--flatten red", "write --flatten=red"),
        ("--reszie 5x5", "did you mean --resize?"),
        ("-resize 5x5", "did you mean --resize?"),
        ("--grayscale", "did you mean --gray?"),
        ("--skip_existing", "did you mean --skip-existing?"),
        ("--frobnicate", "--frobnicate: unknown option"),
        ("--resize", "--resize needs a value"),
        ("--resize --gray", "--resize needs a value"),
        ("--resize banana", "--resize"),
        ("--lossless=yes", "--lossless takes no value"),
        ("--quality 101", "--quality: '101'"),
        ("--quality 8.5", "--quality: '8.5'"),
        ("--threads 0", "--threads: '0'"),
        ("--max-pixels 99999999999999999999", "--max-pixels"),
        ("--page first", "--page: 'first'"),
        ("--page 1", "no page 1"),
        ("--metadata some", "all|color|none"),
        ("--dpi -3", "--dpi"),
        ("--layout xyz", "hwc|chw|nhw"),
        ("--decode tpu", "cpu|gpu"),
        ("--format xyz", "no file format 'xyz'"),
        ("--device tpu", "tpu"),
        ("--shard 2/2", "--shard: '2/2'"),
        ("--shard 1", "--shard: '1'"),
        ("--raw 4x4", "pixel="),
        ("--raw 4,pixel=rgb:unorm8", "WxH"),
        ("--raw 4x4,pixel=rgb:unorm8,stride=11", "less than a row's 12 bytes"),
        ("--raw 4x4,pixel=rgb:unorm8,pitch=12", "'pitch'"),
        ("--diff d.png", "--diff"),
        ("-o again.png", "only once"),
        ("--crop 99x99+0+0", "in.png: --crop"),
    ],
)
def test_wrong_usage(cli, arguments, words):
    draw("in.png")
    cli.fails(2, words, "in.png", "-o", "out.png", *arguments.split())
    assert files_in() == ["in.png"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "no input"),
        ("in.png", "name it with -o"),
        ("in.png -o out.xyz", "out.xyz: no file format has the extension"),
        ("in.png -o out", "add --format"),
        ("in.png -o -", "add --format"),
        ("in.png -o - --format png --json", "both write to standard output"),
        ("device", "did you mean 'devices'?"),
        ("devices in.png", "too many"),
        ("info", "missing"),
        ("info in.png --resize 5x5", "'info' does not take --resize"),
        ("compare in.png", "missing"),
        ("--help reszie", "did you mean resize?"),
    ],
)
def test_wrong_command_lines(cli, arguments, words):
    draw("in.png")
    cli.fails(2, words, *arguments.split())


def test_a_file_named_like_a_value_is_a_file(cli):
    draw("average", format="png")
    cli.ok("--gray", "average", "-o", "out.png")
    assert pixels_of("out.png").ndim == 2


def test_an_absent_device_never_falls_back(cli):
    draw("in.png")
    cli.fails(1, "cuda", "in.png", "-o", "out.png", "--device", "cuda:99")
    cli.fails(1, "cuda", "in.png", "-o", "out.png", env={**os.environ, "TRILOBE_DEVICE": "cuda:99"})
    assert files_in() == ["in.png"]


def test_a_cpu_job_opens_no_gpu_driver(cli):
    draw("in.png")
    traced = {**os.environ, "LD_DEBUG": "files"}
    log = cli.ok("in.png", "-o", "out.png", "--resize", "50%", env=traced).stderr.decode()
    assert "libc.so" in log
    assert not re.search("libcuda|libOpenCL|libnvrtc", log)


def test_version(cli):
    assert re.fullmatch(rb"trilobe \d+\.\d+\.\d+\n", cli.ok("--version").stdout)


def test_help_covers_every_step_and_the_manual_every_option(cli):
    text = cli.ok("--help").stdout.decode()
    assert max(len(line) for line in text.splitlines()) <= 82
    steps, options = (
        re.findall(r"^  (?:-\w, )?--([a-z-]+)", part, re.M) for part in text.split("\nWriting:")
    )
    assert {"resize", "threshold", "kernel"} <= set(steps)
    for step in steps:
        assert cli.ok("--help", step).stdout.startswith(f"Usage: --{step}".encode())
    assert "files-from" in options
    manual = MANUAL.read_text()
    assert [name for name in options if f"--{name}" not in manual] == []


def test_help_for_a_step_or_subcommand(cli):
    text = cli.ok("--help", "resize").stdout
    assert b"filter=" in text and b"Default: lanczos3" in text
    assert cli.ok("in.png", "--resize", "--help").stdout == text
    assert b"--diff OUT" in cli.ok("compare", "-h").stdout


def test_explain_writes_nothing(cli):
    draw("in.png")
    text = cli.ok("in.png", "-o", "new/", "--resize", "50%", "--explain").stdout.decode()
    assert "cpu" in text and "resize" in text and "write: png" in text
    assert os.listdir() == ["in.png"]
    (result,) = cli.json("in.png", "--resize", "50%", "--explain")["results"]
    assert result["status"] == "planned" and "resize" in result["plan"]


def test_timings_list_the_stages_in_order(cli):
    draw("in.png")
    table = cli.ok("in.png", "-o", "out.png", "--resize", "50%", "--timings").stderr.decode()
    rows = [line.split() for line in table.splitlines()[1:]]
    assert [row[0] for row in rows] == ["decode", "resize", "encode"]
    assert [int(rows[i][-2]) for i in (0, 2)] == [24 * 16 * 3, 12 * 8 * 3]
