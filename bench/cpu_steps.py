"""Times each step on one CPU thread, beside OpenCV and libvips.

    python3 bench/cpu_steps.py [WORD...] [--size WxH] [--pixels FORMAT,...] [--sets avx2,avx512]
                               [--seconds S] [--rounds N] [--alone]

A WORD keeps only the steps that contain it. Each of several pixel formats gets a table. All three
libraries write into memory that already exists. A peer does the nearest job that it has, so its
edges, rounding and treatment of alpha may differ.
"""

import argparse
import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import pyvips
from timing import Call, best_times, milliseconds, print_table, processor

# isort: split
import library

Array = np.ndarray[Any, Any]
CHANNELS = {"gray": 1, "graya": 2, "rgb": 3, "rgba": 4}
PEERS = ("OpenCV", "libvips")
MIRROR = cv2.BORDER_REFLECT
NAMED_MASKS = {
    "lowpass5": np.ones((5, 5)),
    "highpass5": np.pad([[24.0]], 2, constant_values=-1),
    "laplacian": np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]]),
    "emboss": np.array([[-2, -1, 0], [-1, 1, 1], [0, 1, 2]]),
    "sobel-x": np.outer([1, 2, 1], [1, 0, -1]),
    "sobel-y": np.outer([1, 0, -1], [1, 2, 1]),
}
INTERPOLATORS = {
    "nearest": (cv2.INTER_NEAREST, "nearest"),
    "bilinear": (cv2.INTER_LINEAR, "bilinear"),
    "bicubic": (cv2.INTER_CUBIC, "bicubic"),
    "lanczos3": (cv2.INTER_LANCZOS4, None),  # 8 taps a side against 6: OpenCV has no other
}


@dataclass(frozen=True)
class Case:
    """`opencv` is given the input and the output, and `vips` the input as its own image."""

    steps: str
    opencv: Callable[[Array, Array], object] | None
    vips: Callable[[Any], Any] | None
    label: str = ""
    channels: int = 0  # of the input, if the step needs a certain number


def draw(width: int, height: int, channels: int, dtype: np.dtype[Any]) -> Array:
    """Blotches with noise on them, so that neither a histogram nor a branch has an easy time."""
    random = np.random.default_rng(1)
    coarse = random.random((height // 16 + 1, width // 16 + 1, channels), np.float32)
    levels = cv2.resize(coarse, (width, height)).reshape(height, width, channels) * 0.9
    levels += random.random(levels.shape, np.float32) * 0.1
    return np.asarray(levels * top_of(dtype), dtype)


def top_of(dtype: np.dtype[Any]) -> int:
    return 1 if dtype.kind == "f" else int(np.iinfo(dtype).max)


def to_gray(image: Array, out: Array | None = None) -> Any:
    if image.shape[2] < 3:
        return image
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY, out if image.shape[2] == 3 else None)


def vips_gray(image: Any) -> Any:
    return image if image.bands < 3 else image.copy(interpretation="srgb").colourspace("b-w")


def point_cases(top: int) -> Iterator[Case]:
    mean, std = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
    gain, lift = 1 / (top * std), -mean / std
    blob = cv2.dnn.Image2BlobParams(scalefactor=tuple(gain), mean=tuple(mean * top))
    yield Case("--gray", to_gray, vips_gray, channels=3)
    yield Case("--gray=average", to_gray, lambda v: v.bandmean(), channels=3)
    yield Case(
        "--threshold 50%",
        lambda a, out: cv2.threshold(a, top / 2, top, cv2.THRESH_BINARY, out),
        lambda v: v >= top / 2,
        channels=1,
    )
    yield Case("--flip horizontal", lambda a, out: cv2.flip(a, 1, out), lambda v: v.fliphor())
    yield Case("--flip vertical", lambda a, out: cv2.flip(a, 0, out), lambda v: v.flipver())
    yield Case("--flatten", None, lambda v: v.flatten(background=top, max_alpha=top), channels=4)
    yield Case(
        "--normalize imagenet",
        lambda a, out: cv2.dnn.blobFromImageWithParams(a, out.transpose(2, 0, 1)[None], blob),
        lambda v: v.linear(list(gain), list(lift)),
        channels=3,
    )


def conversion_cases(top: int) -> Iterator[Case]:
    def reordering(order: str, code: int, bands: list[int]) -> Case:
        return Case(
            f"--convert {order}",
            lambda a, out: cv2.cvtColor(a, code, out),
            lambda v: v[bands[0]].bandjoin([v[band] for band in bands[1:]]),
            channels=4,
        )

    yield reordering("bgra", cv2.COLOR_RGBA2BGRA, [2, 1, 0, 3])
    yield reordering("rgb", cv2.COLOR_RGBA2RGB, [0, 1, 2])
    # Mat::convertTo has no binding. This is OpenCV's quickest call that scales to floats.
    yield Case(
        "--convert :float",
        lambda a, out: cv2.addWeighted(a, 1 / top, a, 0, 0, out, cv2.CV_32F),
        lambda v: v.linear(1 / top, 0),
        channels=4,
    )


def opencv_sauvola(image: Array, out: Array) -> None:
    """Only the window's two sums and a comparison: less than Sauvola's formula needs."""
    mean = cv2.boxFilter(image, -1, (25, 25), borderType=MIRROR)
    cv2.sqrBoxFilter(image, cv2.CV_32F, (25, 25), borderType=MIRROR)
    cv2.compare(image, mean.reshape(image.shape), cv2.CMP_GT, out)


def threshold_cases(top: int) -> Iterator[Case]:
    def otsu(image: Array, out: Array) -> None:
        cv2.threshold(to_gray(image), 0, top, cv2.THRESH_OTSU, out)

    yield Case("--threshold otsu", otsu, None)
    yield Case("--threshold sauvola", lambda a, out: opencv_sauvola(to_gray(a), out), None)


def convolution(text: str, mask: Array, label: str = "") -> Case:
    is_whole = bool((mask == mask.round()).all())
    divisor = (float(mask.sum()) if is_whole else 0) or 1
    flipped = mask[::-1, ::-1].astype(float)
    left, scales, right = np.linalg.svd(flipped / divisor)

    def opencv(image: Array, out: Array) -> None:
        if (mask == 1).all():
            cv2.blur(image, mask.shape, out, borderType=MIRROR)
        elif scales[1] < 1e-9:
            cv2.sepFilter2D(image, -1, right[0], left[:, 0] * scales[0], out, borderType=MIRROR)
        else:
            cv2.filter2D(image, -1, flipped / divisor, out, borderType=MIRROR)

    def vips(image: Any) -> Any:
        weights = pyvips.Image.new_from_list(flipped.tolist(), scale=divisor)
        return image.conv(weights, precision="integer" if is_whole else "float").cast(image.format)

    return Case(f"--convolve '{text}'" if label else f"--convolve {text}", opencv, vips, label)


def mask_cases() -> Iterator[Case]:
    random = np.random.default_rng(2)
    for name, mask in NAMED_MASKS.items():
        yield convolution(name, mask)
    for kind in ("integer", "float"):
        for side in (3, 7, 15):
            mask = random.integers(-9, 30, (side, side)).astype(float)
            if kind == "float":
                mask = mask * math.pi / 3 / mask.sum()
            text = ";".join(" ".join(f"{weight:.9g}" for weight in row) for row in mask)
            yield convolution(text, mask, f"--convolve, {side}×{side} {kind}")


def chain_case() -> Case:
    low, high = (convolution(name, NAMED_MASKS[name]) for name in ("lowpass5", "highpass5"))
    between: list[Array] = []

    def opencv(image: Array, out: Array) -> None:
        assert low.opencv and high.opencv
        between[:] = between or [np.empty_like(out), np.empty_like(out)]
        low.opencv(to_gray(image, between[0]), between[1])
        high.opencv(between[1], out)

    def vips(image: Any) -> Any:
        assert low.vips and high.vips
        return high.vips(low.vips(image.bandmean()))

    return Case(f"--gray=average {low.steps} {high.steps}", opencv, vips, channels=3)


def box_case(radius: int) -> Case:
    side = 2 * radius + 1
    ones = pyvips.Image.new_from_list([[1] * side], scale=side)
    return Case(
        f"--box-blur {radius}",
        lambda a, out: cv2.blur(a, (side, side), out, borderType=MIRROR),
        (lambda v: v.convsep(ones, precision="integer")) if radius < 100 else None,
    )


def gaussian_case(sigma: float, sharpens: bool = False) -> Case:
    def opencv(image: Array, out: Array) -> None:
        cv2.GaussianBlur(image, (0, 0), sigma, out, borderType=MIRROR)
        if sharpens:
            cv2.addWeighted(image, 2, out.reshape(image.shape), -1, 0, out)

    def vips(image: Any) -> Any:
        # By default libvips cuts the curve at a fifth of its height. This is 3 sigma, as in OpenCV.
        blurred = image.gaussblur(sigma, min_ampl=math.exp(-4.5))
        return (image + image - blurred).cast(image.format) if sharpens else blurred

    return Case(f"--{'sharpen' if sharpens else 'blur'} {sigma}", opencv, vips)


def warp_case(steps: str, linear: Array, name: str) -> Case:
    """For the peers, `linear` acts about the centres of the input and the output."""
    flag, interpolator = INTERPOLATORS[name]

    def opencv(image: Array, out: Array) -> None:
        shift = np.array(out.shape[1::-1]) / 2 - linear @ image.shape[1::-1] / 2
        cv2.warpAffine(image, np.column_stack([linear, shift]), out.shape[1::-1], out, flag)

    def vips(image: Any) -> Any:
        weigh = pyvips.Interpolate.new(interpolator)
        return image.affine(linear.ravel().tolist(), interpolate=weigh)

    return Case(f"{steps},filter={name}", opencv, vips if interpolator else None)


def turn_case(degrees: int, code: int) -> Case:
    return Case(
        f"--rotate {degrees}",
        lambda a, out: cv2.rotate(a, code, out),
        lambda v: v.rot(f"d{360 - degrees}"),
    )


def warp_cases(width: int, height: int) -> Iterator[Case]:
    for degrees in (45, -1.5):
        turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
        yield from (warp_case(f"--rotate {degrees}", turn, name) for name in INTERPOLATORS)
    yield turn_case(90, cv2.ROTATE_90_COUNTERCLOCKWISE)
    yield turn_case(180, cv2.ROTATE_180)
    yield turn_case(270, cv2.ROTATE_90_CLOCKWISE)
    shear = np.array([[1, 0.25], [0, 0.75]])
    size = f"{width + height // 4}x{height * 3 // 4}"
    yield warp_case(f"--affine 1:0.25:0:0:0.75:0,size={size}", shear, "bilinear")


def all_cases(width: int, height: int, top: int) -> Iterator[Case]:
    yield chain_case()
    yield from point_cases(top)
    yield from conversion_cases(top)
    yield from threshold_cases(top)
    yield from mask_cases()
    yield from map(box_case, (1, 2, 5, 7, 20, 200))
    yield from map(gaussian_case, (0.5, 1, 2, 5, 10, 20, 50))
    yield from (gaussian_case(sigma, sharpens=True) for sigma in (1, 5))
    yield from warp_cases(width, height)


def vips_call(work: Callable[[Any], Any], image: Array) -> Call:
    def wrap(array: Array, sample: str) -> Any:
        height, width, bands = array.shape
        return pyvips.Image.new_from_memory(array.data, width, height, bands, sample)

    source = wrap(image, {1: "uchar", 2: "ushort", 4: "float"}[image.itemsize])
    result = work(source)
    dtype = pyvips.vimage.FORMAT_TO_TYPESTR[result.format]
    out = np.empty((result.height, result.width, result.bands), dtype)
    return lambda: work(source).write(wrap(out, result.format))


def calls_of(case: Case, image: Array, sets: list[str], alone: bool) -> dict[str, Call]:
    pipeline, source = library.Pipeline(case.steps), library.wrap(image)
    out = library.new_output(pipeline, source)
    calls = {}
    for name in sets:
        os.environ["TRILOBE_CPU"] = name
        calls[name] = library.bind(library.Context(threads=1), pipeline, source, out)
    if (opencv := case.opencv) and not alone:
        try:
            opencv(image, out.array)
            calls["OpenCV"] = lambda: opencv(image, out.array)
        except cv2.error:
            pass  # it lacks the format, and the table shows a dash
    if case.vips and not alone:
        calls["libvips"] = vips_call(case.vips, image)
    return calls


def rows_of(
    pixel: str, width: int, height: int, options: argparse.Namespace
) -> Iterator[list[str]]:
    order, kind = pixel.split(":")
    dtype = np.dtype(library.DTYPES[kind])
    images: dict[int, Array] = {}
    for case in all_cases(width, height, top_of(dtype)):
        label, channels = case.label or case.steps, case.channels or CHANNELS[order]
        if options.words and not any(word in label for word in options.words):
            continue
        if channels not in images:
            images[channels] = draw(width, height, channels, dtype)
        calls = calls_of(case, images[channels], options.sets, options.alone)
        times = best_times(calls, options.seconds, options.rounds)
        peers = [times[name] for name in PEERS if name in times]
        note = "" if channels == CHANNELS[order] else f" on {list(CHANNELS)[channels - 1]}"
        yield [
            f"`{label}`{note}",
            *(milliseconds(times.get(name)) for name in (*options.sets, *PEERS)),
            *(f"{min(peers) / times[name]:.2f}" if peers else "–" for name in options.sets),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--size", default="3840x2160")
    parser.add_argument("--pixels", default="rgb:unorm8")
    parser.add_argument("--seconds", type=float, default=0.2, help="for each rival and step")
    parser.add_argument("--sets", default="avx512", help="caps, as in TRILOBE_CPU")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    options = parser.parse_args()
    options.sets = options.sets.split(",")
    cv2.setNumThreads(1)
    pyvips.concurrency_set(1)
    pyvips.cache_set_max(0)
    vips_version = f"{pyvips.version(0)}.{pyvips.version(1)}"
    print(f"{processor()}; OpenCV {cv2.__version__}, libvips {vips_version}\n")
    width, height = map(int, options.size.split("x"))
    for pixel in options.pixels.split(","):
        header = [f"{width}×{height} {pixel}, ms", *(f"Trilobe, {name}" for name in options.sets)]
        header += [*PEERS, *(f"better peer ÷ {name}" for name in options.sets)]
        print_table(header, rows_of(pixel, width, height, options))


if __name__ == "__main__":
    main()
