"""--median against Pillow and SciPy, and --deskew on pages that were turned by known angles."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import trilobe
from pages import FEATURES, draw_page, features_of
from pictures import assert_same, noise, smooth
from PIL import Image, ImageFilter, ImageSequence


@pytest.fixture
def run(command):
    def results(*arguments):
        done = subprocess.run([command, *arguments, "--json"], capture_output=True, check=True)
        return json.loads(done.stdout)["results"]

    return results


@pytest.mark.parametrize("radius", [1, 2, 3, 7])
def test_median_gives_pillows_bytes(device, radius):
    random = np.random.default_rng(radius)
    for seed in range(24 if device == "cpu" else 1):
        height, width = random.integers(1, (40, 1200 if seed % 3 else 40))
        image = Image.fromarray(noise(height, width, 4, seed=seed))
        image = image.convert(("RGB", "L", "RGBA", "LA")[seed % 4])
        expected = image.filter(ImageFilter.MedianFilter(2 * radius + 1))
        assert_same(np.asarray(trilobe.median(image, radius, device=device)), np.asarray(expected))


@pytest.mark.parametrize("dtype", ["u2", "i2", "f4"])
def test_median_of_data(device, dtype):
    ndimage = pytest.importorskip("scipy.ndimage", reason="SciPy is not installed")
    data = np.random.default_rng(1).uniform(0 if dtype == "u2" else -3e4, 3e4, (37, 71, 6))
    expected = ndimage.median_filter(data.astype(dtype), (5, 5, 1), mode="nearest")
    assert_same(trilobe.median(data.astype(dtype), 2, device=device), expected)


def test_the_angles_of_pages_are_found(run, tmp_path):
    angles = {}
    for seed in range(0, 2 << len(FEATURES), 3):
        pixels, angles[f"{seed}.pgm"] = draw_page(seed, features_of(seed), dpi=150)
        trilobe.write(tmp_path / f"{seed}.pgm", pixels)
    results = run(tmp_path, "-o", f"{tmp_path}/level/{{name}}.pgm", "--deskew")
    true, found = np.array([(angles[Path(r["input"]).name], *r["skew"]) for r in results]).T
    errors = np.abs(found - true)
    assert len(errors) == len(angles) and np.mean(errors <= 0.1) >= 0.95
    assert np.all(errors <= np.abs(true))


def test_a_page_is_turned_level_on_its_own_paper(device):
    level, _ = draw_page(1, dpi=100, degrees=0)
    turned, _ = draw_page(1, dpi=100, degrees=6)
    made = trilobe.deskew(turned, device=device)
    assert np.corrcoef(made.mean(1), level.mean(1))[0, 1] > 0.98
    assert np.all(made[[0, 0, -1, -1], [0, -1, 0, -1]] == level[0, 0])
    assert_same(made, trilobe.deskew(turned, device="cpu"))


def test_each_page_of_a_document_has_its_own_angle(run, tmp_path, need_format):
    need_format("tiff")
    pages = [Image.fromarray(draw_page(2, dpi=150, degrees=angle)[0]) for angle in (3, -1, 9)]
    pages[0].save(tmp_path / "in.tif", save_all=True, append_images=pages[1:])
    steps = "--deskew", "--median", "1", "--threshold", "sauvola"
    (result,) = run(tmp_path / "in.tif", "-o", tmp_path / "out.tif", *steps)
    assert result["skew"] == pytest.approx([3, -1, 9], abs=0.1)
    with Image.open(tmp_path / "out.tif") as made:
        assert [page.mode for page in ImageSequence.Iterator(made)] == ["1"] * 3


def test_no_page_is_turned_further_than_allowed(run, tmp_path):
    trilobe.write(tmp_path / "in.pgm", draw_page(2, dpi=100, degrees=9)[0])
    (result,) = run(tmp_path / "in.pgm", "-o", tmp_path / "out.pgm", "--deskew=4")
    assert abs(result["skew"][0]) <= 4


@pytest.mark.parametrize(
    "pixels",
    [
        np.full((300, 200), 240, "u1"),
        noise(400, 300),
        smooth(500, 400),
        noise(1, 1),
        noise(2, 900, 4),
    ],
    ids=["blank", "noise", "smooth", "dot", "strip"],
)
def test_a_page_without_lines_stays_as_it_is(pixels):
    assert_same(trilobe.deskew(pixels, device="cpu"), pixels)
