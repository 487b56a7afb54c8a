"""Encoder prediction, from raw text to probabilities, beside ONNX Runtime and OpenVINO."""

import sys
from bisect import bisect
from itertools import accumulate
from pathlib import Path

from .. import peers
from ..context import Bench
from ..corpora import write_raw
from ..encoders import BATCH, ENCODERS, MAX_TOKENS, token_ids
from ..runners import Runner, Worker, peer, tuned
from ..trial import OURS, Trial
from .linear import answer_one_text

PEERS = {"ONNX Runtime": "onnx_runtime", "OpenVINO": "open_vino"}
OPERATIONS_PER_PARAMETER = 2  # for each token
TIMED_OPERATIONS = {"bulk": 2e12, "single": 6e11}
TUNED_SHARE = 1 / 5  # of the timed texts


def our_model(bench: Bench, encoder: str) -> Path:
    """Speed does not depend on the weights, so one step of training is enough."""
    data = write_raw(bench.work / "few.tsv", bench.rows("mr")[:BATCH])
    flags = ["--method", "encoder", "--encoder", ENCODERS[encoder].checkpoint, "--epochs", "1"]
    for setting in ("precision=int8", f"max_tokens={MAX_TOKENS}", "max_windows=1", "valid_share=0"):
        flags += ["--set", setting]
    return bench.model(f"{encoder}-{bench.setup}", data, *flags)


def exported(bench: Bench, encoder: str) -> Path:
    export = [sys.executable, "-m", f"{peers.__name__}.export", encoder, bench.file("mr")]
    return bench.cached(f"exported-{encoder}", lambda folder: bench.run(*export, folder))


def tuning_texts(texts: list[str]) -> list[str]:
    """The middle ones by length: their batches need as little padding as those of all the texts."""
    by_length = sorted(texts, key=lambda text: len(token_ids([text])[0]))
    count = round(len(texts) * TUNED_SHARE)
    return by_length[(len(texts) - count) // 2 :][:count]


def predict(bench: Bench, encoder: str, data_set: str, manner: str) -> Trial:
    rows = bench.rows(data_set, "test")
    texts = [text for _, text in rows]
    per_token = OPERATIONS_PER_PARAMETER * ENCODERS[encoder].parameters
    operations = list(accumulate(per_token * len(ids) for ids in token_ids(texts)))
    count = bisect(operations, TIMED_OPERATIONS[manner])

    data = write_raw(bench.work / "texts.tsv", rows[:count])
    at_once = count if manner == "bulk" else 1
    ours = [bench.program("predict_texts"), our_model(bench, encoder), data, at_once, bench.threads]
    contenders: dict[str, Runner] = {OURS: Worker(bench, ours)}
    task = {"folder": str(exported(bench, encoder)), "bulk": manner == "bulk"}
    trial = task | {"texts": tuning_texts(texts[:count])}
    for name, module in PEERS.items():
        settings = tuned(bench, module, f"{encoder}-{data_set}-{manner}", trial)
        contenders[name] = peer(bench, module, task | {"texts": texts[:count]}, settings)
    return Trial(contenders, operations[count - 1], note=f"{count} texts")


def first_answer(bench: Bench, encoder: str) -> Trial:
    return answer_one_text(bench, our_model(bench, encoder))
