"""--convert, --flatten and --normalize, and every pixel format through every step."""

import numpy as np
import pytest
from library import DTYPES, PACKED, TrilobeError, run
from PIL import Image
from pixel_formats import (
    FIELDS,
    FORMATS,
    ORDERS,
    as_rgba,
    decode,
    encode,
    is_float,
    random_pixels,
    scale_of,
)
from samples import assert_same, assert_within_a_level, noise, seeds

SMALL_TYPES = [name for name, code in DTYPES.items() if code[1] in "12" and name not in PACKED]


def all_codes(type_name):
    dtype = np.dtype(DTYPES[type_name])
    return np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype).reshape(16, -1, 1)


@pytest.mark.parametrize("type_name", [*SMALL_TYPES, "unorm565", "unorm555"])
def test_every_code_survives_a_trip_through_float(quick_device, type_name):
    order = "rgb" if type_name in PACKED else "gray"
    codes = all_codes(type_name)
    floats = run("--convert :float", codes, quick_device, pixel=f"{order}:{type_name}")
    with np.errstate(invalid="ignore"):
        exact = decode(codes, type_name).astype(np.float32)
    is_comparable = ~np.isnan(exact) & ((np.abs(exact) >= 2.0**-126) | (exact == 0))
    assert_same(floats.reshape(exact.shape)[is_comparable], exact[is_comparable])
    back = run(f"--convert :{type_name}", floats, quick_device).reshape(codes.shape)
    if type_name.startswith("snorm"):
        codes = np.maximum(codes, -scale_of(type_name))
    if type_name == "unorm555":
        codes = codes & 0x7FFF
    assert_same(back[is_comparable[..., 0]], codes[is_comparable[..., 0]])


@pytest.mark.parametrize("type_name", DTYPES)
def test_floats_round_to_even_and_saturate(quick_device, type_name):
    random = np.random.default_rng(0)
    ties = (np.arange(-300, 300) + 0.5) / (1 if type_name in PACKED else scale_of(type_name))
    specials = [0, -0.0, 1, -1, np.inf, -np.inf, 2**31, -(2**31), 2**32, 65504, 65520, 1e30]
    values = np.float32(
        [*ties, *specials, *random.normal(size=900) * 10.0 ** random.integers(-7, 11, 900)]
    )
    if not is_float(type_name):
        values[0] = np.nan
    values = values.reshape(1, -1, 3)
    with np.errstate(over="ignore"):
        expected = encode(values, type_name)
    assert_same(run(f"--convert :{type_name}", values, quick_device), expected)


@pytest.mark.parametrize("source", ORDERS)
def test_every_order_to_every_order(source):
    pixels = random_pixels(np.random.default_rng(1), 5, 37, f"{source}:unorm8")
    rgba = np.rint(as_rgba(pixels, f"{source}:unorm8") * 255).astype(np.uint8)
    planes = dict(zip("rgba", np.moveaxis(rgba, 2, 0), strict=True), x=np.full((5, 37), 255))
    planes["l"] = planes["i"] = np.asarray(Image.fromarray(rgba).convert("L"))
    for target, letters in ORDERS.items():
        actual = run(f"--convert {target}", pixels, pixel=f"{source}:unorm8")
        assert_same(actual, np.dstack([planes[letter] for letter in letters]), target)


def test_any_format_to_any_other(quick_device):
    for random in seeds(240, quick_device):
        source = random.choice(FORMATS)
        target = "rgb:unorm565" if random.random() < 0.1 else f"rgba:{random.choice(SMALL_TYPES)}"
        pixels, type_name = random_pixels(random, 3, 41, source), target.split(":")[1]
        types = (source.split(":")[1], type_name)
        if sum("norm" in name for name in types) == 1 and not any(map(is_float, types)):
            continue  # these keep their codes
        actual = np.atleast_3d(run(f"--convert {target}", pixels, quick_device, pixel=source))
        with np.errstate(over="ignore"):
            expected = encode(as_rgba(pixels, source), type_name)
        assert_same(decode(actual, type_name), decode(expected, type_name), (source, target))


@pytest.mark.parametrize(
    ("normalized", "integer"),
    [("unorm8", "uint8"), ("unorm8", "sint16"), ("unorm16", "uint16"), ("unorm16", "sint32")],
)
def test_codes_stay_between_normalized_types_and_integers(quick_device, normalized, integer):
    codes = all_codes(normalized)
    numbers = run(f"--convert :{integer}", codes, quick_device)
    assert numbers.dtype == DTYPES[integer]
    assert_same(numbers, codes)
    assert_same(
        run(f"--convert :{normalized}", numbers, quick_device, pixel=f"gray:{integer}"), codes
    )


def test_codes_that_do_not_fit_are_an_error():
    with pytest.raises(TrilobeError, match=":unorm8"):
        run("--convert :uint8", all_codes("unorm16"))


def test_sixteen_bits_are_scaled_to_eight(device):
    codes = all_codes("unorm16")
    assert_same(run("--convert :unorm8", codes, device), np.rint(codes / 257))


def test_premultiplying_and_back_is_pillows(quick_device):
    colour, alpha = np.mgrid[:256, :256].astype(np.uint8)
    pixels = np.dstack([colour, colour[::-1], colour, alpha])
    expected = Image.fromarray(pixels).convert("RGBa").tobytes()
    assert run("--convert rgba,alpha=premultiplied", pixels, quick_device).tobytes() == expected
    expected = Image.frombytes("RGBa", (256, 256), pixels.tobytes()).convert("RGBA")
    assert_same(
        run("--convert rgba,alpha=straight", pixels, quick_device, premultiplied=True), expected
    )


def test_flatten_is_pillows(device):
    pixels = noise(np.random.default_rng(2), 200, 300, 4)
    for steps, colour in (("--flatten", "white"), ("--flatten=#3a7f11", "#3a7f11")):
        expected = Image.new("RGB", (300, 200), colour)
        expected.paste(Image.fromarray(pixels), mask=Image.fromarray(pixels))
        assert_same(run(steps, pixels, device), expected)


@pytest.mark.parametrize(("dtype", "full"), [("u2", 65535), ("f4", 1)])
def test_flatten_of_deeper_samples(quick_device, dtype, full):
    pixels = noise(np.random.default_rng(3), 20, 30, 4, dtype)
    alpha = pixels[..., 3:] / full
    exact = pixels[..., :3] * alpha + np.array([full, 0, 0]) * (1 - alpha)
    assert_within_a_level(run("--flatten=red", pixels, quick_device), exact)


@pytest.mark.parametrize(
    ("value", "mean", "std"),
    [
        ("imagenet", (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
        ("clip", (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)),
        ("mean=0.5,std=0.25", 0.5, 0.25),
    ],
)
def test_normalize_rounds_each_operation_to_float32(quick_device, value, mean, std):
    for gray in (all_codes("unorm8"), all_codes("unorm16")):
        scaled = np.repeat(gray, 3, 2) / np.float32(np.iinfo(gray.dtype).max)
        expected = (scaled - np.float32(mean)) / np.float32(std)
        for type_name in ("float", "half", "bfloat16"):
            actual = run(f"--normalize {value},type={type_name}", gray, quick_device)
            assert actual.transpose(2, 0, 1).flags.c_contiguous
            assert_same(actual, encode(expected, type_name))
    assert run(f"--normalize {value},layout=hwc", gray).flags.c_contiguous


STEPS = [
    "--resize 9x17,filter=bilinear,precision=high",
    "--rotate 30,filter=bilinear,edge=clamp",
    "--affine 1:0.3:0:0:1:0,filter=nearest,edge=mirror",
    "--crop 5x5 --flip vertical",
    "--convolve '1 2 1;0 3 1;1 0 0'",
    "--box-blur 2",
    "--blur 1.5",
    "--sharpen 1",
]


def one_level(type_name, values):
    if type_name in PACKED:
        return 1 / (2 ** FIELDS[type_name][0][1] - 1)
    relative = {"half": 2**-10, "bfloat16": 2**-7}.get(type_name, 0) + 1e-5
    return relative * np.abs(values).max() + (0 if is_float(type_name) else 1 / scale_of(type_name))


@pytest.mark.parametrize("steps", STEPS)
def test_every_format_gives_what_its_floats_give(steps):
    """Float samples are held to outside references elsewhere."""
    for pixel in FORMATS:
        order, type_name = pixel.split(":")
        pixels = random_pixels(np.random.default_rng(4), 11, 14, pixel)
        floats = decode(pixels, type_name).astype(np.float32)
        float_pixel = f"{'rgb' if type_name in PACKED else order}:float"
        if type_name.startswith("snorm"):
            pixels = encode(floats, type_name)
        exact = run(steps, floats, pixel=float_pixel, premultiplied=True)
        with np.errstate(invalid="ignore"):
            exact = encode(np.atleast_3d(exact), type_name)
        actual = np.atleast_3d(run(steps, pixels, pixel=pixel, premultiplied=True))
        actual, exact = as_rgba(actual, pixel), as_rgba(exact, pixel)
        assert np.abs(actual - exact).max() <= one_level(type_name, exact) * 1.001, pixel


@pytest.mark.parametrize("steps", [*STEPS, "--flatten", "--convert :unorm8", ""])
def test_padding_is_ignored_and_written_as_ones(steps):
    pixels = noise(np.random.default_rng(5), 11, 14, 4)
    result = run(steps, pixels, pixel="bgrx:unorm8")
    assert_same(result[..., :3], run(steps, pixels[..., :3], pixel="bgr:unorm8"))
    assert (result[..., 3] == 255).all()


@pytest.mark.parametrize("order", ["bgra", "argb", "abgr"])
@pytest.mark.parametrize("steps", ["--resize 9x17", *STEPS, "--gray", "--threshold otsu"])
def test_the_order_of_channels_changes_nothing(order, steps):
    rgba = noise(np.random.default_rng(6), 11, 14, 4)
    shuffled = rgba[..., ["rgba".index(letter) for letter in order]]
    actual = run(f"{steps} --convert rgba", shuffled, pixel=f"{order}:unorm8")
    assert_same(actual, run(f"{steps} --convert rgba", rgba))
