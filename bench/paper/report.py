"""Claimed beside measured: the tables, as Markdown, and the plot of the sweeps."""

from collections.abc import Iterable, Sequence
from math import sqrt
from pathlib import Path
from statistics import mean

from matplotlib import rc_context
from matplotlib.figure import Figure

from .studies import METHODS, SETS, SMALL_SETS, STUDIES, SWEEPS, Results, Run, ablations, swept

NOT_RUN = "not run"
# Test accuracy, in the order of SETS. GTPM's figure for CoLA is from another split.
CLAIMED = {
    "XLG-Net": [88.3, 98.3, 96.5, 72.9, None, None, None, None],
    "GTPM": [87.4, None, None, 76.2, 86.4, 92.5, 85.1, None],
    "RoBERTaGCN": [89.7, 98.2, 96.1, 72.8, 89.5, None, None, None],
}


def margin(runs: Iterable[Run]) -> float:
    """Half the width of a 95% interval for the choice of test texts, in points."""
    return mean(1.96 * sqrt(run.accuracy * (100 - run.accuracy) / run.texts) for run in runs)


def accuracy_of(by_seed: dict[int, Run]) -> str:
    runs = by_seed.values()
    if not runs:
        return NOT_RUN
    scores = [run.accuracy for run in runs]
    text = f"{mean(scores):.1f} ± {margin(runs):.1f} / {mean(run.macro_f1 for run in runs):.1f}"
    seeds = f" ({len(runs)} seeds: {min(scores):.1f} to {max(scores):.1f})"
    return text + seeds if len(runs) > 1 else text


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(row), "|")
    print()


def headline_rows(results: Results) -> Iterable[list[str]]:
    for cell in STUDIES["xlgnet"] + STUDIES["best"] + STUDIES["quick"]:
        index = list(SETS).index(cell.data)
        claims = [f"{scores[index] or ''}" for scores in CLAIMED.values()]
        run = results[cell[:3]].get(cell.seed)
        costs = [run.encoders, f"{run.core_minutes:.1f}", f"{run.peak_gb:.1f}"] if run else [""] * 3
        measured = accuracy_of(results[cell[:3]])
        yield [f"`{cell.system}`", SETS[cell.data], *claims, measured, *costs]


def print_tables(results: Results) -> None:
    header = ["System", "Set", *CLAIMED, "Measured", "Encoders", "Core minutes", "Peak GB"]
    print_table(header, headline_rows(results))
    names = [SETS[data] for data in SMALL_SETS]
    print_table(
        ["Method", *names],
        (
            [f"`{system}`", *(accuracy_of(results[data, system, "test"]) for data in SMALL_SETS)]
            for system in METHODS
        ),
    )
    print_table(
        ["Parts", *names],
        (
            [name, *(accuracy_of(results[d, ablations(d)[name], "test"]) for d in SMALL_SETS)]
            for name in ablations("mr")
        ),
    )


def draw_sweeps(results: Results, path: Path) -> None:
    if not any(results[cell[:3]] for cell in STUDIES["sweeps"]):
        return
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "paper", "font.size": 9}):
        figure = Figure((10, 4.6), layout="constrained")
        grid = figure.subplots(len(SMALL_SETS), len(SWEEPS), sharey="row", sharex="col")
        for data, row in zip(SMALL_SETS, grid, strict=True):
            row[0].set_ylabel(f"{SETS[data]}, validation %")
            for (setting, values), axes in zip(SWEEPS.items(), row, strict=True):
                for x, value in enumerate(values):
                    if runs := results[data, swept(setting, value), "valid"].values():
                        score = mean(run.accuracy for run in runs)
                        axes.errorbar(x, score, margin(runs), fmt="o", color="C0", capsize=2)
                slant = 40 if setting == "mix_layers" else 0
                axes.set_xticks(range(len(values)), values, rotation=slant)
                axes.set_xlabel(setting if data == SMALL_SETS[-1] else "")
                axes.grid(axis="y", alpha=0.3)
        figure.savefig(path, metadata={"Date": None, "Creator": None})
