"""Arrays that are no pictures: flow fields, bands and labels."""

import io

import numpy as np
import pytest
import trilobe
from pictures import assert_same, encoded, noise, normalized, resized
from PIL import Image

SIZE = (20, 30)
GEOMETRY = trilobe.Pipeline().resize(SIZE).crop((17, 21)).flip("horizontal").rotate(20)


@pytest.mark.parametrize("dtype", ["f4", "f2", "u2", "i2"])
def test_a_second_channel_is_no_alpha(device, dtype):
    flow = np.full((40, 60, 2), (5, 0), dtype)
    assert np.allclose(trilobe.resize(flow, SIZE, device=device), (5, 0))
    assert not trilobe.resize(flow, SIZE, device=device, order="graya").any()


@pytest.mark.parametrize("channels", [2, 4, 5, 13, 40])
def test_each_band_of_bytes_is_pillows(device, channels):
    cube = noise(47, 51, channels)
    expected = np.dstack([resized(cube[..., band], SIZE) for band in range(channels)])
    assert_same(trilobe.resize(cube, SIZE, order="data", device=device), expected)
    planes = cube.transpose(2, 0, 1).copy()
    found = trilobe.resize(planes, SIZE, order="data", layout="chw", device=device)
    assert_same(found, expected.transpose(2, 0, 1))


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_thirteen_bands_give_what_each_gives_alone(device, dtype):
    cube, steps = noise(47, 51, 13, dtype=dtype), GEOMETRY.blur(1)
    expected = np.dstack([steps(cube[..., band], device="cpu") for band in range(13)])
    assert_same(steps(cube, device=device), expected)


def test_normalize_takes_a_mean_for_each_band(device):
    cube, mean, std = noise(19, 21, 13), np.linspace(0, 1, 13), np.linspace(1, 2, 13)
    found = trilobe.normalize(cube, mean=mean, std=std, device=device)
    assert_same(found, normalized(cube, mean, std))
    with pytest.raises(ValueError, match="13 channels"):
        trilobe.normalize(cube, "imagenet")


@pytest.mark.parametrize("dtype", ["?", "i8", "u8"])
def test_labels_are_picked_and_keep_their_type(device, dtype):
    codes = noise(37, 51) % 3
    labels = (codes * np.int64(2**24 + 1)).astype(dtype)
    expected = Image.fromarray(codes).resize(SIZE, Image.NEAREST).rotate(90, expand=True)
    found = trilobe.Pipeline(device=device).resize(SIZE).rotate(90)(labels)
    assert_same(found, (np.asarray(expected) * np.int64(2**24 + 1)).astype(dtype))
    turned = GEOMETRY(labels, device=device)
    assert turned.dtype == dtype
    assert set(turned.flat) == set(labels.flat)
    out = np.empty_like(turned)
    assert_same(GEOMETRY(labels, device=device, out=out), turned)
    assert_same(GEOMETRY([labels, labels], device=device), np.stack([turned] * 2))


def test_integers_over_32_bits_are_not_cut():
    with pytest.raises(ValueError, match="32 bits"):
        trilobe.flip(np.full((2, 2), 2**40), "vertical")


def test_doubles_are_computed_as_floats():
    values = noise(37, 51, 3, dtype="f8") / 7
    assert_same(trilobe.resize(values, SIZE), trilobe.resize(values.astype("f4"), SIZE))


@pytest.mark.parametrize("format", ["png", "gif", "tiff", "bmp"])
def test_a_palette_mask_gives_its_labels(format, need_format):
    need_format(format)
    labels = noise(37, 51) % 21
    mask = Image.fromarray(labels)
    mask.putpalette(noise(256, 3).tobytes())
    mask.save(file := io.BytesIO(), format, optimize=False)
    assert_same(trilobe.read(file.getvalue(), palette="indices"), labels)
    assert_same(trilobe.read(file.getvalue()), np.asarray(mask.convert("RGB")))
    found = trilobe.resize(file.getvalue(), SIZE, palette="indices")
    assert_same(found, resized(labels, SIZE, Image.NEAREST))
    assert trilobe.resize(mask, SIZE, palette="indices") == mask.resize(SIZE)


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f4", 1)])
def test_numbers_are_samples_and_names_are_colours(device, dtype, white):
    def fill_of(channels, fill):
        image = np.zeros((20, 20, channels), dtype)
        padded = trilobe.crop(image, (1, 1), at=(-1, 0), fill=fill, device=device)[0, 0].tolist()
        assert trilobe.rotate(image, 45, fill=fill, device=device)[0, 0].tolist() == padded
        return padded

    assert fill_of(3, 255) == [255] * 3
    assert fill_of(3, (255, 128, 0)) == [255, 128, 0]
    assert fill_of(13, tuple(range(13))) == list(range(13))
    assert fill_of(3, "red") == fill_of(3, "#ff0000") == [white, 0, 0]


def test_fills_that_no_colour_has():
    assert trilobe.crop(np.zeros((2, 2), "i8"), (1, 1), at=(-1, 0), fill=-100).item() == -100
    assert np.isnan(trilobe.crop(np.zeros((2, 2), "f4"), (1, 1), at=(-1, 0), fill=np.nan))


def test_a_picture_file_takes_numbers_as_colours():
    file = encoded(noise(4, 4, dtype="u2"))
    assert trilobe.crop(file, (1, 1), at=(-1, 0), fill=255).item() == 65535


def test_numpy_s_types_name_types():
    pixels = noise(9, 11, 3)
    assert_same(trilobe.convert(pixels, ":uint8"), pixels)
    assert_same(trilobe.convert(pixels, np.int32), pixels.astype("i4"))
    assert_same(trilobe.convert(pixels, np.uint16), pixels * np.uint16(257))
    assert_same(trilobe.convert(pixels / np.float32(255), np.dtype("u1")), pixels)


def test_an_array_that_is_handed_out_has_straight_alpha(need_format):
    need_format("tiff")
    file = io.BytesIO()
    Image.new("RGBA", (2, 2), (128, 128, 128, 128)).save(file, "tiff")
    straight, associated = (b"\x52\x01\x03\0\1\0\0\0" + kind for kind in (b"\2", b"\1"))
    content = file.getvalue().replace(straight, associated)
    assert trilobe.read(content)[0, 0].tolist() == [255, 255, 255, 128]
