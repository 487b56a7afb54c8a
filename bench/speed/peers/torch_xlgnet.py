"""XLG-Net in PyTorch on a CPU, with MiniLM.

Tokenizing, perturbing and looking up rows are done beforehand, and are not timed.
"""

import re
import sys
from typing import Any

import numpy as np
import torch

from ..corpora import word_ids
from ..encoders import ENCODERS, token_ids
from .scipy_graph import scipy_graph
from .torch_encoder import build, pool, random_texts
from .torch_xlgnet_step import MIX_DEPTH, Batch, Halves, stepper
from .worker import Pass, Settings, Task, serve

ENCODER = ENCODERS["minilm"]
WORDS_PER_MIN_COUNT, HIGHEST_MIN_COUNT = 100_000, 5


def read_graph(texts: list[str]) -> Any:
    words = [re.findall(r"[^\W_]+|\S", text.casefold()) for text in texts]
    min_count = min(sum(map(len, words)) // WORDS_PER_MIN_COUNT, HIGHEST_MIN_COUNT)
    graph = scipy_graph([np.array(ids, np.int32) for ids in word_ids(words, min_count)])
    graph.sort_indices()
    nodes = graph.shape[0]
    print(f"graph: {nodes - len(texts)} words, {(graph.nnz - nodes) // 2} edges", file=sys.stderr)
    return graph


def to_torch(matrix: Any) -> Any:
    parts = (matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32))
    return torch.sparse_csr_tensor(*parts, matrix.data.astype(np.float32), matrix.shape)


def halves(model: Any) -> Halves:
    cut = round(MIX_DEPTH * len(model.encoder.layer))

    def through(layers: Any, states: Any, mask: Any) -> Any:
        bias = None if mask.all() else (1.0 - mask[:, None, None]) * torch.finfo().min
        for layer in layers:
            states = layer(states, bias)
        return states

    def lower(lengths: list[int]) -> tuple[Any, Any]:
        ids, mask = random_texts(model, lengths)
        return through(model.encoder.layer[:cut], model.embeddings(ids), mask), mask

    def upper(states: Any, mask: Any) -> Any:
        return pool(ENCODER, through(model.encoder.layer[cut:], states, mask), mask)

    return Halves(model, model.config.hidden_size, lower, upper)


def start(task: Task, settings: Settings) -> Pass:
    labels, texts = zip(*task["rows"], strict=True)
    names, classes = np.unique(labels, return_inverse=True)
    graph = read_graph(list(texts))
    step = stepper(halves(build(ENCODER, settings)), to_torch(graph), len(texts), len(names))

    def prepare(nodes: list[int], mixed: bool) -> Batch:
        lengths = [len(ids) for ids in token_ids([texts[node] for node in nodes])]
        bags = to_torch(graph[nodes][:, len(texts) :])
        return Batch(torch.tensor(nodes), torch.tensor(classes[nodes]), lengths, bags, mixed)

    batches = [
        prepare(nodes, kind == "mixed") for kind in ("mixed", "plain") for nodes in task[kind]
    ]

    def run() -> None:
        for batch in batches:
            step(batch)

    return run


if __name__ == "__main__":
    serve(start)
