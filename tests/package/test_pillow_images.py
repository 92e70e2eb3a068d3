"""Pillow's images, in and out."""

import io

import numpy as np
import pytest
import trilobe
from pictures import assert_same, decoded, encoded, noise, normalized
from PIL import Image, ImageCms, ImageOps

SIZE = (20, 30)


def picture(mode):
    image = Image.fromarray(noise(37, 51, 4))
    return image.convert("LA").convert(mode) if mode == "La" else image.convert(mode)


@pytest.mark.parametrize("mode", ["L", "LA", "La", "RGB", "RGBA", "RGBa"])
@pytest.mark.parametrize("resample", Image.Resampling)
def test_the_same_image_as_pillow_makes(mode, resample):
    image = picture(mode)
    for constant in resample, int(resample):
        assert trilobe.resize(image, SIZE, filter=constant) == image.resize(SIZE, resample)


@pytest.mark.parametrize("mode", ["I;16", "I;16B", "I", "F"])
def test_deep_modes(mode):
    image = Image.fromarray(noise(9, 11, dtype="i4") * 200).convert(mode)
    flipped = trilobe.flip(image, "vertical")
    assert flipped.mode == mode
    np.testing.assert_array_equal(flipped, np.asarray(image)[::-1])


@pytest.mark.parametrize(("mode", "shown"), [("1", "L"), ("P", "RGBA"), ("PA", "RGBA")])
def test_palettes_and_bits_are_filtered_as_what_they_show(mode, shown):
    image = picture("P").convert("PA") if mode == "PA" else picture(mode)
    assert trilobe.resize(image, SIZE) == image.convert(shown).resize(SIZE, Image.LANCZOS)


@pytest.mark.parametrize("mode", ["CMYK", "YCbCr", "HSV"])
def test_other_colour_spaces_stay(mode):
    image = picture(mode)
    assert trilobe.resize(image, SIZE) == image.resize(SIZE, Image.LANCZOS)
    assert trilobe.gray(image) == image.convert("RGB").convert("L")
    red = Image.new("RGB", (1, 1), "red").convert(mode)
    assert trilobe.crop(image, (1, 1), at=(-1, 0), fill="red") == red


@pytest.mark.parametrize("mode", ["P", "1"])
def test_palettes_and_bits_stay_where_pixels_only_move(mode):
    image = picture("RGB").convert(mode)
    steps = trilobe.Pipeline().resize(SIZE, filter="nearest").flip("vertical").rotate(90)
    expected = ImageOps.flip(image.resize(SIZE)).rotate(90, expand=True).crop((1, 2, 9, 9))
    assert steps.crop((8, 7), at=(1, 2))(image) == expected


def test_a_palette_takes_a_fill_as_an_index_or_a_colour():
    image = picture("RGB").quantize(9)
    assert trilobe.crop(image, (1, 1), at=(-1, 0), fill=255).getpixel((0, 0)) == 255
    padded = trilobe.crop(image, (2, 1), at=(-1, 0), fill="#123456")
    assert padded.mode == "P"
    assert padded.convert("RGB").tobytes() == b"\x12\x34\x56" + image.convert("RGB").tobytes()[:3]
    assert len(image.getpalette()) == 9 * 3


@pytest.mark.parametrize("mode", ["P", "L", "RGB"])
def test_a_transparency_key_counts_only_where_alpha_is_asked_for(mode):
    image = picture("RGB").convert(mode)
    image.info["transparency"] = image.getpixel((0, 0))
    rgba = image.convert("RGBA")
    assert trilobe.flip(image, "vertical") == ImageOps.flip(image)
    assert_same(np.asarray(trilobe.convert(image, "rgba")), np.asarray(rgba))
    assert trilobe.flatten(image).convert("RGB").getpixel((0, 0)) == (255, 255, 255)
    written = Image.open(io.BytesIO(trilobe.encode(image, "png")))
    assert written.convert("RGBA").tobytes() == rgba.tobytes()


def test_an_image_is_never_turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    image = Image.open(io.BytesIO(encoded(noise(9, 11, 3), "jpeg", exif=exif)))
    assert trilobe.Pipeline()(image).tobytes() == image.tobytes()


def test_mode_i_keeps_its_values():
    values = noise(9, 11, dtype="i4") * 200
    image = Image.fromarray(values)
    assert_same(trilobe.convert(image, ":float", to="numpy"), values.astype("f4"))
    assert_same(trilobe.normalize(image, mean=0, std=1)[0], values.astype("f4"))
    np.testing.assert_array_equal(decoded(trilobe.encode(image, "png")), values)
    difference = np.asarray(trilobe.resize(image, (5, 9))) - image.resize((5, 9), Image.LANCZOS)
    assert np.abs(difference).max() <= 1


def test_a_profile_counts_for_srgb_and_for_writing():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    image = picture("RGB")
    image.info["icc_profile"] = swapped
    assert Image.open(io.BytesIO(trilobe.encode(image, "png"))).info["icc_profile"] == swapped
    try:
        converted = trilobe.srgb(image)
    except trilobe.UnsupportedError as error:
        pytest.skip(str(error))
    assert np.abs(np.asarray(converted, int) - np.asarray(image)[..., ::-1]).max() <= 1
    assert "icc_profile" not in converted.info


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
