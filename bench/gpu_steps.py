"""Times filters, warps and point steps on an NVIDIA GPU, on 3840×2160, beside NPP and a kernel that
only moves the bytes.

python3 bench/gpu_steps.py
"""

import ctypes as C
import dataclasses
import functools
import math
from collections.abc import Callable

from gpu_harness import Gpu, NppRect, NppSize, Picture, print_heading, print_row

WIDTH, HEIGHT = 3840, 2160
RGB, RGBA, GRAY = (Picture(WIDTH, HEIGHT, f"{order}:unorm8") for order in ("rgb", "rgba", "gray"))
SIZE, WHOLE = NppSize(WIDTH, HEIGHT), NppRect(0, 0, WIDTH, HEIGHT)
NPP_NEAREST, NPP_BILINEAR, NPP_BICUBIC = 1, 2, 4
NPP_GREATER_OR_EQUAL, NPP_REPLICATE = 3, 2

Peer = Callable[[Gpu], float]


def npp_gray(gpu: Gpu) -> float:
    def call(source: C.c_void_p, result: C.c_void_p) -> None:
        gpu.npp("nppicc", "nppiRGBToGray_8u_C3C1R", source, 3 * WIDTH, result, WIDTH, SIZE)

    return gpu.peer(RGB.bytes, GRAY.bytes, call)


def npp_threshold(gpu: Gpu) -> float:
    def call(source: C.c_void_p, result: C.c_void_p) -> None:
        sides = source, WIDTH, C.c_ubyte(128), result, WIDTH, SIZE
        gpu.npp("nppitc", "nppiCompareC_8u_C1R", *sides, NPP_GREATER_OR_EQUAL)

    return gpu.peer(GRAY.bytes, GRAY.bytes, call)


def npp_chain(gpu: Gpu) -> float:
    """The sum of its three calls. Any weights take the same time, so the mask is noise."""
    mask, window = C.c_void_p(gpu.pools[0]), (NppSize(5, 5), NppSize(2, 2))

    def call(name: str, more: tuple[object, ...], source: C.c_void_p, result: C.c_void_p) -> None:
        sides = source, WIDTH, SIZE, NppSize(0, 0), result, WIDTH, SIZE
        gpu.npp("nppif", f"nppiFilter{name}_8u_C1R", *sides, *more, NPP_REPLICATE)

    filters = ("BoxBorder", window), ("Border", (mask, *window, 1))
    calls = (functools.partial(call, *one) for one in filters)
    return npp_gray(gpu) + sum(gpu.peer(GRAY.bytes, GRAY.bytes, one) for one in calls)


def npp_rotate(mode: int, gpu: Gpu) -> float:
    sine = math.sqrt(0.5)
    shift = WIDTH / 2 - sine * (WIDTH + HEIGHT) / 2, HEIGHT / 2 + sine * (WIDTH - HEIGHT) / 2

    def call(source: C.c_void_p, result: C.c_void_p) -> None:
        sides = source, SIZE, 3 * WIDTH, WHOLE, result, 3 * WIDTH, WHOLE
        gpu.npp("nppig", "nppiRotate_8u_C3R", *sides, *map(C.c_double, (45, *shift)), mode)

    return gpu.peer(RGB.bytes, RGB.bytes, call)


TURN = "--rotate 45,canvas=same,filter="
ROWS: list[tuple[Picture, str, Peer | None]] = [
    (RGB, "--gray=average --convolve lowpass5 --convolve highpass5", npp_chain),
    (RGB, "--gray", npp_gray),
    (GRAY, "--threshold 128", npp_threshold),
    (RGB, TURN + "nearest", functools.partial(npp_rotate, NPP_NEAREST)),
    (RGB, TURN + "bilinear", functools.partial(npp_rotate, NPP_BILINEAR)),
    (RGB, TURN + "bicubic", functools.partial(npp_rotate, NPP_BICUBIC)),
    (RGB, TURN + "lanczos3", None),
    (RGB, "--rotate 90", None),
    (RGB, "--flip horizontal", None),
    (RGB, "--convolve highpass5", None),
    (RGB, "--convolve emboss", None),
    (RGB, "--box-blur 2", None),
    (RGB, "--box-blur 50", None),
    (RGB, "--blur 2", None),
    (RGB, "--sharpen 1", None),
    (GRAY, "--threshold otsu", None),
    (GRAY, "--threshold sauvola", None),
    (RGB, "--normalize imagenet", None),
    (RGBA, "--convert bgra", None),
    (RGBA, "--convert rgb", None),
    (RGBA, "--convert :float", None),
]


def main() -> None:
    gpu = Gpu()
    print(gpu.name)
    print_heading("µs", "Trilobe", "a pixel wider", "floor", "NPP")
    for picture, steps, peer in ROWS:
        ours, floor = gpu.trilobe(steps, picture), gpu.floor_of(steps, picture)
        odd = gpu.trilobe(steps, dataclasses.replace(picture, width=picture.width + 1))
        name = f"{picture.pixel.split(':')[0]}: `{steps}`"
        print_row(name, ours, odd, floor, peer(gpu) if peer else "")


if __name__ == "__main__":
    main()
