"""Pillow's images, in and out."""

import io

import numpy as np
import pytest
import trilobe
from pictures import assert_same, encoded, noise, normalized
from PIL import Image

SIZE = (20, 30)


def picture(mode):
    image = Image.fromarray(noise(37, 51, 4))
    return image.convert("LA").convert(mode) if mode == "La" else image.convert(mode)


@pytest.mark.parametrize("mode", ["L", "LA", "La", "RGB", "RGBA", "RGBa"])
@pytest.mark.parametrize("resample", Image.Resampling)
def test_the_same_image_as_pillow_makes(mode, resample):
    image = picture(mode)
    assert trilobe.resize(image, SIZE, filter=resample) == image.resize(SIZE, resample)


@pytest.mark.parametrize("mode", ["I;16", "I;16B", "I", "F"])
def test_deep_modes(mode):
    image = Image.fromarray(noise(9, 11, dtype="i4") * 200).convert(mode)
    flipped = trilobe.flip(image, "vertical")
    assert flipped.mode == mode.removesuffix("B")
    np.testing.assert_array_equal(flipped, np.asarray(image)[::-1])


@pytest.mark.parametrize(
    ("mode", "shown"),
    [("1", "L"), ("P", "RGBA"), ("PA", "RGBA"), ("CMYK", "RGB"), ("YCbCr", "RGB"), ("HSV", "RGB")],
)
def test_other_modes_are_converted_to_what_they_show(mode, shown):
    image = picture("P").convert("PA") if mode == "PA" else picture(mode)
    assert trilobe.resize(image, SIZE) == image.convert(shown).resize(SIZE, Image.LANCZOS)


def test_a_palette_with_and_without_a_transparent_entry():
    image = picture("RGB").quantize()
    assert trilobe.Pipeline()(image) == image.convert("RGB")
    image.info["transparency"] = 3
    assert trilobe.Pipeline()(image) == image.convert("RGBA")


def test_images_however_pillow_holds_them():
    unloaded = Image.open(io.BytesIO(encoded(noise(37, 51, 3))))
    borrowed = Image.fromarray(noise(37, 51, 4))
    in_blocks = [picture(mode).resize((2500, 2000), Image.NEAREST) for mode in ("RGB", "LA")]
    for image in unloaded, borrowed, Image.fromarray(noise(37, 51)), *in_blocks:
        assert trilobe.resize(image, SIZE) == image.resize(SIZE, Image.LANCZOS)


def test_a_closed_or_empty_image():
    with pytest.raises(ValueError, match="empty"):
        trilobe.resize(Image.new("RGB", (0, 4)), SIZE)
    image = picture("RGB")
    image.close()
    with pytest.raises(ValueError, match="closed"):
        trilobe.resize(image, SIZE)


def test_info_is_carried_over_and_the_result_can_be_drawn_on():
    image = picture("RGBA")
    image.info["icc_profile"] = b"colours"
    result = trilobe.resize(image, SIZE)
    result.putpixel((0, 0), (1, 2, 3, 4))
    assert (result.info, result.getpixel((0, 0))) == (image.info, (1, 2, 3, 4))
    assert trilobe.gray(image).info == {}


def test_lists_and_results_that_pillow_has_no_mode_for():
    images = [picture("RGB"), picture("RGB").crop((0, 0, 9, 9))]
    expected = [image.resize(SIZE, Image.LANCZOS) for image in images]
    assert trilobe.resize(images, SIZE) == expected
    batch = trilobe.Pipeline().resize(SIZE).normalize(mean=0.5, std=0.5)(images)
    assert_same(batch, np.stack([normalized(np.asarray(image)) for image in expected]))
    assert_same(trilobe.convert(images[0], "bgr"), np.asarray(images[0])[..., ::-1])


def test_between_kinds():
    image = picture("RGB")
    assert trilobe.read(encoded(np.asarray(image)), to="pillow") == image
    assert_same(trilobe.Pipeline(to="numpy")(image), np.asarray(image))
    planar = np.asarray(image).transpose(2, 0, 1)
    assert trilobe.Pipeline(layout="chw", to="pillow")(planar) == image
    gray = picture("L")
    assert trilobe.Pipeline(to="pillow")(np.asarray(gray)[..., None]) == gray
