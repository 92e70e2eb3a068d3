"""NumPy's arrays, against NumPy."""

from pathlib import Path

import numpy as np
import pytest
from cli_support import decode, noise, pixels_of
from PIL import Image


def numbers(shape, dtype="u1"):
    return np.random.default_rng(0).integers(0, 120, shape).astype(dtype)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(
    "dtype", ["u1", "i1", "<u2", ">u2", ">i2", "<u4", ">i4", "<f2", ">f4", ">f8", "<i8", "<u8"]
)
def test_every_type_keeps_its_values(cli, dtype, order):
    array = (numbers((5, 7, 3), int) - 60 * ("u" not in dtype)).astype(dtype, order)
    np.save("in.npy", array)
    found = decode(cli, "in.npy")
    assert np.array_equal(found, array)
    assert found.dtype == ("f4" if dtype == ">f8" else array.dtype.newbyteorder("="))


def test_truth_is_white(cli):
    np.save("in.npy", np.array([[True, False]]))
    cli.ok("in.npy", "-o", "out.png")
    assert np.asarray(Image.open("out.png").convert("L")).tolist() == [[255, 0]]
    assert repr(decode(cli, "in.npy")) == repr(np.array([[True, False]]))


def test_a_short_last_axis_is_ambiguous(cli):
    cube = numbers((40, 60, 13))
    np.save("in.npy", cube)
    cli.fails(2, "--layout", "in.npy", "-o", "out.npy", "--resize", "30x20")
    bands = [
        Image.fromarray(band).resize((30, 20), Image.LANCZOS) for band in cube.transpose(2, 0, 1)
    ]
    assert np.array_equal(
        decode(cli, "in.npy", "--layout", "hwc", "--resize", "30x20"), np.dstack(bands)
    )


def test_only_bytes_have_alpha_unless_order_says_so(cli):
    cases = ("f4", [], 5), ("f4", ["--order=graya"], 0), ("u1", [], 0), ("u1", ["--order=data"], 5)
    for dtype, order, expected in cases:
        np.save("in.npy", np.full((8, 8, 2), (5, 0), dtype))
        assert np.allclose(decode(cli, "in.npy", *order, "--resize", "4x4"), (expected, 0))


def test_a_number_is_a_sample_in_an_array_and_a_colour_in_a_picture(cli):
    np.save("in.npy", np.zeros((2, 2), "u2"))
    cli.ok("in.npy", "-o", "in.png")
    for name, expected in (("in.npy", 255), ("in.png", 65535)):
        assert decode(cli, name, "--crop", "1x1-1+0,fill=255").tolist() == [[expected]]
        assert decode(cli, name, "--crop", "1x1-1+0,fill=white").tolist() == [[65535]]


@pytest.mark.parametrize(
    ("shape", "layout", "expected"),
    [
        ((5, 7), None, (1, 5, 7, "gray")),
        ((3, 7, 4), None, (1, 3, 7, "rgba")),
        ((3, 7, 5), None, (1, 7, 5, "rgb")),
        ((6, 7, 8), None, (6, 7, 8, "gray")),
        ((40, 50, 33), None, (40, 50, 33, "gray")),
        ((6, 7, 5, 2), None, (6, 7, 5, "graya")),
        ((3, 7, 4), "chw", (1, 7, 4, "rgb")),
        ((3, 7, 4), "nhw", (3, 7, 4, "gray")),
        ((6, 3, 7, 5), "chw", (6, 7, 5, "rgb")),
    ],
)
def test_what_the_axes_mean(cli, shape, layout, expected):
    np.save("in.npy", numbers(shape))
    options = ["--layout", layout] if layout else []
    (info,) = cli.json("info", "in.npy", *options)
    order = info["pixel_format"].split(":")[0]
    assert (info["slices"], info["height"], info["width"], order) == expected
    if layout:
        assert np.array_equal(decode(cli, "in.npy", *options), numbers(shape))


def test_planes_are_interleaved_and_one_channel_has_no_axis(cli):
    np.save("in.npy", noise().transpose(2, 0, 1))
    cli.ok("in.npy", "-o", "out.png")
    assert np.array_equal(pixels_of("out.png"), noise())
    np.save("in.npy", numbers((5, 7, 1)))
    assert np.array_equal(decode(cli, "in.npy"), numbers((5, 7)))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version(cli, version):
    with open("in.npy", "wb") as file:
        np.lib.format.write_array(file, noise(), version)
    assert np.array_equal(decode(cli, "in.npy"), noise())


@pytest.mark.parametrize(("layout", "axes"), [("chw", (2, 0, 1)), ("hwc", (0, 1, 2))])
def test_a_models_input_has_its_layout_as_bare_pixels_too(cli, layout, axes):
    np.save("in.npy", noise())
    expected = ((noise() / np.float32(255) - 0.5) / 0.5).transpose(axes)
    steps = ("--normalize", f"mean=0.5,std=0.5,layout={layout}")
    assert np.array_equal(decode(cli, "in.npy", *steps), expected)
    assert cli.ok("in.npy", "-o", "-", "--format", "raw", *steps).stdout == expected.tobytes()


def test_we_write_what_numpy_writes(cli):
    np.save("in.npy", noise())
    cli.ok("in.npy", "-o", "out.npy")
    assert Path("out.npy").read_bytes() == Path("in.npy").read_bytes()


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros(5), "2 to 4 axes"),
        (np.zeros((1,) * 5), "more than 4 axes"),
        (np.zeros((0, 5)), "empty"),
        (np.zeros((2, 2), complex), "plain real numbers"),
        (np.zeros((2, 2), object), "plain real numbers"),
        (np.zeros((2, 2), [("a", "u1")]), "plain real numbers"),
        (np.full((2, 2), 2**40), "over 32 bits"),
    ],
)
def test_what_is_no_image(cli, array, words):
    np.save("in.npy", array)
    cli.fails(1, words, "in.npy", "-o", "out.png")
