"""What the tests of the command share. Each test runs in its own empty folder."""

import json
import os
import re
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence


class Command:
    def __init__(self, path):
        self.path = str(path)

    def run(self, *arguments, **options):
        options.setdefault("stdout", subprocess.PIPE)
        options.setdefault("env", os.environ)  # an OpenCL loader cuts up the process's own copy
        return subprocess.run(
            [self.path, *arguments], stderr=subprocess.PIPE, timeout=120, check=False, **options
        )

    def start(self, *arguments, **options):
        options.setdefault("stderr", subprocess.PIPE)
        return subprocess.Popen([self.path, *arguments], **options)

    def ok(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result

    def json(self, *arguments, status=0, **options):
        result = self.run(*arguments, "--json", **options)
        assert result.returncode == status, result.stderr
        return json.loads(result.stdout.decode("utf-8"))

    def fails(self, status, words, *arguments, **options):
        """It exits with that status, and says `words` in one line."""
        result = self.run(*arguments, **options)
        message = result.stderr.decode("utf-8")
        assert result.returncode == status, message
        assert message.startswith("trilobe: ") and message.count("\n") == 1, message
        assert words in message

    def need(self, *names):
        for entry in self.json("formats")["file_formats"]:
            if entry["name"] in names and entry["problem"]:
                pytest.skip(entry["problem"])


@pytest.fixture
def cli(trilobe_command, tmp_path, monkeypatch):
    command = Command(Path(trilobe_command).resolve())
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TRILOBE_DEVICE", raising=False)
    return command


def noise(width=24, height=16, channels=3, seed=0):
    shape = (height, width, channels) if channels > 1 else (height, width)
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def draw(path, width=24, height=16, channels=3, seed=0, **options):
    """Saves a picture of noise, making its folder, and returns its pixels."""
    pixels = noise(width, height, channels, seed)
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return pixels


def pixels_of(path):
    with Image.open(path) as image:
        return np.asarray(image)


def files_in(folder="."):
    return sorted(str(p.relative_to(folder)) for p in Path(folder).rglob("*") if p.is_file())


def decode(cli, path, *arguments):
    """The pixels that the command reads, as an array."""
    cli.ok(str(path), "-o", "decoded.npy", *arguments)
    return np.load("decoded.npy")


def decode_pages(cli, path):
    """Each page's pixels."""
    (info,) = cli.json("info", str(path))
    cli.ok(str(path), "-o", "page-{page}.npy", "--page", "all")
    return [np.load(f"page-{page}.npy") for page in range(info["pages"])]


def visible(pixels):
    """8-bit colour as RGBA, with nothing hidden under transparent pixels."""
    rgba = np.array(Image.fromarray(np.asarray(pixels)).convert("RGBA"))
    rgba[rgba[..., 3] == 0] = 0
    return rgba


def frames_in_pillow(path):
    with Image.open(path) as image:
        return [visible(frame.convert("RGBA")) for frame in ImageSequence.Iterator(image)]


def pixels_in_libvips(path, **options):
    pyvips = pytest.importorskip("pyvips", reason="pyvips is not installed")
    return pyvips.Image.new_from_buffer(Path(path).read_bytes(), "", **options).numpy()


def check_cut_off(cli, path, places=60):
    """Each start of the file is refused in one line, and leaves no output."""
    data = Path(path).read_bytes()
    spread = np.linspace(0, len(data) - 1, places, dtype=int).tolist()
    ends = {*range(24), *spread, *range(len(data) - 12, len(data))}
    os.mkdir("cut")
    for end in ends:
        Path(f"cut/{end}{Path(path).suffix}").write_bytes(data[:end])
    result = cli.run("cut", "-o", "whole/{name}.raw", "--page", "all", "--crop", "1x1")
    assert files_in("whole") == []
    lines = result.stderr.decode().splitlines()[:-1]
    assert result.returncode == 1 and len(lines) == len(ends), lines
    assert all(line.startswith("trilobe: cut/") for line in lines)


def within_a_gibibyte(cli):
    """Options for a run that caps its memory."""
    if re.search(b"__[at]san_init", Path(cli.path).read_bytes()):
        return {}  # the sanitizers need unlimited address space
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))}
