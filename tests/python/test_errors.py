"""Wrong steps and wrong images get an error that says what is wrong."""

import library
import numpy as np
import pytest
from library import TrilobeError, bind, run, shared_context, wrap
from samples import assert_same, noise

RGBA = noise(np.random.default_rng(0), 20, 30, 4)


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ("--resise 10x10", "resise.*resize"),
        ("--resize", "--resize.*value"),
        ("--resize 0x10", "--resize"),
        ("--resize -5x10", "--resize"),
        ("--resize 10", "write 10x"),
        ("--resize 10,20", "--resize"),
        ("--resize x", "no size"),
        ("--resize 0%", "above 0"),
        ("--resize nan%", "--resize"),
        ("--resize 99999999999999999999x1", "--resize"),
        ("--resize 10x10,filter=cubic", "filter.*bicubic"),
        ("--resize 10x10,fitler=box", "fitler.*filter"),
        ("--resize 10x10,filter=box,filter=box", "filter.*twice"),
        ("--resize 10x,fit=cover", "both sides"),
        ("--resize 10x10,region=0:0:31:20", "past the 30x20 image"),
        ("--resize 10x10,region=5:0:5:20", "X0 < X1"),
        ("--resize 10x10,light=0", "light"),
        ("--resize 10x10,match=torchvision,filter=box", "only the filters"),
        ("--rotate inf", "angle"),
        ("--rotate 5,fill=blurple", "blurple"),
        ("--affine 1:2:0:2:4:0", "singular"),
        ("--affine 1:0:0", "six numbers"),
        ("--crop 31x20", "past the 30x20 image.*fill"),
        ("--flip diagonal", "horizontal"),
        ("--gray average", "--gray=average"),
        ("--convolve sharpen", "no mask 'sharpen'"),
        ("--convolve '1 2;3 4'", "odd"),
        ("--convolve lowpass5,divisor=0", "divisor"),
        ("--box-blur 2001", "2000"),
        ("--box-blur 1.5", "whole"),
        ("--blur 501", "500"),
        ("--blur -1", "--blur"),
        ("--threshold sauvola,window=24", "odd"),
        ("--threshold sauvola,window=4003", "4001"),
        ("--convert rgba:unorm565", "unorm565"),
        ("--convert cmyk", "cmyk"),
        ("--normalize imagenet", "alpha.*--convert rgb"),
        ("--normalize mean=1:2", "4 channels.*not 2"),
        ("--normalize std=0", "std"),
        ("--convolve '1 2 1", "quote"),
        ("--convolve 2e9", "1e9"),
        ("--resize 10x10,light=5.1", "0.2 to 5"),
        ("--resize 10x10,fill=red", "fit=pad"),
        ("--rotate 5,edge=clamp,fill=red", "edge=fill"),
        ("--affine 1:0:7e7:0:1:0", "67108864 pixels"),
        ("--affine 1:0:0:0:1:0,size=9", "WxH"),
        ("--crop 5x5+1", r"WxH\+X\+Y"),
        ("--flatten=#ff000080", "opaque"),
        ("--threshold dark", "otsu or sauvola"),
        ("--threshold 101%", "0 to 100"),
        ("--threshold otsu,k=1", "sauvola only"),
        ("--normalize type=half", "needs a value"),
        ("--convert float", "is a type"),
        ("--srgb=yes", "no value"),
    ],
)
def test_wrong_steps(steps, words):
    with pytest.raises(TrilobeError, match=words) as caught:
        run(steps, RGBA)
    assert caught.value.status == library.ARGUMENT
    assert "\n" not in str(caught.value)


def run_into(steps, source, destination, context=None):
    context = context or shared_context("cpu")
    bind(context, library.Pipeline(steps), wrap(source), wrap(destination))()


@pytest.mark.parametrize(
    "steps", ["--resize 16777217x1 --crop 1x1", "--resize 40000x40000 --resize 1x1"]
)
def test_every_step_is_held_to_the_limits(steps):
    with pytest.raises(TrilobeError) as caught:
        run_into(steps, RGBA, RGBA[:1, :1].copy())
    assert caught.value.status in (library.LIMIT, library.ARGUMENT)


def test_the_pixel_limit_covers_the_image_between_the_passes():
    small = library.Context(max_pixels=700)
    assert run("--resize 35x20", RGBA, small).shape == (20, 35, 4)
    with pytest.raises(TrilobeError, match="between its two passes") as caught:
        run("--resize 100x2,match=pillow12", RGBA, small)
    assert caught.value.status == library.LIMIT


@pytest.mark.parametrize(
    ("destination", "words"),
    [
        (np.zeros((10, 16, 4), np.uint8), ["16x10", "15x10"]),
        (np.zeros((10, 15, 3), np.uint8), ["rgb:unorm8", "rgba:unorm8"]),
        (np.zeros((10, 15, 4), np.float32), ["rgba:float", "rgba:unorm8"]),
    ],
)
def test_a_wrong_destination_gives_both(device, destination, words):
    with pytest.raises(TrilobeError) as caught:
        run_into("--resize 50%", RGBA, destination, shared_context(device))
    assert all(word in str(caught.value) for word in words)
    assert not destination.any()


@pytest.mark.parametrize(
    ("steps", "source", "destination"),
    [
        ("--blur 1", np.s_[:], np.s_[:]),
        ("--flip horizontal", np.s_[:], np.s_[:]),
        ("--threshold 9", np.s_[:-1], np.s_[1:]),
        ("--threshold 9", np.s_[:], np.s_[::-1]),
    ],
)
def test_overlap_is_refused(steps, source, destination):
    gray = RGBA[..., 0].copy()
    with pytest.raises(TrilobeError, match="overlap"):
        run_into(steps, gray[source], gray[destination])
    assert_same(gray, RGBA[..., 0])


def test_point_steps_work_exactly_in_place(device):
    gray = RGBA[..., 0].copy()
    run_into("--threshold 99", gray, gray, shared_context(device))
    assert_same(gray, (RGBA[..., 0] >= 99) * 255)


def test_two_halves_of_one_image_do_not_overlap():
    pixels = RGBA.copy()
    run_into("--flip horizontal", pixels[:, :15], pixels[:, 15:])
    assert_same(pixels[:, 15:], RGBA[:, 14::-1])


def test_a_destination_whose_pixels_share_memory_is_refused():
    with pytest.raises(TrilobeError):
        run_into("--blur 1", RGBA, np.broadcast_to(RGBA[:1].copy(), RGBA.shape))
