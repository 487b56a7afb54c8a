"""XLG-Net in PyTorch, as docs/xlgnet.md describes it, running the whole graph at each step.

Tokenizing, perturbing and looking up rows are done beforehand, and are not timed.
"""

import math
import re
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy, embedding_bag

from ..corpora import word_ids
from ..encoders import ENCODERS, token_ids
from .scipy_graph import scipy_graph
from .torch_encoder import autocast, build, pool, random_texts, updater
from .worker import Pass, Settings, Task, serve

# xlgnet's default settings
ENCODER = ENCODERS["minilm"]
LAYERS, WIDTH, ALPHA, THETA, DROPOUT, LAMBDA = 8, 128, 0.1, 0.5, 0.2, 0.6
MIX_LAYER, PERTURBATION, CONSISTENCY = 5, 0.1, 8
WORDS_PER_MIN_COUNT, HIGHEST_MIN_COUNT = 100_000, 5
MIX_WEIGHTS = (0.8, 0.1, 0.1)  # speed does not depend on them


@dataclass
class Batch:
    nodes: Any
    labels: Any
    lengths: list[int]
    bags: Any  # CSR [texts, words]: weights of the word vectors
    mixed: bool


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


def dropout(states: Any) -> Any:
    """Takes eight decisions from each random number. PyTorch's own draws one for each element."""
    noise = torch.empty(states.numel() // 8, dtype=torch.int64).random_(-(2**63), None)
    kept = noise.view(torch.uint8).view(states.shape) >= round(256 * DROPOUT)
    return states * kept.float().div_(1 - DROPOUT)


class Propagate(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """P h. P is symmetric, so the backward pass is spared PyTorch's transposing of it."""

    @staticmethod
    def forward(context: Any, graph: Any, states: Any) -> Any:
        context.graph = graph
        return graph @ states

    @staticmethod
    def backward(context: Any, *gradients: Any) -> Any:
        return None, context.graph @ gradients[0]


class GraphBranch:
    """GCNII, in f32 because the sparse product is."""

    def __init__(self, graph: Any, documents: int, inputs: int, classes: int) -> None:
        self.graph = to_torch(graph)
        self.bank = torch.randn(documents, inputs)
        self.words = graph.shape[0] - documents
        self.input = torch.nn.Linear(inputs, WIDTH)
        self.layers = [torch.nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(LAYERS)]
        self.norm = torch.nn.LayerNorm(WIDTH)
        self.word_vectors = torch.nn.Embedding(self.words, WIDTH)
        self.output = torch.nn.Linear(WIDTH, classes)
        self.modules = [self.input, *self.layers, self.norm, self.word_vectors, self.output]

    def states(self, batch: Batch, vectors: Any) -> Any:
        """The batch's fresh vectors stand in for their rows of the bank. Words start from zero."""
        documents = self.input(dropout(self.bank))
        documents = documents.index_copy(0, batch.nodes, self.input(dropout(vectors)))
        first = h = torch.cat([documents, self.input.bias.expand(self.words, -1)]).relu()
        for number, layer in enumerate(self.layers, 1):
            beta = math.log(THETA / number + 1)
            h = torch.lerp(Propagate.apply(self.graph, dropout(h)), first, ALPHA)
            h = torch.addmm(h, h, layer.weight, beta=1 - beta, alpha=beta).relu_()
        return h[batch.nodes]

    def logits(self, batch: Batch, vectors: Any) -> Any:
        bags = batch.bags
        words = embedding_bag(
            bags.col_indices(),
            self.word_vectors.weight,
            bags.crow_indices()[:-1],
            mode="sum",
            per_sample_weights=bags.values(),
        )
        return self.output(dropout(self.norm(self.states(batch, vectors)) + words))


def encode(model: Any, batch: Batch) -> list[Any]:
    """The texts' vectors, and in a mixed step those of their mixtures too."""

    def through(layers: Any, states: Any, mask: Any) -> Any:
        bias = None if mask.all() else (1.0 - mask[:, None, None]) * torch.finfo().min
        for layer in layers:
            states = layer(states, bias)
        return states

    def lower_states(lengths: list[int]) -> tuple[Any, Any]:
        ids, mask = random_texts(model, lengths)
        return through(model.encoder.layer[:MIX_LAYER], model.embeddings(ids), mask), mask

    original, mask = lower_states(batch.lengths)
    streams = [original]
    if batch.mixed:
        replaced, _ = lower_states(batch.lengths)
        shorter, _ = lower_states([round(n * (1 - PERTURBATION)) for n in batch.lengths])
        stretched = shorter[:, torch.linspace(0, shorter.shape[1] - 1, mask.shape[1]).long()]
        parts = zip(MIX_WEIGHTS, (original, stretched, replaced), strict=True)
        streams.append(sum(weight * states for weight, states in parts))
    upper = model.encoder.layer[MIX_LAYER:]
    return [pool(ENCODER, through(upper, states, mask), mask).float() for states in streams]


def jensen_shannon(p: Any, q: Any) -> Any:
    middle = (p + q) / 2
    return (p * (p / middle).log() + q * (q / middle).log()).sum(1).mean() / 2


def start(task: Task, settings: Settings) -> Pass:
    labels, texts = zip(*task["rows"], strict=True)
    names, classes = np.unique(labels, return_inverse=True)
    graph = read_graph(list(texts))
    model = build(ENCODER, settings)
    head = torch.nn.Linear(model.config.hidden_size, len(names))
    branch = GraphBranch(graph, len(texts), model.config.hidden_size, len(names))
    update = updater(model, head, *branch.modules)

    def prepare(nodes: list[int], mixed: bool) -> Batch:
        lengths = [len(ids) for ids in token_ids([texts[node] for node in nodes])]
        bags = to_torch(graph[nodes][:, len(texts) :])
        return Batch(torch.tensor(nodes), torch.tensor(classes[nodes]), lengths, bags, mixed)

    def step(batch: Batch) -> None:
        with autocast():
            streams = encode(model, batch)
        branch.bank[batch.nodes] = streams[0].detach()
        logits = [(head(vectors), branch.logits(batch, vectors)) for vectors in streams]
        loss = sum(cross_entropy(one, batch.labels) for one in logits[0]) / 2
        if batch.mixed:
            fused = [torch.lerp(own.softmax(1), other.softmax(1), LAMBDA) for own, other in logits]
            loss = loss + CONSISTENCY * jensen_shannon(*fused)
        update(loss)

    batches = [
        prepare(nodes, kind == "mixed") for kind in ("mixed", "plain") for nodes in task[kind]
    ]

    def run() -> None:
        for batch in batches:
            step(batch)

    return run


if __name__ == "__main__":
    serve(start)
