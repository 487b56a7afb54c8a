"""Scores the linear methods beside fastText and scikit-learn, and prints one table.

python bench/fast.py DATA_FOLDER [--sets mr,r8] [--systems fast,sklearn] [--threads N]

Each set is a folder with train.tsv.gz and test.tsv.gz (label, tab, text), and perhaps
oos_test.tsv.gz, whose texts fit no class. textgraft reads raw text and the peers read cleaned
text. A peer uses whichever of its settings is best on a fifth of the training file. The peers skip
multi-label sets. bench/speed has the timings.
"""

import argparse
import json
import random
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common import TEXTGRAFT, run
from sklearn.metrics import roc_auc_score
from speed.corpora import Rows, read_rows, write_cleaned, write_raw

HERE = Path(__file__).resolve().parent
SETS = "mr,r8,r52,ohsumed,20ng,sst2,banking77,thucnews_zh,clinc150,goemotions"
MULTI_LABEL_SETS = {"goemotions"}
TARGET_PRECISION = 0.95
PEERS: dict[str, list[dict[str, float]]] = {
    "fasttext": [
        {"epoch": epochs, "lr": rate, "wordNgrams": ngrams}
        for epochs, rate in ((25, 0.5), (50, 1.0))
        for ngrams in (1, 2)
    ],
    "sklearn": [{"ngrams": 1}, {"ngrams": 2}],
}
COLUMNS = {
    "score": "Accuracy or micro F1",
    "calibration": "Calibration error",
    "precision": f"Precision at target {TARGET_PRECISION}",
    "answered": "Share answered",
    "auroc": "Out-of-scope AUROC",
    "size": "Model, MB",
}

Figures = dict[str, float]


def auroc(in_scope: list[float], out_of_scope: list[float]) -> float:
    truth = [1] * len(in_scope) + [0] * len(out_of_scope)
    return float(roc_auc_score(truth, in_scope + out_of_scope))


@dataclass
class Trial:
    """One set, and a folder to work in."""

    train: Rows
    test: Rows
    out_of_scope: Rows
    multi_label: bool
    folder: Path
    threads: int

    @property
    def model(self) -> Path:
        return self.folder / "model"

    def write_raw(self, rows: Rows) -> Path:
        return write_raw(self.folder / "raw.tsv", rows)

    def write_cleaned(self, rows: Rows) -> Path:
        return write_cleaned(self.folder / "cleaned.txt", rows)


def measure_textgraft(trial: Trial, program: Path, method: str) -> Figures:
    def confidences(rows: Rows) -> list[float]:
        output, _ = run(program, "predict", trial.model, trial.write_raw(rows), "--format", "jsonl")
        return [json.loads(line)["confidence"] for line in output.splitlines()]

    flags = ["--method", method, "--threads", trial.threads, "--target-precision", TARGET_PRECISION]
    flags += ["--multi-label"] if trial.multi_label else []
    run(program, "train", trial.write_raw(trial.train), "-o", trial.model, *flags)
    report = json.loads(run(program, "eval", trial.model, trial.write_raw(trial.test), "--json")[0])
    figures = {
        "score": report["micro_f1"],
        "calibration": report["calibration_error"],
        "precision": report["answered_precision"],
        "answered": report["answered_share"],
    }
    if trial.out_of_scope:
        figures["auroc"] = auroc(confidences(trial.test), confidences(trial.out_of_scope))
    return figures


def measure_peer(trial: Trial, name: str) -> Figures:
    peer = (sys.executable, HERE / "fast_peers.py", name)

    def train(settings: dict[str, float], rows: Rows) -> None:
        lines = trial.write_cleaned(rows)
        run(*peer, "train", json.dumps(settings), lines, trial.model, trial.threads)

    def predict(rows: Rows) -> list[list[str]]:
        output, _ = run(*peer, "predict", trial.model, trial.write_cleaned(rows))
        return [line.split() for line in output.splitlines()]

    def accuracy(rows: Rows) -> float:
        pairs = zip(predict(rows), rows, strict=True)
        return sum(answer[0] == f"__label__{row[0]}" for answer, row in pairs) / len(rows)

    shuffled = random.Random(1).sample(trial.train, len(trial.train))

    def held_out_accuracy(settings: dict[str, float]) -> float:
        train(settings, shuffled[len(shuffled) // 5 :])
        return accuracy(shuffled[: len(shuffled) // 5])

    train(max(PEERS[name], key=held_out_accuracy), shuffled)
    figures = {"score": accuracy(trial.test)}
    if trial.out_of_scope:
        scopes = (trial.test, trial.out_of_scope)
        figures["auroc"] = auroc(*([float(score) for _, score in predict(rows)] for rows in scopes))
    return figures


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", default=SETS)
    parser.add_argument(
        "--systems", default="fast,fasttext,sklearn", help="of fast,tfidf,sgc," + ",".join(PEERS)
    )
    parser.add_argument("--threads", type=int, default=2, help="for training")
    parser.add_argument("--program", type=Path, default=TEXTGRAFT)
    arguments = parser.parse_args()
    print_row("Set", "System", *COLUMNS.values())
    print_row(*["---"] * (2 + len(COLUMNS)))
    for name in arguments.sets.split(","):
        files = (arguments.data / name / f"{part}.tsv.gz" for part in ("train", "test", "oos_test"))
        train, test, out_of_scope = (read_rows(file) if file.exists() else [] for file in files)
        if not train or not test:
            sys.exit(f"{arguments.data / name} needs train.tsv.gz and test.tsv.gz")
        multi_label = name in MULTI_LABEL_SETS
        for system in arguments.systems.split(","):
            if system in PEERS and multi_label:
                continue
            with tempfile.TemporaryDirectory() as folder:
                trial = Trial(
                    train, test, out_of_scope, multi_label, Path(folder), arguments.threads
                )
                if system in PEERS:
                    figures = measure_peer(trial, system)
                else:
                    figures = measure_textgraft(trial, arguments.program, system)
                figures["size"] = trial.model.stat().st_size / 1e6
            print_row(name, system, *(f"{figures[c]:.4g}" if c in figures else "" for c in COLUMNS))


if __name__ == "__main__":
    main()
