"""Encoder training steps and an XLG-Net epoch, beside PyTorch."""

import math
import random
import statistics

from ..context import Bench
from ..encoders import BATCH, ENCODERS, token_ids
from ..peers.worker import Settings
from ..runners import Command, Worker, peer, tuned
from ..trial import OURS, Trial

OPERATIONS_PER_PARAMETER = 6  # for each token, forward and backward
TIMED_OPERATIONS = 1.5e12
TUNED_LAYERS = 2  # layers are alike, so a few show which settings are fastest
TUNED_OPERATIONS = 1e12  # before the other layers are left out
MIX_PERIOD = 4  # xlgnet's mix_share is a quarter
EPOCH_PARTS = 3


def token_counts(bench: Bench, data_set: str) -> list[int]:
    return [len(ids) for ids in token_ids([text for _, text in bench.rows(data_set)])]


def spread_batches(lengths: list[int], count: int) -> list[list[int]]:
    """Batches of text numbers, at even steps through the data set once it is sorted by length."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    starts = (int((i + 0.5) / count * (len(order) - BATCH)) for i in range(count))
    return [order[start : start + BATCH] for start in starts]


def batches_worth(operations: float, encoder: str, lengths: list[int]) -> list[list[int]]:
    """The token counts of batches that take about so many operations."""
    per_token = OPERATIONS_PER_PARAMETER * ENCODERS[encoder].parameters
    count = math.ceil(operations / (per_token * BATCH * statistics.fmean(lengths)))
    return [[lengths[i] for i in batch] for batch in spread_batches(lengths, count)]


def pytorch_settings(bench: Bench, encoder: str, data_set: str, lengths: list[int]) -> Settings:
    batches = batches_worth(TUNED_OPERATIONS, encoder, lengths)
    trial = {"encoder": encoder, "layers": TUNED_LAYERS, "batches": batches}
    return tuned(bench, "torch_training", f"{encoder}-{data_set}", trial)


def encoder_steps(bench: Bench, encoder: str, data_set: str) -> Trial:
    shape, lengths = ENCODERS[encoder], token_counts(bench, data_set)
    batches = batches_worth(TIMED_OPERATIONS, encoder, lengths)
    shuffled = [length for batch in batches for length in batch]
    random.Random(0).shuffle(shuffled)
    given = bench.work / "lengths"
    given.write_text("\n".join(map(str, shuffled)))
    config = bench.cached(f"{encoder}.json", lambda path: shape.config().to_json_file(path))
    ours = [bench.program("encoder_steps"), config, shape.pooling, bench.threads]
    settings = pytorch_settings(bench, encoder, data_set, lengths)
    task = {"encoder": encoder, "batches": batches}
    return Trial(
        {
            OURS: Command(bench, ours, given, reported=float),
            "PyTorch": peer(bench, "torch_training", task, settings),
        },
        operations=OPERATIONS_PER_PARAMETER * shape.parameters * sum(shuffled),
    )


def xlgnet_epoch(bench: Bench, data_set: str) -> Trial:
    lengths = token_counts(bench, data_set)
    steps = math.ceil(len(lengths) / BATCH)
    our_steps = steps // EPOCH_PARTS
    # PyTorch's mixed step has texts of average length, and the others span the data set.
    mean = statistics.fmean(lengths)
    average = sorted(range(len(lengths)), key=lambda i: abs(lengths[i] - mean))[:BATCH]
    task = {
        "rows": bench.rows(data_set),
        "mixed": [average],
        "plain": spread_batches(lengths, MIX_PERIOD - 1),
    }
    settings = pytorch_settings(bench, "minilm", data_set, lengths)
    ours = [bench.program("training_steps"), bench.file(data_set), our_steps, "method", "xlgnet"]
    ours += ["encoder", ENCODERS["minilm"].checkpoint, "threads", bench.threads]
    ours += ["epochs", 1000, "probe_epochs", 0, "valid_share", 0, "max_windows", 1]
    return Trial(
        {OURS: Worker(bench, ours), "PyTorch": peer(bench, "torch_xlgnet", task, settings)},
        scales={OURS: steps / our_steps, "PyTorch": steps / MIX_PERIOD},
        note=f"scaled to an epoch of {steps} steps from {our_steps} steps a repeat for textgraft "
        f"and {MIX_PERIOD} for PyTorch",
    )
