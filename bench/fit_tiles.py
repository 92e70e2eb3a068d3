"""Fits the rule that chooses a resize's tiles to the NVIDIA GPU at hand.

    cmake --build build --target tile_probe
    python3 bench/fit_tiles.py [--pixel rgb:unorm16] [--tall]

It times many shapes of tile for random sizes, and finds the factors on each of a kernel's costs
with which the rule would lose least to the best shapes. Apply them where the kernel's host, in
src/gpu/stages/resample, fills in its tl_tile_option. The defaults reach tensor.c, `--tall`
tensor_down_first.c, deeper samples scalar.c, and TRILOBE_GPU_PORTABLE=ptx dot.c.
"""

import argparse
import ctypes as C
import dataclasses
import statistics
from pathlib import Path

import numpy as np
from gpu_harness import Gpu, print_heading, print_row, tl
from gpu_resize import Resize, random_jobs
from scipy.optimize import differential_evolution

FITTED = ("start", "band", "wait", "lost_tiles")  # a chunk's cost is the unit
# As probes/tiles.c has them.
OFFERED = np.dtype(
    [
        (name, float)
        for name in (
            *("call", "option", "columns", "rows", "is_chosen"),
            *("start", "chunk", "band", "wait", "lost_tiles", "x_size", "y_size"),
            *("tiles", "waves", "chunks", "bands"),
        )
    ]
)
MOST_WAVES = 16  # smaller tiles never win
LARGEST_FACTOR = 8


@dataclasses.dataclass(frozen=True)
class Timings:
    """The shapes that one kernel offers for one size."""

    shapes: np.ndarray
    micros: np.ndarray

    def loss(self, factors: np.ndarray) -> float:
        """The time of the shape that shape.c would choose, over the best."""
        shapes = self.shapes
        start, band, wait, lost_tiles = (
            shapes[name] * factor for name, factor in zip(FITTED, factors, strict=True)
        )
        work = start + shapes["chunks"] * shapes["chunk"] + shapes["bands"] * band
        time = work * (shapes["tiles"] + lost_tiles * shapes["waves"])
        time += wait * shapes["chunks"] * shapes["waves"]
        return float(self.micros[time.argmin()] / self.micros.min())


def time_shapes(gpu: Gpu, job: Resize) -> list[Timings]:
    probe = tl.load()
    forced, count = (C.c_int.in_dll(probe, f"probe_{name}") for name in ("forced", "shape_count"))
    calls = gpu.calls(job.steps, job.source)
    count.value = 0
    calls[0]()
    table = (C.c_char * (count.value * OFFERED.itemsize)).in_dll(probe, "probe_shapes")
    shapes = np.frombuffer(bytes(table), OFFERED)
    micros = np.full(len(shapes), np.inf)
    for forced.value in np.flatnonzero((shapes["waves"] <= MOST_WAVES) | (shapes["is_chosen"] > 0)):
        micros[forced.value] = gpu.micros(calls)
    forced.value = -1
    timed = [(shapes["call"] == call) & np.isfinite(micros) for call in np.unique(shapes["call"])]
    return [Timings(shapes[some], micros[some]) for some in timed]


def fit(sizes: list[Timings]) -> np.ndarray:
    def mean_loss(logarithms: np.ndarray) -> float:
        # Of factors that choose alike, those nearest to 1 win.
        losses = (size.loss(np.exp(logarithms)) for size in sizes)
        return statistics.fmean(losses) + 1e-3 * float(np.abs(logarithms).sum())

    reach = np.log(LARGEST_FACTOR)
    found = differential_evolution(
        mean_loss, [(-reach, reach)] * len(FITTED), maxiter=30, tol=0, seed=1, polish=False
    )
    return np.exp(found.x)


def print_fit(name: str, sizes: list[Timings]) -> None:
    """Half of the sizes are kept back, to judge the fit by."""
    factors, unseen = fit(sizes[::2]), sizes[1::2]
    losses = (
        statistics.fmean(size.loss(tried) for size in unseen)
        for tried in (np.ones(len(FITTED)), factors)
    )
    print_row(name, str(len(sizes)), *factors, *losses)


def tall(job: Resize) -> Resize:
    """Its width stays almost as it is, so that the vertical pass comes first."""
    source = job.source
    shrink = min(max(source.height / job.height, job.height / source.height), 3) ** 0.7
    return Resize(source, source.width + 9, round(source.height / shrink) - 1)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sizes", type=int, default=200)
    parser.add_argument("--pixel", help="instead of a mixture of 8-bit formats")
    parser.add_argument("--tall", action="store_true")
    options = parser.parse_args()
    tl.BUILD = Path(tl.BUILD, "bench", "probes")
    gpu = Gpu(rounds=3)
    print(gpu.name)
    whole, split = [], []
    for drawn in random_jobs(options.sizes):
        job = drawn.of(options.pixel) if options.pixel else drawn
        kernels = time_shapes(gpu, tall(job) if options.tall else job)
        whole += kernels[:1]
        split += kernels[1:]
    print_heading("factors; time over the best shape's", "sizes", *FITTED, "now", "fitted")
    for name, sizes in ("both axes at once", whole), ("an axis at a time", split):
        if len(sizes) > 1:
            print_fit(name, sizes)


if __name__ == "__main__":
    main()
