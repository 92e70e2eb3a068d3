"""What gives another library's bytes, on one CPU thread beside that library.

    python bench/matched.py [WORD...]

A WORD keeps only the rows that contain it. Both sides allocate their results.
"""

import functools
import sys
from collections.abc import Iterator

import cv2
import numpy as np
import python_support as support
import timing
import torch
import trilobe
from PIL import Image, ImageEnhance, ImageFilter, ImageOps
from torchvision.transforms.v2 import functional

SOURCE = 1920, 1080
SIZES = (224, 224), (640, 360), (2560, 1440)
SHEAR = 1, 0.3, 0, 0, 1, 0


def cases(pixels: np.ndarray) -> Iterator[tuple[str, timing.Call]]:
    """Steps, and the other library's call."""
    image, tensor = Image.fromarray(pixels), torch.from_numpy(pixels).permute(2, 0, 1)
    for width, height in SIZES:
        resize = f"--resize {width}x{height},match="
        for name, flag in ("bilinear", cv2.INTER_LINEAR), ("box", cv2.INTER_AREA):
            call = functools.partial(cv2.resize, pixels, (width, height), interpolation=flag)
            yield f"{resize}opencv,filter={name}", call
        call = functools.partial(functional.resize, tensor, [height, width], Image.BICUBIC)
        yield f"{resize}torchvision,filter=bicubic", call
    yield "--brightness 1.3", lambda: ImageEnhance.Brightness(image).enhance(1.3)
    yield "--contrast 1.3", lambda: ImageEnhance.Contrast(image).enhance(1.3)
    yield "--saturation 1.3", lambda: ImageEnhance.Color(image).enhance(1.3)
    yield "--sharpness 1.3", lambda: ImageEnhance.Sharpness(image).enhance(1.3)
    yield "--hue 0.1", lambda: functional.adjust_hue(image, 0.1)
    yield "--invert", lambda: ImageOps.invert(image)
    yield "--equalize", lambda: ImageOps.equalize(image)
    yield "--blur 2,match=pillow", lambda: image.filter(ImageFilter.GaussianBlur(2))
    for name in "bilinear", "bicubic":
        call = functools.partial(
            image.transform, SOURCE, Image.AFFINE, SHEAR, Image.Resampling[name.upper()]
        )
        yield f"--transform {':'.join(map(str, SHEAR))},filter={name}", call


def rows(words: list[str]) -> Iterator[list[str]]:
    pixels = support.picture(*SOURCE).copy()
    for steps, theirs in cases(pixels):
        if not words or any(word in steps for word in words):
            ours = functools.partial(trilobe.Pipeline.parse(steps, device="cpu"), pixels)
            times = list(timing.best_times({"ours": ours, "theirs": theirs}).values())
            yield [f"`{steps}`", *map(timing.milliseconds, times), f"{times[1] / times[0]:.1f}"]


def main() -> None:
    timing.level_the_allocator()
    trilobe.set_threads(1)
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    timing.print_table(["1920×1080 RGB, ms", "Trilobe", "that library", "lead"], rows(sys.argv[1:]))


if __name__ == "__main__":
    main()
