"""Repeats the XLG-Net paper's experiments, then prints their tables and draws their plots.

python -m bench.paper DATA_FOLDER [--studies methods quick] [--sets mr] [--system TEXT] [--report]

Each set is a folder with train.tsv.gz and test.tsv.gz (label, tab, text). A model is saved, and
scored from its file. Every result is appended to the results file at once and is not measured
again, and a run that is stopped goes on from its checkpoint. Needs matplotlib.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

from ..speed.context import ROOT
from ..speed.corpora import read_rows, write_raw
from .report import draw_sweeps, print_tables
from .studies import ENCODERS, STUDIES, TRANSDUCTIVE, Cell, Run, append_result, read_results

VALIDATION_SHARE = 0.3


def files_of(cell: Cell, data: Path, work: Path) -> tuple[Path, Path]:
    """The texts to train on, and those to score."""
    train, test = (data / cell.data / f"{part}.tsv.gz" for part in ("train", "test"))
    if cell.split == "test":
        return train, test
    rows = read_rows(train)
    random.Random(0).shuffle(rows)
    cut = round(VALIDATION_SHARE * len(rows))
    return write_raw(work / "train.tsv", rows[cut:]), write_raw(work / "valid.tsv", rows[:cut])


def flags_of(cell: Cell, scored: Path) -> list[str]:
    method, *words = cell.system.split()
    flags = [f"--method={method}", f"--seed={cell.seed}", "--resume"]
    for word in words:
        if word == TRANSDUCTIVE:
            flags.append(f"--unlabeled={scored}")
        else:
            flags.append(f"--encoder={ENCODERS[word]}" if word in ENCODERS else f"--set={word}")
    return flags


def encoders_in(command: Path, model: Path) -> str:
    description = json.loads(subprocess.check_output([command, "inspect", model, "--json"]))
    parts = description.get("parts", [])
    names = [part["encoder"] for part in parts if part["weight"] and "encoder" in part]
    if description["method"] in ("xlgnet", "encoder", "bertgcn"):
        names = [description["settings"]["encoder"]]
    return " + ".join(name.rpartition("/")[2] for name in names)


def measure(cell: Cell, arguments: argparse.Namespace) -> Run:
    command = arguments.build / "textgraft"
    work = arguments.build / "paper" / "-".join(map(str, cell)).replace(" ", "_")
    work.mkdir(parents=True, exist_ok=True)
    model = work / "model.tg"
    train, scored = files_of(cell, arguments.data, work)
    started = time.perf_counter()
    training = subprocess.Popen([command, "train", train, "-o", model, *flags_of(cell, scored)])
    _, status, usage = os.wait4(training.pid, 0)
    if status:
        sys.exit(f"training failed for {cell}")
    minutes = (time.perf_counter() - started) / 60
    report = json.loads(subprocess.check_output([command, "eval", model, scored, "--json"]))
    encoders = encoders_in(command, model)
    model.unlink()
    return Run(
        report["documents"],
        100 * report["accuracy"],
        100 * report["macro_f1"],
        report["calibration_error"],
        minutes,
        (usage.ru_utime + usage.ru_stime) / 60,
        usage.ru_maxrss * 1024 / 1e9,
        encoders,
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.paper", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, metavar="DATA_FOLDER")
    add("--studies", nargs="+", choices=STUDIES, default=list(STUDIES))
    add("--sets", nargs="+", help="by default, all of each study")
    add("--system", default="", help="only the systems with this in their name")
    add("--report", action="store_true", help="measure nothing")
    add("--results", type=Path, default=ROOT / "bench/results/paper.tsv")
    add("--plots", type=Path, default=ROOT / "docs/plots")
    add("--build", type=Path, default=ROOT / "build")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    cells = [] if arguments.report else [c for name in arguments.studies for c in STUDIES[name]]
    for cell in cells:
        wanted = cell.data in (arguments.sets or [cell.data]) and arguments.system in cell.system
        if wanted and cell.seed not in read_results(arguments.results)[cell[:3]]:
            run = measure(cell, arguments)
            append_result(arguments.results, cell, run)
            print(*cell, f"{run.accuracy:.2f}", file=sys.stderr)
    results = read_results(arguments.results)
    print_tables(results)
    draw_sweeps(results, arguments.plots / "xlgnet-sweeps.svg")


if __name__ == "__main__":
    main()
