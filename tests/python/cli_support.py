"""What the tests of the command share. Each test runs in its own empty folder."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


class Command:
    def __init__(self, path):
        self.path = str(path)

    def run(self, *arguments, **options):
        options.setdefault("stdout", subprocess.PIPE)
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
