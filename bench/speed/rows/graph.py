"""Building the document-word graph, from word ids to the normalised matrix, beside SciPy."""

import json
import re
from array import array
from pathlib import Path

from ..context import Bench
from ..corpora import word_ids
from ..runners import Command, peer
from ..trial import OURS, Trial

MIN_COUNT = 5


def build(bench: Bench, data_set: str) -> Trial:
    def write_ids(path: Path) -> None:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        texts = [re.findall(r"[^\W_]+", text.lower()) for _, text in bench.rows(data_set)]
        documents = word_ids(texts, MIN_COUNT, ENGLISH_STOP_WORDS)
        path.write_bytes(array("i", (word for ids in documents for word in (*ids, -1))).tobytes())

    ids = bench.cached(f"{data_set}.ids", write_ids)
    ours = [bench.with_loops_held().program("graph_counts"), bench.threads]
    task = {"ids": str(ids), "sum": json.loads(bench.run(*ours, given=ids))["sum"]}
    return Trial(
        {
            OURS: Command(bench, ours, ids, reported=lambda output: json.loads(output)["seconds"]),
            "scipy.sparse": peer(bench, "scipy_graph", task, {}),
        },
        note="scipy.sparse can use only one thread",
    )
