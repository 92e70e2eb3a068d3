"""The process's contexts, one a device, and the settings that they share."""

import operator
import os
import sys
from typing import NamedTuple

from . import _core

_DEFAULT_MAX_PIXELS = 1 << 30


class Device(NamedTuple):
    """A device, or a back end that has none."""

    name: str
    """For `device=`, such as "cpu" or "cuda:0"."""
    model: str
    driver: str
    """Platform and version; for the CPU, the instruction set in use."""
    problem: str | None
    """Why it cannot be used, or None."""
    memory: int
    """In bytes."""
    compute_units: int
    is_gpu: bool


def _is_loader_worker() -> bool:
    data = sys.modules.get("torch.utils.data")
    return data is not None and data.get_worker_info() is not None


class Contexts(dict[str | None, "_core.Context"]):
    """By the device's name. One that is dropped lasts until its calls have ended."""

    threads = 0
    max_pixels = _DEFAULT_MAX_PIXELS

    def __missing__(self, device: str | None) -> "_core.Context":
        threads = self.threads or (1 if _is_loader_worker() else 0)
        return self.setdefault(device, _core.context(device, threads, self.max_pixels))


contexts = Contexts()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=contexts.clear)


def _count(name: str, value: int | None, most: int) -> int:
    if value is None:
        return 0
    if not 1 <= operator.index(value) <= most:
        raise ValueError(f"{name} must be from 1 to {most}, or None, not {value}")
    return operator.index(value)


def set_threads(threads: int | None) -> None:
    """Set how many threads a call may use.

    None is the default: the CPUs that this process may use, or one in a DataLoader's worker.
    """
    contexts.threads = _count("threads", threads, 4096)
    contexts.clear()


def set_max_pixels(pixels: int | None) -> None:
    """Set the most pixels of any input, result or intermediate. None is the default, 2**30."""
    contexts.max_pixels = _count("pixels", pixels, sys.maxsize) or _DEFAULT_MAX_PIXELS
    contexts.clear()


def devices() -> list[Device]:
    """List the CPU and every CUDA and OpenCL device; for an absent back end, why it is absent.

    This starts the GPU drivers, which a forked child then cannot use.
    """
    return [Device(*fields) for fields in _core.devices()]
