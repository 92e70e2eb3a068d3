"""Measures how time and memory grow with ten times the frames, pages, files and width, beside
libvips; and each encoder's memory beside what a batch sets aside for it.

    python3 bench/growth.py [growth] [encoders]

Each run draws new sizes. Times are CPU seconds of a whole process.
"""

import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from files import Job, Measure, draw_tile, ours, photograph, run_once
from PIL import Image
from timing import print_table

WIDTH, HEIGHT = random.randrange(150, 170), random.randrange(110, 130)
Pair = tuple[Job, Job]


def with_frames(extension: str, work: Path, count: int) -> Pair:
    tile = draw_tile(0).quantize(200) if extension == "gif" else draw_tile(0)
    corners = [(index * 7 % 800, index * 3 % 800) for index in range(count)]
    first, *rest = (tile.crop((x, y, x + WIDTH, y + HEIGHT)) for x, y in corners)
    source, output = work / f"in.{extension}", work / f"out.{extension}"
    first.save(source, save_all=True, append_images=rest, duration=40, loop=0, method=0)
    peer = ["vips", "resize", f"{source}[n=-1,access=sequential]", str(output), "0.5"]
    return ours("", source, output, "--resize", "50%"), Job("", [peer], output)


def with_files(work: Path, count: int) -> Pair:
    photo, folder = photograph(work / "photo.jpg", 2 * WIDTH, 2 * HEIGHT), work / "in"
    folder.mkdir()
    (work / "out").mkdir()
    for index in range(count):
        os.link(photo, folder / f"{index}.jpg")
    peer = ["vipsthumbnail", "-s", "64", "-o", f"{work}/out/%s.jpg", *map(str, folder.iterdir())]
    return ours("", folder, work / "out", "--thumbnail", "64x64"), Job("", [peer], work / "out")


def with_width(work: Path, count: int) -> Pair:
    source, output = work / "in.png", work / "out.png"
    Image.fromarray(np.resize(np.asarray(draw_tile(0))[..., 1], (1, count + WIDTH))).save(source)
    peer = ["vips", "resize", str(source), str(output), "0.001", "--vscale", "1", "--gap", "0"]
    return ours("", source, output, "--resize", f"{count // 1000}x1"), Job("", [peer], output)


GROWING: list[tuple[str, int, Callable[[Path, int], Pair]]] = [
    ("frames of WebP", 200, partial(with_frames, "webp")),
    ("frames of GIF", 200, partial(with_frames, "gif")),
    ("frames of PNG", 200, partial(with_frames, "png")),
    ("pages of TIFF", 200, partial(with_frames, "tif")),
    ("files", 1000, with_files),
    ("pixels in one row", 1_600_000, with_width),
]


def cell(measure: Measure) -> str:
    return f"{measure.cpu_seconds:.2f} ({measure.peak_mib:.0f})"


def peer_cell(job: Job) -> str:
    command = job.commands[0]
    can_run = (
        shutil.which(command[0])
        and not subprocess.run(command, capture_output=True, check=False).returncode
    )
    return cell(run_once(job)) if can_run else "–"


def growth() -> None:
    rows = []
    for name, count, prepare in GROWING:
        own, theirs = [], []
        for factor in (1, 10):
            with tempfile.TemporaryDirectory() as work:
                job, peer = prepare(Path(work), count * factor)
                own.append(cell(run_once(job)))
                theirs.append(peer_cell(peer))
        rows.append([f"{count:,} {name}", *own, *theirs])
    print_table(["CPU seconds (peak MiB)", "Trilobe", "ten times", "libvips", "ten times"], rows)


ENCODINGS = ("gif", "webp", "webp --lossless", "avif", "avif --lossless", "jpg", "png")


def encoders() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        work, size = Path(folder), (20 * WIDTH, 20 * HEIGHT)
        photo = Image.open(photograph(work / "photo.ppm", *size))
        noise = Image.fromarray(
            np.random.default_rng().integers(0, 256, (*size[::-1], 4), np.uint8)
        )
        noise.convert("RGB").save(work / "noise.ppm")
        noise.save(work / "noise-alpha.tif")
        photo.putalpha(photo.getchannel("G"))
        photo.save(work / "photo-alpha.tif")
        for source in ("photo.ppm", "photo-alpha.tif", "noise.ppm", "noise-alpha.tif"):
            for output, *options in map(str.split, ENCODINGS):
                job = ours("", work / source, work / f"out.{output}", *options)
                plan = subprocess.check_output([*job.commands[0], "--explain"], text=True)
                planned = re.findall(r"host memory for pixels: ([\d.]+)", plan)[0]
                rows.append(
                    [
                        f"{source} to {' '.join([output, *options])}",
                        planned,
                        f"{run_once(job).peak_mib:.1f}",
                    ]
                )
    print_table([f"MiB, at {size[0]}×{size[1]}", "set aside", "peak of the process"], rows)


if __name__ == "__main__":
    for benchmark in (growth, encoders):
        if benchmark.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            benchmark()
