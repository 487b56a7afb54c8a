"""Draws the README's tables of accuracy and speed as docs/plots/headline.svg. Needs matplotlib."""

import re
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

ROOT = Path(__file__).resolve().parents[1]
Table = list[list[str]]

LIGHT, DARK, GREY = "#4c9be8", "#0b3d91", "#8a8f98"
MARKS = [("v", GREY), ("s", GREY), ("x", "#c0392b"), ("o", LIGHT), ("D", DARK)]  # for each system
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "headline", "font.size": 10}
STYLE |= {f"axes.spines.{side}": False for side in ("top", "right", "left")}


def read_tables(page: str) -> list[Table]:
    """Each table's rows of plain cells, the header first."""
    plain = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", page).replace("`", "")
    return [
        [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if "---" not in line]
        for lines in map(str.splitlines, re.findall(r"(?:^\|.*\n)+", plain, re.MULTILINE))
    ]


def draw_accuracy(axes: Axes, table: Table) -> None:
    (_, *sets), *systems = table
    for (name, *scores), (marker, colour) in zip(systems, MARKS, strict=True):
        places = [place for place, score in enumerate(scores) if score]
        values = [float(scores[place]) for place in places]
        axes.plot(values, places, marker, color=colour, label=name.partition(":")[0])
    axes.set_yticks(range(len(sets)), sets)
    axes.set_title("Test accuracy, %", loc="left", fontweight="bold")
    axes.grid(axis="y", alpha=0.3)
    axes.legend(loc="lower left", framealpha=1, fontsize=9)


def draw_speed(axes: Axes, table: Table) -> None:
    for place, (_, _, ratios) in enumerate(table[1:]):
        least, most = map(float, re.findall(r"[\d.]+", ratios))
        axes.barh(place, most, 0.5, color=LIGHT, alpha=0.4)
        axes.barh(place, least, 0.5, color=LIGHT)
    names = [f"{work}\nbeside {peer.partition(',')[0]}" for work, peer, _ in table[1:]]
    axes.set_yticks(range(len(names)), names)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xlabel("times faster, least to most")
    axes.set_title("Speed", loc="left", fontweight="bold")


def main() -> None:
    accuracy, speed, *_ = read_tables((ROOT / "README.md").read_text("utf-8"))
    with rc_context(STYLE):
        figure = Figure((10, 3.4), layout="constrained")
        left, right = figure.subplots(1, 2, width_ratios=(5, 3))
        draw_accuracy(left, accuracy)
        draw_speed(right, speed)
        for axes in (left, right):
            axes.invert_yaxis()
            axes.tick_params(left=False)
        figure.savefig(ROOT / "docs/plots/headline.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
