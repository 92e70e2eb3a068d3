"""Records digests of what another release gives, so that tests need not install it.

python record_releases.py pillow13       with Pillow 13
python record_releases.py torchvision    with torchvision 0.28 or later, on a CPU with AVX2
"""

import hashlib
import json
import sys
from pathlib import Path

import numpy as np

RECORDED = Path(__file__).with_name("recorded")
FILTERS = {
    "pillow13": ("lanczos", "bicubic", "hamming", "bilinear", "box", "nearest"),
    "torchvision": ("lanczos", "bicubic", "bilinear", "nearest"),
}


def cases(release, count):
    """(pixels, width, height, filter), from a hash: NumPy's random streams may change."""
    for index in range(count):
        stream = hashlib.shake_128(f"{release} {index}".encode())
        draws = stream.digest(6)
        width, height, out_width, out_height = (int(1.0225**draw) for draw in draws[:4])
        shape = height, width, 1 + draws[4] % 4
        pixels = np.frombuffer(stream.digest(int(np.prod(shape))), np.uint8).reshape(shape)
        yield pixels, out_width, out_height, FILTERS[release][draws[5] % len(FILTERS[release])]


def digest(pixels):
    return hashlib.sha256(np.ascontiguousarray(pixels).tobytes()).hexdigest()[:8]


def pillow13(pixels, width, height, filter_name):
    from PIL import Image

    image = Image.fromarray(pixels.squeeze(2) if pixels.shape[2] == 1 else pixels)
    return np.asarray(image.resize((width, height), Image.Resampling[filter_name.upper()]))


def torchvision(pixels, width, height, filter_name):
    import torch
    from torchvision.transforms import InterpolationMode
    from torchvision.transforms.v2.functional import resize

    tensor = torch.from_numpy(pixels.copy()).permute(2, 0, 1)
    result = resize(tensor, [height, width], InterpolationMode(filter_name), antialias=True)
    return result.permute(1, 2, 0).numpy()


if __name__ == "__main__":
    name = sys.argv[1]
    function, module = {"pillow13": (pillow13, "PIL"), "torchvision": (torchvision, name)}[name]
    digests = [digest(function(*case)) for case in cases(name, 600)]
    record = {"version": sys.modules[module].__version__, "digests": " ".join(digests)}
    (RECORDED / f"{name}.json").write_text(json.dumps(record, indent=1) + "\n")
