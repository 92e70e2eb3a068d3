"""Draws docs/pictures/speed.svg from the tables of docs/performance.md. It needs Matplotlib.

python3 bench/draw_chart.py
"""

from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

DOCS = Path(__file__).resolve().parents[1] / "docs"
WORKLOADS = [f"W{number}" for number in range(1, 7)]
OURS, ALSO_OURS, FLOOR = "#0b5cad", "#74aee6", "#2e9e5b"
DARK, MIDDLE, LIGHT = "#4a4a4a", "#8f8f8f", "#c9c9c9"

CPU = {
    "Trilobe, AVX2": OURS,
    "Pillow-SIMD": LIGHT,
    "zimg": MIDDLE,
    "Pillow": DARK,
}
GPU = {
    "only moving the bytes": FLOOR,
    "Trilobe, CUDA": OURS,
    "Trilobe, OpenCL": ALSO_OURS,
    "NPP Lanczos": DARK,
}


def times_of(name: str) -> list[float]:
    """The first row of that name that has a time for each workload."""
    for line in (DOCS / "performance.md").read_text().splitlines():
        cells = [cell.strip(" *") for cell in line.strip("|").split("|")]
        if cells[0] == name and len(cells) == 1 + len(WORKLOADS):
            return [float(cell) for cell in cells[1:]]
    raise LookupError(f"performance.md has no row called {name}")


def draw(axes: Axes, title: str, unit: str, colours: dict[str, str]) -> None:
    """Bars are speeds as multiples of the last row's."""
    width, base = 0.85 / len(colours), times_of(list(colours)[-1])
    for place, (name, colour) in enumerate(colours.items()):
        times = times_of(name)
        bars = axes.bar(
            [column + (place - (len(colours) - 1) / 2) * width for column in range(len(times))],
            [slow / time for slow, time in zip(base, times, strict=True)],
            width,
            color=colour,
            label=name,
        )
        axes.bar_label(bars, [f"{time:.3g}" for time in times], fontsize=7, padding=2)
    axes.set_xticks(range(len(WORKLOADS)), WORKLOADS)
    axes.set_ylabel(f"times as fast as {list(colours)[-1]}")
    axes.set_title(f"{title} (labels are {unit})", loc="left", fontsize=10, pad=22)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(
        loc="lower left", bbox_to_anchor=(0, 0.99), ncols=len(colours), frameon=False, fontsize=8
    )


def main() -> None:
    plt.rcParams.update({"svg.hashsalt": "trilobe", "svg.fonttype": "none", "font.size": 9})
    figure, (top, bottom) = plt.subplots(2, figsize=(9, 6), layout="constrained")
    draw(top, "Lanczos resize on one CPU thread", "milliseconds", CPU)
    draw(bottom, "Lanczos resize on an H100", "microseconds", GPU)
    figure.savefig(DOCS / "pictures" / "speed.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
