"""Each image its own parameters, bad images, headers, and lists of several kinds."""

import contextlib
import gc
import io
import pickle
import weakref

import numpy as np
import pytest
import trilobe
from pictures import assert_same, decoded, encoded, noise, normalized, resized, smooth
from PIL import Image, ImageOps
from trilobe import Each, Pipeline

SIZE = (24, 20)
TO_BATCH = Pipeline().resize(SIZE, filter="bilinear").normalize(mean=0.5, std=0.5)


def model_input(pixels):
    return normalized(resized(pixels, SIZE, Image.BILINEAR))


def draw_boxes(shapes, seed=0):
    rng = np.random.default_rng(seed)
    sizes = np.array([[rng.integers(2, side) for side in shape[1::-1]] for shape in shapes])
    corners = rng.integers(0, np.array([shape[1::-1] for shape in shapes]) - sizes)
    return sizes, corners, [rng.choice(["horizontal", None]) for _ in shapes]


def training_steps(sizes, corners, flips):
    steps = Pipeline().crop(Each(sizes), at=Each(corners)).resize(SIZE, filter="bilinear")
    return steps.flip(Each(flips)).normalize(mean=0.5, std=0.5)


def by_pillow(images, sizes, corners, flips):
    made = []
    for pixels, size, corner, flip in zip(images, sizes, corners, flips, strict=True):
        image = Image.fromarray(pixels).crop((*corner, *(corner + size)))
        image = image.resize(SIZE, Image.BILINEAR)
        made.append(normalized(np.asarray(ImageOps.mirror(image) if flip else image)))
    return np.stack(made)


def test_a_mixed_list_with_boxes_and_flips(device, tmp_path):
    images = [noise(40 + index, 70 - index, 3) for index in range(40)]
    path = tmp_path / "one.png"
    path.write_bytes(encoded(images[0]))
    kinds = [encoded, Image.fromarray, np.copy, lambda image: np.frombuffer(encoded(image), "u1")]
    items = [path, *(kinds[index % 4](image) for index, image in enumerate(images[1:]))]
    boxes = draw_boxes([image.shape for image in images])
    assert_same(training_steps(*boxes)(items, device=device), by_pillow(images, *boxes))


def test_a_batch_is_split_among_the_entries(device):
    images = noise(9, 50, 60, 3)
    boxes = draw_boxes([image.shape for image in images])
    assert_same(training_steps(*boxes)(images, device=device), by_pillow(images, *boxes))
    with pytest.raises(ValueError, match="values for 9 images, but got 8"):
        training_steps(*boxes)(images[:8])
    gray = Pipeline().flip(Each([None] * 9)).gray()
    assert_same(gray(images), trilobe.gray(images))


def test_tensors_as_images_and_as_values(torch, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("this PyTorch cannot use CUDA")
    home = "cuda" if device == "cuda" else "cpu"
    images = noise(33, 50, 60, 3)
    sizes, corners, flips = draw_boxes([image.shape for image in images])
    steps = training_steps(torch.tensor(sizes, device=home), torch.tensor(corners), flips)
    batch = torch.tensor(images, device=home).permute(0, 3, 1, 2).contiguous()
    expected = by_pillow(images, sizes, corners, flips)
    file = torch.frombuffer(bytearray(encoded(images[1])), dtype=torch.uint8)
    for given in batch, list(batch), [images[0], file, *batch[2:]]:
        made = steps(given, device=device)
        assert made.device.type == home
        assert_same(made.cpu().numpy(), expected)


@pytest.mark.parametrize("kind", [np.copy, Image.fromarray, encoded, "open", "turned"])
def test_one_image_gives_many_results(device, kind):
    frame = smooth(90, 120)
    if kind == "turned":
        exif = Image.Exif()
        exif[0x0112] = 6
        given = encoded(frame, "jpeg", exif=exif)
        frame = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(given))))
    else:
        given = io.BytesIO(encoded(frame)) if kind == "open" else kind(frame)
    boxes = draw_boxes([frame.shape] * 20)
    assert_same(training_steps(*boxes)(given, device=device), by_pillow([frame] * 20, *boxes))


def test_one_file_gives_many_files(tmp_path):
    frame, sizes = smooth(90, 120), [(60, 45), (30, 20), (8, 9)]
    steps, paths = Pipeline().resize(Each(sizes)), [tmp_path / f"{i}.png" for i in range(3)]
    steps.save(encoded(frame), paths)
    for size, path, content in zip(sizes, paths, steps.encode(frame, "png"), strict=True):
        assert_same(decoded(path.read_bytes()), resized(frame, size))
        assert_same(decoded(content), resized(frame, size))


@pytest.mark.parametrize(
    ("step", "values", "keys"),
    [
        ("resize", [(9, 7), (None, 12), "50%", None], {"filter": ["box", Image.BICUBIC, None, 0]}),
        ("resize", [(9, 7)] * 2, {"region": np.array([[0.5, 1, 9.25, 8], [2, 2, 20, 17.125]])}),
        ("thumbnail", np.array([[9, 9], [14, 5]], "f4"), {"fit": ["cover", "inside"]}),
        ("rotate", [0.1 + 0.2, -33, 90], {"fill": ["red", (1, 2, 3), None]}),
        ("affine", np.array([[[1, 0.1, 2], [0, 1, 3]]] * 2), {"size": [(8, 9), (30, 11)]}),
        ("convolve", [[[1, 2, 1]], "emboss"], {"offset": [3, 0.5]}),
        ("gray", ["bt709", None], {}),
        ("threshold", [100, "otsu", "30%"], {"invert": [True, False, None]}),
        ("sharpen", np.float32([0.7, 1.1]), {"amount": [2, 0.5]}),
        ("convert", [np.float32, "bgra", "gray"], {}),
        ("normalize", ["imagenet", "clip"], {"mean": [(0.1, 0.2, 0.3), 0.5]}),
    ],
)
def test_any_value_or_key(step, values, keys):
    images = [noise(20 + index, 30, 3) for index in range(len(values))]
    steps = getattr(Pipeline(), step)(Each(values), **{key: Each(keys[key]) for key in keys})
    made = pickle.loads(pickle.dumps(steps))(images)
    for index, image in enumerate(images):
        own = {key: entries[index] for key, entries in keys.items()}
        value = values[index]
        assert_same(
            made[index], image if value is None else getattr(trilobe, step)(image, value, **own)
        )


def test_a_kernel_s_arguments(opencl):
    source = """kernel void add(global const uchar *from, global uchar *to, int more) {
        size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
        to[i] = from[i] + more; }"""
    image = noise(8, 16)
    steps = Pipeline(device=opencl).kernel("add", source=source, more=Each([1, 7, 30]))
    assert_same(steps(image), image + np.uint8([1, 7, 30])[:, None, None])


def test_palette_images_follow_their_own_steps():
    image = Image.fromarray(noise(20, 30, 3)).quantize(16)
    turned, blurred = Pipeline().rotate(Each([90, None])).blur(Each([None, 1]))(image)
    assert (turned.mode, blurred.mode) == ("P", "RGB")
    assert_same(np.asarray(turned), np.asarray(image.transpose(Image.ROTATE_90)))


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: Each(5), TypeError, "a sequence"),
        (lambda: Each("horizontal"), TypeError, "a sequence"),
        (lambda: Pipeline().flip(Each(["horizontal", "sideways"])), ValueError, "for image 1"),
        (lambda: Pipeline().resize(Each([(4, 4), (4.5, 4)])), ValueError, "for image 1"),
        (lambda: Pipeline().rotate(Each(np.array([1, np.nan]))), ValueError, "for image 1"),
        (lambda: Pipeline().blur(Each([1, {}])), TypeError, "for image 1"),
        (lambda: Pipeline().blur(Each([1, 2])).blur(Each([1])), ValueError, "earlier step for 2"),
        (
            lambda: Pipeline().blur(Each([1, 2]))([noise(4, 4)]),
            ValueError,
            "for 2 images, but got 1",
        ),
    ],
)
def test_wrong_entries(make, error, words):
    with pytest.raises(error, match=words):
        make()


@pytest.fixture
def some_bad(tmp_path):
    """Items, and the pixels of the good ones by their index."""
    good = {index: smooth(50 + index, 60, index) for index in (1, 3, 6)}
    whole = encoded(noise(70, 90, 3))
    (tmp_path / "cut.png").write_bytes(whole[: len(whole) // 2])
    bad = {0: None, 2: tmp_path / "cut.png", 4: str(tmp_path / "none.png"), 5: b"text"}
    return [bad[index] if index in bad else encoded(good[index]) for index in range(7)], good


def test_on_error_leaves_bad_images_out(device, some_bad):
    (items, good), errors = some_bad, {}
    expected = np.stack([model_input(pixels) for pixels in good.values()])
    assert_same(TO_BATCH(items, device=device, on_error=errors.__setitem__), expected)
    assert {index: type(error) for index, error in errors.items()} == {
        0: TypeError, 2: trilobe.FileError, 4: FileNotFoundError, 5: trilobe.FileError,
    }  # fmt: skip
    assert [error.index for error in errors.values()] == [0, 2, 4, 5]
    out = np.zeros((7, *expected.shape[1:]), "f4")
    made = TO_BATCH(items, device=device, out=out, on_error=errors.__setitem__)
    assert_same(made, expected)
    assert np.shares_memory(made, out)
    assert TO_BATCH(items[4:6], on_error=errors.__setitem__).shape == (0, 3, 20, 24)
    assert TO_BATCH(items[2], on_error=errors.__setitem__) is None


@pytest.mark.parametrize("on_error", [None, lambda index, error: None])
@pytest.mark.parametrize("bad", [0, 2, 4, 5])
def test_a_failure_lets_go_of_the_images_at_once(some_bad, bad, on_error):
    pixels = smooth(50, 60)
    alive = weakref.ref(pixels)
    gc.disable()
    try:
        with contextlib.suppress(OSError, TypeError):
            TO_BATCH([pixels, some_bad[0][bad]], device="cpu", on_error=on_error)
        del pixels
        assert alive() is None
    finally:
        gc.enable()


def test_entries_stay_with_their_images(some_bad):
    items, good = some_bad
    steps = Pipeline().resize(Each([(10 + index, 9) for index in range(7)]))
    made = steps(items, on_error=lambda index, error: None)
    for found, (index, pixels) in zip(made, good.items(), strict=True):
        assert_same(found, resized(pixels, (10 + index, 9)))
    assert trilobe.read(items[1:3], on_error=lambda index, error: None).shape == (1, 51, 60, 3)


def test_bad_images_among_files_to_save(some_bad, tmp_path):
    (items, good), errors = some_bad, {}
    paths = [tmp_path / f"{index}.png" for index in range(7)]
    Pipeline().save(items, paths, on_error=errors.__setitem__)
    assert [path.exists() for path in paths] == [index in good for index in range(7)]
    assert errors.keys() == {0, 2, 4, 5}
    assert len(trilobe.encode(items, "png", on_error=errors.__setitem__)) == 3


@pytest.mark.parametrize("bad", [2, 4, 5])
def test_the_exception_names_the_image(some_bad, bad):
    items, _ = some_bad
    with pytest.raises(OSError, match=r"\.png|image 2") as caught:
        TO_BATCH([items[1], items[3], items[bad]])
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert (error.index, error.filename) == (2, None if bad == 5 else str(items[bad]))
        assert "None" not in str(error)
        assert str(error).count(".png") == (bad != 5)


def test_nothing_gives_an_empty_batch_where_its_shape_is_known():
    assert_same(TO_BATCH([]), np.empty((0, 3, 20, 24), "f4"))
    assert Pipeline().resize(SIZE)([]) == Pipeline().normalize("clip")([]) == []
    assert Pipeline().resize(SIZE, fit="inside").normalize("clip")([]) == []
    no_boxes = np.empty((0, 2), int)
    faces = Pipeline().crop(Each(no_boxes), at=Each(no_boxes)).resize(SIZE)
    assert_same(faces(noise(40, 50, 3)), np.empty((0, 20, 24, 3), "u1"))


def test_info_reads_only_the_header(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 8
    content = encoded(noise(300, 400, 3), "jpeg", exif=exif)
    (path := tmp_path / "cut.jpg").write_bytes(content[:2000])
    stream = io.BytesIO(content)
    for file in path, content, stream, np.frombuffer(content, "u1"):
        assert trilobe.info(file) == ((300, 400), "jpeg", 1, 8, "rgb:unorm8")
    assert trilobe.read(stream).shape == (400, 300, 3)
    assert trilobe.info(path, auto_orient=False).size == (400, 300)
    pages = [Image.fromarray(noise(5, 6, seed=seed)) for seed in range(3)]
    pages[0].save(path := tmp_path / "pages.png", save_all=True, append_images=pages[1:])
    assert trilobe.info(path) == trilobe.Info((6, 5), "png", 3, 1, "gray:unorm8")
    with pytest.raises(FileNotFoundError):
        trilobe.info(tmp_path / "none.png")
    with pytest.raises(TypeError, match="info takes a path"):
        trilobe.info(noise(4, 4))


def test_new_sizes_of_a_known_sort_of_array():
    for shape in (30, 40, 3), (31, 17, 3), (31, 17, 4), (9, 17, 1), (50, 8, 3), (30, 40, 3):
        pixels = noise(*shape)
        expected = resized(pixels[..., 0] if shape[2] == 1 else pixels, SIZE)
        assert_same(trilobe.resize(pixels, SIZE), expected.reshape(*SIZE[::-1], shape[2]))
