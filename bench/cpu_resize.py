"""Resizing on one CPU thread, beside other libraries. Prints milliseconds, as Markdown.

    python bench/cpu_resize.py [GROUP...] [--peers NAME,...] [--sets avx2,avx512] [--threads 8]
                               [--json FILE]

`make bench` installs the peers. One that is missing is named, and left out.

"New size" counts making the weight tables, which Trilobe, pic-scale and zimg otherwise keep and
the others make on every call. "Lead" is the time of the fastest of Pillow-SIMD,
fast_image_resize, pic-scale and zimg over Trilobe's first.
"""

import argparse
import json
import os
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import resize_peers
from resize_peers import Job
from timing import Call, best_times, level_the_allocator, milliseconds, print_table, processor

import library  # isort: skip

MAIN = [
    Job("W1", (1280, 720), (1920, 1080), "RGBa"),
    Job("W2", (1920, 1080), (3840, 2160)),
    Job("W3", (3840, 2160), (1920, 1080)),
    Job("W4", (4928, 3279), (852, 567)),
    Job("W5", (7680, 4320), (3840, 2160), "RGBa"),
    Job("W6", (1920, 1080), (224, 224)),
]
W1, _, W3, W4, _, W6 = MAIN
# Pillow 13 takes the vertical pass of these first.
TALL = [
    Job("1080×2400 to 224×224", (1080, 2400), (224, 224)),
    Job("3000×6000 to 384×384", (3000, 6000), (384, 384)),
    Job("1080p to 1932×1064", W6.source, (1932, 1064)),
]


def variants(label: str, jobs: Sequence[Job] = (W1, W3, W6), **changes: str) -> list[Job]:
    return [replace(job, name=f"{job.name}, {label}", **changes) for job in jobs]


def off_by_one(job: Job) -> Job:
    source, size = (job.source[0] + 1, job.source[1]), (job.size[0] - 1, job.size[1])
    return replace(job, name=f"{job.name}, widths off by one", source=source, size=size)


GROUPS = {
    "main": MAIN,
    "odd": [off_by_one(job) for job in MAIN],
    "filters": variants("bicubic", filter="bicubic") + variants("bilinear", filter="bilinear"),
    "channels": variants("one channel", mode="L") + variants("straight RGBA", mode="RGBA"),
    "quarter": [Job(f"4K to 25%, {mode}", W3.source, (960, 540), mode) for mode in ("RGB", "RGBa")],
    "sizes": [
        Job("32×32 to 224×224", (32, 32), (224, 224)),
        Job("64×64 to 32×32", (64, 64), (32, 32)),
        Job("500×375 to 341×256", (500, 375), (341, 256)),
        Job("1080p to 1700×956", W6.source, (1700, 956)),
        Job("4000×3000 to 133×100", (4000, 3000), (133, 100)),
        Job("4000×3000 to 12×9", (4000, 3000), (12, 9)),
        Job("200×150 to 4000×3000", (200, 150), (4000, 3000)),
    ],
    "tall": TALL
    + variants("16-bit", TALL, dtype="uint16")
    + variants("float", TALL, dtype="float32"),
    "batch": [Job("256 sizes of 300 to 1,000 to 224×224", (1000, 1000), (224, 224), count=256)],
    "float": variants("16-bit", dtype="uint16")
    + variants("float", dtype="float32")
    + variants("light=linear", light="linear"),
}


def noise(job: Job) -> np.ndarray:
    shape = (job.source[1], job.source[0], len(job.mode))
    pixels = np.frombuffer(np.random.default_rng(1).bytes(np.prod(shape)), np.uint8).reshape(shape)
    return pixels.astype(job.dtype)


def images_of(job: Job) -> list[tuple[Job, np.ndarray]]:
    """The sides of a batch are drawn from 30% of the job's to all of them."""
    shares = np.random.default_rng(2).uniform(0.3, 1, (job.count, 2)) if job.count > 1 else [(1, 1)]
    jobs = [
        replace(job, source=(int(x * job.source[0]), int(y * job.source[1]))) for x, y in shares
    ]
    return [(one, noise(one)) for one in jobs]


def in_turn(calls: list[Call]) -> Call:
    def call_all() -> None:
        for call in calls:
            call()

    return calls[0] if len(calls) == 1 else call_all


def context_for(instruction_set: str, threads: int = 1) -> library.Context:
    os.environ["TRILOBE_CPU"] = instruction_set
    return library.Context("cpu", threads)


def trilobe_calls(
    images: list[tuple[Job, np.ndarray]], asked: argparse.Namespace
) -> dict[str, Call]:
    job = images[0][0]
    size = "x".join(map(str, job.size))
    pipeline = library.Pipeline(f"--resize {size},filter={job.filter},light={job.light}")
    sources = [library.wrap(pixels, premultiplied=job.mode == "RGBa") for _, pixels in images]
    runs = [(pipeline, source, library.new_output(pipeline, source)) for source in sources]

    def bound(instruction_set: str, threads: int = 1) -> Call:
        context = context_for(instruction_set, threads)
        return in_turn([library.bind(context, *run) for run in runs])

    calls = {f"Trilobe, {name}": bound(name) for name in asked.sets}
    calls["new size"] = lambda: bound(asked.sets[0])()
    if asked.threads:
        calls[f"{asked.threads} threads"] = bound(asked.sets[-1], asked.threads)
    return calls


def installed(names: list[str]) -> Iterator[str]:
    job = Job("probe", (64, 64), (32, 32))
    for name in names:
        try:
            resize_peers.ALL[name](job, noise(job))
            yield name
        except ImportError as error:
            print(f"{name} is left out: {error}")


def measure(job: Job, peers: list[str], asked: argparse.Namespace) -> dict[str, float | None]:
    """Seconds, or None for a peer that cannot do the job."""
    images = images_of(job)
    calls = trilobe_calls(images, asked)
    columns = [*calls, *peers]
    for name in peers:
        theirs = [call for image in images if (call := resize_peers.ALL[name](*image))]
        calls |= {name: in_turn(theirs)} if theirs else {}
    clock = time.perf_counter if asked.threads else time.process_time
    best = best_times(calls, asked.seconds, asked.rounds, clock)
    return {name: best.get(name) for name in columns}


def row_of(job: Job, times: dict[str, float | None]) -> list[str]:
    ours = next(iter(times.values()))
    fastest = min(filter(None, map(times.get, resize_peers.FAST)), default=None)
    lead = f"{fastest / ours:.2f}" if fastest and ours else "–"
    return [job.name, *map(milliseconds, times.values()), lead]


def main() -> None:
    def names(text: str) -> list[str]:
        return [name for name in text.split(",") if name]

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--peers", type=names, default=list(resize_peers.ALL))
    parser.add_argument("--sets", type=names, default=["avx2"], help="caps, as in TRILOBE_CPU")
    parser.add_argument("--threads", type=int, help="also time this many, with the last set")
    parser.add_argument("--seconds", type=float, default=0.1, help="for each figure")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--json", type=Path, help="also write the results there, in seconds")
    asked = parser.parse_args()
    level_the_allocator()
    peers = list(installed(asked.peers))
    versions = {name: resize_peers.version_of(name) for name in peers}
    print("; ".join([processor(), *map(" ".join, versions.items())]) + "\n")
    ours = [*(f"Trilobe, {name}" for name in asked.sets), "new size"]
    ours += [f"{asked.threads} threads"] if asked.threads else []
    results = []

    def rows() -> Iterator[list[str]]:
        for group in asked.groups or GROUPS:
            for job in GROUPS[group]:
                times = measure(job, peers, asked)
                results.append({"group": group, **asdict(job), "seconds": times})
                yield row_of(job, times)

    print_table(["ms", *ours, *peers, "lead"], rows())
    if asked.json:
        about = {"command": sys.argv, "processor": processor(), "versions": versions}
        asked.json.write_text(json.dumps({**about, "results": results}, indent=1) + "\n")


if __name__ == "__main__":
    main()
