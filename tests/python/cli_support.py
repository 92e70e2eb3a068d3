"""What the tests of the command share. Each test runs in its own empty folder."""

import json
import os
import re
import resource
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

# A script that runs the command for Windows, to test that one in place of this system's.
WINDOWS_COMMAND = os.environ.get("TRILOBE_WINDOWS_COMMAND")
posix_only = pytest.mark.skipif(bool(WINDOWS_COMMAND), reason="that is POSIX's, and not Windows'")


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

    def has_colour(self):
        return WINDOWS_COMMAND or b"cmsCreateTransform" in Path(self.path).read_bytes()

    def need_colour(self):
        if not self.has_colour():
            pytest.skip("this build has no Little CMS")

    def result(self, *arguments, **options):
        """What JSON says of the one file that is written."""
        (result,) = self.json(*arguments, **options)["results"]
        return result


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
    """Each start of the file is refused in one line, or has every pixel and gets a warning."""
    data = Path(path).read_bytes()
    spread = np.linspace(0, len(data) - 1, places, dtype=int).tolist()
    ends = {*range(24), *spread, *range(len(data) - 12, len(data))}
    os.mkdir("cut")
    for end in ends:
        Path(f"cut/{end}{Path(path).suffix}").write_bytes(data[:end])
    cli.ok(path, "-o", "expected.raw", "--page", "all")
    results = cli.json("cut", "-o", "whole/{name}.raw", "--page", "all", status=1)["results"]
    written = [result for result in results if result["status"] == "written"]
    assert len(results) == len(ends) and len(files_in("whole")) == len(written) <= 16
    for result in results:
        if result in written:
            assert result["warnings"], result
            assert Path(result["output"]).read_bytes() == Path("expected.raw").read_bytes(), result
        else:
            assert result["error"].startswith("cut/") and "\n" not in result["error"]


def within_a_gibibyte(cli):
    """Options for a run that caps its memory."""
    if WINDOWS_COMMAND or re.search(b"__[at]san_init", Path(cli.path).read_bytes()):
        return {}  # Wine and the sanitizers need unlimited address space
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))}


def png_chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def add_to_png(path, name, data, before=b"IDAT"):
    content = Path(path).read_bytes()
    place = content.index(before) - 4
    Path(path).write_bytes(content[:place] + png_chunk(name, data) + content[place:])


def jpeg_segment(marker, data):
    return struct.pack(">BBH", 255, marker, len(data) + 2) + data


def draw_frames(path, count=3, **options):
    """Saves frames or pages of a few colours, and returns their pixels."""
    frames = [noise(seed=seed) // 128 * 255 for seed in range(count)]
    first, *rest = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=rest, **options)
    return frames
