"""The tables and plots of bench/gtpm.py."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from gtpm_studies import (
    FEW_SETS,
    PERCENTS,
    READING_SETS,
    READINGS,
    SETS,
    SWEEP_SETS,
    SWEEPS,
    SYSTEMS,
    Cell,
    Results,
    quick,
    sweep_cell,
)
from matplotlib import rc_context
from matplotlib.figure import Figure

FULL_SEEDS = 5
# The paper's tables 3 to 5: micro and macro F1. Its 46-class Reuters set stands over R52.
CLAIMED = {
    ("mr", 100): (87.41, 87.05),
    ("sst2", 100): (92.45, 92.13),
    ("cola", 100): (85.14, 83.67),
    ("ohsumed", 100): (76.19, 71.11),
    ("r52", 100): (92.91, 92.80),
    ("20ng", 100): (86.43, 86.09),
    ("ohsumed", 10): (70.26, 60.97),
    ("20ng", 10): (82.67, 80.21),
}
STYLE: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "gtpm", "font.size": 9}


def figure_of(results: Results, cell: Cell, with_macro: bool = True) -> str:
    """The mean over the seeds, with their number in brackets if some are missing."""
    runs = results[cell].values()
    if not runs:
        return "-"
    text = f"{mean(run.micro for run in runs):.1f}"
    if with_macro:
        text += f" / {mean(run.macro for run in runs):.1f}"
    return text if len(runs) >= FULL_SEEDS else f"{text} [{len(runs)}]"


def print_table(title: str, sets: Sequence[str], rows: Iterable[list[str]]) -> None:
    header = [title, *(SETS[data] for data in sets)]
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(row), "|")
    print()


def print_comparison(results: Results, sets: Sequence[str], percent: int) -> None:
    claims = [CLAIMED.get((data, percent)) for data in sets]
    rows = [
        ["claimed", *(f"{claim[0]:.1f} / {claim[1]:.1f}" if claim else "-" for claim in claims)]
    ]
    for system, name in SYSTEMS.items():
        rows.append([name, *(figure_of(results, Cell(data, system, percent)) for data in sets)])
    print_table(f"{percent}% of the labels", sets, rows)


def print_tables(results: Results) -> None:
    print_comparison(results, list(SETS), 100)
    print_comparison(results, FEW_SETS, 10)
    rows = []
    for reading, name in READINGS.items():
        cells = [Cell(data, quick(reading), split="valid") for data in READING_SETS]
        title = f"{name} (`{reading}`)" if reading else name
        rows.append([title, *(figure_of(results, cell, False) for cell in cells)])
    print_table("Reading", READING_SETS, rows)


def draw_line(axes: Any, results: Results, cells: dict[int, Cell], **style: str) -> None:
    points = {
        x: mean(run.micro for run in results[cell].values())
        for x, cell in cells.items()
        if results[cell]
    }
    if points:
        axes.plot(list(points), list(points.values()), marker=".", **style)


def save(figure: Figure, path: Path) -> None:
    figure.axes[0].set_ylabel("test micro F1")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def draw_sweeps(results: Results, path: Path) -> None:
    figure = Figure((9, 3.6), layout="constrained")
    for axes, (setting, values) in zip(figure.subplots(1, 2), SWEEPS.items(), strict=True):
        for index, data in enumerate(SWEEP_SETS):
            for control, line, label in ((False, "-", SETS[data]), (True, ":", "")):
                cells = {value: sweep_cell(data, setting, value, control) for value in values}
                draw_line(axes, results, cells, color=f"C{index}", linestyle=line, label=label)
        axes.plot([], [], ":", color="gray", label="random vectors")
        axes.set(xlabel=setting, xscale="log" if setting == "walks" else "linear")
        axes.set_xticks(values, map(str, values))
        axes.minorticks_off()
    save(figure, path)


def draw_few_labels(results: Results, path: Path) -> None:
    figure = Figure((9, 3.6), layout="constrained")
    for axes, data in zip(figure.subplots(1, 2), FEW_SETS, strict=True):
        for index, (system, name) in enumerate(SYSTEMS.items()):
            cells = {percent: Cell(data, system, percent) for percent in PERCENTS}
            draw_line(axes, results, cells, color=f"C{index}", label=name)
        axes.plot(10, CLAIMED[data, 10][0], "k*", label="claimed")
        axes.set(title=SETS[data], xlabel="% of the training texts labelled", xticks=PERCENTS)
    save(figure, path)


def draw_plots(results: Results, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with rc_context(STYLE):
        draw_sweeps(results, folder / "gtpm-sweeps.svg")
        draw_few_labels(results, folder / "gtpm-few-labels.svg")
