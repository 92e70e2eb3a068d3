"""Resizing on one CPU thread, beside other libraries. Prints milliseconds, as Markdown.

    python bench/cpu_resize.py [GROUP...] [--peers NAME,...] [--sets avx2,avx512] [--threads 8]

Peers that are not installed are named, and left out:

    pip install pillow pyvips pyvips-binary pic-scale cykooz.resizer; apt install libzimg2
    CC="cc -mavx2" pip install --target FOLDER pillow-simd; export PILLOW_SIMD=FOLDER

"New size" counts making the weight tables, which Trilobe, pic-scale and zimg otherwise keep and
the others make on every call.
"""

import argparse
import os
import time
from collections.abc import Iterator
from dataclasses import replace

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


def variants(label: str, **changes: str) -> list[Job]:
    return [replace(job, name=f"{job.name}, {label}", **changes) for job in (W1, W3, W6)]


def off_by_one(job: Job) -> Job:
    source, size = (job.source[0] + 1, job.source[1]), (job.size[0] - 1, job.size[1])
    return replace(job, name=f"{job.name}, widths off by one", source=source, size=size)


GROUPS = {
    "main": MAIN,
    "odd": [off_by_one(job) for job in MAIN],
    "filters": variants("bicubic", filter="bicubic") + variants("bilinear", filter="bilinear"),
    "channels": variants("one channel", mode="L") + variants("straight RGBA", mode="RGBA"),
    "quarter": [Job(f"4K to 25%, {mode}", W3.source, (960, 540), mode) for mode in ("RGB", "RGBa")],
    "float": variants("16-bit", dtype="uint16")
    + variants("float", dtype="float32")
    + variants("light=linear", light="linear"),
}


def noise(job: Job) -> np.ndarray:
    shape = (job.source[1], job.source[0], len(job.mode))
    pixels = np.frombuffer(np.random.default_rng(1).bytes(np.prod(shape)), np.uint8).reshape(shape)
    return pixels.astype(job.dtype)


def context_for(instruction_set: str, threads: int = 1) -> library.Context:
    os.environ["TRILOBE_CPU"] = instruction_set
    return library.Context("cpu", threads)


def trilobe_calls(job: Job, pixels: np.ndarray, asked: argparse.Namespace) -> dict[str, Call]:
    size = "x".join(map(str, job.size))
    pipeline = library.Pipeline(f"--resize {size},filter={job.filter},light={job.light}")
    source = library.wrap(pixels, premultiplied=job.mode == "RGBa")
    run = (pipeline, source, library.new_output(pipeline, source))
    calls = {name: library.bind(context_for(name), *run) for name in asked.sets}
    calls["new size"] = lambda: library.bind(context_for(asked.sets[0]), *run)()
    if asked.threads:
        calls["threads"] = library.bind(context_for(asked.sets[-1], asked.threads), *run)
    return calls


def installed(names: list[str]) -> Iterator[str]:
    job = Job("probe", (64, 64), (32, 32))
    for name in names:
        try:
            resize_peers.ALL[name](job, noise(job))
            yield name
        except ImportError as error:
            print(f"{name} is left out: {error}")


def measure(job: Job, peers: list[str], asked: argparse.Namespace) -> list[str]:
    pixels = noise(job)
    calls = trilobe_calls(job, pixels, asked)
    columns = [*calls, *peers]
    calls |= {name: call for name in peers if (call := resize_peers.ALL[name](job, pixels))}
    clock = time.perf_counter if asked.threads else time.process_time
    best = best_times(calls, asked.seconds, asked.rounds, clock)
    fastest = min((best[name] for name in resize_peers.FAST if name in best), default=None)
    lead = f"{fastest / best[asked.sets[0]]:.2f}" if fastest else "–"
    return [job.name, *(milliseconds(best.get(name)) for name in columns), lead]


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
    asked = parser.parse_args()
    level_the_allocator()
    peers = list(installed(asked.peers))
    print(f"{processor()}\n")
    ours = [*(f"Trilobe, {name}" for name in asked.sets), "new size"]
    ours += [f"{asked.threads} threads"] if asked.threads else []
    jobs = [job for group in asked.groups or GROUPS for job in GROUPS[group]]
    print_table(["ms", *ours, *peers, "lead"], (measure(job, peers, asked) for job in jobs))


if __name__ == "__main__":
    main()
