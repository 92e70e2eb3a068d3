"""Functions and pipelines: Python's values mean what the command's text does."""

import copy
import inspect
import pickle
import shlex
import subprocess
import typing

import numpy as np
import pytest
import trilobe
from pictures import assert_same, encoded, noise, resized
from PIL import Image
from trilobe import Pipeline, _core

PIXELS = noise(37, 51, 3)
STEPS = dict(_core.steps())

# A step's main value and keywords, and the command's text for them.
CALLS = [
    ("resize", (20, None), {}, "20x"),
    ("resize", np.array([20, 9]), {"filter": "box", "light": 2.2}, "20x9,filter=box,light=2.2"),
    ("resize", "50%", {"filter": None}, "50%"),
    ("resize", [90, 90], {"fit": "inside", "enlarge": False}, "90x90,fit=inside,enlarge=no"),
    ("resize", (30, 30), {"fit": "pad", "fill": (255, 0, 16)}, "30x30,fit=pad,fill=#ff0010"),
    ("resize", (9, 9), {"region": (0.5, 1, 20, 30.25)}, "9x9,region=0.5:1:20:30.25"),
    ("thumbnail", (16, 16), {"fit": "cover"}, "16x16,fit=cover"),
    ("crop", (10, 12), {"at": (-3, 4), "fill": 128}, "10x12-3+4,fill=#808080"),
    ("crop", (10, 12), {"center": "even"}, "10x12,center=even"),
    ("flip", "vertical", {}, "vertical"),
    ("rotate", np.float32(-1.5), {"canvas": "same", "fill": "red"}, "-1.5,canvas=same,fill=red"),
    ("rotate", 1e-7, {"filter": Image.Resampling.NEAREST}, "0.0000001,filter=nearest"),
    ("affine", np.array([[1, 0.5, 2], [0, 1, 3]]), {"size": (9, 8)}, "1:0.5:2:0:1:3,size=9x8"),
    ("gray", "average", {}, "average"),
    ("convolve", "sobel-x", {"offset": 128}, "sobel-x,offset=128"),
    ("convolve", np.array([[1, 2, 4]]), {"edge": "wrap"}, "1 2 4,edge=wrap"),
    ("convolve", [[0.25], [0.5], [0.25]], {"divisor": 2}, "0.25;0.5;0.25,divisor=2"),
    ("box-blur", 3, {}, "3"),
    ("blur", 1.5, {"edge": "clamp"}, "1.5,edge=clamp"),
    ("sharpen", 1, {"amount": 0.5, "threshold": 3}, "1,amount=0.5,threshold=3"),
    ("threshold", "sauvola", {"window": 7, "invert": True}, "sauvola,window=7,invert=yes"),
    ("threshold", "40%", {}, "40%"),
    ("convert", "rgba:float", {}, "rgba:float"),
    ("flatten", (1, 2, 3), {}, "#010203"),
    ("normalize", "clip", {"layout": "hwc"}, "clip,layout=hwc"),
]


@pytest.mark.parametrize(("step", "value", "keys", "text"), CALLS)
def test_a_step_is_the_command_s(command, tmp_path, step, value, keys, text):
    arguments = [command, "-", "-o", tmp_path / "out.npy", f"--{step}={text}"]
    subprocess.run(arguments, input=encoded(PIXELS), check=True)
    expected, name = np.load(tmp_path / "out.npy"), step.replace("-", "_")
    assert_same(getattr(trilobe, name)(PIXELS, value, **keys), expected)
    steps = getattr(Pipeline(), name)(value, **keys)
    parsed = Pipeline.parse(f"--{step}={shlex.quote(text)}")
    for each in steps, parsed, pickle.loads(pickle.dumps(steps)), eval(repr(steps)):
        assert_same(each(PIXELS), expected)


def keywords_of(function):
    """With their hints."""
    hints = typing.get_type_hints(function)
    return typing.get_type_hints(typing.get_args(hints["keys"])[0]) if "keys" in hints else {}


def choices_in(hint):
    if typing.get_origin(hint) is typing.Literal:
        return set(typing.get_args(hint))
    return set().union(*map(choices_in, typing.get_args(hint)))


@pytest.mark.parametrize("step", sorted(STEPS.keys() - {"kernel"}))
def test_hints_follow_the_library_s_table(step):
    name = step.replace("-", "_")
    hints = keywords_of(getattr(Pipeline, name))
    assert hints.keys() == {key for key, _ in STEPS[step]}
    assert hints.keys() | {"out", "device"} <= keywords_of(getattr(trilobe, name)).keys()
    for key, values in STEPS[step]:
        choices = {value.strip() for value in values.split("|") if value.islower()}
        if "|" in values and choices != {"yes", "no"}:
            assert choices <= choices_in(hints[key]) <= choices | {"lanczos"}, key


def test_all_that_is_public_has_a_docstring():
    methods = [value for name, value in inspect.getmembers(Pipeline) if not name.startswith("_")]
    public = [getattr(trilobe, name) for name in trilobe.__all__]
    assert [each for each in public + methods if not each.__doc__] == []


def test_a_pipeline_never_changes():
    shrink = Pipeline().resize((8, 6))
    flipped = shrink.flip("vertical")
    with pytest.raises(ValueError, match="blur"):
        shrink.blur(-1)
    assert_same(shrink(PIXELS), resized(PIXELS, (8, 6)))
    assert_same(copy.deepcopy(flipped)(PIXELS), resized(PIXELS, (8, 6))[::-1])


def test_a_call_s_options_override_the_pipeline_s():
    steps = pickle.loads(pickle.dumps(Pipeline.parse("--flip horizontal", to="pillow")))
    assert isinstance(steps(PIXELS), Image.Image)
    assert_same(steps(PIXELS, to="numpy"), PIXELS[:, ::-1])


def test_values_that_change_are_read_again(tmp_path):
    path, size = tmp_path / "a, b.txt", np.array([8, 6])
    for text, shift in ("1 0 0", -1), ("0 0 1", 1):
        path.write_text(text)
        for mask in path, f"@{path}":
            assert_same(trilobe.convolve(PIXELS, mask, edge="wrap"), np.roll(PIXELS, shift, 1))
        size += 1
        assert trilobe.resize(PIXELS, size).shape[1::-1] == tuple(size)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: trilobe.resize(PIXELS, 224), TypeError, r"\(width, height\)"),
        (lambda: trilobe.resize(PIXELS, (2.5, 3)), TypeError, "whole number"),
        (lambda: trilobe.resize(PIXELS, (0, 3)), ValueError, "at least 1"),
        (lambda: trilobe.resize(PIXELS, (None, None)), ValueError, "resize"),
        (lambda: trilobe.resize(PIXELS, (10**30, 3)), ValueError, "resize"),
        (lambda: trilobe.resize(PIXELS, (2, 3), filter="cubic"), ValueError, "bicubic"),
        (lambda: trilobe.resize(PIXELS, (2, 3), filter="box,fit=pad"), ValueError, "filter"),
        (lambda: trilobe.resize(PIXELS, (2, 3), fliter="box"), TypeError, "fliter"),
        (lambda: trilobe.resize(PIXELS, (2, 3), device="tpu"), ValueError, "no device"),
        (lambda: trilobe.resize(PIXELS, (2, 3), device=0), TypeError, "device"),
        (lambda: trilobe.resize(PIXELS, (2, 3), device="cuda:999"), OSError, "cuda|NVIDIA"),
        (lambda: trilobe.resize(PIXELS, (2, 3), layout="whc"), ValueError, "layout"),
        (lambda: trilobe.rotate(PIXELS, float("nan")), ValueError, "rotate"),
        (lambda: trilobe.rotate(PIXELS, 5, fill=(300, 0, 0)), ValueError, "0 to 255"),
        (lambda: trilobe.blur(PIXELS, None), TypeError, "number"),
        (lambda: trilobe.crop(PIXELS, (99, 99)), ValueError, "fill"),
        (lambda: trilobe.convolve(PIXELS, [[1, 1], [1, 1]]), ValueError, "odd"),
        (lambda: trilobe.convolve(PIXELS, [1, 1, 1]), TypeError, "rows"),
        (lambda: trilobe.affine(PIXELS, [0] * 6), ValueError, "affine"),
        (lambda: trilobe.normalize(PIXELS), ValueError, "normalize"),
        (lambda: trilobe.set_threads(0), ValueError, "threads"),
        (lambda: Pipeline.parse("--enlarge 2"), ValueError, "enlarge"),
        (lambda: Pipeline.parse(["--gray"]), TypeError, "text"),
        (lambda: Pipeline(colour=1), TypeError, "no option 'colour'"),
        (lambda: Pipeline(decode="tpu"), ValueError, "cpu"),
    ],
)
def test_wrong_arguments(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_explain():
    text = Pipeline.parse("--resize 8x6 --normalize clip").explain(PIXELS, device="cpu")
    assert "device: cpu" in text


def test_devices_and_version(command):
    cpu, *others = trilobe.devices()
    assert (cpu.name, cpu.problem, cpu.is_gpu) == ("cpu", None, False)
    assert {each.name.partition(":")[0] for each in others} == {"cuda", "opencl"}
    assert trilobe.__version__ in subprocess.check_output([command, "--version"], text=True)


def test_a_kernel_of_one_s_own(opencl, tmp_path):
    source = """__kernel void add(__global const uchar *from, __global uchar *to, int w, int n) {
        const int at = get_global_id(1) * w + get_global_id(0);
        to[at] = from[at] + n * TIMES;
    }"""
    (path := tmp_path / "add.cl").write_text(source)
    gray, keys = noise(9, 11), {"define": ["TIMES=2"], "w": "$width", "n": 3}
    assert_same(trilobe.kernel(gray, f"{path}:add", device=opencl, **keys), gray + 6)
    steps = pickle.loads(pickle.dumps(Pipeline().kernel("add", source=source, **keys)))
    assert_same(steps(gray, device=opencl), gray + 6)


def test_kernels_that_share_a_buffer(opencl, tmp_path):
    source = """__kernel void keep(__global const uchar *other, __global int *kept) {
        const int at = get_global_id(1) * 11 + get_global_id(0);
        kept[at] = other[at];
    }
    __kernel void add(__global uchar *all, __global const int *kept) {
        all[get_global_id(0)] += kept[get_global_id(0)];
    }"""
    trilobe.write(path := tmp_path / "other.png", other := noise(9, 11, seed=1))
    steps = Pipeline(device=opencl)
    steps = steps.kernel("keep", source=source, other=path, kept="buffer:k:99", global_=(11, 9))
    steps = steps.kernel("add", source=source, kept="buffer:k", global_=99, local=11)
    images = [noise(9, 11, seed=seed) for seed in range(3)]
    for made, image in zip(steps(images), images, strict=True):
        assert_same(made, image + other)
