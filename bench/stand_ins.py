"""`trilobe.accelerate` beside the originals, with new sizes in every round.

    python bench/stand_ins.py [cpu] [requests] [training] [families]

Times are medians, to the end of the last kernel. All but `cpu` need PyTorch with CUDA.
"""

import functools
import io
import multiprocessing
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jpeg
import numpy as np
import timing
import torch
import trilobe
from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "package"))
from models import processor_of

FAMILIES = (
    "clip", "siglip", "siglip2", "vit", "dinov2", "dinov3", "convnext", "detr", "rt-detr", "sam",
    "sam2", "qwen2-vl", "llava-next", "llava-onevision", "internvl", "idefics3", "smolvlm",
    "gemma3", "gemma4", "pixtral", "mllama",
)  # fmt: skip
TRAINING = {
    "timm, evaluation": {"interpolation": "bicubic"},
    "timm, training": {"is_training": True},
    "the same with RandAugment": {"is_training": True, "auto_augment": "rand-m9-mstd0.5-inc1"},
    "and with erasing": {
        "is_training": True,
        "auto_augment": "rand-m9-mstd0.5-inc1",
        "re_prob": 0.25,
        "re_mode": "pixel",
    },
}
CPU_ROUNDS = 15


def timm_transform(name: str) -> Any:
    from timm.data import create_transform

    return create_transform(224, **TRAINING[name])


def decoded(file: bytes) -> Image.Image:
    return Image.open(io.BytesIO(file)).convert("RGB")


def cpu_times(calls: list[Any], images: list[Image.Image]) -> list[float]:
    times = np.zeros((len(calls), len(images)))
    for column, image in enumerate(images):
        for row, call in enumerate(calls):
            start = time.process_time()
            call(image)
            times[row, column] = time.process_time() - start
    return np.median(times, axis=1).tolist()  # type: ignore[no-any-return]


def cpu_rows() -> Iterator[list[str]]:
    trilobe.set_threads(1)
    torch.set_num_threads(1)
    images = [decoded(jpeg.draw_file(jpeg.LARGE, seed)) for seed in range(CPU_ROUNDS)]
    leads = []
    for name in FAMILIES:
        original = processor_of(name)
        calls = [trilobe.accelerate(original), original]
        ours, theirs = cpu_times([functools.partial(c, return_tensors="pt") for c in calls], images)
        leads.append(theirs / ours)
        yield [name, timing.milliseconds(ours), timing.milliseconds(theirs), f"{leads[-1]:.1f}"]
    yield ["median", "", "", f"{statistics.median(leads):.1f}"]
    images = [decoded(jpeg.draw_file(jpeg.SMALL, seed)) for seed in range(20 * CPU_ROUNDS)]
    for name in TRAINING:
        original = timm_transform(name)
        ours, theirs = cpu_times([trilobe.accelerate(original), original], images)
        yield [name, timing.milliseconds(ours), timing.milliseconds(theirs), f"{theirs / ours:.1f}"]
    trilobe.set_threads(None)


def given_decoded(original: Any, device: str) -> Any:
    def prepare(files: jpeg.Files) -> timing.Call:
        images = list(map(decoded, files))
        return lambda: original(images, return_tensors="pt", device=device)

    return prepare


def request_row(name: str, rounds: list[jpeg.Files]) -> list[str]:
    original = processor_of(name)
    ours = jpeg.calling(trilobe.accelerate(original, "cuda"), return_tensors="pt")
    times = [
        jpeg.median_seconds(ours, rounds),
        jpeg.median_seconds(given_decoded(original, "cuda"), rounds[: 5 + 20 // len(rounds[0])]),
    ]
    row = [f"{name}, {len(rounds[0])}", *map(timing.milliseconds, times)]
    return [*row, f"{times[1] / times[0]:.1f}"]


def in_worker(name: str, files: jpeg.Files) -> None:
    torch.set_num_threads(1)
    transform = timm_transform(name)
    for file in files:
        transform(decoded(file))


def training_rows(pool: Any) -> Iterator[list[str]]:
    rounds = jpeg.draw_rounds(pool, jpeg.SMALL._replace(count=512))

    def in_workers(name: str, files: jpeg.Files) -> None:
        pool.starmap(in_worker, [(name, files[at :: jpeg.THREADS]) for at in range(jpeg.THREADS)])

    for name in TRAINING:
        ours = jpeg.calling(trilobe.accelerate(timm_transform(name), "cuda"))
        theirs = jpeg.calling(functools.partial(in_workers, name))
        yield [name, jpeg.rate(ours, rounds), jpeg.rate(theirs, rounds[:2])]


def main() -> None:
    parts = sys.argv[1:] or ["cpu", "requests", "training", "families"]
    for shrink in 1, 2:
        jpeg.canvas(shrink)
    timm_transform("timm, training")
    with multiprocessing.get_context("fork").Pool(jpeg.THREADS) as pool:  # before CUDA starts
        if set(parts) - {"cpu"} and not torch.cuda.is_available():
            print("The GPU's tables are skipped: PyTorch has no CUDA device.\n")
            parts = [part for part in parts if part == "cpu"]
        header = ["files of about 1080p, ms", "Trilobe", "transformers on CUDA, decoded", "lead"]
        if "requests" in parts:
            sets = (jpeg.draw_rounds(pool, jpeg.LARGE._replace(count=count)) for count in (1, 32))
            timing.print_table(header, (request_row("qwen2-vl", rounds) for rounds in sets))
        if "training" in parts:
            columns = ["Trilobe", f"the original in {jpeg.THREADS} processes"]
            timing.print_table(["files of about 500×375, a second", *columns], training_rows(pool))
        if "families" in parts:
            rounds = jpeg.draw_rounds(pool, jpeg.LARGE._replace(count=4))
            timing.print_table(header, (request_row(name, rounds) for name in FAMILIES))
    if "cpu" in parts:
        timing.print_table(["one thread, ms", "Trilobe", "the original", "lead"], cpu_rows())


if __name__ == "__main__":
    main()
