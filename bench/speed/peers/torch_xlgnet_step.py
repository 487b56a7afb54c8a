"""XLG-Net's training step around any encoder, on any device, with PyTorch alone.

It is as docs/xlgnet.md describes it, and runs the whole graph at each step.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.functional import cross_entropy, embedding_bag

from .torch_encoder import autocast, updater

# xlgnet's default settings
LAYERS, WIDTH, ALPHA, THETA, DROPOUT, LAMBDA = 8, 128, 0.1, 0.5, 0.2, 0.6
MIX_DEPTH, PERTURBATION, CONSISTENCY = 10 / 12, 0.1, 8
MIX_WEIGHTS = (0.8, 0.1, 0.1)  # speed does not depend on them


@dataclass
class Batch:
    nodes: Any
    labels: Any
    lengths: list[int]
    bags: Any  # CSR [texts, words]: weights of the word vectors
    mixed: bool


@dataclass
class Halves:
    """An encoder, cut where DoubleMix mixes."""

    model: Any
    width: int
    lower: Callable[[list[int]], tuple[Any, Any]]  # lengths to random texts' states and mask
    upper: Callable[[Any, Any], Any]  # those to the texts' vectors


def dropout(states: Any) -> Any:
    """A CPU takes eight decisions from each random number, where PyTorch's own takes one."""
    if states.is_cuda:
        return torch.nn.functional.dropout(states, DROPOUT)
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
        self.graph = graph
        self.bank = torch.randn(documents, inputs, device=graph.device)
        self.words = graph.shape[0] - documents
        self.input = torch.nn.Linear(inputs, WIDTH)
        self.layers = [torch.nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(LAYERS)]
        self.norm = torch.nn.LayerNorm(WIDTH)
        self.word_vectors = torch.nn.Embedding(self.words, WIDTH)
        self.output = torch.nn.Linear(WIDTH, classes)
        self.modules = [self.input, *self.layers, self.norm, self.word_vectors, self.output]
        for module in self.modules:
            module.to(graph.device)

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


def encode(encoder: Halves, batch: Batch) -> list[Any]:
    """The texts' vectors, and in a mixed step those of their mixtures too."""
    original, mask = encoder.lower(batch.lengths)
    streams = [original]
    if batch.mixed:
        replaced, _ = encoder.lower(batch.lengths)
        shorter, _ = encoder.lower([round(n * (1 - PERTURBATION)) for n in batch.lengths])
        places = torch.linspace(0, shorter.shape[1] - 1, original.shape[1], device=shorter.device)
        parts = zip(MIX_WEIGHTS, (original, shorter[:, places.long()], replaced), strict=True)
        streams.append(sum(weight * states for weight, states in parts))
    return [encoder.upper(states, mask).float() for states in streams]


def jensen_shannon(p: Any, q: Any) -> Any:
    middle = (p + q) / 2
    return (p * (p / middle).log() + q * (q / middle).log()).sum(1).mean() / 2


def stepper(encoder: Halves, graph: Any, documents: int, classes: int) -> Callable[[Batch], None]:
    """`graph` is a CSR tensor over the documents and then the words."""
    head = torch.nn.Linear(encoder.width, classes, device=graph.device)
    branch = GraphBranch(graph, documents, encoder.width, classes)
    update = updater(encoder.model, head, *branch.modules)

    def step(batch: Batch) -> None:
        with autocast(graph.device.type):
            streams = encode(encoder, batch)
        branch.bank[batch.nodes] = streams[0].detach()
        logits = [(head(vectors), branch.logits(batch, vectors)) for vectors in streams]
        loss = sum(cross_entropy(one, batch.labels) for one in logits[0]) / 2
        if batch.mixed:
            fused = [torch.lerp(own.softmax(1), other.softmax(1), LAMBDA) for own, other in logits]
            loss = loss + CONSISTENCY * jensen_shannon(*fused)
        update(loss)

    return step
