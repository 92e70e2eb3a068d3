"""What the benchmarks share: timing rivals in turn, and printing the result as Markdown."""

import ctypes
import platform
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

# Importing this module puts the ctypes binding of the C API, `library`, on the path.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "python"))

Call = Callable[[], object]
Clock = Callable[[], float]


def best_times(
    calls: Mapping[str, Call],
    seconds: float = 0.1,
    rounds: int = 3,
    clock: Clock = time.process_time,
) -> dict[str, float]:
    """The least time of each call, in seconds.

    The calls take turns, so that all meet the same drift of the machine, and each gets about
    `seconds` in all. The default clock counts this process's CPU time, on all its threads, and so
    ignores other programs; time several threads with `time.perf_counter`.
    """
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(rounds):
        for name, call in calls.items():
            spent = 0.0
            while spent < seconds / rounds:
                start = clock()
                call()
                elapsed = clock() - start
                best[name] = min(best[name], elapsed)
                spent += elapsed
    return best


def level_the_allocator() -> None:
    """Makes malloc keep its memory and gives no one huge pages (Linux and glibc only).

    A rival that allocates its result then pays for no page faults, and NumPy's arrays have no
    advantage over its own.
    """
    trim_threshold, mmap_max, disable_huge_pages = -1, -4, 41
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 2**31 - 1)
    libc.mallopt(mmap_max, 0)
    libc.prctl(disable_huge_pages, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


def milliseconds(seconds: float | None) -> str:
    """Three figures, or a dash for a rival that cannot do the job."""
    if seconds is None:
        return "–"
    value = seconds * 1e3
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints each row as it comes. All columns but the first are numbers."""
    print(f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()
