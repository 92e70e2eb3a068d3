"""Straightening and despeckling pages on one thread, beside Leptonica and OpenCV.

    python bench/scans.py [PAGES]

The pages are drawn at known angles.
"""

import ctypes as C
import ctypes.util
import functools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import python_support as support
import timing
import trilobe

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "package"))
from pages import draw_page, features_of

SWEEP_REDUCTION, SEARCH_REDUCTION, SWEEP_STEP, THRESHOLD = 4, 2, 1.0, 130  # Leptonica's defaults
MOST_DEGREES = 15.0


@functools.cache
def leptonica() -> C.CDLL:
    library = C.CDLL(ctypes.util.find_library("lept") or ctypes.util.find_library("leptonica"))
    library.pixReadMem.restype = library.pixDeskewGeneral.restype = C.c_void_p
    return library


def by_leptonica(file: bytes) -> tuple[float, float]:
    """The angle, and the seconds that finding it and turning the page take."""
    library, angle, confidence = leptonica(), C.c_float(), C.c_float()
    page = C.c_void_p(library.pixReadMem(file, C.c_size_t(len(file))))
    search = SWEEP_REDUCTION, C.c_float(MOST_DEGREES), C.c_float(SWEEP_STEP), SEARCH_REDUCTION
    start = time.process_time()
    level = library.pixDeskewGeneral(page, *search, THRESHOLD, C.byref(angle), C.byref(confidence))
    seconds = time.process_time() - start
    for each in page, C.c_void_p(level):
        library.pixDestroy(C.byref(each))
    return angle.value, seconds


def by_trilobe(file: bytes, pixels: np.ndarray) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        command = [support.BUILD / "trilobe", "-", "-o", f"{folder}/out.pgm", "--deskew", "--json"]
        printed = subprocess.run(command, input=file, capture_output=True, check=True).stdout
    start = time.process_time()
    trilobe.deskew(pixels, device="cpu")
    return json.loads(printed)["results"][0]["skew"][0], time.process_time() - start


def deskew_rows(count: int) -> Iterator[list[str]]:
    angles, found = [], []
    for seed in range(count):
        pixels, degrees = draw_page(seed, features_of(seed), dpi=300)
        file = trilobe.encode(pixels, "pgm")
        angles.append(degrees)
        found.append((by_trilobe(file, pixels), by_leptonica(file)))
    for name, results in zip(("Trilobe", "Leptonica"), np.swapaxes(found, 0, 1), strict=True):
        errors = np.abs(results[:, 0] - angles)
        yield [
            name,
            f"{np.mean(errors <= 0.1):.0%}",
            *(f"{error:.3f}" for error in (np.median(errors), errors.max())),
            str(np.sum(errors > np.abs(angles))),
            timing.milliseconds(float(np.median(results[:, 1]))),
        ]


def median_rows() -> Iterator[list[str]]:
    for name, pixels in (
        ("grey", draw_page(0, ["noise"], 300)[0]),
        ("RGB", support.picture(3840, 2160)),
    ):
        out = np.empty_like(pixels)
        for radius in 1, 2:
            calls = {
                "ours": functools.partial(trilobe.median, pixels, radius, device="cpu", out=out),
                "theirs": functools.partial(cv2.medianBlur, pixels, 2 * radius + 1, out),
            }
            label = f"`--median {radius}`, {pixels.shape[1]}×{pixels.shape[0]} {name}"
            yield [label, *map(timing.milliseconds, timing.best_times(calls, 0.3).values())]


def main() -> None:
    trilobe.set_threads(1)
    cv2.setNumThreads(1)
    header = ["A4 at 300 dpi", "within 0.1°", "median error", "worst", "made worse", "ms"]
    timing.print_table(header, deskew_rows(int(sys.argv[1]) if len(sys.argv) > 1 else 128))
    timing.print_table(["ms", "Trilobe", "OpenCV"], median_rows())


if __name__ == "__main__":
    main()
