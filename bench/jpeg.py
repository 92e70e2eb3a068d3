"""JPEG bytes to pixels and to a model's batch, with new files in every round.

    python bench/jpeg.py [batches] [decoding] [cpu]

Files are cut from the photographs in $TRILOBE_CORPUS, or drawn if there are none. Times are
medians, to the end of the last kernel. All but `cpu` need PyTorch with CUDA.
"""

import functools
import io
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import nvjpeg
import python_support as support
import timing
import torch
import torchvision
import trilobe
from PIL import Image
from torchvision.transforms import v2

THREADS, ROUNDS, WARMING_ROUNDS = len(os.sched_getaffinity(0)), 7, 3
STEPS = trilobe.Pipeline.parse(support.IMAGENET)
Files = Sequence[bytes]


class FileSet(NamedTuple):
    count: int
    sizes: tuple[tuple[int, int], ...]
    quality: int
    jitter: float = 0
    """Sides differ from `sizes` by up to this part."""
    subsamplings: tuple[int, ...] = (2,)
    progressive: float = 0


LARGE = FileSet(256, ((1920, 1080),), 92, 0.1)
SMALL = FileSet(1024, ((500, 375),), 95, 0.1)
DECODED = {
    "256 of 1080p": FileSet(256, ((1920, 1080),), 90),
    "1,024 of 500×375": FileSet(1024, ((500, 375),), 95, 0, (0, 2)),
    "the same in three sizes": FileSet(1024, ((500, 375), (375, 500), (500, 333)), 95, 0, (0, 2)),
    "32 of 12 megapixels": FileSet(32, ((4000, 3000),), 90),
    "one of 1080p": FileSet(1, ((1920, 1080),), 90),
}


@functools.cache
def canvas(shrink: int) -> Image.Image:
    """Photographs side by side, with more detail the more they are shrunk."""
    corpus = Path(os.environ.get("TRILOBE_CORPUS", Path(__file__).parents[2] / "shared" / "corpus"))
    photos = [Image.open(path).convert("RGB") for path in sorted(corpus.glob("photos/clic-*.png"))]
    tiles = [
        photo.reduce(shrink) for photo in photos or [Image.fromarray(support.picture(2048, 1365))]
    ]
    width, height = min(tile.width for tile in tiles), min(tile.height for tile in tiles)
    whole = Image.new("RGB", (6000, 4500))
    for row, y in enumerate(range(0, whole.height, height)):
        for column, x in enumerate(range(0, whole.width, width)):
            whole.paste(tiles[(row + column) % len(tiles)], (x, y))
    return whole


def draw_file(kind: FileSet, seed: int) -> bytes:
    random, file = np.random.default_rng(seed), io.BytesIO()
    sides = random.choice(kind.sizes) * random.uniform(1 - kind.jitter, 1 + kind.jitter, 2)
    whole = canvas(1 if sides[0] > 1000 else 2)
    corner = random.integers(0, whole.size - sides.astype(int))
    whole.crop((*corner, *(corner + sides.astype(int)))).save(
        file,
        "jpeg",
        quality=kind.quality,
        subsampling=int(random.choice(kind.subsamplings)),
        progressive=random.random() < kind.progressive,
    )
    return file.getvalue()


def draw_rounds(pool: Any, kind: FileSet) -> list[Files]:
    rounds = WARMING_ROUNDS + ROUNDS * (1 if kind.count > 1 else 10)
    files = pool.map(functools.partial(draw_file, kind), range(rounds * kind.count))
    return [files[start : start + kind.count] for start in range(0, len(files), kind.count)]


def median_seconds(prepare: Callable[[Files], timing.Call], rounds: Sequence[Files]) -> float:
    times = []
    for files in rounds:
        call = prepare(files)
        torch.cuda.synchronize()
        start = time.perf_counter()
        call()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[min(WARMING_ROUNDS, len(times) - 1) :])


def rate(prepare: Callable[[Files], timing.Call], rounds: Sequence[Files]) -> str:
    try:
        seconds = median_seconds(prepare, rounds)
    except OSError as error:
        print(f"skipped: {error}", file=sys.stderr)
        return "–"
    count = len(rounds[0])
    return f"{count / seconds:,.0f}" if count > 1 else f"{timing.milliseconds(seconds)} ms"


def calling(function: Any, **keys: Any) -> Callable[[Files], timing.Call]:
    return lambda files: functools.partial(function, files, **keys)


def on_threads(
    threads: int, prepare: Callable[[Files], timing.Call], rounds: Sequence[Files]
) -> str:
    trilobe.set_threads(threads)
    try:
        return rate(prepare, rounds)
    finally:
        trilobe.set_threads(None)


def with_torchvision(then: Callable[[Any], Any]) -> Callable[[Files], timing.Call]:
    def prepare(files: Files) -> timing.Call:
        tensors = [torch.frombuffer(bytearray(file), dtype=torch.uint8) for file in files]
        return lambda: then(torchvision.io.decode_jpeg(tensors, device="cuda"))

    return prepare


def with_nvjpeg(files: Files) -> timing.Call:
    shapes = (trilobe.info(file).size[::-1] for file in files)
    images = [torch.empty(*shape, 3, dtype=torch.uint8, device="cuda") for shape in shapes]
    call = hardware_decoder().bind(files, images)
    return lambda: (call(), images)


def pillow_size(file: bytes) -> Any:
    (image := Image.open(io.BytesIO(file))).load()
    return image.size


hardware_decoder = functools.cache(nvjpeg.Decoder)
LEVELS = v2.Compose(
    [v2.ToDtype(torch.float32, True), v2.Normalize(support.MEAN, support.DEVIATION)]
)


def time_batches(pool: Any) -> None:
    geometry = v2.Compose([v2.Resize(256), v2.CenterCrop(224)])
    ours = calling(STEPS, device="cuda", to="torch")
    columns = []
    for kind in LARGE, SMALL:
        rounds, mixed = draw_rounds(pool, kind), draw_rounds(pool, kind._replace(progressive=0.1))
        expected = np.stack(pool.map(support.pillow_imagenet, rounds[0]))
        assert np.array_equal(ours(rounds[0])().cpu().numpy(), expected)
        peer = with_torchvision(lambda images: LEVELS(torch.stack([*map(geometry, images)])))
        in_pool = functools.partial(pool.map, support.pillow_imagenet)
        columns.append({
            "kB a file": f"{np.mean([*map(len, rounds[0])]) / 1000:.0f}",
            "Trilobe, CUDA": rate(ours, rounds),
            "the same on 4 threads": on_threads(4, ours, rounds),
            "the same, a tenth progressive": rate(ours, mixed),
            "Trilobe, OpenCL, to the host": rate(calling(STEPS, device="opencl"), rounds),
            "Trilobe, CPU": rate(calling(STEPS, device="cpu"), rounds[:3]),
            "torchvision on CUDA": rate(peer, rounds[:3]),
            f"Pillow in {THREADS} processes": rate(calling(in_pool), rounds[:2]),
        })  # fmt: skip
    rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    timing.print_table(["to an ImageNet batch, a second", "about 1080p", "about 500×375"], rows)


def decoding_rows(pool: Any) -> Iterator[list[str]]:
    ours = calling(trilobe.read, device="cuda", to="torch", layout="hwc")
    for name, kind in DECODED.items():
        rounds = draw_rounds(pool, kind)
        yield [
            f"{name}, {np.mean([*map(len, rounds[0])]) / 1000:.0f} kB",
            rate(ours, rounds),
            on_threads(4, ours, rounds),
            rate(with_nvjpeg, rounds[:6]),
            rate(with_torchvision(list), rounds[:5]),
            rate(calling(functools.partial(pool.map, pillow_size)), rounds[:2]),
        ]


def cpu_rows(pool: Any) -> Iterator[list[str]]:
    trilobe.set_threads(1)
    torch.set_num_threads(1)
    for name, kind in (
        ("about 1080p", LARGE._replace(count=8)),
        ("about 500×375", SMALL._replace(count=64)),
    ):
        totals = np.zeros(2)
        for file in (files := [file for files in draw_rounds(pool, kind) for file in files]):
            blank = Image.new("1", trilobe.info(file).size)
            top, left, height, width = v2.RandomResizedCrop.get_params(
                blank, [0.08, 1], [3 / 4, 4 / 3]
            )
            start = time.process_time()
            steps = trilobe.Pipeline(device="cpu").crop((width, height), at=(left, top))
            ours = steps.resize((224, 224), filter="bilinear").normalize("imagenet")(file)
            middle = time.process_time()
            image = v2.functional.resized_crop(
                Image.open(io.BytesIO(file)), top, left, height, width, [224, 224]
            )
            theirs = LEVELS(v2.functional.pil_to_tensor(image))
            totals += middle - start, time.process_time() - middle
            assert np.allclose(ours, theirs, atol=1e-6)
        yield [name, *map(timing.milliseconds, totals / len(files)), f"{totals[1] / totals[0]:.2f}"]


def main() -> None:
    parts = sys.argv[1:] or ["batches", "decoding", "cpu"]
    with ThreadPoolExecutor() as threads:
        list(threads.map(canvas, (1, 2)))
    with multiprocessing.get_context("fork").Pool(THREADS) as pool:  # before CUDA starts
        if {"batches", "decoding"} & set(parts) and not torch.cuda.is_available():
            print("The GPU's tables are skipped: PyTorch has no CUDA device.\n")
            parts = [part for part in parts if part == "cpu"]
        if "batches" in parts:
            time_batches(pool)
        if "decoding" in parts:
            header = ["Trilobe", "on 4 threads", "nvJPEG's hardware", "torchvision", "Pillow"]
            timing.print_table(["to RGB on the device, a second", *header], decoding_rows(pool))
        if "cpu" in parts:
            header = [
                "random crops on one thread, ms",
                "Trilobe",
                "Pillow with torchvision",
                "lead",
            ]
            timing.print_table(header, cpu_rows(pool))


if __name__ == "__main__":
    main()
