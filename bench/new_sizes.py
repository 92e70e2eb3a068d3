"""Images whose sizes are drawn anew in every round, to a normalized 224×224 batch.

    python bench/new_sizes.py [cuda] [cpu]

Times are medians, from the call to the end of the last kernel. The peer is torchvision.
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import python_support as support
import timing
import torch
import trilobe
from torchvision.transforms.v2 import functional

COUNT, SIZE, LEAST, MOST = 256, (224, 224), 150, 2000
STEPS = trilobe.Pipeline().resize(SIZE, filter="bilinear").normalize("imagenet")
RANDOM = np.random.default_rng(0)


def median_seconds(call: Callable[[Any], Any], draw: Callable[[], Any], rounds: int) -> float:
    """The first tenth of the rounds warms up, on sizes of its own."""
    times = []
    for _ in range(rounds):
        given = draw()
        torch.cuda.synchronize()
        start = time.perf_counter()
        call(given)
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[rounds // 10 + 1 :])


def draw_sizes(count: int) -> Any:
    return RANDOM.integers(LEAST, MOST + 1, (count, 2)).tolist()


def tensors_in(memory: Any, sizes: Any, is_planar: bool = True) -> list[Any]:
    """At random places, so that no cache holds them."""
    tensors = []
    for height, width in sizes:
        start = int(RANDOM.integers((len(memory) - 3 * MOST**2) // 512)) * 512
        flat = memory[start : start + 3 * height * width]
        tensors.append(
            flat.view(3, height, width)
            if is_planar
            else flat.view(height, width, 3).permute(2, 0, 1)
        )
    return tensors


def draw_tensors(memory: Any, count: int, is_planar: bool = True) -> list[Any]:
    return tensors_in(memory, draw_sizes(count), is_planar)


def draw_boxes() -> tuple[Any, Any, list[str | None]]:
    sizes = RANDOM.integers(128, 513, (COUNT, 2))
    flips = [("horizontal", None)[coin] for coin in RANDOM.integers(0, 2, COUNT)]
    return sizes, RANDOM.integers(0, 513 - sizes), flips


def peer_batch(resized: list[Any]) -> Any:
    levels = functional.to_dtype(torch.stack(resized), torch.float32, scale=True)
    return functional.normalize(levels, support.MEAN, support.DEVIATION)


def peer(tensors: list[Any]) -> Any:
    return peer_batch([functional.resize(tensor, SIZE) for tensor in tensors])


def gpu_rows() -> Iterator[list[str]]:
    memory = torch.randint(0, 256, (2 << 30,), dtype=torch.uint8, device="cuda")
    batch = memory[: COUNT * 3 * 512 * 512].view(COUNT, 3, 512, 512)

    def with_boxes(boxes: Any) -> Any:
        sizes, corners, flips = map(trilobe.Each, boxes)
        steps = trilobe.Pipeline().crop(sizes, at=corners).resize(SIZE, filter="bilinear")
        return steps.flip(flips).normalize("imagenet")(batch)

    def peer_with_boxes(boxes: Any) -> Any:
        crops = []
        for image, size, corner, flip in zip(
            batch, boxes[0].tolist(), boxes[1].tolist(), boxes[2], strict=True
        ):
            crop = functional.resized_crop(image, *corner[::-1], *size[::-1], SIZE)
            crops.append(functional.horizontal_flip(crop) if flip else crop)
        return peer_batch(crops)

    jobs: dict[str, tuple[Any, Any, Any]] = {
        "256 planar tensors": (STEPS, peer, lambda: draw_tensors(memory, COUNT)),
        "the same, channels last": (STEPS, peer, lambda: draw_tensors(memory, COUNT, False)),
        "one 256×3×512×512 tensor, with boxes and flips": (with_boxes, peer_with_boxes, draw_boxes),
    }
    for name, (ours, theirs, draw) in jobs.items():
        times = median_seconds(ours, draw, 100), median_seconds(theirs, draw, 10)
        yield [f"{name}, a second", *(f"{COUNT / seconds:,.0f}" for seconds in times)]
    alone = (STEPS, lambda tensor: peer([tensor]))
    micros = (
        1e6 * median_seconds(call, lambda: draw_tensors(memory, 1)[0], 2000) for call in alone
    )
    yield ["one tensor alone, µs", *(f"{value:.0f}" for value in micros)]


def cpu_row() -> list[str]:
    """Sizes are timed when they are new, and again when every cache has them."""
    trilobe.set_threads(1)
    torch.set_num_threads(1)
    memory = torch.randint(0, 256, (1 << 30,), dtype=torch.uint8)
    totals = np.zeros(3)
    for _ in range(40):
        sizes = draw_sizes(24)
        for column, call in (0, STEPS), (None, STEPS), (1, STEPS), (2, lambda one: peer([one])):
            tensors = tensors_in(memory, sizes, False)
            start = time.process_time()
            for tensor in tensors:
                call(tensor)
            if column is not None:
                totals[column] += (time.process_time() - start) / 40 / 24
    return ["channels last", *map(timing.milliseconds, totals), f"{totals[0] / totals[1]:.2f}"]


if __name__ == "__main__":
    parts = sys.argv[1:] or ["cuda", "cpu"]
    if "cuda" in parts and torch.cuda.is_available():
        timing.print_table([torch.cuda.get_device_name(), "Trilobe", "torchvision"], gpu_rows())
    elif "cuda" in parts:
        print("The GPU's rows are skipped: PyTorch has no CUDA device.\n")
    if "cpu" in parts:
        header = [
            f"ms, {timing.processor()}",
            "new sizes",
            "repeated",
            "torchvision",
            "new over repeated",
        ]
        timing.print_table(header, [cpu_row()])
