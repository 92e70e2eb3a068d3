"""What the Python package's benchmarks share. Importing it puts the built package on the path."""

import io
import os
import sys
from pathlib import Path

import numpy as np
from PIL import Image

BUILD = Path(os.environ.get("TRILOBE_BUILD", Path(__file__).resolve().parents[1] / "build"))
sys.path.insert(0, str(BUILD.resolve() / "python"))

IMAGENET = (
    "--resize 256x256,fit=outside,round=down,filter=bilinear"
    " --crop 224x224,center=even --normalize imagenet"
)
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def picture(width: int, height: int, seed: int = 0) -> np.ndarray:
    """Noise at three scales, which JPEG at quality 90 stores in about 2 bits a pixel, as it does
    a photograph."""
    random = np.random.default_rng(seed)
    image = Image.fromarray(random.integers(0, 256, (9, 16, 3), "u1"))
    for step, weight in (16, 0.3), (3, 0.12):
        detail = Image.fromarray(random.integers(0, 256, (height // step, width // step), "u1"))
        image = Image.blend(image.resize(detail.size), detail.convert("RGB"), weight)
    return np.asarray(image.resize((width, height)))


def pillow_imagenet(file: bytes) -> np.ndarray:
    """torchvision's recipe, without the cost of importing it in each worker."""
    image = Image.open(io.BytesIO(file))
    size = [int(256 * side / min(image.size)) for side in image.size]
    left, top = (round((side - 224) / 2) for side in size)
    image = image.resize((size[0], size[1]), Image.Resampling.BILINEAR)
    samples = np.asarray(image.crop((left, top, left + 224, top + 224))).transpose(2, 0, 1)
    mean, deviation = (np.array(each, "f4").reshape(3, 1, 1) for each in (MEAN, DEVIATION))
    return (samples.astype("f4", order="C") / np.float32(255) - mean) / deviation
