"""Stand-ins for transformers' processors, against the installed originals."""

import base64
import copy
import io
import json
import pickle
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pytest
import trilobe
from models import MODELS, processor_of, square
from pictures import encoded, noise, smooth
from PIL import Image

transformers = pytest.importorskip("transformers", reason="transformers is not installed")
torch = pytest.importorskip("torch", reason="PyTorch is not installed")

CHECKPOINTS = (
    "google/vit-base-patch16-224",
    "facebook/dinov2-small",
    "facebook/detr-resnet-50",
    "microsoft/resnet-50",
    "facebook/sam-vit-base",
    "HuggingFaceTB/SmolVLM-256M-Instruct",
)


def processor(model, backend="", **more):
    return processor_of(model, backend, **more) or pytest.skip(f"{model} has no Pillow back end")


def assert_alike(ours, theirs, home="cpu", tolerance=0):
    if isinstance(theirs, Mapping):
        assert type(ours) is type(theirs)
        assert list(ours) == list(theirs)
        for key in theirs:
            assert_alike(ours[key], theirs[key], home, tolerance)
    elif isinstance(theirs, list | tuple):
        assert isinstance(ours, list if isinstance(theirs, list) else tuple)
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair, home, tolerance)
    elif isinstance(theirs, torch.Tensor):
        assert (ours.device.type, ours.dtype, ours.shape) == (home, theirs.dtype, theirs.shape)
        assert (ours.cpu().double() - theirs).abs().max() <= tolerance
    elif isinstance(theirs, np.ndarray):
        np.testing.assert_allclose(ours, theirs, 0, tolerance, strict=True)
    else:
        assert ours == theirs


def photograph(random, longest=700):
    width, height = random.integers(20, longest, 2)
    return smooth(height, width) // 2 + noise(height, width, 3) // 2


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def files(random):
    rgba = np.dstack((pixels := photograph(random), noise(*pixels.shape[:2])))
    return [
        encoded(photograph(random), "jpeg"),
        encoded(photograph(random), "jpeg", "L"),
        encoded(photograph(random), "jpeg", "CMYK"),
        encoded(photograph(random), "jpeg", exif=turned(int(random.integers(2, 9)))),
        encoded(photograph(random), "png", "P"),
        encoded(rgba, "png"),
    ]


def outcome(function, *arguments, **keys):
    try:
        return function(*arguments, **keys)
    except (ValueError, RuntimeError) as error:
        return type(error)


@pytest.mark.parametrize("backend", ["", "Pil"])
@pytest.mark.parametrize("model", MODELS)
def test_a_family_equals_its_original(home, tmp_path, model, backend):
    original = processor(model, backend)
    fast = trilobe.accelerate(original, home)
    random = np.random.default_rng(list((model + backend).encode()))
    tolerance = 1e-5 if model == "dinov3" else 0
    contents = files(random)
    paths = [tmp_path / str(index) for index in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)

    def compare(ours, theirs=None, **keys):
        expected = outcome(original, ours if theirs is None else theirs, **keys)
        assert_alike(outcome(fast, ours, **keys), expected, home, tolerance)
        return expected

    mixed = [*contents[:4], *paths[4:]]
    assert "pixel_values" in compare(mixed, list(map(str, paths)), return_tensors="pt")
    for content in contents[1:]:
        compare(Image.open(io.BytesIO(content)), return_tensors="pt")
    large, small = (Image.fromarray(photograph(random, longest)) for longest in (2200, 90))
    compare([[large, small], [small]], return_tensors="pt")
    compare([small, small.rotate(90, expand=True)])
    array = photograph(random)
    compare(array, return_tensors="np")
    tensor = torch.from_numpy(array).permute(2, 0, 1).contiguous()
    compare(tensor.to(home), tensor, return_tensors="pt")


@pytest.mark.parametrize("backend", ["", "Pil"])
@pytest.mark.parametrize(
    ("model", "keys"),
    [
        ("clip", {"do_center_crop": False, "size": {"shortest_edge": 50}}),
        ("clip", {"do_rescale": False, "do_normalize": False}),
        ("clip", {"resample": 0, "image_mean": 0.3, "image_std": [1.0, 2.0, 3.0]}),
        ("clip", {"resample": 1, "do_normalize": False}),
        ("detr", {"pad_size": square(1400)}),
        ("detr", {"pad_size": square(100)}),
        ("llava-next", {"do_pad": False}),
        ("qwen2-vl", {"do_resize": False}),
        ("qwen2-vl", {"do_rescale": False, "do_normalize": False, "temporal_patch_size": 1}),
        ("siglip2", {"max_num_patches": 100}),
    ],
)
def test_settings_of_a_call(model, backend, keys):
    original = processor(model, backend)
    fast = trilobe.accelerate(original)
    for images in [noise(56, 84, 3), noise(280, 112, 3)], [noise(50, 61, 3)]:
        for tensors in None, "pt":
            expected = outcome(original, images, return_tensors=tensors, **keys)
            assert_alike(outcome(fast, images, return_tensors=tensors, **keys), expected)


@pytest.mark.parametrize("backend", ["", "Pil"])
def test_what_is_left_to_the_original(home, backend):
    image, box = noise(90, 120, 3), {"bbox": [5, 6, 40, 30], "category_id": 1, "area": 1200}
    calls = [
        ("detr", {"images": image, "annotations": {"image_id": 0, "annotations": [box]}}),
        ("sam", {"images": image, "segmentation_maps": noise(90, 120) // 100}),
        ("clip", {"images": image.astype("f4") / 255, "do_rescale": False}),
    ]
    for model, call in calls:
        original = processor(model, backend)
        made = trilobe.accelerate(original, home)(**call, return_tensors="pt")
        assert_alike(made, original(**call, return_tensors="pt"), home)


@pytest.mark.parametrize("backend", ["", "Pil"])
def test_files_are_read_as_the_original_s_loader_does(backend):
    pixels = smooth(60, 90)
    xmp = b'<x:xmpmeta><rdf:Description tiff:Orientation="6"/></x:xmpmeta>'
    damaged = bytearray(encoded(pixels, "jpeg"))
    damaged[-300:-290] = b"\xff\xd3" * 5
    original = processor("clip", backend)
    fast = trilobe.accelerate(original)
    for content in (
        encoded(pixels, "jpeg", xmp=xmp),
        encoded(pixels, "png", exif=turned(6)),
        encoded(pixels, "png", "P", transparency=3),
        encoded(pixels, "webp"),
        bytes(damaged),
    ):
        text = base64.b64encode(content).decode()
        for given in content, text:
            assert_alike(outcome(fast, given), outcome(original, text))


def test_it_is_still_the_processor(tmp_path):
    original = processor("detr")
    fast, image = trilobe.accelerate(original), noise(40, 60, 3)
    assert isinstance(fast, type(original))
    assert fast.to_dict() == original.to_dict()
    fast.save_pretrained(tmp_path)
    assert type(transformers.AutoImageProcessor.from_pretrained(tmp_path)) is type(original)
    torch.manual_seed(0)
    outputs = transformers.utils.ModelOutput(
        logits=torch.randn(1, 5, 4), pred_boxes=torch.rand(1, 5, 4)
    )
    found = [
        each.post_process_object_detection(outputs, 0.1, [(40, 60)]) for each in (fast, original)
    ]
    assert_alike(*found)
    fast.size = original.size = {"height": 30, "width": 20}
    for each in (
        fast,
        pickle.loads(pickle.dumps(fast)),
        copy.deepcopy(fast),
        trilobe.accelerate(fast),
    ):
        assert_alike(each(encoded(image)), original(image))


def tokenizer_with(*tokens, **named):
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = Tokenizer(models.WordLevel({"<unk>": 0, "<s>": 1, "</s>": 2}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    made = transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, unk_token="<unk>", bos_token="<s>", eos_token="</s>", **named
    )
    made.add_special_tokens({"additional_special_tokens": list(tokens)})
    return made


def whole_processor(model):
    if model == "qwen2-vl":
        tokenizer = tokenizer_with("<|image_pad|>", "<|video_pad|>")
        videos = transformers.Qwen2VLVideoProcessor()
        return transformers.Qwen2VLProcessor(processor(model), tokenizer, videos), "<|image_pad|>"
    if model == "llava-next":
        parts = processor(model), tokenizer_with("<image>")
        return transformers.LlavaNextProcessor(*parts, patch_size=14), "<image>"
    return transformers.Idefics3Processor(processor(model), tokenizer_with("<image>")), "<image>"


@pytest.mark.parametrize("model", ["qwen2-vl", "llava-next", "idefics3"])
def test_a_whole_processor(home, tmp_path, model):
    original, token = whole_processor(model)
    fast = pickle.loads(pickle.dumps(trilobe.accelerate(original, home)))
    assert type(original.image_processor) is not type(fast.image_processor)
    (path := tmp_path / "in.jpg").write_bytes(encoded(smooth(300, 451), "jpeg"))
    keys = {"text": [f"what is {token}"], "return_tensors": "pt"}
    expected = original(images=[str(path)], **keys)
    for given in str(path), path.read_bytes(), Image.open(path):
        assert_alike(fast(images=[given], **keys), expected, home)


@pytest.mark.parametrize("backend", ["torchvision", "pil"])
@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_real_checkpoint(name, backend):
    try:
        original = transformers.AutoImageProcessor.from_pretrained(name, backend=backend)
    except OSError:
        pytest.skip(f"{name} cannot be downloaded")
    images = [Image.fromarray(photograph(np.random.default_rng(seed))) for seed in range(3)]
    made = trilobe.accelerate(original)(images, return_tensors="pt")
    assert_alike(made, original(images, return_tensors="pt"))


def test_the_example_gets_the_original_s_logits(home, run_script, tmp_path):
    try:
        transformers.utils.cached_file("microsoft/resnet-50", "model.safetensors")
    except OSError:
        pytest.skip("microsoft/resnet-50 cannot be downloaded")
    (path := tmp_path / "in.jpg").write_bytes(encoded(smooth(300, 451), "jpeg"))
    source = (Path(__file__).parents[2] / "examples" / "classify.py").read_text()
    assert run_script(source, path, home).endswith("the original's logits: True")


def test_sam_s_prompts(home):
    original = transformers.SamProcessor(processor("sam"))
    keys = {"images": noise(90, 120, 3), "input_points": [[[30, 40]]], "return_tensors": "pt"}
    assert_alike(trilobe.accelerate(original, home)(**keys), original(**keys), home)


@pytest.mark.usefixtures("cuda_torch")
def test_no_request_waits_for_the_compiler(run_script, tmp_path):
    script = """
        import os, pathlib, sys
        import numpy as np, trilobe
        from PIL import Image
        from torchvision.transforms import v2

        sys.path.insert(0, sys.argv[1])
        from models import processor_of
        from pictures import encoded, smooth

        def programs():
            return len(list(pathlib.Path(os.environ["TRILOBE_CACHE_DIR"]).rglob("*")))

        random, exif, files = np.random.default_rng(0), Image.Exif(), []
        for index in range(40):
            exif[0x0112] = index % 8 + 1
            pixels = smooth(*np.exp(random.uniform(4, 8, 2)).astype(int))
            files.append(encoded(pixels, "jpeg", "RGB" if index % 7 else "L", exif=exif))
        augmenting = [v2.RandomResizedCrop(224), v2.RandAugment(), v2.PILToTensor()]
        for original in processor_of("qwen2-vl"), v2.Compose(augmenting):
            fast = trilobe.accelerate(original, "cuda")
            compiled = programs()
            for index, file in enumerate(files):
                fast(file), fast(files[index : index + 5])
            print(compiled > 0, programs() - compiled)
    """
    printed = run_script(script, Path(__file__).parent, TRILOBE_CACHE_DIR=str(tmp_path / "cache"))
    assert printed.split() == ["True", "0"] * 2


def test_what_is_unknown_is_named(monkeypatch):
    class Mine(transformers.CLIPImageProcessor): ...

    patched = processor("clip")
    patched.resize = lambda image, **_: image
    unknown = [
        (Mine(), "Mine"),
        (transformers.DonutImageProcessor(), "Donut"),
        (patched, "resize"),
        (processor("idefics3", do_pad=False), "do_pad"),
        (json.loads, "function"),
    ]
    for original, name in unknown:
        with pytest.raises(ValueError, match=name):
            trilobe.accelerate(original)
    settings = transformers.CLIPImageProcessor.valid_kwargs.__annotations__
    monkeypatch.setitem(settings, "do_dither", bool | None)
    with pytest.raises(ValueError, match="do_dither"):
        trilobe.accelerate(processor("clip", do_dither=True))


def test_a_release_that_changes_its_numbers_is_noticed(monkeypatch):
    cls = transformers.ViTImageProcessor
    real = cls._preprocess
    monkeypatch.setattr(
        cls, "_preprocess", lambda self, images, **keys: real(self, [images[0].flip(-1)], **keys)
    )
    with pytest.raises(ValueError, match="does not equal this ViTImageProcessor: pixel_values"):
        trilobe.accelerate(cls())
