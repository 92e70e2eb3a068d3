"""What the benchmarks share: timing rivals in turn, and printing the result as Markdown."""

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
