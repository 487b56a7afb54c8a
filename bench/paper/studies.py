"""What is measured, and the file that holds the results."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

SETS = {
    "mr": "MR",
    "r8": "R8",
    "r52": "R52",
    "ohsumed": "Ohsumed",
    "20ng": "20NG",
    "sst2": "SST-2",
    "cola": "CoLA",
    "banking77": "Banking77",
}
PAPER_SETS = ["mr", "r8", "r52", "ohsumed"]
SMALL_SETS = ["mr", "ohsumed"]
ENCODERS = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "mpnet": "sentence-transformers/all-mpnet-base-v2",
    "roberta": "FacebookAI/roberta-base",
    "xlnet": "xlnet/xlnet-base-cased",
}
TRANSDUCTIVE = "transductive"


class Cell(NamedTuple):
    data: str
    system: str  # a method, then any of: a key of ENCODERS, settings, TRANSDUCTIVE
    split: str = "test"  # "valid" scores a part of the training file instead
    seed: int = 1


class Run(NamedTuple):
    texts: int  # that were scored
    accuracy: float
    macro_f1: float
    calibration_error: float
    minutes: float
    core_minutes: float  # unlike the clock, these hardly depend on other jobs
    peak_gb: float
    encoders: str  # those in the saved model


Results = dict[tuple[str, str, str], dict[int, Run]]  # by data, system and split; then by seed

XLGNET = "xlgnet minilm"
METHODS = ["sgc", "textgcn neighbors=32", "encoder minilm", "bertgcn minilm", XLGNET]

WORDS_ONLY = "cost=0.5 bigram_weight=0 subword_weight=0 lead_weight=0 class_weighting=0"
EPOCHS = {"mr": 3, "ohsumed": 5}  # what xlgnet chooses


def ablations(data: str) -> dict[str, str]:
    fused = f"best minilm graph=none mix_share=0 epochs={EPOCHS[data]} {WORDS_ONLY} graph_weight=0"
    return {
        "encoder": "encoder minilm",
        "encoder + GCNII": f"{XLGNET} mix_share=0",
        "encoder fused with `tfidf`": fused,
        "encoder + GCN (`bertgcn`)": "bertgcn minilm",
        "encoder + GCNII without word vectors": f"{XLGNET} mix_share=0 word_rate=0",
        "encoder + DoubleMix": f"{XLGNET} graph=none",
        "encoder + DoubleMix + GCNII (`xlgnet`)": XLGNET,
        "the same, with the test texts in the graph": f"{XLGNET} {TRANSDUCTIVE}",
    }


# The sweeps could guide a choice of settings, so they leave the test texts alone. To keep them
# short, the encoder reads 64 tokens of a text, and mixes only in its own sweep.
SWEPT = f"{XLGNET} max_tokens=64 max_windows=1 epochs=3"
SWEEPS = {
    "lambda": ["0", "0.2", "0.4", "0.6", "0.8", "1"],
    "graph_layers": ["2", "4", "8", "16", "32"],
    "graph_width": ["32", "64", "128", "256"],
    "mix_layers": ["none", "1", "3,4,5", "5,6", "9,10,12", "3,4,6,7,9,12"],
}
UNMIXED = {"lambda=0.6", "graph_layers=8", "graph_width=128", "mix_layers=none"}


def swept(setting: str, value: str) -> str:
    choice = f"{setting}={value}"
    if choice in UNMIXED:
        return f"{SWEPT} mix_share=0"
    return f"{SWEPT} {choice}" if setting == "mix_layers" else f"{SWEPT} mix_share=0 {choice}"


STUDIES = {
    "methods": [Cell(data, system) for data in SMALL_SETS for system in METHODS],
    "quick": [Cell(data, "best time=5m") for data in [*SMALL_SETS, "banking77"]],
    "ablation": [
        Cell(data, system, seed=seed)
        for data, seeds in (("mr", 3), ("ohsumed", 1))
        for seed in range(1, seeds + 1)
        for system in ablations(data).values()
    ],
    "sweeps": [
        Cell(data, swept(setting, value), "valid")
        for data in SMALL_SETS
        for setting, values in SWEEPS.items()
        for value in values
    ],
    "xlgnet": [Cell(data, "xlgnet roberta") for data in PAPER_SETS],
    "best": [Cell(data, "best") for data in list(SETS)[:-1]],
}


def read_results(path: Path) -> Results:
    results: Results = defaultdict(dict)
    lines = path.read_text().splitlines()[1:] if path.exists() else []
    for data, system, split, seed, texts, *numbers, encoders in csv.reader(lines, delimiter="\t"):
        accuracy, macro_f1, error, minutes, core_minutes, peak = map(float, numbers)
        run = Run(int(texts), accuracy, macro_f1, error, minutes, core_minutes, peak, encoders)
        results[data, system, split][int(seed)] = run
    return results


def append_result(path: Path, cell: Cell, run: Run) -> None:
    with path.open("a") as file:
        if not file.tell():
            print(*Cell._fields, *Run._fields, sep="\t", file=file)
        rounded = (round(value, 3) if isinstance(value, float) else value for value in run)
        print(*cell, *rounded, sep="\t", file=file)
