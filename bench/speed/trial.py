"""Runs one row's contenders in turn, and keeps the results in a file."""

import json
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .runners import Runner

OURS = "textgraft"
SETTLE_SECONDS = 0.1  # for the last contender's threads to stop spinning


@dataclass
class Trial:
    contenders: dict[str, Runner]
    operations: float = 0  # useful ones in a repeat, where matrix products do the work
    scales: dict[str, float] = field(default_factory=dict)  # for those that do a part of the work
    note: str = ""


@dataclass
class Timing:
    seconds: list[float]  # of each repeat
    peak_bytes: int
    settings: dict[str, Any]


@dataclass
class Result:
    setup: str
    row: str
    timings: dict[str, Timing]
    operations: float
    note: str


def measure(trial: Trial, repeats: int) -> dict[str, Timing]:
    """Contenders take turns, so that a slow spell of the machine falls on all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in trial.contenders}
    for runner in trial.contenders.values():
        runner.start()
    for _ in range(repeats):
        for name, runner in trial.contenders.items():
            time.sleep(SETTLE_SECONDS)
            seconds[name].append(runner.seconds() * trial.scales.get(name, 1))
    return {
        name: Timing(seconds[name], runner.stop(), runner.settings)
        for name, runner in trial.contenders.items()
    }


def append_result(path: Path, result: Result) -> None:
    with path.open("a") as lines:
        print(json.dumps(asdict(result)), file=lines)


def read_results(path: Path, setup: str) -> dict[str, Result]:
    """The latest result of each row."""
    results = {}
    for record in map(json.loads, path.read_text().splitlines() if path.exists() else []):
        timings = {name: Timing(**timing) for name, timing in record["timings"].items()}
        if record["setup"] == setup:
            results[record["row"]] = Result(**record | {"timings": timings})
    return results
