"""Encoder training speed and memory beside tuned PyTorch, on random weights and real lengths.

    python bench/encoder_training.py DATA_FOLDER [--models minilm bert xlnet] [--sets mr ohsumed]

A step is forward, backward, clipping and AdamW on 32 texts, with dropout. PyTorch gets bf16
autocast where the CPU has bf16, fused AdamW, batches of near-equal length, an allocator that keeps
its pages, and the faster of its attention implementations. textgraft gets the same texts shuffled.
Each runs in a process of its own, once to warm up and once timed.
"""

import argparse
import gzip
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

BUILD = Path(os.environ.get("TEXTGRAFT_BUILD", Path(__file__).resolve().parents[1] / "build"))
BATCH, MAX_TOKENS = 32, 256
TIMED_OPERATIONS = 4e12  # about this much work is timed, and at least two steps
MINILM = {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
XLNET = {"d_model": 768, "n_layer": 12, "n_head": 12, "d_inner": 3072}
# name: model type, changes to its default configuration, pooling, non-embedding parameters
MODELS: dict[str, tuple[str, dict[str, int], str, float]] = {
    "minilm": ("bert", MINILM, "mean", 10.6e6),
    "bert": ("bert", {}, "class", 85.1e6),
    "xlnet": ("xlnet", XLNET, "class", 85.1e6),
}


def make_config(name: str) -> Any:
    from transformers import AutoConfig

    return AutoConfig.for_model(MODELS[name][0], **MODELS[name][1])


def sample_batches(data: Path, parameters: float) -> list[list[int]]:
    """Token counts of batches spread evenly over the data set, once it is sorted by length."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained("google-bert/bert-base-uncased")
    with gzip.open(data, "rt", encoding="utf-8") as lines:
        texts = [line.split("\t", 1)[1] for line in lines][1:]
    lengths = sorted(min(len(e.ids), MAX_TOKENS) for e in tokenizer.encode_batch(texts))
    steps = max(2, int(TIMED_OPERATIONS / (6 * parameters * BATCH * statistics.mean(lengths))))
    starts = [int((i + 0.5) / steps * (len(lengths) - BATCH)) for i in range(steps)]
    return [lengths[start : start + BATCH] for start in starts]


def time_pytorch(name: str, attention: str, threads: int, batches: list[list[int]]) -> float:
    import torch
    from transformers import AutoModel

    torch.set_num_threads(threads)
    config = make_config(name)
    xlnet = config.model_type == "xlnet"
    extra = {} if xlnet else {"add_pooling_layer": False}
    model = AutoModel.from_config(config, attn_implementation=attention, **extra).train()
    head = torch.nn.Linear(config.hidden_size, 2)
    parameters = [*model.parameters(), *head.parameters()]
    optimiser = torch.optim.AdamW(parameters, 2e-5, fused=True)

    def step(lengths: list[int]) -> None:
        mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        inputs = {"attention_mask": (mask.flip(1) if xlnet else mask).long()}
        if xlnet:
            inputs["token_type_ids"] = torch.zeros(mask.shape, dtype=torch.long)
            inputs["token_type_ids"][:, -1] = 2
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            states = model(torch.randint(config.vocab_size, mask.shape), **inputs)[0]
            if MODELS[name][2] == "mean":
                vectors = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
            else:
                vectors = states[:, -1 if xlnet else 0]
            loss = torch.nn.functional.cross_entropy(head(vectors), torch.arange(BATCH) % 2)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1, foreach=True)
        optimiser.step()
        optimiser.zero_grad()

    for _ in range(2):
        started = time.perf_counter()
        for lengths in batches:
            step(lengths)
    return time.perf_counter() - started


def measure(command: list[Any], given: str) -> tuple[float, float]:
    """The seconds that a program prints, and its peak memory in GB."""
    keep_pages = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 36)}
    result = subprocess.run(
        ["/usr/bin/time", "--format=%M", *map(str, command)],
        input=given,
        env=os.environ | keep_pages,
        capture_output=True,
        text=True,
        check=True,
    )
    return float(result.stdout), int(result.stderr.split()[-1]) * 1024 / 1e9


def compare(name: str, data: Path, threads: int) -> float:
    batches = sample_batches(data, MODELS[name][3])
    lengths = [length for batch in batches for length in batch]
    random.Random(0).shuffle(lengths)
    with tempfile.NamedTemporaryFile() as config:
        make_config(name).to_json_file(config.name)
        command = [BUILD / "tests" / "encoder_steps", config.name, MODELS[name][2], threads]
        ours, our_memory = measure(command, "\n".join(map(str, lengths)))
    theirs, their_memory = min(
        measure([sys.executable, __file__, "--peer"], json.dumps([name, kind, threads, batches]))
        for kind in (["eager"] if name == "xlnet" else ["eager", "sdpa"])
    )
    work = 6 * MODELS[name][3] * sum(lengths) / 1e9
    print(
        f"| {name} | {data.parent.name} | {work / ours:.0f} | {work / theirs:.0f} "
        f"| {theirs / ours:.2f} | {our_memory:.1f} | {their_memory:.1f} |",
        flush=True,
    )
    return theirs / ours


def main() -> None:
    if sys.argv[1:] == ["--peer"]:
        print(time_pytorch(*json.load(sys.stdin)))
        return
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--sets", nargs="+", default=["mr", "ohsumed"])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    print(
        "| Encoder | Lengths | textgraft GOP/s | PyTorch GOP/s | Ratio "
        "| textgraft GB | PyTorch GB |"
    )
    print("|---|---|---|---|---|---|---|")
    ratios = [
        compare(name, arguments.data / folder / "train.tsv.gz", arguments.threads)
        for name in arguments.models
        for folder in arguments.sets
    ]
    print(f"geometric mean of the ratios: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
