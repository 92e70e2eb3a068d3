"""match=torchvision, against what record_torchvision.py kept of that library."""

import json

from library import run
from record_torchvision import RECORDED, cases, digest


def test_recorded_bytes(quick_device):
    digests = json.loads(RECORDED.read_text())["digests"].split()
    count = len(digests) if quick_device == "cpu" else len(digests) // 4
    wrong = []
    for index, (pixels, width, height, filter_name) in enumerate(cases(count)):
        steps = f"--resize {width}x{height},filter={filter_name},match=torchvision"
        if digest(run(steps, pixels, quick_device)) != digests[index]:
            wrong.append(f"{pixels.shape} {steps}")
    assert count >= 100
    assert not wrong
