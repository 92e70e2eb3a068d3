"""Runs the commands and snippets that README.md and docs/ show, and follows their links.

Each page gets a folder in which the files that it reads are stand-ins. There its C blocks run as
one program, and its Python blocks as one script."""

import importlib.util
import itertools
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from library import BUILD, ROOT, device_problem
from PIL import Image

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
IMAGE_NAME = re.compile(r"[\w./-]+\.(?:png|jpe?g|bmp|tiff?|webp|gif|p[pg]m|npy)")
PLACEHOLDER = re.compile(r"\.\.\.|\b(?:INPUT|OUTPUT|FILE|STEP)\b")


def blocks(page, *languages):
    return [code for name, code in FENCE.findall(page.read_text()) if name in languages]


def commands(page):
    indented = re.findall(r"^    (.*)$", FENCE.sub("", page.read_text()), re.MULTILINE)
    text = "\n".join([*indented, *blocks(page, "", "sh", "bash", "console")]).replace("\\\n", "")
    found = re.findall(r"^(?:\$ )?(?:(?:\./)?build/)?(trilobe .*)$", text, re.MULTILINE)
    return [line for line in found if not PLACEHOLDER.search(line)]


def each_page(has):
    return pytest.mark.parametrize("page", [p for p in PAGES if has(p)], ids=lambda p: p.name)


def stand_in(name):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(0).integers(0, 256, (360, 640, 3), dtype=np.uint8)
    if path.suffix == ".npy":
        np.save(path, pixels)
    else:
        Image.fromarray(pixels).save(path)


def make_named_images(code):
    for name in re.findall(r"""["']([^"'/][^"']*)["']""", code):
        if IMAGE_NAME.fullmatch(name):
            stand_in(name)


def make_inputs(words):
    for before, word in itertools.pairwise(words):
        name = word.removeprefix("<")
        if before in ("-o", "--diff", ">"):
            Path(word).parent.mkdir(parents=True, exist_ok=True)
        elif IMAGE_NAME.fullmatch(name):
            stand_in(name)
        elif before == "trilobe" and "/" in name:
            stand_in(f"{name}/first.jpg")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(BUILD), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"), prepend=os.pathsep)
    monkeypatch.delenv("TRILOBE_DEVICE", raising=False)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    return tmp_path


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize(
    ("page", "line"),
    [
        pytest.param(page, line, id=f"{page.name}: {line}")
        for page in PAGES
        for line in commands(page)
    ],
)
def test_command(folder, page, line):
    line = line.replace(" /", " ./")  # stay inside the folder
    for device in re.findall(r"--device[ =](\w+)", line.replace("--kernel", "--device opencl")):
        if problem := device_problem(device):
            pytest.skip(f"no {device} device: {problem}")
    for source in blocks(page, "opencl"):
        Path(re.match(r"/\* (\S+) \*/", source)[1]).write_text(source)
    make_inputs(shlex.split(line, comments=True))
    run("sh", "-c", line, env={**os.environ, "TASK": "0"}, stdin=subprocess.DEVNULL)


@each_page(lambda page: blocks(page, "c"))
def test_c(folder, page):
    programs = [code for code in blocks(page, "c") if "int main(" in code]
    if parts := "".join(code for code in blocks(page, "c") if code not in programs):
        includes = "".join(re.findall(r"^#include .*\n", parts, re.MULTILINE))
        programs.append(f"{includes}#include <trilobe/trilobe.h>\nint main(void) {{\n{parts}}}\n")
    for program in programs:
        make_named_images(program)
        library = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-ltrilobe"]
        flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include"]
        run("cc", *flags, "-xc", "-", *library, input=program)
        run("./a.out")


@each_page(lambda page: blocks(page, "python"))
def test_python(folder, page):
    """A block that names a package which is absent is left out."""
    if not list(BUILD.glob("python/trilobe/_core*")):
        pytest.skip("the Python package is not in this build")
    optional = ("torch", "torchvision", "cupy", "ray", "timm", "transformers")
    absent = [name for name in optional if not importlib.util.find_spec(name)]
    absent += ["cuda"] if device_problem("cuda") else []
    needs_absent = re.compile(rf"\b(?:{'|'.join([*absent, '(?!)'])})\b")
    kept = [code for code in blocks(page, "python") if not needs_absent.search(code)]
    make_named_images("".join(kept))
    Path("page.py").write_text("\n".join(kept))
    run(sys.executable, "page.py")
    if len(kept) < len(blocks(page, "python")):
        pytest.skip(f"{page.name} ran without its blocks that need {', '.join(absent)}")


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page(bool)
def test_links(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text()))
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_every_step_and_key_is_in_the_manual(trilobe_command):
    sections = dict(
        re.findall(
            r"^## (\S+)\n(.*?)(?=^## |\Z)", (ROOT / "docs/steps.md").read_text(), re.M | re.S
        )
    )
    overview = run(trilobe_command, "--help").split("Steps run")[1].split("\n\n")[0]
    steps = re.findall(r"^  --([a-z-]+)", overview, re.MULTILINE)
    assert "resize" in steps
    for step in steps:
        assert f"](pictures/{step}.webp)" in sections[step]
        for key in re.findall(r"^  (\w+)=", run(trilobe_command, "--help", step), re.MULTILINE):
            assert f"`{key}`" in sections[step], f"{key} of {step}"
