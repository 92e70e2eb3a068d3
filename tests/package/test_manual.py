"""What docs/python.md shows runs, and its recipes are the tested ones."""

import re
from pathlib import Path

import pytest
import trilobe
from pictures import encoded, smooth
from record_recipes import RECIPES

MANUAL = (Path(__file__).resolve().parents[2] / "docs" / "python.md").read_text()


@pytest.fixture
def photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photo.jpg").write_bytes(encoded(smooth(90, 120), "jpeg"))


def test_snippets(photo):
    names = {}
    for snippet in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL):
        if not re.search(r'torchvision|import ray|"cuda"', snippet):
            exec(snippet, names)
    assert names["batch"].shape == (2, 3, 224, 224)
    for name, text in RECIPES.items():
        assert repr(names[name.replace("-", "_")]) == repr(trilobe.Pipeline.parse(text))
