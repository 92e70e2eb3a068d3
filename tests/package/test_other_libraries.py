"""Each row of the manual's "Coming from another library", against that library."""

import re
from pathlib import Path

import numpy as np
import pytest
import trilobe
from pictures import encoded, noise, smooth
from PIL import Image, ImageFilter, ImageOps

MANUAL = (Path(__file__).resolve().parents[2] / "docs" / "python.md").read_text()
TABLES = re.findall(r"^\| (\w+) \| Trilobe \| differs \|\n.*\n((?:\|.*\n)+)", MANUAL, re.MULTILINE)
ROWS = [
    (library, *(cell.strip(" `") for cell in row.split("|")[1:-1]))
    for library, rows in TABLES
    for row in rows.splitlines()
]


def names_of(library, pixels):
    if library == "Pillow":
        modules = {"Image": Image, "ImageFilter": ImageFilter, "ImageOps": ImageOps}
        return {"im": Image.fromarray(pixels), **modules}
    if library == "OpenCV":
        return {"a": pixels, "cv2": pytest.importorskip("cv2", reason="OpenCV is not installed")}
    vision = pytest.importorskip("torchvision", reason="torchvision is not installed")
    import torch
    from torchvision.transforms import v2

    tensor = torch.tensor(pixels).permute(2, 0, 1).contiguous()
    return {"t": tensor, "F": v2.functional, **vars(vision.io), **v2.InterpolationMode.__members__}


def draw_arguments(random, folder, pixels):
    exif = Image.Exif()
    exif[0x0112] = 6
    (folder / "in.jpg").write_bytes(encoded(pixels, "jpeg", exif=exif))
    ranges = {"w": (20, 90), "h": (20, 90), "n": (20, 200), "x": (0, 9), "y": (0, 9), "s": (1, 4)}
    return {
        **{name: int(random.integers(*limits)) for name, limits in ranges.items()},
        "d": random.uniform(-180, 180),
        "mask": np.array([[2, -1, 0], [1, 1, 0], [-3, 1, 1]]),
        "M": np.eye(2, 3) + random.uniform(-0.3, 0.3, (2, 3)),
        "mean": list(random.random(3)),
        "std": list(1 + random.random(3)),
        "path": str(folder / "in.jpg"),
        "new": str(folder / "new.png"),
    }


def evaluate(call, names):
    """H×W×C floats of what it returns, writes or changes."""
    result = eval(call, {"trilobe": trilobe, "np": np, **names})
    if "new" in call:
        result = Image.open(names["new"])
    values = np.asarray(names["im"] if result is None else result, float)
    return np.atleast_3d(values.transpose(1, 2, 0) if len(values) <= 3 else values)


def test_there_is_a_table_for_each_library():
    assert [library for library, _ in TABLES] == ["Pillow", "torchvision", "OpenCV"]


@pytest.mark.parametrize(
    ("library", "theirs", "ours", "remark"), ROWS, ids=[row[1] for row in ROWS]
)
def test_a_row(tmp_path, library, theirs, ours, remark):
    levels = re.search(r"(?:Up|: up) to ([\d.e-]*\d)", remark)
    side = re.search(r"side by up to (\d)", remark)
    for seed in range(25):
        random = np.random.default_rng(seed)
        shape = random.integers(100, 150, 2)
        pixels = smooth(*shape, seed) if levels else noise(*shape, 3, seed=seed)
        names = draw_arguments(random, tmp_path, pixels) | names_of(library, pixels)
        found, expected = evaluate(ours, names), evaluate(theirs, names)
        if side:
            assert np.abs(np.subtract(found.shape, expected.shape)).max() <= int(side[1])
        elif "Another filter" in remark:
            assert found.shape == expected.shape
            assert not np.array_equal(found, expected)
        elif "exact half" not in remark or names["n"] * max(shape) / min(shape) % 1 != 0.5:
            part = np.s_[13:-13, 13:-13] if "rim" in remark else ...
            assert np.abs(found - expected)[part].max() <= (float(levels[1]) if levels else 0)
