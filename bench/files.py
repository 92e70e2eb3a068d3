"""Times whole file jobs beside libvips, Pillow and ImageMagick, and measures their memory.

    python3 bench/files.py [thumbnails] [half] [huge] [many] [start] [--threads N] [--repeats N]

Every job is a process of its own on the same cores, and the best of the repeats counts. Inputs are
tiled from the photographs in $TRILOBE_CORPUS, or drawn if there are none, and kept in --work.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from timing import print_table

ROOT = Path(__file__).resolve().parents[1]
TRILOBE = str(Path(os.environ.get("TRILOBE_BUILD", ROOT / "build")) / "trilobe")
CORPUS = Path(os.environ.get("TRILOBE_CORPUS", ROOT.parent / "shared" / "corpus"))
QUALITY = 85
PHOTOS = 24

# Pillow's time is taken inside its process, so that Python's start does not count against it.
PILLOW_HALF = f"""
import sys, time
from PIL import Image
start = time.perf_counter()
image = Image.open(sys.argv[1])
half = image.resize((image.width // 2, image.height // 2), Image.LANCZOS)
half.save(sys.argv[2], quality={QUALITY})
print(time.perf_counter() - start)
"""


@dataclass(frozen=True)
class Job:
    """Commands that run at the same time, and the file or folder that they write."""

    name: str
    commands: Sequence[Sequence[str]]
    output: Path


@dataclass(frozen=True)
class Measure:
    seconds: float
    cpu_seconds: float
    peak_mib: float


def draw_tile(seed: int, side: int = 1024) -> Image.Image:
    """Noise whose detail falls off as a photograph's does, with less of it in the colour."""
    random = np.random.default_rng(seed)
    frequency = np.hypot(*np.meshgrid(np.fft.rfftfreq(side), np.fft.fftfreq(side))) + 2 / side

    def plane(slope: float, spread: float) -> Image.Image:
        spectrum = np.fft.rfft2(random.normal(size=(side, side))) / frequency**slope
        values = np.fft.irfft2(spectrum)
        scaled = 128 + (values - values.mean()) * spread / values.std()
        return Image.fromarray(scaled.clip(0, 255).astype(np.uint8))

    return Image.merge("YCbCr", [plane(1.3, 50), plane(1.8, 15), plane(1.8, 15)]).convert("RGB")


def photograph(path: Path, width: int, height: int, seed: int = 0) -> Path:
    if path.exists():
        return path
    found = sorted((CORPUS / "photos").glob("clic-*.png"))
    tiles = [Image.open(name).convert("RGB") for name in found] or [draw_tile(seed)]
    image = Image.new("RGB", (width, height))
    step_x, step_y = min(t.width for t in tiles) - 7, min(t.height for t in tiles) - 5
    for row, y in enumerate(range(-seed * 13, height, step_y)):
        for column, x in enumerate(range(-seed * 29, width, step_x)):
            image.paste(tiles[(row + column + seed) % len(tiles)], (x, y))
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, quality=92)
    return path


def run_once(job: Job) -> Measure:
    """GNU time reports the peak: a child of this process would inherit ours."""
    start = time.perf_counter()
    running = [
        subprocess.Popen(
            ["time", "-f", "%U %S %M", *command],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for command in job.commands
    ]
    printed = [process.communicate() for process in running]
    seconds = time.perf_counter() - start
    if any(process.returncode for process in running):
        sys.exit(f"{job.name} failed: {printed}")
    user, system, peak = np.sum([np.array(err.split()[-3:], float) for _, err in printed], axis=0)
    return Measure(float(printed[0][0] or seconds), user + system, peak / 1024)


def race(title: str, jobs: Sequence[Job], repeats: int) -> None:
    print(f"{title}\n")
    present = [job for job in jobs if shutil.which(job.commands[0][0])]
    rounds = [[run_once(job) for job in present] for _ in range(repeats)]
    best = [min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True)]
    rows = []
    for job, run in zip(present, best, strict=True):
        written = list(job.output.iterdir()) if job.output.is_dir() else [job.output]
        size = sum(path.stat().st_size for path in written)
        times = [f"{run.seconds:.3f}", f"{run.seconds / best[0].seconds:.2f}"]
        rows.append(
            [job.name, *times, f"{run.cpu_seconds:.2f}", f"{run.peak_mib:.1f}", f"{size:,}"]
        )
    print_table(["", "seconds", "× the first", "CPU seconds", "peak MiB", "bytes written"], rows)
    for job in jobs:
        if job not in present:
            print(f"Skipped {job.name}: {job.commands[0][0]} is not installed.\n")


def ours(name: str, source: Path, output: Path, *steps: str) -> Job:
    return Job(name, [[TRILOBE, str(source), "-o", str(output), "--device", "cpu", *steps]], output)


def fresh_folder(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir()
    return path


def thumbnails(work: Path, threads: int, repeats: int) -> None:
    photos = [str(photograph(work / f"12mp/{i}.jpg", 4032, 3024, i)) for i in range(PHOTOS)]
    theirs = fresh_folder(work / "vips-thumbnails")
    # Like ours, it then keeps no EXIF; "strip" is how every release of libvips says so.
    vips = ["vipsthumbnail", "-s", "512", "-o", f"{theirs}/%s.jpg[Q={QUALITY},strip]"]
    shares = [[*vips, "--vips-concurrency=1", *photos[i::threads]] for i in range(threads)]
    folder = fresh_folder(work / "thumbnails")
    jobs = [
        ours("trilobe", work / "12mp", folder, "--thumbnail", "512x512"),
        Job("vipsthumbnail", [[*vips, *photos]], theirs),
        Job("vipsthumbnail, one a core", shares, theirs),
    ]
    race(f"{PHOTOS} JPEGs of 12 megapixels to 512-pixel thumbnails", jobs, repeats)


def half(work: Path, threads: int, repeats: int) -> None:
    # Each peer gets the setting that brings its file nearest to ours in size.
    settings = {
        "jpg": (f"[Q={QUALITY}]", ["-quality", str(QUALITY), "-sampling-factor", "2x2"]),
        "png": ("[filter=all]", []),
    }
    for kind, (vips_options, magick_options) in settings.items():
        source = photograph(work / f"photo.{kind}", 4032, 3024)
        out = {name: work / f"half-{name}.{kind}" for name in ("ours", "vips", "pillow", "magick")}
        vips = ["vips", "resize", str(source), f"{out['vips']}{vips_options}", "0.5", "--gap", "0"]
        magick = ["convert", str(source), "-filter", "Lanczos", "-resize", "50%", *magick_options]
        pillow = [sys.executable, "-c", PILLOW_HALF, str(source), str(out["pillow"])]
        jobs = [
            ours("trilobe", source, out["ours"], "--resize", "50%"),
            Job("libvips", [vips], out["vips"]),
            Job("Pillow", [pillow], out["pillow"]),
            Job("ImageMagick", [[*magick, str(out["magick"])]], out["magick"]),
        ]
        race(f"12 megapixels, {kind} to a half-size {kind}", jobs, repeats)


def web(work: Path, threads: int, repeats: int) -> None:
    source = photograph(work / "photo.jpg", 4032, 3024)
    for kind, options, vips_options in [
        ("jpg", [], f"Q={QUALITY},optimize-coding"),
        ("jpg", ["--progressive"], f"Q={QUALITY},interlace"),
        ("avif", [], "Q=60,effort=2,bitdepth=8"),  # libaom's speed 7, like ours
    ]:
        out = {name: work / f"web-{name}.{kind}" for name in ("ours", "vips")}
        vips = ["vips", "thumbnail", str(source), f"{out['vips']}[{vips_options},strip]", "1600"]
        jobs = [ours("trilobe", source, out["ours"], "--thumbnail", "1600", *options)]
        if shutil.which("vips") and subprocess.run(vips, capture_output=True).returncode:
            print(f"Skipped libvips: this one writes no {kind}.\n")
        else:
            jobs.append(Job("libvips", [vips], out["vips"]))
        race(f"12 megapixels to a {' '.join([kind, *options])} of 1600 pixels", jobs, repeats)


def huge(work: Path, threads: int, repeats: int) -> None:
    steps = ("--resize", "25%", "--sharpen", "1", "--threads", "2")
    jobs = [
        ours(
            name,
            photograph(work / f"{width}x{height}.jpg", width, height),
            work / f"quarter-{width}x{height}.jpg",
            *steps,
        )
        for name, width, height in [
            ("24 megapixels", 6000, 4000),
            ("240 megapixels", 18974, 12649),
            ("240, only taller", 6000, 40000),
        ]
    ]
    race("A baseline JPEG shrunk to 25% and sharpened, on two threads", jobs, repeats)


def many(work: Path, threads: int, repeats: int) -> None:
    photo = photograph(work / "small.jpg", 320, 240)
    jobs = []
    for count in (100, 10_000):
        folder = fresh_folder(work / f"many-{count}")
        for index in range(count):
            os.link(photo, folder / f"{index}.jpg")
        output = fresh_folder(work / f"many-{count}-out")
        jobs.append(ours(f"{count} files", folder, output, "--thumbnail", "64x64"))
    race("Small JPEGs to thumbnails", jobs, repeats)


def start(work: Path, threads: int, repeats: int) -> None:
    def once() -> float:
        before = time.perf_counter()
        subprocess.run([TRILOBE, "--version"], stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - before

    times = [once() * 1e3 for _ in range(100 * repeats)]
    print(f"trilobe --version: best {min(times):.1f} ms, median {np.median(times):.1f} ms")


BENCHMARKS: dict[str, Callable[[Path, int, int], None]] = {
    benchmark.__name__: benchmark for benchmark in (thumbnails, half, web, huge, many, start)
}


def main() -> None:
    cores = sorted(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all of them")
    parser.add_argument("--threads", type=int, default=len(cores), help="the cores to run on")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir()) / "trilobe-bench")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"{', '.join(unknown)}: choose from {', '.join(BENCHMARKS)}")
    if not shutil.which("time"):
        sys.exit("GNU time is needed: install the package 'time'")
    os.sched_setaffinity(0, cores[: options.threads])
    os.environ["VIPS_CONCURRENCY"] = os.environ["MAGICK_THREAD_LIMIT"] = str(options.threads)
    options.work.mkdir(parents=True, exist_ok=True)
    for name in options.names or BENCHMARKS:
        BENCHMARKS[name](options.work, options.threads, options.repeats)


if __name__ == "__main__":
    main()
