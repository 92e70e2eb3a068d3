"""NV12 frames of 1080p to 224×224.

    python bench/frames.py [cuda] [cpu]

On CUDA, 64 frames lie on the device, and times are medians from the call to the end of its kernel.
The peers repeat chroma where Trilobe interpolates it.
"""

import functools
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import python_support  # noqa: F401
import timing
import trilobe

COUNT, WIDTH, HEIGHT, SIZE = 64, 1920, 1080, (224, 224)
FRAMES = trilobe.Pipeline(order="nv12")
JOBS = {
    "bilinear": FRAMES.resize(SIZE, filter="bilinear"),
    "bilinear, normalized": FRAMES.resize(SIZE, filter="bilinear").normalize("imagenet"),
    "Lanczos": FRAMES.resize(SIZE),
    "to RGB alone": FRAMES,
}


def with_torch(frames: Any) -> Any:
    import torch
    from torchvision.transforms.v2 import functional

    luma = (frames[:, None, :HEIGHT].half() - 16) * 1.164
    pairs = frames[:, HEIGHT:].unflatten(2, (-1, 2)).permute(0, 3, 1, 2).half() - 128
    u, v = torch.nn.functional.interpolate(pairs, scale_factor=2).split(1, 1)
    rgb = torch.cat([luma + 1.596 * v, luma - 0.392 * u - 0.813 * v, luma + 2.017 * u], 1)
    return functional.resize(rgb.clamp(0, 255).byte(), SIZE)


def gpu_rows() -> Iterator[list[str]]:
    import torch
    from new_sizes import median_seconds

    shape = (COUNT, HEIGHT * 3 // 2, WIDTH)
    draw = functools.partial(torch.randint, 0, 256, shape, dtype=torch.uint8, device="cuda")
    jobs = {
        **{name: (steps, draw) for name, steps in JOBS.items()},
        "bilinear, as a list of 64": (JOBS["bilinear"], lambda: list(draw())),
        "bilinear, by PyTorch and torchvision": (with_torch, draw),
    }
    for name, job in jobs.items():
        yield [name, f"{1e6 * median_seconds(*job, 40) / COUNT:.1f}"]


def cpu_rows() -> Iterator[list[str]]:
    import cv2

    cv2.setNumThreads(1)
    trilobe.set_threads(1)
    frame = np.random.default_rng(0).integers(0, 256, (HEIGHT * 3 // 2, WIDTH), "u1")
    to_rgb = functools.partial(cv2.cvtColor, frame, cv2.COLOR_YUV2RGB_NV12)
    calls = {name: functools.partial(steps, frame, device="cpu") for name, steps in JOBS.items()}
    peers = {
        "OpenCV, to RGB alone": to_rgb,
        "OpenCV, `INTER_AREA`": lambda: cv2.resize(to_rgb(), SIZE, interpolation=cv2.INTER_AREA),
    }
    for name, seconds in timing.best_times({**calls, **peers}, 0.5).items():
        yield [name, timing.milliseconds(seconds)]


if __name__ == "__main__":
    parts = sys.argv[1:] or ["cuda", "cpu"]
    if "cuda" in parts:
        timing.print_table(["on the device", "µs a frame"], gpu_rows())
    if "cpu" in parts:
        timing.print_table([f"one thread of {timing.processor()}", "ms a frame"], cpu_rows())
