"""Trains a neural method with default settings, then scores its file in a new process.

python bench/xlgnet_accuracy.py DATA_FOLDER mr r8 [--encoder ID] [--method xlgnet]
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

BUILD = Path(os.environ.get("TEXTGRAFT_BUILD", Path(__file__).resolve().parents[1] / "build"))
TEXTGRAFT = BUILD / "textgraft"


def measure(data: Path, flags: list[str], model: Path) -> str:
    started = time.perf_counter()
    training = subprocess.Popen([TEXTGRAFT, "train", data / "train.tsv.gz", "-o", model, *flags])
    _, status, usage = os.wait4(training.pid, 0)
    if status:
        raise SystemExit(f"training on {data} failed")
    trained = time.perf_counter()
    report = json.loads(
        subprocess.check_output([TEXTGRAFT, "eval", model, data / "test.tsv.gz", "--json"])
    )
    cells = [
        data.name,
        f"{100 * report['accuracy']:.1f}",
        f"{100 * report['macro_f1']:.1f}",
        f"{report['calibration_error']:.3f}",
        f"{(trained - started) / 60:.1f}",
        f"{usage.ru_maxrss * 1024 / 1e9:.1f}",
        f"{model.stat().st_size / 1e6:.0f}",
        f"{report['documents'] / (time.perf_counter() - trained):.0f}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--method", default="xlgnet")
    arguments = parser.parse_args()
    flags = ["--method", arguments.method]
    flags += [] if arguments.method == "textgcn" else ["--encoder", arguments.encoder]
    print(
        "| Set | Accuracy | Macro F1 | Calibration error | Minutes | Peak GB | Model MB | Texts/s |"
    )
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.sets:
            print(measure(arguments.data / name, flags, Path(folder) / "model.tg"), flush=True)


if __name__ == "__main__":
    main()
