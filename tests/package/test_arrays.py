"""NumPy's arrays and other buffers: layouts, strides, types, lists and `out`."""

import array as array_module
import ctypes
import mmap
import sys
import tracemalloc

import numpy as np
import pytest
import trilobe
from pictures import assert_same, noise, normalized, resized
from PIL import Image

PIXELS = noise(37, 51, 3)
SIZE = (20, 30)


@pytest.mark.parametrize("shape", [(37, 51), (37, 51, 2), (37, 51, 3), (37, 51, 4)])
def test_pillow_s_bytes(device, shape):
    assert_same(trilobe.resize(noise(*shape), SIZE, device=device), resized(noise(*shape), SIZE))


def test_a_lone_channel_keeps_its_axis():
    assert_same(trilobe.resize(PIXELS[..., :1], SIZE), resized(PIXELS[..., 0], SIZE)[..., None])


def read_only(pixels):
    return np.frombuffer(pixels.tobytes(), pixels.dtype).reshape(pixels.shape)


VIEWS = {
    "read-only": read_only,
    "upside down": lambda pixels: pixels[::-1],
    "all backwards": lambda pixels: pixels[::-1, ::-1, ::-1],
    "every other": lambda pixels: pixels[1::2, ::3],
    "transposed": lambda pixels: pixels.transpose(1, 0, 2),
    "fortran": np.asfortranarray,
    "one channel": lambda pixels: pixels[..., 1],
    "one row": lambda pixels: pixels[5:6],
    "broadcast rows": lambda pixels: np.broadcast_to(pixels[:1], pixels.shape),
    "broadcast channels": lambda pixels: np.broadcast_to(pixels[..., :1], pixels.shape),
    "broadcast column": lambda pixels: np.broadcast_to(pixels[:1, :1], (9, 1, 3)),
}


@pytest.mark.parametrize("name", VIEWS)
def test_views(device, name):
    view = VIEWS[name](PIXELS)
    assert_same(trilobe.resize(view, SIZE, device=device), resized(view, SIZE))


def test_random_views_in_and_out():
    for random in map(np.random.default_rng, range(300)):

        def view_of(whole, random=random):
            steps = random.choice([-2, -1, 1, 1, 2], 3)
            turned = whole.transpose(random.permutation(3))
            return turned[:: steps[0], :: steps[1], :: steps[2]]

        height, width, out_height, out_width = random.integers(1, 13, 4)
        source = view_of(noise(24, 24, 24))[:height, :width, :3]
        canvas, expected = np.zeros((2, 24, 24, 24), "u1")
        state = random.bit_generator.state
        trilobe.resize(
            source, (out_width, out_height), out=view_of(canvas)[:out_height, :out_width, :3]
        )
        random.bit_generator.state = state
        view_of(expected)[:out_height, :out_width, :3] = resized(source, (out_width, out_height))
        assert_same(canvas, expected)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no mprotect")
def test_padded_and_reversed_pixels_that_end_with_their_memory():
    """Vector code gathers these. The page after them may not be touched."""
    pages = mmap.mmap(-1, 5 * mmap.PAGESIZE)
    memory = np.frombuffer(pages, "u1")[: 4 * mmap.PAGESIZE]
    memory[:] = noise(memory.size)
    guard = ctypes.c_void_p(memory.ctypes.data + memory.size)
    assert ctypes.CDLL(None).mprotect(guard, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    for random in map(np.random.default_rng, range(1000)):
        words = memory.view(random.choice(["u1", "u2", "u4"]))
        width, room = random.integers(1, 250), random.integers(1, 9)
        whole = words[-2 * width * room :].reshape(2, width, room)
        view = whole[..., :: -random.integers(1, 4)][..., : random.integers(1, 5)]
        view = view[..., :: random.choice([-1, 1])]
        assert_same(trilobe.flip(view, "horizontal", device="cpu"), view[:, ::-1])


def test_a_repeated_call_looks_at_its_array_anew(device):
    steps = trilobe.Pipeline(device=device, order="bgr").gray().resize(SIZE)
    views = [PIXELS, PIXELS[::-1], np.asfortranarray(PIXELS), PIXELS[1:], read_only(PIXELS)]
    results = [steps(view) for view in views * 2]
    for result, view in zip(results, views * 2, strict=True):
        assert_same(result, resized(Image.fromarray(view[..., ::-1].copy()).convert("L"), SIZE))
    with pytest.raises(TypeError, match="complex"):
        steps(PIXELS.astype(complex))


def test_arrays_are_not_copied():
    view = np.zeros((2000, 2000, 3), "u1")[::-1, ::2]
    tracemalloc.start()
    trilobe.resize(view, (8, 8))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < view.size / 10


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4"])
def test_each_type_is_kept(dtype):
    pixels = noise(9, 11, 3, dtype=dtype)
    assert_same(trilobe.flip(pixels, "horizontal"), pixels[:, ::-1])
    assert_same(
        trilobe.resize(np.full((9, 11), 77, dtype), (4, 5)).round(), np.full((5, 4), 77, dtype)
    )


def test_misaligned_floats():
    pixels = np.frombuffer(bytearray(1 + 4 * 99), "f4", offset=1).reshape(9, 11)
    pixels[...] = noise(9, 11)
    np.testing.assert_allclose(trilobe.resize(pixels, (4, 5)), resized(pixels, (4, 5)), atol=3e-3)


@pytest.mark.parametrize(
    ("dtype", "message"),
    [
        ("c8", "complex64"),
        (">u2", "byte order"),
        ("O", "another type"),
        ("U1", "another type"),
        ("u1,u1", "another type"),
    ],
)
def test_wrong_types(dtype, message):
    with pytest.raises(TypeError, match=message):
        trilobe.resize(np.zeros((4, 4), dtype), SIZE)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((0, 4, 3), "empty"),
        ((4, 0), "empty"),
        ((4, 4, 0), "empty"),
        ((0, 4, 4, 3), "empty"),
        ((), "0 axes"),
        ((9,), "1 axis"),
        ((2, 2, 2, 2, 3), "5 axes"),
        ((3, 40, 40), "layout="),
    ],
)
def test_wrong_shapes(shape, message):
    with pytest.raises(ValueError, match=message):
        trilobe.resize(np.zeros(shape, "u2"), SIZE)


@pytest.mark.parametrize("thing", [None, 5, {}, [[1, 2], [3, 4]], iter([PIXELS])])
def test_things_that_are_no_images(thing):
    with pytest.raises(TypeError, match="an image is"):
        trilobe.resize(thing, SIZE)


def test_other_buffers_and_dlpack():
    gray = noise(6, 7)

    class Foreign:
        __dlpack__, __dlpack_device__ = gray.__dlpack__, gray.__dlpack_device__

    flat = memoryview(array_module.array("B", gray.tobytes()))
    for given in flat.cast("B", (6, 7)), (ctypes.c_uint8 * 7 * 6).from_buffer(gray), Foreign():
        assert_same(trilobe.resize(given, SIZE), resized(gray, SIZE))


def test_layouts():
    batch = noise(5, 12, 14, 3)
    expected = np.stack([resized(each, SIZE) for each in batch])
    assert_same(trilobe.resize(batch, SIZE), expected)
    assert_same(trilobe.resize(batch[..., 0], SIZE, layout="nhw"), expected[..., 0])
    planar, planar_expected = batch.transpose(0, 3, 1, 2), expected.transpose(0, 3, 1, 2)
    assert_same(trilobe.resize(planar, SIZE, layout="chw"), planar_expected)
    assert_same(trilobe.resize(planar[0], SIZE, layout="CHW"), planar_expected[0])
    assert_same(trilobe.resize([batch, batch], SIZE), np.stack([expected] * 2))


def test_a_volume_is_resized_in_depth():
    volume = noise(12, 5, 6)
    expected = resized(volume.reshape(12, 30), (30, 4)).reshape(4, 5, 6)
    assert_same(trilobe.resize(volume, (6, 5, 4), layout="dhw"), expected)


def test_order_and_premultiplied():
    image = Image.fromarray(PIXELS)
    assert_same(trilobe.gray(PIXELS[..., ::-1], order="bgr"), np.asarray(image.convert("L")))
    assert_same(
        trilobe.normalize(PIXELS[..., ::-1], order="bgr", mean=0.5, std=0.5), normalized(PIXELS)
    )
    multiplied = Image.fromarray(noise(9, 11, 4)).convert("RGBa")
    assert_same(
        trilobe.resize(np.asarray(multiplied), SIZE, premultiplied=True),
        np.asarray(multiplied.resize(SIZE, Image.LANCZOS)),
    )
    with pytest.raises(ValueError, match="3 channels, but bgra"):
        trilobe.gray(PIXELS, order="bgra")


def test_packed_pixels():
    words = np.array([[0xF800, 0x07E0, 0x001F]], "u2")
    primaries = np.eye(3, dtype="u1")[None] * 255
    assert_same(trilobe.convert(words, ":unorm8", order="rgb:unorm565"), primaries)
    assert_same(trilobe.convert(primaries, "rgb:unorm565"), words)


def test_normalize_s_layouts():
    expected = normalized(PIXELS)
    keys = {"mean": 0.5, "std": [0.5] * 3}
    assert_same(trilobe.normalize(PIXELS, **keys), expected)
    assert_same(trilobe.normalize(PIXELS, layout="hwc", **keys), expected.transpose(1, 2, 0))
    assert_same(trilobe.normalize(PIXELS.transpose(2, 0, 1), input_layout="chw", **keys), expected)
    assert_same(trilobe.normalize(PIXELS[..., 0], **keys), expected[[0, 0, 0]])
    assert_same(trilobe.normalize(PIXELS[None], type="half", **keys), expected[None].astype("f2"))
    with pytest.raises(TypeError, match="NumPy has no bfloat16"):
        trilobe.normalize(PIXELS, type="bfloat16", **keys)


def test_a_list_is_stacked_if_its_results_agree(device):
    images = [noise(20 + 3 * index, 51 - index, 3) for index in range(6)]
    expected = np.stack([resized(image, SIZE) for image in images])
    assert_same(trilobe.resize(images, SIZE, device=device), expected)
    assert_same(trilobe.resize(tuple(images[:1]), SIZE, device=device), expected[:1])
    mixed = trilobe.resize([images[0], images[1][..., 0]], SIZE, device=device)
    assert_same(mixed[0], expected[0])
    assert_same(mixed[1], expected[1][..., 0])
    assert trilobe.resize([], SIZE) == []


def test_a_list_s_errors_name_the_image():
    with pytest.raises(TypeError, match=r"image 1: .*complex"):
        trilobe.resize([PIXELS, PIXELS * 1j], SIZE)
    with pytest.raises(TypeError, match="image 1: an image is an array"):
        trilobe.resize([PIXELS, None], SIZE)
    with pytest.raises(ValueError, match=r"image 2: .*alpha"):
        trilobe.normalize([PIXELS, PIXELS, noise(4, 4, 4)], "clip")


def test_out():
    expected = resized(PIXELS, SIZE)
    out = np.zeros((2, *expected.shape), "u1")
    assert trilobe.resize([PIXELS, PIXELS], SIZE, out=out) is out
    assert_same(out, np.stack([expected] * 2))
    outs = [np.zeros_like(expected), np.zeros_like(expected[..., 0])]
    trilobe.resize([PIXELS, PIXELS[..., 0]], SIZE, out=outs)
    assert_same(outs[1], expected[..., 0])


def test_a_point_step_runs_in_place():
    gray = noise(9, 11)
    trilobe.threshold(gray, 100, out=gray)
    assert_same(gray, np.where(noise(9, 11) < 100, 0, 255).astype("u1"))


@pytest.mark.parametrize(
    ("out", "error", "message"),
    [
        (np.zeros((20, 30, 3), "u1"), ValueError, r"\(20, 30, 3\), but the result \(30, 20, 3\)"),
        (np.zeros((30, 20, 3), "f4"), ValueError, "float32, where uint8"),
        (read_only(np.zeros((30, 20, 3), "u1")), ValueError, "read-only"),
        (
            np.lib.stride_tricks.as_strided(noise(99, 9), (30, 20, 3), (0, 3, 1)),
            ValueError,
            "overlap",
        ),
        (PIXELS[:30, :20], ValueError, "overlaps the source"),
        (bytearray(1800), TypeError, "out must be"),
        (Image.new("RGB", SIZE), TypeError, "out must be"),
        ([], TypeError, "out must be"),
    ],
)
def test_a_wrong_out(out, error, message):
    with pytest.raises(error, match=message):
        trilobe.resize(PIXELS, SIZE, out=out)
    assert_same(PIXELS, noise(37, 51, 3))


def test_the_limit_on_pixels():
    with pytest.raises(trilobe.UnsupportedError, match="set_max_pixels"):
        trilobe.resize(PIXELS, (1 << 22, 1 << 22))
    trilobe.resize(PIXELS, (50, 41))
    trilobe.set_max_pixels(2000)
    try:
        assert trilobe.resize(PIXELS, (50, 40)).size == 6000
        with pytest.raises(ValueError, match="2000"):
            trilobe.resize(PIXELS, (50, 41))
    finally:
        trilobe.set_max_pixels(None)
