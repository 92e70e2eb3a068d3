"""match=pillow13 and match=torchvision, against what record_releases.py kept of those releases."""

import json

import pytest
from library import run
from record_releases import RECORDED, cases, digest


@pytest.mark.parametrize("release", ["pillow13", "torchvision"])
def test_recorded_bytes(quick_device, release):
    digests = json.loads((RECORDED / f"{release}.json").read_text())["digests"].split()
    count = len(digests) if quick_device == "cpu" else len(digests) // 4
    wrong = []
    for index, (pixels, width, height, filter_name) in enumerate(cases(release, count)):
        steps = f"--resize {width}x{height},filter={filter_name},match={release}"
        if digest(run(steps, pixels, quick_device)) != digests[index]:
            wrong.append(f"{pixels.shape} {steps}")
    assert count >= 100
    assert not wrong
