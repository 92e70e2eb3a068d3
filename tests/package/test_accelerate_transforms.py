"""Stand-ins for torchvision's and timm's transforms, against the installed originals."""

import io
import pickle
import random
import warnings
from pathlib import Path

import numpy as np
import pytest
import trilobe
from pictures import encoded, noise, smooth
from PIL import Image

v1 = pytest.importorskip("torchvision.transforms", reason="torchvision is not installed")
v2 = pytest.importorskip("torchvision.transforms.v2")
torch = pytest.importorskip("torch")

BILINEAR, BICUBIC = v1.InterpolationMode.BILINEAR, v1.InterpolationMode.BICUBIC
NORMALIZING = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
STAGES = {
    "resize": lambda t: [t.Resize(70, BICUBIC, max_size=100), t.CenterCrop(80)],
    "nearest": lambda t: [t.Resize((41, 77), v1.InterpolationMode.NEAREST)],
    "crop": lambda t: [t.RandomCrop(64, 4, pad_if_needed=True, fill=77), t.RandomVerticalFlip()],
    "resized-crop": lambda t: [t.RandomResizedCrop(48), t.RandomHorizontalFlip()],
    "pad": lambda t: [
        t.Pad((3, -2, 0, 9), padding_mode="reflect"),
        t.Pad((1, 2), padding_mode="symmetric"),
        t.Pad(2, padding_mode="edge"),
        t.Pad((-1, 4, 2, 0), 200),
    ],
    "jitter": lambda t: [t.ColorJitter(0.6, 0.6, 0.6, 0.3), t.RandomGrayscale(0.3)],
    "gray": lambda t: [t.Grayscale(), t.RandomAutocontrast(), t.GaussianBlur(5)],
    "blur": lambda t: [t.RandomChoice([t.GaussianBlur(23), t.GaussianBlur((3, 7))])],
    "rotation": lambda t: [t.RandomRotation(180, BILINEAR, True, fill=9), t.RandomRotation(30)],
    "affine": lambda t: [t.RandomAffine(20, (0.1, 0.2), (0.7, 1.2), 9, BICUBIC, center=(3, 4))],
    "perspective": lambda t: [t.RandomPerspective(0.6, 0.9, fill=128)],
    "rand-augment": lambda t: [t.RandAugment(3)],
    "trivial-augment": lambda t: [t.TrivialAugmentWide(interpolation=BILINEAR)],
    "auto-augment": lambda t: [t.RandomOrder([t.AutoAugment(), t.RandomSolarize(99)])],
}
OF_TIMM = {
    "evaluation": {"interpolation": "bicubic"},
    "border": {"crop_mode": "border", "crop_border_pixels": 2, "use_prefetcher": True},
    "training": {"is_training": True, "interpolation": "random"},
    "rand-augment": {"is_training": True, "auto_augment": "rand-m9-mstd0.5-inc1-p0.8-n3"},
    "erasing": {"is_training": True, "re_prob": 0.8, "re_mode": "pixel", "re_count": 2},
    "auto-augment": {"is_training": True, "auto_augment": "original", "train_crop_mode": "rkrr"},
    "three-augment": {"is_training": True, "auto_augment": "3a", "gaussian_blur_prob": 0.5},
}


def timm_transform(**keys):
    data = pytest.importorskip("timm.data", reason="timm is not installed")
    return data.create_transform(**{"input_size": 64, **keys})


def seeded(seed, function, *arguments):
    """The result or the error's type, and the generators' next numbers."""
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)
    try:
        result = function(*arguments)
    except (TypeError, ValueError, RuntimeError, OSError, NotImplementedError) as error:
        return type(error), None
    return result, (random.random(), np.random.random(), torch.rand(1).item())


def photograph(seed):
    height, width = np.random.default_rng(seed).integers(40, 300, 2)
    return smooth(height, width, seed) // 2 + noise(height, width, 3, seed=seed) // 3


def assert_equal_draws(fast, original, home, seed, given, theirs):
    made, ours_next = seeded(seed, fast, given)
    expected, theirs_next = seeded(seed, original, theirs)
    assert type(made) is type(expected)
    assert ours_next == theirs_next
    if isinstance(expected, torch.Tensor):
        assert (made.device.type, made.dtype) == (home, expected.dtype)
        assert torch.equal(made.cpu(), expected), seed
    elif isinstance(expected, type):
        assert made is expected
    else:
        np.testing.assert_array_equal(np.asarray(made), np.asarray(expected), strict=True)


def check(original, home, draws=40):
    fast = trilobe.accelerate(original, home)
    exif = Image.Exif()
    exif[0x0112] = 6
    for seed in range(draws):
        pixels = photograph(seed)
        format, mode = [
            ("jpeg", "RGB"),
            ("jpeg", "L"),
            ("jpeg", "CMYK"),
            ("png", "P"),
            ("png", "RGBA"),
        ][seed % 5]
        content = encoded(pixels, format, mode, exif=exif)
        image = Image.open(io.BytesIO(content))
        assert_equal_draws(fast, original, home, seed, content, image.convert("RGB"))
        for given in Image.fromarray(pixels), *([image] if seed < 10 else []):
            assert_equal_draws(fast, original, home, seed + 1000, given, given)
    return fast


@pytest.mark.parametrize("version", [v1, v2], ids=["v1", "v2"])
@pytest.mark.parametrize("name", STAGES)
def test_torchvision_on_pillow_images(home, monkeypatch, name, version):
    last = [v1.ToTensor()] if version is v1 else [v2.ToImage(), v2.ToDtype(torch.float32, True)]
    normalize = version.Normalize(
        **({"mean": [0.4], "std": [0.3]} if name == "gray" else NORMALIZING)
    )
    fast = check(version.Compose([*STAGES[name](version), *last, normalize]), home)
    assert_no_pixels_pass_through_pillow(fast, monkeypatch)


def assert_no_pixels_pass_through_pillow(fast, monkeypatch):
    files = [encoded(photograph(seed), "jpeg") for seed in range(20)]
    monkeypatch.setattr(Image.Image, "load", lambda _: pytest.fail("Pillow was given pixels"))
    assert len(fast(files * 4)) == 80


@pytest.mark.parametrize("name", OF_TIMM)
def test_timm(home, monkeypatch, name):
    fast = check(timm_transform(**OF_TIMM[name]), home, 100 if "augment" in name else 30)
    assert_no_pixels_pass_through_pillow(fast, monkeypatch)


ENDINGS = {
    "pillow": lambda: v1.Resize(30),
    "erasing": lambda: v1.Compose([v1.ToTensor(), v1.RandomErasing(0.8, value="random")]),
    "erasing-v2": lambda: v2.Compose([v2.PILToTensor(), v2.RandomErasing(0.8, value=9)]),
    "floats-resized": lambda: v1.Compose([v1.ToTensor(), v1.Resize(20), v1.ColorJitter(0.3)]),
    "half": lambda: v2.Compose([v2.ToImage(), v2.ToDtype(torch.float16, True), v2.ToPureTensor()]),
    "bfloat16": lambda: v2.Compose([v2.PILToTensor(), v2.ToDtype(torch.bfloat16, True)]),
    "double": lambda: v2.Compose([v2.Resize(33), v2.ToImage(), v2.ToDtype(torch.float64, True)]),
    "weights": lambda: __import__("torchvision").models.ResNet50_Weights.IMAGENET1K_V2.transforms(),
    "tensors": lambda: v2.Compose([
        v2.ToImage(), v2.RandomResizedCrop(40, interpolation=BICUBIC), v2.RandomHorizontalFlip(),
        v2.Pad(3, 50), v2.Resize(30), v2.ToDtype(torch.float32, True), v2.Normalize(**NORMALIZING),
    ]),
}  # fmt: skip


@pytest.mark.parametrize("name", ENDINGS)
def test_every_kind_of_result_and_input(home, name):
    original = ENDINGS[name]()
    fast = check(original, home, 6)
    for seed in range(6):
        array = photograph(seed)
        tensor = torch.from_numpy(array).permute(2, 0, 1)
        assert_equal_draws(fast, original, home, seed, array, array)
        for given in tensor, tensor.contiguous(), tensor / 255:
            assert_equal_draws(fast, original, home, seed, given.to(home), given)


def test_a_sample_with_a_mask_is_the_original_s():
    from torchvision import tv_tensors

    original = v2.Compose([v2.RandomResizedCrop(20), v2.ToImage()])
    sample = Image.fromarray(photograph(0)), tv_tensors.Mask(photograph(0)[..., 0])
    made, expected = (
        seeded(3, each, *sample)[0] for each in (trilobe.accelerate(original), original)
    )
    assert all(torch.equal(*pair) for pair in zip(made, expected, strict=True))


def test_a_list_is_its_images_one_by_one(home, tmp_path):
    original = timm_transform()
    fast, images = trilobe.accelerate(original, home), [photograph(seed) for seed in range(6)]
    (path := tmp_path / "in.png").write_bytes(encoded(images[1]))
    given = [encoded(images[0]), path, str(path), Image.fromarray(images[3]).convert("RGB")]
    given += [torch.frombuffer(bytearray(encoded(images[4])), dtype=torch.uint8)]
    expected = [original(Image.fromarray(images[index])) for index in (0, 1, 1, 3, 4)]
    assert torch.equal(fast(given).cpu(), torch.stack(expected))
    ragged = trilobe.accelerate(v1.PILToTensor(), home)(given[:2])
    assert [tuple(each.shape[1:]) for each in ragged] == [image.shape[:2] for image in images[:2]]
    with pytest.raises(FileNotFoundError):
        fast([path, tmp_path / "absent.jpg"])
    with pytest.raises(OSError, match="truncated"):
        fast([encoded(images[0], "jpeg")[:900]])


def test_a_long_list_keeps_its_order(device, request):
    """On a GPU it runs in parts, on another thread."""
    if device == "cuda":
        request.getfixturevalue("cuda_torch")
    erasing = v1.RandomErasing(1, (0.2, 0.2), (1, 1), value=0)
    fast = trilobe.accelerate(v1.Compose([v1.PILToTensor(), erasing]), device)
    levels = [1 + index % 255 for index in range(500)]
    files = [encoded(np.full((10, 10, 3), level, "u1")) for level in levels]
    batch = fast(files).cpu().flatten(1)
    assert batch.amax(1).tolist() == levels
    assert (batch == 0).sum(1).tolist() == [3 * 16] * 500
    with pytest.raises(OSError, match="truncated"):
        fast([*files, files[0][:45], *files])


@pytest.mark.parametrize("name", ["v1", "v2", "timm"])
def test_a_list_draws_from_the_original_s_distribution(home, name):
    from scipy.stats import ks_2samp

    if name == "timm":
        original = timm_transform(input_size=8, is_training=True, auto_augment="rand-m9-mstd0.5")
    else:
        t = {"v1": v1, "v2": v2}[name]
        flips = t.RandomHorizontalFlip(0.3), t.RandomVerticalFlip(0.6)
        original = t.Compose(
            [
                t.RandomResizedCrop(8, (0.3, 1)),
                *flips,
                t.ColorJitter(0.2, 0.3, 0.4, 0.1),
                t.PILToTensor(),
            ]
        )
    # A pixel's colour tells where it came from. So wide an image often gets the last resort.
    x, y = np.meshgrid(np.arange(250), np.arange(80))
    image = Image.fromarray(np.dstack((x, 3 * y, x // 2 + y)).astype("u1"))
    fast, count = trilobe.accelerate(original, home), 3000
    made, _ = seeded(1, fast, [image] * count)
    assert torch.equal(made, seeded(1, fast, [image] * count)[0])
    assert not torch.equal(made, seeded(2, fast, [image] * count)[0])
    expected, _ = seeded(3, lambda: torch.stack([original(image) for _ in range(count)]))

    def measures(batch):
        first, last = (batch.cpu().float()[:, :2, at, at].T for at in (0, -1))
        return *first, *last, *(last - first)

    for ours, theirs in zip(measures(made), measures(expected), strict=True):
        with warnings.catch_warnings(action="ignore"):
            assert ks_2samp(ours, theirs).pvalue > 1e-3


def test_making_one_leaves_the_generators(home):
    original = timm_transform(
        is_training=True, auto_augment="rand-m9", re_prob=0.5, re_mode="pixel"
    )
    assert seeded(5, trilobe.accelerate, original, home)[1] == seeded(5, int)[1]


def test_what_is_unknown_is_named():
    class Mine(v1.Resize): ...

    hooked = v1.Resize(9)
    hooked.register_forward_hook(lambda *_: None)
    for stage, name in (
        (Mine(9), "Mine"),
        (v1.Lambda(abs), "Lambda"),
        (abs, "abs"),
        (v1.RandomApply([v2.ElasticTransform()]), "ElasticTransform"),
        (v2.Pad(1, {Image.Image: 3}), "fill"),
        (hooked, "hook"),
    ):
        with pytest.raises(ValueError, match=name):
            trilobe.accelerate(v1.Compose([stage, v1.ToTensor()]))


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_in_a_data_loader(home, run_script, start):
    script = """
        import io, sys, torch, trilobe
        from PIL import Image
        from torch.utils.data import DataLoader
        from torchvision import transforms as t

        if __name__ == "__main__":
            home, start = sys.argv[1:]
            original = t.Compose([t.Resize(40), t.CenterCrop(32), t.ToTensor()])
            fast = trilobe.accelerate(original, home)
            images = (torch.randint(256, (3, 50 + i, 70), dtype=torch.uint8) for i in range(12))
            files = [trilobe.encode(image, "jpeg") for image in images]
            on_gpu = home == "cuda"
            loader = DataLoader(
                files, 4, num_workers=2, multiprocessing_context=start,
                collate_fn=list if on_gpu else fast,
            )
            made = torch.cat([fast(batch) if on_gpu else batch for batch in loader])
            expected = torch.stack([original(Image.open(io.BytesIO(file))) for file in files])
            print(made.device.type, torch.equal(made.cpu(), expected))
    """
    assert run_script(script, home, start) == f"{home} True"


def test_it_can_be_pickled():
    original = timm_transform(is_training=True, auto_augment="rand-m9")
    fast, image = (
        pickle.loads(pickle.dumps(trilobe.accelerate(original))),
        Image.fromarray(photograph(1)),
    )
    assert_equal_draws(fast, original, "cpu", 0, image, image)


def test_the_example_trains_from_bytes(home, run_script, tmp_path):
    pytest.importorskip("timm", reason="timm is not installed")
    for index in range(24):
        (folder := tmp_path / "photos" / str(index % 2)).mkdir(parents=True, exist_ok=True)
        (folder / f"{index}.jpg").write_bytes(encoded(photograph(index), "jpeg"))
    source = (Path(__file__).parents[2] / "examples" / "train_from_jpeg.py").read_text()
    losses = [
        float(line.split()[-1])
        for line in run_script(source, tmp_path / "photos", home).splitlines()
    ]
    assert len(losses) == 3 and np.isfinite(losses).all()
