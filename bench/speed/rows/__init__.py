"""The rows of the table. Making a row's Trial prepares whatever it needs, and times nothing."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import partial
from itertools import product

from ..context import Bench
from ..trial import Trial
from . import graph, linear, peak, prediction, training

ENCODER_SETS = ["mr", "ohsumed"]

# A row is named by its kind and its function's arguments, as in training/bert/mr.
KINDS: dict[str, tuple[Callable[..., Trial], list[list[str]]]] = {
    "peak": (peak.matrix_peak, []),
    "training": (training.encoder_steps, [["minilm", "bert", "xlnet"], ENCODER_SETS]),
    "xlgnet": (training.xlgnet_epoch, [ENCODER_SETS]),
    "prediction": (prediction.predict, [["minilm", "bert"], ENCODER_SETS, ["bulk", "single"]]),
    "fast-training": (linear.train, [["mr", "r52", "ohsumed", "20ng"]]),
    "fast-prediction": (linear.predict, [["mr", "ohsumed", "20ng"]]),
    "graph": (graph.build, [["20ng"]]),
    "start/fast": (linear.first_answer, [["20ng"]]),
    "start/encoder": (prediction.first_answer, [["minilm"]]),
}


def make_trial(function: Callable[..., Trial], arguments: tuple[str, ...], bench: Bench) -> Trial:
    return function(bench, *arguments)


ROWS: dict[str, Callable[[Bench], Trial]] = {
    "/".join((kind, *arguments)): partial(make_trial, function, arguments)
    for kind, (function, axes) in KINDS.items()
    for arguments in product(*axes)
}


def is_under(row: str, pattern: str) -> bool:
    """Whether the row is named by, or lies under, a pattern such as prediction/*/mr."""
    return fnmatchcase(row, pattern) or fnmatchcase(row, f"{pattern}/*")
