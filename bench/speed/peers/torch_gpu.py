"""The peer of ../gpu: XLNet training, XLG-Net training and prediction, with PyTorch alone.

Batches hold texts of near-equal length. They are on the device beforehand, and nothing is read back
from it in training.
"""

import struct
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import torch

from .torch_encoder import autocast, updater
from .torch_xlgnet_step import MIX_DEPTH, Batch, Halves, stepper
from .torch_xlnet import XLNet
from .worker import Pass, Settings, Task, serve

Texts = Callable[[tuple[int, ...]], tuple[Any, Any]]  # lengths to random ids and their mask


def lengths_of(task: Task, batch: list[int]) -> tuple[int, ...]:
    return tuple(task["lengths"][text] for text in batch)


def training(task: Task, model: XLNet, texts: Texts) -> Pass:
    device = task["device"]
    head = torch.nn.Linear(model.width, task["classes"], device=device)
    update = updater(model, head)
    labels = torch.randint(task["classes"], (len(task["batches"][0]),), device=device)

    def step(batch: list[int]) -> None:
        with autocast(device):
            logits = head(model(*texts(lengths_of(task, batch))))
            loss = torch.nn.functional.cross_entropy(logits, labels)
        update(loss)

    return lambda: [*map(step, task["batches"])]


def read_graph(path: Path) -> Any:
    """What bench/graph_entries.c wrote, as a COO tensor."""
    data = bytearray(path.read_bytes())
    (nodes,) = struct.unpack_from("q", data)
    start = torch.frombuffer(data, dtype=torch.int64, count=nodes + 1, offset=8)
    columns, values = torch.frombuffer(data, dtype=torch.int32, offset=8 * (nodes + 2)).chunk(2)
    places = torch.stack([torch.repeat_interleave(start.diff()), columns.long()])
    return torch.sparse_coo_tensor(places, values.view(torch.float32), (nodes, nodes)).coalesce()


def compressed(matrix: Any, device: str) -> Any:
    rows = matrix.to_sparse_csr()
    parts = (rows.crow_indices().int(), rows.col_indices().int(), rows.values())
    return torch.sparse_csr_tensor(*parts, rows.shape).to(device)


def xlgnet(task: Task, model: XLNet, texts: Texts) -> Pass:
    device, documents = task["device"], len(task["lengths"])
    graph, cut = read_graph(Path(task["graph"])), round(MIX_DEPTH * len(model.layers))

    def lower(lengths: list[int]) -> tuple[Any, Any]:
        ids, mask = texts(tuple(lengths))
        return model.through(slice(cut), model.embed(ids), mask), mask

    def upper(states: Any, mask: Any) -> Any:
        return model.through(slice(cut, None), states, mask)[:, -1]

    def prepare(number: int, batch: list[int]) -> Batch:
        nodes = torch.tensor(batch)
        bags = compressed(graph.index_select(0, nodes).to_dense()[:, documents:], device)
        labels = (nodes % task["classes"]).to(device)
        mixed = number % task["mix_period"] == 1
        return Batch(nodes.to(device), labels, list(lengths_of(task, batch)), bags, mixed)

    halves = Halves(model, model.width, lower, upper)
    step = stepper(halves, compressed(graph, device), documents, task["classes"])
    batches = [prepare(number, batch) for number, batch in enumerate(task["batches"])]
    return lambda: [*map(step, batches)]


def prediction(task: Task, model: XLNet, texts: Texts) -> Pass:
    head = torch.nn.Linear(model.width, task["classes"], device=task["device"]).bfloat16()
    model.eval().bfloat16()
    longest_first, batches = sorted(task["lengths"], reverse=True), []
    while longest_first:
        count = task["batch_tokens"] // longest_first[0]
        batches.append(texts(tuple(longest_first[:count])))
        del longest_first[:count]

    def run() -> Any:
        with torch.inference_mode():
            return torch.cat([head(model(*batch)) for batch in batches]).float().softmax(1).cpu()

    return run


def start(task: Task, _settings: Settings) -> Pass:
    device = task["device"]
    model = XLNet(Path(task["encoder"])).to(device)

    @cache
    def texts(lengths: tuple[int, ...]) -> tuple[Any, Any]:
        mask = torch.arange(max(lengths), 0, -1) <= torch.tensor(lengths)[:, None]
        return torch.randint(model.tokens.num_embeddings, mask.shape).to(device), mask.to(device)

    kinds = {"training": training, "xlgnet": xlgnet, "prediction": prediction}
    work = kinds[task["kind"]](task, model, texts)

    def run() -> None:
        work()
        torch.get_device_module(device).synchronize()

    return run


if __name__ == "__main__":
    serve(start)
