"""What the scripts of this folder share."""

import argparse
import json
import random
import subprocess
import sys
import time
from pathlib import Path

from speed.corpora import Rows, read_rows

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
TEXTGRAFT = BUILD / "textgraft"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
HELD_BACK = 2000


def run(*command: object) -> tuple[str, float]:
    """The command's output and its seconds."""
    start = time.perf_counter()
    result = subprocess.run([str(part) for part in command], capture_output=True, check=False)
    seconds = time.perf_counter() - start
    if result.returncode:
        sys.exit(result.stderr.decode(errors="replace"))
    return result.stdout.decode(), seconds


def write_rows(path: Path, rows: Rows) -> Path:
    """As JSON Lines, so that row i is on line i + 1."""
    path.write_text("".join(json.dumps({"label": a, "text": b}) + "\n" for a, b in rows))
    return path


def shuffled_sets(folder: Path, seed: int, held_back: bool) -> tuple[Rows, Rows]:
    """The training rows in random order, and the rows to score on."""
    rows = read_rows(folder / "train.tsv.gz")
    random.Random(seed).shuffle(rows)
    if held_back:
        return rows[:-HELD_BACK], rows[-HELD_BACK:]
    return rows, read_rows(folder / "test.tsv.gz")


def option_parser(description: str, sets: str, seeds: str = "1,2,3") -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", default=sets)
    parser.add_argument("--seeds", default=seeds)
    parser.add_argument(
        "--held-back", action="store_true", help="score on training rows, as a design choice must"
    )
    return parser
