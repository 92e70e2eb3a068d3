"""What the GPU benchmarks share: times of Trilobe, NPP and a kernel that only moves the bytes.

All are microseconds, device to device: the median of several replays of a CUDA graph whose calls
rotate over more noise than the cache holds. OpenCL has no graphs, so there `tl_bench` times a
queue of calls. It needs NumPy, NVIDIA's driver and the CUDA toolkit.
"""

import ctypes as C
import functools
import os
import statistics
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "python"))
import library as tl

ROTATED_BYTES = 400_000_000
MAX_SETS = 64
POOL_BYTES = 2 << 30
NOISE_BYTES = 4 << 20
ALIGNMENT = 512
FLOOR_THREADS, FLOOR_PIECES, PIECE_BYTES = 256, (1, 4, 8), 16
ON_QUEUE, CAPTURE_RELAXED = 1, 2

Call = Callable[[], object]


@dataclass(frozen=True)
class Picture:
    """An image with tight rows."""

    width: int
    height: int
    pixel: str = "rgb:unorm8"
    flags: int = 0

    def desc(self) -> tl.Desc:
        code = C.c_uint32()
        tl.check(tl.load().tl_format_parse(self.pixel.encode(), C.byref(code)))
        return tl.Desc(C.sizeof(tl.Desc), self.flags, code, 0, self.width, self.height, 1)

    @property
    def bytes(self) -> int:
        return self.width * self.height * int(tl.load().tl_format_bytes(self.desc().format))

    def after(self, steps: str) -> "Picture":
        desc = tl.Desc(C.sizeof(tl.Desc))
        tl.check(tl.load().tl_pipeline_output(pipeline(steps), C.byref(self.desc()), C.byref(desc)))
        return Picture(desc.width, desc.height, tl.format_name(desc.format), desc.flags)


class RunOptions(C.Structure):
    _fields_ = [
        ("struct_size", C.c_uint32),
        ("flags", C.c_uint32),
        *((name, C.c_void_p) for name in ("queue", "user", "progress", "timing", "warning")),
    ]


class BenchResult(C.Structure):
    _fields_ = [
        ("struct_size", C.c_uint32),
        ("repeats", C.c_uint32),
        *((f"{name}_seconds", C.c_double) for name in ("best", "median", "copy")),
        ("bytes", C.c_uint64),
        ("device", C.c_char * 32),
    ]


class NppSize(C.Structure):
    _fields_ = [(name, C.c_int) for name in ("width", "height")]


class NppRect(C.Structure):
    _fields_ = [(name, C.c_int) for name in ("x", "y", "width", "height")]


class NppContext(C.Structure):
    _fields_ = [
        ("stream", C.c_void_p),
        *((name, C.c_int) for name in ("device", "units", "unit_threads", "block_threads")),
        ("block_shared_bytes", C.c_size_t),
        *((name, C.c_int) for name in ("major", "minor", "stream_flags", "reserved")),
    ]


@functools.cache
def pipeline(steps: str) -> tl.Pipeline:
    return tl.Pipeline(steps)


@functools.cache
def toolkit(name: str) -> C.CDLL:
    """A library of the CUDA toolkit, such as "nppig"."""
    folder = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "lib64"
    found = sorted(folder.glob(f"lib{name}.so*"))
    if not found:
        raise OSError(f"lib{name}.so is not in {folder}: set CUDA_HOME")
    return C.CDLL(str(found[0]), C.RTLD_GLOBAL)


def succeed(function: Any, *arguments: object) -> None:
    if status := function(*arguments):
        raise RuntimeError(f"{function.__name__} failed with {status}")


def made_by(function: Any, *arguments: object) -> C.c_void_p:
    """The handle that `function(&handle, *arguments)` makes."""
    handle = C.c_void_p()
    succeed(function, C.byref(handle), *arguments)
    return handle


def round_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit


def queued_micros(device: str, steps: str, picture: Picture) -> float:
    """Trilobe's time on any device, by `tl_bench`."""
    noise = np.resize(np.frombuffer(os.urandom(NOISE_BYTES + 1), np.uint8), picture.bytes)
    result = BenchResult(C.sizeof(BenchResult))
    image = tl.Image(noise, picture.desc())
    tl.check(tl.load().tl_bench(tl.shared_context(device), pipeline(steps), image, C.byref(result)))
    return float(result.median_seconds * 1e6)


class Gpu:
    """The first CUDA device, with a pool of noise to read and another to write."""

    def __init__(self, rounds: int = 9) -> None:
        self.rounds = rounds
        self.cuda = cuda = C.CDLL("libcuda.so.1")
        succeed(cuda.cuInit, 0)
        succeed(cuda.cuCtxSetCurrent, made_by(cuda.cuDevicePrimaryCtxRetain, 0))
        self.stream = made_by(cuda.cuStreamCreate, 1)
        self.events = [made_by(cuda.cuEventCreate, 0) for _ in range(2)]
        self.context = tl.Context("cuda:0")
        self.pools = [made_by(cuda.cuMemAlloc_v2, C.c_size_t(POOL_BYTES)).value or 0 for _ in "io"]
        self.fill(np.random.default_rng(1).bytes(NOISE_BYTES))
        self.floor_kernels: dict[int, C.c_void_p] = {}

    def fill(self, pattern: bytes) -> None:
        """Repeats a pattern, whose length is a power of two, over all that is read."""
        start, done = C.c_void_p(self.pools[0]), len(pattern)
        succeed(self.cuda.cuMemcpyHtoD_v2, start, pattern, C.c_size_t(done))
        while done < POOL_BYTES:
            rest = C.c_void_p(self.pools[0] + done)
            succeed(self.cuda.cuMemcpyDtoD_v2, rest, start, C.c_size_t(done))
            done *= 2
        succeed(self.cuda.cuCtxSynchronize)

    def attribute(self, code: int) -> int:
        value = C.c_int()
        succeed(self.cuda.cuDeviceGetAttribute, C.byref(value), code, 0)
        return value.value

    @property
    def name(self) -> str:
        text = C.create_string_buffer(256)
        succeed(self.cuda.cuDeviceGetName, text, len(text), 0)
        return text.value.decode()

    def places(self, read: int, written: int) -> list[tuple[int, int]]:
        """The addresses of each input and output to rotate over, for so many bytes."""
        steps = [round_up(size, ALIGNMENT) for size in (read, written)]
        if max(steps) > POOL_BYTES:
            raise ValueError("the images are larger than the pool")
        wanted = min(max(-(-ROTATED_BYTES // (read + written)), 4), MAX_SETS)
        return [
            (self.pools[0] + i * steps[0], self.pools[1] + i * steps[1])
            for i in range(min(wanted, POOL_BYTES // max(steps)))
        ]

    def micros(self, calls: Sequence[Call]) -> float:
        """The time of one of `calls`, which enqueue on `self.stream`."""
        cuda, (start, end) = self.cuda, self.events
        calls[0]()  # compiles, and uploads tables
        succeed(cuda.cuStreamSynchronize, self.stream)
        graph, times, elapsed = C.c_void_p(), [], C.c_float()
        succeed(cuda.cuStreamBeginCapture_v2, self.stream, CAPTURE_RELAXED)
        try:
            for call in calls:
                call()
        finally:
            succeed(cuda.cuStreamEndCapture, self.stream, C.byref(graph))
        replay = made_by(cuda.cuGraphInstantiateWithFlags, graph, C.c_uint64(0))
        for _ in range(self.rounds):
            succeed(cuda.cuGraphLaunch, replay, self.stream)  # hides the start of the next
            succeed(cuda.cuEventRecord, start, self.stream)
            succeed(cuda.cuGraphLaunch, replay, self.stream)
            succeed(cuda.cuEventRecord, end, self.stream)
            succeed(cuda.cuEventSynchronize, end)
            succeed(cuda.cuEventElapsedTime, C.byref(elapsed), start, end)
            times.append(elapsed.value * 1e3 / len(calls))
        succeed(cuda.cuGraphExecDestroy, replay)
        succeed(cuda.cuGraphDestroy, graph)
        return statistics.median(times)

    # ---- Trilobe ----

    def wrap(self, pictures: Sequence[Picture], address: int) -> list[tl.Handle]:
        create, free = tl.load().tl_image_wrap_cuda, tl.load().tl_image_free
        images = []
        for picture in pictures:
            desc = C.byref(picture.desc())
            images.append(tl.Handle(create, free, self.context, desc, C.c_void_p(address)))
            address += round_up(picture.bytes, ALIGNMENT)
        return images

    def calls(self, steps: str, *pictures: Picture) -> list[Call]:
        """Calls of `tl_run_images` that each take all of `pictures`."""
        sides = pictures, [picture.after(steps) for picture in pictures]
        options = RunOptions(C.sizeof(RunOptions), ON_QUEUE, self.stream)
        head = self.context, pipeline(steps)
        tail = C.c_size_t(len(pictures)), C.byref(options)

        def bind(addresses: tuple[int, int]) -> Call:
            images = [self.wrap(*pair) for pair in zip(sides, addresses, strict=True)]
            arrays = [
                (C.c_void_p * len(side))(*(i._as_parameter_ for i in side)) for side in images
            ]
            return lambda: (tl.check(tl.load().tl_run_images(*head, *arrays, *tail)), images)

        read, written = (sum(round_up(one.bytes, ALIGNMENT) for one in side) for side in sides)
        return [bind(addresses) for addresses in self.places(read, written)]

    def trilobe(self, steps: str, *pictures: Picture) -> float:
        return self.micros(self.calls(steps, *pictures))

    # ---- The floor ----

    def floor_kernel(self, pieces: int) -> C.c_void_p:
        if pieces not in self.floor_kernels:
            nvrtc, size = toolkit("nvrtc"), C.c_size_t()
            source = Path(__file__).with_name("floor.cu").read_bytes()
            program = made_by(nvrtc.nvrtcCreateProgram, source, b"floor.cu", 0, None, None)
            target = f"-arch=sm_{self.attribute(75)}{self.attribute(76)}"
            options = [target, f"-DPIECES={pieces}", f"-DTHREADS={FLOOR_THREADS}"]
            array = (C.c_char_p * len(options))(*(option.encode() for option in options))
            succeed(nvrtc.nvrtcCompileProgram, program, len(options), array)
            succeed(nvrtc.nvrtcGetCUBINSize, program, C.byref(size))
            binary = C.create_string_buffer(size.value)
            succeed(nvrtc.nvrtcGetCUBIN, program, binary)
            module = made_by(self.cuda.cuModuleLoadData, binary)
            self.floor_kernels[pieces] = made_by(self.cuda.cuModuleGetFunction, module, b"touch")
        return self.floor_kernels[pieces]

    def floor(self, read: int, written: int) -> float:
        """The best of a few kernels that only read and write so many bytes."""
        reads, writes = (-(-size // PIECE_BYTES) for size in (read, written))

        def launch(pieces: int, addresses: tuple[int, int]) -> None:
            blocks = -(-reads // (FLOOR_THREADS * pieces))
            counts = reads, writes, round_up(-(-writes // blocks), 8)
            values = [*map(C.c_void_p, addresses), *map(C.c_uint, counts)]
            array = (C.c_void_p * len(values))(*map(C.addressof, values))
            shape = blocks, 1, 1, FLOOR_THREADS, 1, 1, 0
            kernel = self.floor_kernel(pieces)
            succeed(self.cuda.cuLaunchKernel, kernel, *shape, self.stream, array, None)

        places = self.places(read, written)
        return min(
            self.micros([functools.partial(launch, pieces, addresses) for addresses in places])
            for pieces in FLOOR_PIECES
        )

    def floor_of(self, steps: str, *pictures: Picture) -> float:
        read = sum(picture.bytes for picture in pictures)
        return self.floor(read, sum(picture.after(steps).bytes for picture in pictures))

    # ---- NPP ----

    def npp(self, library: str, name: str, *arguments: object) -> None:
        """Enqueues a function such as ("nppig", "nppiResize_8u_C3R"), with the stream's context."""
        toolkit("nppc")
        status = getattr(toolkit(library), f"{name}_Ctx")(*arguments, self.npp_context)
        if status < 0:
            raise RuntimeError(f"{name} failed with {status}")

    @functools.cached_property
    def npp_context(self) -> NppContext:
        return NppContext(self.stream, 0, *map(self.attribute, (16, 39, 1, 8, 75, 76)), 1, 0)

    def peer(
        self, read: int, written: int, call: Callable[[C.c_void_p, C.c_void_p], None]
    ) -> float:
        """The time of `call(source, destination)`, on inputs and outputs of so many bytes."""
        places = self.places(read, written)
        return self.micros([functools.partial(call, *map(C.c_void_p, pair)) for pair in places])


def print_row(name: str, *cells: float | str) -> None:
    """A row of a Markdown table."""
    texts = (cell if isinstance(cell, str) else f"{cell:.{1 + (cell < 5)}f}" for cell in cells)
    print(f"| {name:44} |", *(f"{text:>7} |" for text in texts), flush=True)


def print_heading(name: str, *columns: str) -> None:
    print()
    print_row(name, *columns)
    print(f"|{'-' * 46}|" + f"{'-' * 8}:|" * len(columns))
