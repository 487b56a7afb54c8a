"""Measures calibration, target precision, out-of-scope detection and multi-label thresholds."""

import argparse
import bisect
import json
import subprocess
import tempfile
from pathlib import Path

SETS = ["mr", "r8", "r52", "ohsumed", "20ng", "sst2", "banking77", "clinc150", "goemotions"]
TEXTGRAFT = Path(__file__).resolve().parents[1] / "build/textgraft"


def run(*arguments: object) -> str:
    return subprocess.check_output([TEXTGRAFT, *map(str, arguments), "--quiet"], text=True)


def confidences(model: Path, data: Path) -> list[float]:
    lines = run("predict", model, data, "--format", "jsonl").splitlines()
    return [json.loads(line)["confidence"] for line in lines]


def auroc(higher: list[float], lower: list[float]) -> float:
    """The chance that a value of `higher` exceeds one of `lower`; a tie counts half."""
    lower = sorted(lower)
    wins = sum(bisect.bisect_left(lower, x) + bisect.bisect_right(lower, x) for x in higher) / 2
    return wins / (len(higher) * len(lower))


def measure(folder: Path, model: Path, target: float) -> str:
    test, out_of_scope = folder / "test.tsv.gz", folder / "oos_test.tsv.gz"
    flags = ["--multi-label"] if folder.name == "goemotions" else ["--target-precision", target]
    run("train", folder / "train.tsv.gz", "-o", model, *flags)
    report = json.loads(run("eval", model, test, "--json"))
    keys = ["micro_f1", "calibration_error", "answered_share", "answered_precision"]
    cells = [folder.name, *(f"{report[key]:.3f}" for key in keys), ""]
    if out_of_scope.exists():
        cells[-1] = f"{auroc(confidences(model, test), confidences(model, out_of_scope)):.3f}"
    return "| " + " | ".join(cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds SET/train.tsv.gz and SET/test.tsv.gz")
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--target", type=float, default=0.95, help="the target precision")
    arguments = parser.parse_args()
    print("| Set | Micro F1 | Calibration error | Answered | Their precision | AUROC |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.sets:
            row = measure(arguments.data / name, Path(scratch) / "model.tg", arguments.target)
            print(row, flush=True)


if __name__ == "__main__":
    main()
