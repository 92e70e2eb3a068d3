"""The model recipes equal torchvision's and transformers' Pillow paths, float for float."""

import functools
import json

import pytest
import trilobe
from pictures import assert_same, noise
from PIL import Image
from record_recipes import (
    RECIPES,
    RECORDED,
    SEEDED_COUNT,
    digest,
    library_of,
    photographs,
    reference,
    seeded,
)

RECORDS = json.loads(RECORDED.read_text())
pytestmark = pytest.mark.parametrize("recipe", RECIPES)


@functools.cache
def count_for(device):
    """OpenCL on a CPU takes seconds to compile each kernel."""
    has_gpu = any(each.is_gpu and each.name.startswith(device) for each in trilobe.devices())
    return SEEDED_COUNT if device == "cpu" or has_gpu else 3


def test_seeded_sizes_as_recorded(recipe, device):
    count = count_for(device)
    batch = trilobe.Pipeline.parse(RECIPES[recipe], device=device)(list(seeded(count)))
    assert list(map(digest, batch)) == RECORDS[recipe]["seeded"].split()[:count]


def test_photographs_as_recorded(recipe, device, corpus):
    paths = photographs(corpus / "photos")
    batch = trilobe.Pipeline.parse(RECIPES[recipe], device=device)(paths)
    found = {path.name: digest(each) for path, each in zip(paths, batch, strict=True)}
    assert found == RECORDS[recipe]["photographs"]


def test_against_the_installed_library(recipe, device):
    pytest.importorskip(library_of(recipe), reason=f"{library_of(recipe)} is not installed")
    steps, expected = trilobe.Pipeline.parse(RECIPES[recipe], device=device), reference(recipe)
    for pixels in seeded(count_for(device) // 3, first=SEEDED_COUNT):
        image = Image.fromarray(pixels)
        assert_same(steps(image), expected(image))


@pytest.mark.parametrize("memory", ["planar", "interleaved"])
def test_tensors_on_cuda_as_recorded(recipe, memory, cuda_torch):
    images = [cuda_torch.tensor(each).cuda().permute(2, 0, 1) for each in seeded(SEEDED_COUNT)]
    if memory == "planar":
        images = [image.contiguous() for image in images]
    batch = trilobe.Pipeline.parse(RECIPES[recipe])(images)
    assert batch.is_cuda
    assert list(map(digest, batch.cpu().numpy())) == RECORDS[recipe]["seeded"].split()


@pytest.mark.parametrize("mode", ["RGBA", "LA", "L"])
def test_pictures_that_are_not_rgb(recipe, mode):
    """torchvision's loaders drop alpha, and transformers lays it over white."""
    pytest.importorskip(library_of(recipe), reason=f"{library_of(recipe)} is not installed")
    image = Image.fromarray(noise(300, 260, 4)).convert(mode)
    if library_of(recipe) == "torchvision":
        first, expected = "--convert rgb", reference(recipe)(image.convert("RGB"))
    else:
        process = reference(recipe, do_convert_rgb=True)
        drops_alpha = process(Image.new("RGBA", (9, 9))).max() < 0  # as 5.17 does
        first, expected = "--convert rgb" if drops_alpha else "--flatten", process(image)
    assert_same(trilobe.Pipeline.parse(f"{first} {RECIPES[recipe]}")(image), expected)
