"""Pipelines that 1.0.0 pickled open, and mean their steps as written."""

import pickle
from pathlib import Path

import pytest
from pictures import assert_same, noise, normalized, resized
from PIL import Image

PORTRAIT = noise(500, 333, 3)


@pytest.mark.parametrize("name", ["methods", "parsed"])
def test_a_pickle_of_1_0_follows_the_new_defaults(name):
    """Both hold a bicubic resize to 224×224, a normalize and the option order="bgr"."""
    stored = Path(__file__).with_name("recorded") / f"1.0-{name}.pickle"
    expected = normalized(resized(PORTRAIT, (224, 224), Image.BICUBIC))
    assert_same(pickle.loads(stored.read_bytes())(PORTRAIT[..., ::-1]), expected)
