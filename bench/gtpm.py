"""Repeats the GTPM paper's experiments, then prints their tables and draws their plots.

python bench/gtpm.py DATA_FOLDER [--studies main,few] [--sets mr,r8] [--systems gtpm] [--seeds N]

Each set is a folder with train.tsv.gz and test.tsv.gz (label, tab, text). Every run is appended to
the results file at once, and a run that is already there is skipped: so the command can be stopped
and resumed, and --seeds 0 only reports. Needs scikit-learn and matplotlib.
"""

import argparse
import json
import random
import sys
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path

from common import BUILD, ROOT, run
from gtpm_report import draw_plots, print_tables
from gtpm_studies import STUDIES, Cell, Scores, append_result, read_results
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from speed.corpora import Rows, read_rows

VALIDATION_SHARE = 0.3

cached_rows = cache(read_rows)


def split_off_validation(rows: Rows) -> tuple[Rows, Rows]:
    """The last texts of each class are held out."""
    by_class: dict[str, Rows] = defaultdict(list)
    for row in rows:
        by_class[row[0]].append(row)
    kept: Rows = []
    held: Rows = []
    for members in by_class.values():
        cut = round(len(members) * (1 - VALIDATION_SHARE))
        kept += members[:cut]
        held += members[cut:]
    return kept, held


def prepare(folder: Path, cell: Cell, seed: int) -> tuple[Rows, Rows, Rows]:
    """The labelled, unlabelled and scored texts."""
    train = cached_rows(folder / cell.data / "train.tsv.gz")
    if cell.split == "valid":
        train, scored = split_off_validation(train)
    else:
        scored = cached_rows(folder / cell.data / "test.tsv.gz")
    if cell.percent == 100:
        return train, [], scored
    train = random.Random(seed).sample(train, len(train))
    cut = len(train) * cell.percent // 100
    return train[:cut], train[cut:], scored


def score_sklearn(labeled: Rows, scored: Rows) -> Scores:
    labels, texts = zip(*labeled, strict=True)
    pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC(random_state=0))
    truth, new_texts = zip(*scored, strict=True)
    answers = pipeline.fit(texts, labels).predict(new_texts)
    return Scores(*(100 * f1_score(truth, answers, average=kind) for kind in ("micro", "macro")))


def write_records(path: Path, rows: Rows, labeled: bool = True) -> Path:
    records = ({"text": text} | ({"label": label} if labeled else {}) for label, text in rows)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def measure(arguments: argparse.Namespace, cell: Cell, seed: int, scratch: Path) -> Scores:
    labeled, unlabeled, scored = prepare(arguments.data, cell, seed)
    method, *settings = cell.system.split()
    if method == "sklearn":
        return score_sklearn(labeled, scored)
    command, model = arguments.build / "textgraft", scratch / "model.tg"
    flags = [f"--set={setting}" for setting in settings]
    flags += ["--method", method, "--seed", str(seed), "--threads", str(arguments.threads)]
    if unlabeled:
        flags += ["--unlabeled", str(write_records(scratch / "more.jsonl", unlabeled, False))]
    run(command, "train", write_records(scratch / "train.jsonl", labeled), "-o", model, *flags)
    test = write_records(scratch / "test.jsonl", scored)
    report, _ = run(command, "eval", model, test, "--json", "--threads", arguments.threads)
    return Scores(*(100 * json.loads(report)[key] for key in ("micro_f1", "macro_f1")))


def chosen_cells(arguments: argparse.Namespace) -> list[Cell]:
    return [
        cell
        for study in arguments.studies
        for cell in STUDIES[study]
        if cell.data in (arguments.sets or [cell.data])
        and cell.system.split()[0] in (arguments.systems or cell.system.split())
    ]


def parse_arguments() -> argparse.Namespace:
    def names(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--studies", type=names, default=list(STUDIES), help=",".join(STUDIES))
    parser.add_argument("--sets", type=names, help="default: all of each study")
    parser.add_argument("--systems", type=names, help="methods, or sklearn; default: all")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--results", type=Path, default=ROOT / "bench/results/gtpm.tsv")
    parser.add_argument("--plots", type=Path, default=ROOT / "docs/plots")
    parser.add_argument("--build", type=Path, default=BUILD)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    results = read_results(arguments.results)
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(1, arguments.seeds + 1):
            for cell in chosen_cells(arguments):
                if seed not in results[cell]:
                    scores = results[cell][seed] = measure(arguments, cell, seed, Path(scratch))
                    append_result(arguments.results, cell, seed, scores)
                    print(*cell, seed, f"{scores.micro:.1f}", file=sys.stderr)
    print_tables(results)
    draw_plots(results, arguments.plots)


if __name__ == "__main__":
    main()
