"""The Python package on the CPU: a call's own cost, and the ImageNet recipe beside torchvision.

python bench/python_cpu.py        (needs Pillow, PyTorch and torchvision)
"""

import functools
import timeit

import python_support as support
import timing
import torch
import torchvision
import trilobe
from PIL import Image
from torchvision import transforms
from torchvision.transforms import v2

SIZES = (500, 375), (1024, 768), (1920, 1080), (4000, 3000)


def time_tiny_calls() -> None:
    array = support.picture(64, 64)[:8, :8].copy()
    image, tensor = Image.fromarray(array), torch.tensor(array).permute(2, 0, 1).contiguous()
    steps = trilobe.Pipeline().resize((4, 4), filter="bicubic")
    calls = {
        "pipeline, NumPy": lambda: steps(array),
        "trilobe.resize, NumPy": lambda: trilobe.resize(array, (4, 4), filter="bicubic"),
        "pipeline, tensor": lambda: steps(tensor),
        "pipeline, Pillow image": lambda: steps(image),
        "Pillow": lambda: image.resize((4, 4), Image.Resampling.BICUBIC),
        "torchvision": lambda: v2.functional.resize(tensor, [4, 4], v2.InterpolationMode.BICUBIC),
    }
    repeated = {
        name: functools.partial(timeit.timeit, call, number=100) for name, call in calls.items()
    }
    times = timing.best_times(repeated)
    rows = ([name, f"{seconds * 1e4:.1f}"] for name, seconds in times.items())
    timing.print_table(["8×8 RGB to 4×4", "µs a call"], rows)


def time_recipe(width: int, height: int) -> list[str]:
    array = support.picture(width, height).copy()
    image, interleaved = Image.fromarray(array), torch.from_numpy(array).permute(2, 0, 1)
    planar = interleaved.contiguous()
    steps = trilobe.Pipeline.parse(support.IMAGENET, device="cpu", to="torch")
    pillow_path = transforms.Compose(
        [
            transforms.Resize(256),
            transforms.CenterCrop(224),
            transforms.ToTensor(),
            transforms.Normalize(support.MEAN, support.DEVIATION),
        ]
    )
    tensor_path = v2.Compose(
        [
            v2.Resize(256),
            v2.CenterCrop(224),
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize(support.MEAN, support.DEVIATION),
        ]
    )
    assert torch.equal(steps(image), pillow_path(image))
    pairs = {
        "image": (pillow_path, image),
        "planar": (tensor_path, planar),
        "interleaved": (tensor_path, interleaved),
    }
    cells = [f"{width}×{height}"]
    for theirs, given in pairs.values():
        calls = {
            "ours": functools.partial(steps, given),
            "theirs": functools.partial(theirs, given),
        }
        times = timing.best_times(calls, seconds=0.15)
        ours, peer = times["ours"], times["theirs"]
        cells += [timing.milliseconds(ours), f"{timing.milliseconds(peer)} ({peer / ours:.1f}×)"]
    return cells


def main() -> None:
    print(f"{timing.processor()}, {trilobe.devices()[0].driver}, one thread;", end=" ")
    print(f"Pillow {Image.__version__}, torchvision {torchvision.__version__}\n")
    timing.level_the_allocator()
    torch.set_num_threads(1)
    trilobe.set_threads(1)
    time_tiny_calls()
    header = ["ImageNet recipe, ms"]
    for given in "Pillow image", "uint8 tensor", "channels-last tensor":
        header += [given, "torchvision"]
    timing.print_table(header, (time_recipe(*size) for size in SIZES))


if __name__ == "__main__":
    main()
