"""256 RGB images of mixed sizes near 1080p to an ImageNet batch, beside Pillow and torchvision.

    python bench/python_batches.py [--count N] [exact] [calls] [images] [decoding]

It times JPEG bytes with exact decoding anywhere. With PyTorch, torchvision and a CUDA GPU it also
times images that are on the device, GPU decoding, and the host's time for a tiny call.
"""

import argparse
import functools
import multiprocessing.pool
import os
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import python_support as support
import timing
import trilobe

PARTS = ("exact", "calls", "images", "decoding")
STEPS = trilobe.Pipeline.parse(support.IMAGENET)
THREADS = len(os.sched_getaffinity(0))
FILES: list[bytes] = []  # which forked workers inherit, so only results are sent


def pillow_job(index: int) -> np.ndarray:
    return support.pillow_imagenet(FILES[index])


def report(title: str, calls: Mapping[str, timing.Call]) -> None:
    """The last call is the peer."""
    for call in calls.values():
        call()
    times = timing.best_times(calls, seconds=0.3, clock=time.perf_counter)
    peer = list(times.values())[-1]
    rows = (
        [
            name,
            timing.milliseconds(seconds),
            f"{len(FILES) / seconds:,.0f}",
            f"{peer / seconds:.2f}",
        ]
        for name, seconds in times.items()
    )
    timing.print_table([title, "ms", "images a second", "times the peer"], rows)


class Gpu:
    def __init__(self, torch: Any) -> None:
        import torchvision
        from torchvision.transforms import v2

        self.torch, self.torchvision = torch, torchvision
        self.geometry = v2.Compose([v2.Resize(256), v2.CenterCrop(224)])
        self.levels = v2.Compose(
            [v2.ToDtype(torch.float32, scale=True), v2.Normalize(support.MEAN, support.DEVIATION)]
        )
        print(f"{torch.cuda.get_device_name()}, torchvision {torchvision.__version__}\n")

    def waited(self, function: Any, *arguments: Any, **keys: Any) -> timing.Call:
        return lambda: (function(*arguments, **keys), self.torch.cuda.synchronize())

    def peer(self, images: list[Any]) -> Any:
        return self.levels(self.torch.stack([self.geometry(image) for image in images]))

    def time_images(self, arrays: list[np.ndarray]) -> None:
        interleaved = [self.torch.tensor(array).cuda().permute(2, 0, 1) for array in arrays]
        planar = [image.contiguous() for image in interleaved]
        for name, images in ("planar", planar), ("channels last", interleaved):
            calls = {
                "Trilobe": self.waited(STEPS, images),
                "torchvision": self.waited(self.peer, images),
            }
            report(f"On the device, {name}", calls)

    def time_decoding(self) -> None:
        tensors = [self.torch.frombuffer(bytearray(file), dtype=self.torch.uint8) for file in FILES]
        decode = functools.partial(self.torchvision.io.decode_jpeg, tensors, device="cuda")
        calls = {
            "Trilobe": self.waited(STEPS, FILES, decode="gpu", to="torch"),
            "torchvision": self.waited(lambda: self.peer(decode())),
        }
        report("JPEG bytes, GPU decoding", calls)

    def host_times(self) -> Iterator[list[str]]:
        tensor = self.torch.zeros((3, 8, 8), dtype=self.torch.uint8, device="cuda")
        steps = trilobe.Pipeline().resize((4, 4), filter="bilinear")
        resize = self.torchvision.transforms.v2.functional.resize
        calls = {
            "pipeline": lambda: steps(tensor),
            "trilobe.resize": lambda: trilobe.resize(tensor, (4, 4), filter="bilinear"),
            "torchvision": lambda: resize(tensor, [4, 4]),
            "one PyTorch kernel, for scale": lambda: tensor + 1,
        }
        for name, call in calls.items():
            rounds = []
            for _ in range(30):
                self.torch.cuda.synchronize()
                start = time.perf_counter()
                for _ in range(100):
                    call()
                rounds.append((time.perf_counter() - start) / 100)
            yield [name, f"{np.median(rounds) * 1e6:.1f}"]


def find_gpu() -> Gpu | None:
    try:
        import torch

        if torch.cuda.is_available():
            return Gpu(torch)
    except ImportError:
        pass
    print("The GPU's rows are skipped: they need PyTorch, torchvision and CUDA.\n")
    return None


def time_exact_decoding(pool: multiprocessing.pool.Pool, gpu: Gpu | None) -> None:
    def pillow() -> np.ndarray:
        return np.stack(pool.map(pillow_job, range(len(FILES))))

    assert np.array_equal(STEPS(FILES, device="cpu"), pillow())
    calls: dict[str, timing.Call] = {"Trilobe, CPU": lambda: STEPS(FILES, device="cpu")}
    if gpu:
        calls["Trilobe, CUDA"] = gpu.waited(STEPS, FILES, device="cuda", to="torch")
    report("JPEG bytes, exact decoding", {**calls, f"Pillow, {THREADS} processes": pillow})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--count", type=int, default=256)
    arguments = parser.parse_args()
    if not set(parts := arguments.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")

    arrays = support.mixed_sizes(arguments.count)
    with ThreadPoolExecutor(THREADS) as threads:
        FILES.extend(threads.map(support.jpeg_of, arrays))
    kilobytes = np.mean([len(file) for file in FILES]) / 1000
    print(f"{timing.processor()}, {THREADS} threads; JPEG files of {kilobytes:.0f} kB\n")

    with multiprocessing.get_context("fork").Pool(THREADS) as pool:  # before CUDA starts
        gpu = find_gpu()
        if "exact" in parts:
            time_exact_decoding(pool, gpu)
    if gpu and "calls" in parts:
        timing.print_table(["3×8×8 on CUDA to 4×4", "µs of host time"], gpu.host_times())
    if gpu and "images" in parts:
        gpu.time_images(arrays)
    if gpu and "decoding" in parts:
        gpu.time_decoding()


if __name__ == "__main__":
    main()
