"""What a sample costs in an image of thirteen bands, against as large a one of four.

    python bench/bands.py [cpu | cuda]

The CPU has one thread. CUDA needs PyTorch, and times tensors that are on the device.
"""

import functools
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import python_support  # noqa: F401
import timing
import trilobe

STEPS = (
    "--resize 43%",
    "--resize 160%,filter=bilinear",
    "--flip horizontal",
    "--rotate 90",
    "--rotate 20,canvas=same",
    "--blur 2",
)
CASES = [(layout, dtype) for layout in ("hwc", "chw") for dtype in ("uint8", "uint16", "float32")]


def draw(shape: tuple[int, ...], dtype: str, device: str) -> Any:
    if device == "cpu":
        return np.random.default_rng(0).integers(0, 256, shape, "u1").astype(dtype)
    torch = sys.modules["torch"]
    return torch.randint(0, 256, shape, dtype=torch.uint8, device=device).to(getattr(torch, dtype))


def seconds_a_sample(steps: str, layout: str, dtype: str, device: str) -> dict[str, float]:
    pipeline = trilobe.Pipeline.parse(steps, order="data", layout=layout, device=device)
    calls, sides = {}, {}
    for bands in 4, 13:
        side = round((3600 if device == "cpu" else 11000) / bands**0.5 / 16) * 16
        sides[str(bands)] = side
        shape = (side, side, bands) if layout == "hwc" else (bands, side, side)
        cube = draw(shape, dtype, device)
        calls[str(bands)] = functools.partial(run, pipeline, cube, pipeline(cube), device)
    times = timing.best_times(calls, 0.1 if device == "cpu" else 0.01, clock=time.perf_counter)
    return {bands: seconds / int(bands) / sides[bands] ** 2 for bands, seconds in times.items()}


def run(pipeline: trilobe.Pipeline, cube: Any, out: Any, device: str) -> None:
    for _ in range(1 if device == "cpu" else 8):
        pipeline(cube, out=out)
    if device == "cuda":
        sys.modules["torch"].cuda.synchronize()


def rows(device: str) -> Iterator[list[str]]:
    for steps in STEPS:
        times = (seconds_a_sample(steps, *case, device) for case in CASES)
        yield [f"`{steps}`", *(f"{each['13'] / each['4']:.2f}" for each in times)]


if __name__ == "__main__":
    chosen = (sys.argv[1:] or ["cpu"])[0]
    if chosen == "cuda":
        __import__("torch")
    trilobe.set_threads(1)
    timing.print_table(["13 bands over 4", *map(" ".join, CASES)], rows(chosen))
