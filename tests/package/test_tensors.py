"""PyTorch's tensors, in host memory and on CUDA."""

import numpy as np
import pytest
import trilobe
from pictures import assert_same, encoded, noise, normalized, resized
from PIL import Image

MODEL = trilobe.Pipeline().resize((16, 12)).normalize(mean=0.5, std=0.5)


@pytest.fixture(params=["cpu", "cuda"])
def place(request, torch):
    if request.param == "cuda":
        request.getfixturevalue("cuda_torch")
    return request.param


@pytest.fixture
def tensor_of(torch, place):
    return lambda pixels: torch.tensor(pixels).to(place).movedim(-1, -3).contiguous()


def pixels_of(tensor):
    return tensor.movedim(-3, -1).cpu().numpy()


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_a_tensor_comes_out_where_it_went_in(tensor_of, place, channels):
    pixels = noise(37, 51, channels)
    result = trilobe.resize(tensor_of(pixels), (20, 30))
    assert (result.device.type, result.is_contiguous()) == (place, True)
    assert_same(pixels_of(result), resized(pixels, (20, 30)))


def test_a_lone_channel_keeps_its_axis(tensor_of):
    pixels = noise(9, 11, 3)
    gray = trilobe.gray(tensor_of(pixels))
    assert_same(pixels_of(gray)[..., 0], np.asarray(Image.fromarray(pixels).convert("L")))
    assert trilobe.resize(gray, (5, 4)).shape == (1, 4, 5)
    assert trilobe.resize(gray[0], (5, 4)).shape == (4, 5)


def test_views(tensor_of):
    pixels = noise(40, 50, 3)
    tensor = tensor_of(pixels)
    interleaved = tensor.permute(1, 2, 0).contiguous()
    views = [
        (tensor[:, 3:31, 5::2], pixels[3:31, 5::2]),
        (tensor.transpose(1, 2), pixels.transpose(1, 0, 2)),
        (interleaved.permute(2, 0, 1), pixels),
        (tensor[:1].expand(3, -1, -1), pixels[..., [0, 0, 0]]),
    ]
    for view, expected in views:
        assert_same(pixels_of(trilobe.resize(view, (13, 9))), resized(expected, (13, 9)))
    result = trilobe.resize(interleaved, (13, 9), layout="hwc")
    assert_same(result.cpu().numpy(), resized(pixels, (13, 9)))


def test_batches_and_lists(tensor_of, place):
    batch = noise(5, 20, 30, 3)
    expected = np.stack([resized(each, (7, 8)) for each in batch])
    assert_same(pixels_of(trilobe.resize(tensor_of(batch), (7, 8))), expected)

    images = [noise(20 + 7 * index, 90 - 5 * index, 3) for index in range(9)]
    stacked = MODEL([tensor_of(each) for each in images])
    assert stacked.device.type == place
    expected = np.stack([normalized(resized(each, (16, 12))) for each in images])
    assert_same(stacked.cpu().numpy(), expected)


def test_out(torch, tensor_of, place):
    pixels = noise(20, 30, 3)
    canvas = torch.zeros((3, 10, 10), dtype=torch.uint8, device=place)
    window = canvas[:, 1:9, 2:9]
    assert trilobe.resize(tensor_of(pixels), (7, 8), out=window) is window
    assert_same(pixels_of(canvas), np.pad(resized(pixels, (7, 8)), ((1, 1), (2, 1), (0, 0))))


@pytest.mark.parametrize(("name", "dtype"), [("half", "float16"), ("bfloat16", "bfloat16")])
def test_short_floats(torch, tensor_of, name, dtype):
    pixels = noise(16, 16, 3)
    result = trilobe.normalize(tensor_of(pixels), mean=0.5, std=0.5, type=name)
    assert torch.equal(result.cpu(), torch.tensor(normalized(pixels)).to(getattr(torch, dtype)))


def test_other_kinds_become_tensors(place):
    pixels = noise(20, 30, 3)
    for image in pixels, Image.fromarray(pixels), encoded(pixels):
        result = MODEL(image, to="torch", device=place)
        assert result.device.type == place
        assert_same(result.cpu().numpy(), normalized(resized(pixels, (16, 12))))
        assert_same(pixels_of(trilobe.read(image, to="torch", device=place)), pixels)


def test_tensors_become_other_kinds(tensor_of):
    pixels = noise(20, 30, 3)
    tensor = tensor_of(pixels)
    assert_same(trilobe.resize(tensor, (7, 8), to="numpy"), resized(pixels, (7, 8)))
    assert_same(np.asarray(trilobe.resize(tensor, (7, 8), to="pillow")), resized(pixels, (7, 8)))
    assert_same(trilobe.read(trilobe.encode(tensor, "png")), pixels)


def test_repeated_calls(tensor_of):
    images = [noise(20, 30, 3, seed=seed) for seed in range(4)]
    for result, pixels in zip([MODEL(tensor_of(each)) for each in images], images, strict=True):
        assert_same(result.cpu().numpy(), normalized(resized(pixels, (16, 12))))


def test_tensors_that_are_no_images(torch, place):
    for _ in range(2):  # so that the next is a repeat
        trilobe.gray(torch.zeros((3, 4, 4), device=place))
    with pytest.raises(ValueError, match="detach"):
        trilobe.gray(torch.zeros((3, 4, 4), device=place, requires_grad=True))
    with pytest.raises(TypeError, match="complex"):
        trilobe.gray(torch.zeros((3, 4, 4), device=place, dtype=torch.complex64))
    with pytest.raises(ValueError, match="empty"):
        trilobe.gray(torch.zeros((3, 0, 4), device=place))
    with pytest.raises(ValueError, match="layout="):
        trilobe.gray(torch.zeros((40, 40, 3), device=place))
    with pytest.raises(TypeError):
        trilobe.gray(torch.zeros((3, 4, 4), device="meta"))
    with pytest.raises(TypeError):
        trilobe.gray(torch.zeros((4, 4)).to_sparse())


def test_torchvision_s_own_types(tensor_of):
    torchvision = pytest.importorskip("torchvision", reason="torchvision is not installed")
    pixels = noise(20, 30, 3)
    image = pytest.importorskip("torchvision.tv_tensors").Image(tensor_of(pixels))
    result = trilobe.resize(image, (7, 8), filter=torchvision.transforms.InterpolationMode.BICUBIC)
    assert_same(pixels_of(result), resized(pixels, (7, 8), Image.BICUBIC))


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_transform_for_a_data_loader(run_script, torch, start):
    printed = run_script(
        """
        import sys
        import numpy as np, torch, trilobe
        from PIL import Image

        def picture(index):
            pixels = np.random.default_rng(index).integers(0, 256, (600 + index, 700, 3), "u1")
            return Image.fromarray(pixels)

        class Pictures(torch.utils.data.Dataset):
            def __init__(self, transform):
                self.transform = transform
            def __len__(self):
                return 8
            def __getitem__(self, index):
                return self.transform(picture(index))

        if __name__ == "__main__":
            steps = trilobe.Pipeline(to="torch").resize((32, 24))
            steps(picture(0))  # so the parent has threads
            loader = torch.utils.data.DataLoader(
                Pictures(steps), batch_size=2, num_workers=2, multiprocessing_context=sys.argv[1]
            )
            expected = np.stack([picture(i).resize((32, 24), Image.LANCZOS) for i in range(8)])
            print(np.array_equal(torch.cat(list(loader)).permute(0, 2, 3, 1), expected))
        """,
        start,
        TRILOBE_DEVICE="auto",
    )
    assert printed == "True"


@pytest.mark.parametrize("name", ["NEAREST", "NEAREST_EXACT", "BILINEAR"])
def test_torchvision_s_nearest_and_masks(torch, place, name):
    v2 = pytest.importorskip("torchvision.transforms.v2", reason="torchvision is not installed")
    from torchvision.tv_tensors import Mask

    chosen, labels = v2.InterpolationMode[name], torch.tensor(noise(2, 37, 50))
    inputs = [Mask(labels), Mask(labels[0].long()), Mask(labels > 99)]
    for given in inputs + ([] if name == "BILINEAR" else [labels[:1], labels.float()]):
        for size in ((21, 29), (77, 61), (20, 74), (15, 10), (35, 6)):
            expected = v2.functional.resize(given, size[::-1], chosen)
            if name == "NEAREST_EXACT":  # which torchvision 0.26 does not heed for a mask
                planes = given.as_subclass(torch.Tensor).float().reshape(-1, 37, 50)
                expected[...] = v2.functional.resize(planes, size[::-1], chosen).view_as(expected)
            found = trilobe.resize(given.to(place), size, filter=chosen)
            assert (type(found), found.dtype) == (type(expected), expected.dtype)
            assert torch.equal(found.cpu(), expected)


def test_coordinates_are_refused(torch):
    types = pytest.importorskip("torchvision.tv_tensors", reason="torchvision is not installed")
    boxes = types.BoundingBoxes(torch.ones(5, 4), format="XYXY", canvas_size=(9, 9))
    for coordinates in boxes, types.KeyPoints(torch.ones(5, 2), canvas_size=(9, 9)):
        with pytest.raises(TypeError, match="coordinates"):
            trilobe.flip(coordinates, "horizontal")


@pytest.mark.parametrize("channels", [2, 4, 13])
def test_float_channels_are_filtered_as_by_pytorch(torch, place, channels):
    cube = torch.tensor(noise(channels, 37, 51, dtype="f4"))
    expected = torch.nn.functional.interpolate(
        cube[None], (30, 20), mode="bilinear", antialias=True
    )[0]
    found = trilobe.resize(cube.to(place), (20, 30), filter="bilinear")
    torch.testing.assert_close(found.cpu(), expected, rtol=0, atol=3e-3)


def test_pytorch_s_types_name_types(torch, tensor_of):
    pixels = noise(9, 11, 3)
    floats = trilobe.convert(tensor_of(pixels), torch.float32)
    assert_same(pixels_of(floats), pixels / np.float32(255))
    assert_same(pixels_of(trilobe.convert(floats, torch.uint8)), pixels)
    assert trilobe.normalize(floats, "clip", type=torch.bfloat16).dtype == torch.bfloat16
