"""Records digests of torchvision's resize, so that tests need not install it. It takes version 0.28
or later, on a CPU with AVX2."""

import hashlib
import json
from pathlib import Path

import numpy as np

RECORDED = Path(__file__).with_name("recorded") / "torchvision.json"
FILTERS = ("lanczos", "bicubic", "bilinear", "nearest")


def cases(count):
    """(pixels, width, height, filter), from a hash: NumPy's random streams may change."""
    for index in range(count):
        stream = hashlib.shake_128(f"torchvision {index}".encode())
        draws = stream.digest(6)
        width, height, out_width, out_height = (int(1.0225**draw) for draw in draws[:4])
        shape = height, width, 1 + draws[4] % 4
        pixels = np.frombuffer(stream.digest(int(np.prod(shape))), np.uint8).reshape(shape)
        yield pixels, out_width, out_height, FILTERS[draws[5] % len(FILTERS)]


def digest(pixels):
    return hashlib.sha256(np.ascontiguousarray(pixels).tobytes()).hexdigest()[:8]


def resized(pixels, width, height, filter_name):
    import torch
    from torchvision.transforms import InterpolationMode
    from torchvision.transforms.v2.functional import resize

    tensor = torch.from_numpy(pixels.copy()).permute(2, 0, 1)
    result = resize(tensor, [height, width], InterpolationMode(filter_name), antialias=True)
    return result.permute(1, 2, 0).numpy()


if __name__ == "__main__":
    import torchvision

    digests = " ".join(digest(resized(*case)) for case in cases(600))
    record = {"version": torchvision.__version__, "digests": digests}
    RECORDED.write_text(json.dumps(record, indent=1) + "\n")
