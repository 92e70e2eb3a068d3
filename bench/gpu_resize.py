"""Times resizing on an NVIDIA GPU, beside NPP and a kernel that only moves the bytes.

python3 bench/gpu_resize.py [workloads] [variants] [tall] [batches] [sizes] [portable]
"""

import ctypes as C
import dataclasses
import math
import os
import random
import statistics
import sys
from collections.abc import Callable

from gpu_harness import Gpu, NppRect, NppSize, Picture, print_heading, print_row, queued_micros, tl

NPP_LANCZOS = 16
PIXELS = ("gray:unorm8", "rgb:unorm8", "rgba:unorm8")


@dataclasses.dataclass(frozen=True)
class Resize:
    source: Picture
    width: int
    height: int
    more: str = ""

    @property
    def steps(self) -> str:
        return f"--resize {self.width}x{self.height}{self.more}"

    def of(self, pixel: str, flags: int = 0) -> "Resize":
        source = Picture(self.source.width, self.source.height, pixel, flags)
        return dataclasses.replace(self, source=source)

    def adding(self, more: str) -> "Resize":
        return dataclasses.replace(self, more=more)

    def off_by_one(self) -> "Resize":
        source = dataclasses.replace(self.source, width=self.source.width + 1)
        return dataclasses.replace(self, source=source, width=self.width - 1)


WORKLOADS = {
    "W1": Resize(Picture(1280, 720, "rgba:unorm8", tl.PREMULTIPLIED), 1920, 1080),
    "W2": Resize(Picture(1920, 1080), 3840, 2160),
    "W3": Resize(Picture(3840, 2160), 1920, 1080),
    "W4": Resize(Picture(4928, 3279), 852, 567),
    "W5": Resize(Picture(7680, 4320, "rgba:unorm8", tl.PREMULTIPLIED), 3840, 2160),
    "W6": Resize(Picture(1920, 1080), 224, 224),
}
# Pillow 13 takes the vertical pass of these first.
TALL = (
    Resize(Picture(1080, 2400), 224, 224),
    Resize(Picture(3000, 6000), 384, 384),
    Resize(Picture(1080, 2400), 540, 1200),
    Resize(Picture(1920, 1080), 1932, 1064),
)
VARIANTS: dict[str, Callable[[Resize], Resize]] = {
    "widths off by one": Resize.off_by_one,
    "one channel": lambda job: job.of("gray:unorm8"),
    "four plain channels": lambda job: job.of("rgba:unorm8", tl.PREMULTIPLIED),
    "straight RGBA": lambda job: job.of("rgba:unorm8"),
    "planar RGB": lambda job: job.of("rgb:unorm8", tl.PLANAR),
    "bicubic": lambda job: job.adding(",filter=bicubic"),
    "bilinear": lambda job: job.adding(",filter=bilinear"),
    "RGB": lambda job: job.of("rgb:unorm8"),
    "RGB, light=linear": lambda job: job.of("rgb:unorm8").adding(",light=linear"),
    "RGB, 16 bits": lambda job: job.of("rgb:unorm16"),
}


def npp_micros(gpu: Gpu, job: Resize) -> float:
    sides = job.source, job.source.after(job.steps)
    channels = job.source.bytes // (job.source.width * job.source.height)

    def call(*pointers: C.c_void_p) -> None:
        arguments: list[object] = []
        for pointer, side in zip(pointers, sides, strict=True):
            size = side.width, side.height
            arguments += pointer, side.width * channels, NppSize(*size), NppRect(0, 0, *size)
        gpu.npp("nppig", f"nppiResize_8u_C{channels}R", *arguments, NPP_LANCZOS)

    return gpu.peer(sides[0].bytes, sides[1].bytes, call)


def print_workloads(name: str, measure: Callable[[Resize], float]) -> None:
    print_row(name, *map(measure, WORKLOADS.values()))


def workloads(gpu: Gpu) -> None:
    print_heading("µs", *WORKLOADS)
    print_workloads("only moving the bytes", lambda job: gpu.floor_of(job.steps, job.source))
    print_workloads("Trilobe, CUDA", lambda job: gpu.trilobe(job.steps, job.source))
    print_workloads("Trilobe, OpenCL", lambda job: queued_micros("opencl", job.steps, job.source))
    print_workloads("NPP Lanczos", lambda job: npp_micros(gpu, job))


def variants(gpu: Gpu) -> None:
    print_heading("µs, CUDA", *WORKLOADS)
    for name, vary in VARIANTS.items():
        jobs = map(vary, WORKLOADS.values())
        print_row(name, *(gpu.trilobe(job.steps, job.source) for job in jobs))


def tall(gpu: Gpu) -> None:
    print_heading("µs, bicubic; the first pass goes", "across", "down")
    for job in TALL:
        steps = f"{job.steps},filter=bicubic"
        times = (gpu.trilobe(f"{steps},match=pillow{n}", job.source) for n in (12, 13))
        print_row(f"{job.source.width}×{job.source.height} to {job.width}×{job.height}", *times)


def portable(gpu: Gpu) -> None:
    print_heading("µs, without tensor cores", *WORKLOADS)
    usual = gpu.context
    for level, name in (("ptx", "byte dot products"), ("1", "no inline PTX")):
        os.environ["TRILOBE_GPU_PORTABLE"] = level
        gpu.context = tl.Context("cuda:0")
        tl.shared_context.cache_clear()
        print_workloads(f"{name}, CUDA", lambda job: gpu.trilobe(job.steps, job.source))
        print_workloads(f"{name}, OpenCL", lambda j: queued_micros("opencl", j.steps, j.source))
    del os.environ["TRILOBE_GPU_PORTABLE"]
    gpu.context = usual


def batches(gpu: Gpu) -> None:
    draw = random.Random(1)
    mixed = [Picture(draw.randint(1600, 2240), draw.randint(900, 1260)) for _ in range(256)]
    clip = "--resize 224x224,fit=cover,filter=bicubic --normalize clip"
    print_heading("µs an image", "Trilobe", "floor")
    for name, steps, pictures in (
        ("64 of W6", WORKLOADS["W6"].steps, [WORKLOADS["W6"].source] * 64),
        ("256 sizes near 1080p to 224×224", WORKLOADS["W6"].steps, mixed),
        ("the same, as CLIP's input", clip, mixed),
    ):
        times = gpu.trilobe(steps, *pictures), gpu.floor_of(steps, *pictures)
        print_row(name, *(time / len(pictures) for time in times))


def random_jobs(count: int) -> list[Resize]:
    """The larger image has 2 to 30 megapixels, and the ratio goes from 4 times up to 30 down."""
    draw, jobs = random.Random(7), []
    for _ in range(count):
        pixels, aspect = draw.uniform(2e6, 30e6), draw.uniform(0.6, 1.9)
        shrink = math.exp(draw.uniform(math.log(1 / 4), math.log(30)))
        large = round(math.sqrt(pixels * aspect)), round(math.sqrt(pixels / aspect))
        small = tuple(round(side / max(shrink, 1 / shrink)) for side in large)
        source, result = (large, small) if shrink > 1 else (small, large)
        pixel = draw.choices(PIXELS, (1, 4, 1))[0]
        flags = tl.PREMULTIPLIED if pixel == "rgba:unorm8" else 0
        jobs.append(Resize(Picture(source[0], source[1], pixel, flags), result[0], result[1]))
    return jobs


def sizes(gpu: Gpu) -> None:
    rounds, gpu.rounds = gpu.rounds, 3
    ratios = {
        job: gpu.trilobe(job.steps, job.source) / gpu.floor_of(job.steps, job.source)
        for job in random_jobs(200)
    }
    gpu.rounds = rounds
    print_heading("200 random sizes, times the floor", "median", "worst")
    for name, low, high in (
        ("all", 0, 99),
        ("enlarging", 0, 1),
        ("shrinking up to 3 times", 1, 3),
        ("3 to 10 times", 3, 10),
        ("10 to 30 times", 10, 99),
    ):
        some = [ratios[job] for job in ratios if low <= job.source.width / job.width < high]
        print_row(name, statistics.median(some), max(some))
    worst = max(ratios, key=ratios.__getitem__)
    print(f"\nThe worst: {worst.source} {worst.steps}")


def main() -> None:
    parts = {part.__name__: part for part in (workloads, variants, tall, batches, sizes, portable)}
    chosen = sys.argv[1:] or list(parts)
    if not set(chosen) <= set(parts):
        sys.exit(__doc__)
    gpu = Gpu()
    print(gpu.name)
    for name in chosen:
        parts[name](gpu)


if __name__ == "__main__":
    main()
