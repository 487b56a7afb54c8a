"""From raw texts to probabilities, around a runtime that takes padded batches."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..encoders import token_ids
from .worker import Options, Pass, Settings, Task

INPUTS = ["input_ids", "attention_mask", "token_type_ids"]

Batch = dict[str, Any]  # an array [texts, tokens] for each of INPUTS
Runtime = Callable[[list[Batch]], list[Any]]  # gives each batch's probabilities


def pad(texts: list[list[int]]) -> Batch:
    ids, mask, types = np.zeros((3, len(texts), max(map(len, texts))), np.int64)
    for row, text in enumerate(texts):
        ids[row, : len(text)] = text
        mask[row, : len(text)] = 1
    return dict(zip(INPUTS, (ids, mask, types), strict=True))


def split(longest_first: list[list[int]], batch_tokens: int) -> Iterator[Batch]:
    first = 0
    while first < len(longest_first):
        count = max(1, batch_tokens // len(longest_first[first]))
        yield pad(longest_first[first : first + count])
        first += count


def predict_in_bulk(runtime: Runtime, texts: list[str], batch_tokens: int) -> Any:
    ids = token_ids(texts)
    order = np.argsort([-len(text) for text in ids])
    batches = list(split([ids[i] for i in order], batch_tokens))
    return np.concatenate(runtime(batches))[np.argsort(order)]


def prediction_pass(runtime: Runtime, task: Task, settings: Settings) -> Pass:
    if task["bulk"]:
        return lambda: predict_in_bulk(runtime, task["texts"], settings["batch_tokens"])
    return lambda: [runtime([pad(token_ids([text]))]) for text in task["texts"]]


def batch_options(task: Task) -> Options:
    """With `streams`, each thread takes whole batches; without, the threads share each batch."""
    if not task["bulk"]:
        return {"streams": [False]}
    return {"streams": [True, False], "batch_tokens": [512, 256, 1024, 2048]}
