"""Drives tests/tools/graph_counts."""

import json
import subprocess
from array import array
from pathlib import Path


def count_graph(build: Path, documents: list[list[int]], threads: int) -> dict[str, float]:
    ids = array("i", (word for document in documents for word in (*document, -1)))
    command = [str(build / "tests" / "graph_counts"), str(threads)]
    result = subprocess.run(command, input=ids.tobytes(), capture_output=True, check=True)
    return dict(json.loads(result.stdout))


def number_words(documents: list[list[str]]) -> list[list[int]]:
    ids: dict[str, int] = {}
    return [[ids.setdefault(word, len(ids)) for word in document] for document in documents]
