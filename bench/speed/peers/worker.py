"""A peer's side of runners.Worker, and the search for its fastest settings.

A peer is a module that ends by calling `serve`. It is started with `tune` or `time`, and a JSON
file that describes its task.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

Task = dict[str, Any]
Settings = dict[str, Any]
Options = dict[str, list[Any]]  # each setting's values, the likeliest first
Pass = Callable[[], object]  # does the task once
Start = Callable[[Task, Settings], Pass]


def seconds(run: Pass) -> float:
    started = time.perf_counter()
    run()
    return time.perf_counter() - started


def tune(task: Task, start: Start, options: Options) -> Settings:
    """Chooses one setting at a time, keeping the best values so far for the others."""

    @cache
    def trial(**settings: Any) -> float:
        run = start(task, settings)
        run()
        taken = seconds(run)
        print(f"  {settings}: {taken:.3f} s", file=sys.stderr)
        return taken

    best = {name: values[0] for name, values in options.items()}
    for name, values in options.items():
        candidates = [best | {name: value} for value in values]
        best = min(candidates, key=lambda settings: trial(**settings))
    return best


def serve(start: Start, options: Callable[[Task], Options] = lambda _: {}) -> None:
    action, path = sys.argv[1:]
    task = json.loads(Path(path).read_text())
    if action == "tune":
        print(json.dumps(tune(task, start, options(task))))
        return
    run = start(task, task["settings"])
    print(seconds(run), flush=True)
    for _ in sys.stdin:
        print(seconds(run), flush=True)
