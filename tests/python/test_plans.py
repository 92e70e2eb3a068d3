"""What the planner makes of steps, read from --explain."""

import re
import subprocess

import numpy as np
import pytest


@pytest.fixture
def explain(trilobe_command, tmp_path):
    np.save(tmp_path / "in.npy", np.zeros((1080, 1920, 3), np.uint8))

    def plan(*steps, device="cpu"):
        files = [tmp_path / "in.npy", "-o", tmp_path / "out.npy"]
        command = [trilobe_command, *files, *steps, "--explain", "--device", device]
        text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        assert not (tmp_path / "out.npy").exists()
        return text

    return plan


def count(pattern, text):
    return len(re.findall(pattern, text, re.MULTILINE))


EDGES = ["--gray=average", "--convolve", "lowpass5", "--convolve", "highpass5"]
CLIP = ["--resize", "224x224,fit=cover,filter=bicubic", "--normalize", "clip"]


@pytest.mark.parametrize("steps", [EDGES, CLIP])
def test_chains_are_one_pass_and_one_kernel(explain, device, steps):
    text = explain(*steps, device=device)
    assert count(r"^pass \d+: \d+ stages, fused", text) == count("^pass", text) == 1
    assert "whole image" not in text
    if device != "cpu":
        assert count(r"^\s*kernel", text) == 1


def test_no_fuse_runs_each_step_by_itself(explain):
    assert count("^pass", explain(*EDGES, "--no-fuse")) == 3


def test_cover_reads_and_computes_only_what_it_keeps(explain):
    text = explain(*CLIP)
    assert 1080 < int(re.search(r"reads only (\d+)x1080", text)[1]) < 1080 + 50
    assert re.search(r"resample .* -> 224x224", text)


@pytest.mark.parametrize(
    ("mask", "form"),
    [
        ("lowpass5", "exact, constant"),
        ("highpass5", "constant but for its middle"),
        ("sobel-x", "exact, separable"),
        ("0.1 0.2 0.1;0.2 0.4 0.2;0.1 0.2 0.1", "separable"),
    ],
)
def test_special_masks_are_noticed(explain, mask, form):
    assert form in explain("--convolve", mask)


@pytest.mark.parametrize(
    "step", [("--rotate", "-1.5"), ("--threshold", "otsu"), ("--flip", "vertical")]
)
def test_whole_images_are_named(explain, step):
    assert (
        count(rf"^whole image held \(.* MiB\): {step[0][2:]}", explain("--blur", "1", *step)) == 1
    )


def test_bgr_costs_no_extra_pass(explain):
    text = explain("--convert", "bgra", "--resize", "50%", "--blur", "1", "--convert", "bgr")
    assert count("^pass", text) == 1
