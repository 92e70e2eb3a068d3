"""Folders, templates, lists, shards and stopping."""

import json
import os
import pty
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from cli_support import draw, files_in, pixels_of, posix_only
from PIL import Image


def counts(report):
    return tuple(report[key] for key in ("written", "skipped", "failed", "ignored"))


def test_a_folder_keeps_its_tree(cli, device):
    names = ["a", "b.c", "deep/er/d", "deep/e"]
    drawn = [draw(f"in/{name}.png", 20 + i, 30 - i, seed=i) for i, name in enumerate(names)]
    result = cli.ok("in", "-o", "out/{name}.bmp", "--resize", "9x7", "--device", device)
    assert files_in("out") == sorted(f"{name}.bmp" for name in names)
    for name, pixels in zip(names, drawn, strict=True):
        expected = Image.fromarray(pixels).resize((9, 7), Image.LANCZOS)
        assert np.array_equal(pixels_of(f"out/{name}.bmp"), expected)
    assert result.stderr.startswith(b"4 written, 0 skipped, 0 failed, 0 ignored in ")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("in/ -o out/", ["a.JPG", "s/b.png", "s/bare", "s/odd.dat"]),
        ("in -o out/ --format jpeg", ["a.jpg", "s/b.jpg", "s/bare.jpg", "s/odd.jpg"]),
        ("in/a.JPG in/s/b.png -o out", ["a.JPG", "b.png"]),
        ("in/a.JPG -o out/{page}.png", ["0.png"]),
        ("in/s -o out/{ext}-{name}.png", ["-bare.png", "dat-odd.png", "png-b.png"]),
        ("in/a.JPG in/s/b.png -o out/{name}_small.{ext}", ["a_small.JPG", "b_small.png"]),
        ("in/s/b.png -o out/{{name}}/{name}.bmp", ["{name}/b.bmp"]),
    ],
)
def test_output_names(cli, arguments, expected):
    draw("in/a.JPG")
    for name in ("b.png", "bare", "odd.dat"):
        draw(f"in/s/{name}", format="png")
    cli.ok(*arguments.split())
    assert files_in("out") == expected


def test_what_a_walk_ignores(cli):
    draw("in/a.png")
    draw("in/.hidden.png")
    draw("in/.cache/b.png")
    draw("in/thumbs/old.png")
    Path("in/notes.txt").write_text("BM is how this starts")
    os.mkfifo("in/pipe.png")
    os.symlink(".", "in/loop")
    os.symlink("a.png", "in/link.png")
    assert counts(cli.json("in", "-o", "in/thumbs")) == (2, 0, 0, 6)
    assert files_in("in/thumbs") == ["a.png", "link.png", "old.png"]


def test_an_empty_batch_succeeds(cli):
    os.mkdir("in")
    assert counts(cli.json("in", "-o", "out/")) == (0, 0, 0, 0)


def test_a_bad_file_does_not_stop_the_rest(cli):
    for name in "abz":
        draw(f"in/{name}.png")
    os.truncate("in/b.png", 300)
    Path("in/empty.jpg").touch()
    draw("in/tiny.png", 2, 2)
    result = cli.run("in", "gone.png", "-o", "out/", "--crop", "9x9+0+0", "--json")
    report = json.loads(result.stdout)
    assert result.returncode == 1 and counts(report) == (2, 0, 4, 0)
    assert files_in("out") == ["a.png", "z.png"]
    errors = [entry["error"] for entry in report["results"] if entry["status"] == "failed"]
    assert result.stderr.decode().splitlines()[:-1] == [f"trilobe: {error}" for error in errors]
    blamed = sorted(error.split(":")[0] for error in errors)
    assert blamed == ["gone.png", "in/b.png", "in/empty.jpg", "in/tiny.png"]


@posix_only
def test_a_folder_that_cannot_be_made(cli):
    draw("in/a.png")
    Path("out").touch()
    assert "Not a directory" in cli.json("in", "-o", "out/x/", status=1)["results"][0]["error"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("in -o out.png", "need a folder"),
        ("in/a.png in/z.png -o out/{stem}", "need a folder"),
        ("in -o out/{name}.jpg --lossless", "no lossless mode"),
        ("in -o out/{name}", "no extension tells"),
        ("in -o out/{name}.png", "in/z.bmp and in/z.png would both write out/z.png"),
        ("in -o out/{name}.png --shard 0/9", "would both write"),
        ("in other -o out/", "in/a.png and other/a.png would both write out/a.png"),
        ("in in/a.png -o out/", "given twice"),
        ("in -o in", "--in-place"),
        ("in - -o out/", "standard input"),
        ("- -o out/", "standard input has no name"),
    ],
)
def test_refused_before_any_work(cli, arguments, words):
    names = ["in/a.png", "in/aa.png", "in/z.bmp", "in/z.png", "other/a.png"]
    for name in names:
        draw(name)
    cli.fails(2, words, *arguments.split(), "--gray")
    assert files_in() == names and pixels_of("in/a.png").ndim == 3


def test_a_folder_in_place(cli):
    pixels = draw("in/s/a.png")
    cli.ok("in", "-o", "in", "--in-place", "--flip", "vertical")
    assert np.array_equal(pixels_of("in/s/a.png"), pixels[::-1])


def test_skip_existing(cli):
    draw("in/a.png")
    draw("in/b.png")
    os.mkdir("out")
    Path("out/a.png").write_text("kept")
    assert counts(cli.json("in", "-o", "out", "--skip-existing")) == (1, 1, 0, 0)
    assert Path("out/a.png").read_text() == "kept"
    np.save("stack.npy", np.zeros((3, 8, 8, 3), np.uint8))
    paged = ("stack.npy", "-o", "p{page}.png", "--skip-existing")
    assert [cli.json(*paged)["written"] for _ in range(2)] == [1, 0]
    os.remove("p2.png")
    assert cli.json(*paged)["written"] == 1


def shard_of(name, shards):
    value = 0xCBF29CE484222325
    for byte in name.encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return (value ^ value >> 32) % shards


def test_shards_follow_the_documented_hash(cli):
    names = [f"{i % 3}/{i}.png" for i in range(30)]
    for name in names:
        draw(f"in/{name}", 2, 2)
    for shard, root in enumerate(["in", "./in/", os.path.abspath("in"), "in/0/.."]):
        cli.ok(root, "-o", f"out{shard}/", "--shard", f"{shard}/4")
        assert files_in(f"out{shard}") == sorted(n for n in names if shard_of(n, 4) == shard)


LISTED = "a b.png\nsub/é.png\n"


@pytest.mark.parametrize(
    "content",
    [
        LISTED.encode(),
        LISTED.rstrip().encode(),
        LISTED.replace("\n", "\r\n").encode("utf-8-sig"),
        LISTED.replace("\n", "\r").encode(),
        LISTED.replace("\n", "\0").encode(),
        '\n  a b.png \t\n\n"sub/é.png"\n \n'.encode(),
        b"a b.png\nsub\n",
        '# my list\n"a b.png",,\n,,\nsub/é.png;\n'.encode(),
    ],
)
def test_lists_as_people_save_them(cli, content):
    draw("a b.png")
    draw("sub/é.png")
    Path("list").write_bytes(content)
    cli.ok("--files-from", "list", "-o", "one/")
    cli.ok("--files-from", "-", "-o", "two/", input=content)
    assert files_in("one") == files_in("two") == ["a b.png", "é.png"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_list_in_utf16_names_the_cause_and_the_remedy(cli, encoding):
    Path("list").write_bytes(("\ufeff" + LISTED).encode(encoding))
    cli.fails(2, "it is UTF-16; save it as UTF-8", "--files-from", "list", "-o", "out/")


def test_a_line_means_the_same_whichever_files_exist(cli):
    draw("a.png")
    draw(" a.png")
    report = cli.json("--files-from", "-", "-o", "out/", input=b" a.png\n")
    assert [result["input"] for result in report["results"]] == ["a.png"]


@posix_only
def test_odd_names_are_listed_in_quotes_or_with_nul(cli):
    names = [" space.png", '"quoted"', "-", "new\nline.png"]
    for name in names:
        draw(f"./{name}", format="png")
    cli.ok("--files-from", "-", "-o", "one/", input=b'" space.png"\n"""quoted"""\n-')
    cli.ok("--files-from", "-", "-o", "two/", input="\0".join(names).encode())
    assert files_in("one") == names[:3] and files_in("two") == names
    cli.fails(1, "--files-from none: No such file", "--files-from", "none", "-o", "out/")


def start_long_batch(cli, **options):
    draw("big.png", 700, 700)
    os.mkdir("in")
    for index in range(3000):
        os.link("big.png", f"in/{index}.png")
    return cli.start(
        *("in", "-o", "out/", "--threads", "2", "--json"),
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )


@posix_only
def test_ctrl_c_stops_cleanly(cli):
    with start_long_batch(cli) as process:
        while process.poll() is None and not files_in("out"):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=60)
    report = json.loads(output)
    assert process.returncode == -signal.SIGINT and errors.startswith(b"interrupted: ")
    assert report["interrupted"] and 0 < report["written"] < 3000 and report["failed"] == 0
    assert len(os.listdir("out")) == report["written"]
    for name in files_in("out"):
        assert np.array_equal(pixels_of(f"out/{name}"), pixels_of("big.png"))


@posix_only
def test_a_terminal_gets_a_progress_bar(cli):
    ours, theirs = pty.openpty()
    with start_long_batch(cli, stderr=theirs, env={**os.environ, "TERM": "xterm"}) as process:
        os.close(theirs)
        shown = b""
        while b"left" not in shown:
            shown += os.read(ours, 4096)
        process.kill()
    os.close(ours)
    assert re.search(rb"\[[#-]+\] +\d+%  \d+/3000  [\d.]+ files/s  \d+:\d\d:\d\d left", shown)


@posix_only
def test_folders_that_link_to_each_other_are_walked_once(cli):
    for index in range(24):
        draw(f"in/{index}/a.png", 2, 2)
        for other in range(24):
            os.symlink(f"../{other}", f"in/{index}/to-{other}")
    cli.ok("in", "-o", "out/")
    assert files_in("out") == sorted(f"{index}/a.png" for index in range(24))


@posix_only
def test_many_threads_and_few_descriptors(cli):
    for index in range(100):
        draw(f"in/{index}.png", 200, 200)

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))

    for output in ("out/", "in/"):
        cli.ok(
            "in", "-o", output, "--in-place", "--threads", "64", "--device", "cpu", preexec_fn=limit
        )
    assert len(files_in("out")) == 100
