"""Translation speed beside tuned transformers, on real weights and sentences.

    python bench/translation.py DATA_FOLDER [--set mr] [--texts 128] [--batches 16 32 64]

Both translate the same sample of texts, half into German and half into French, by sampling from the
whole vocabulary at one temperature, up to twice the prompt's tokens. transformers gets bf16 weights
where the CPU has bf16, its key/value cache, batches sorted by length, an allocator that keeps its
pages, and a warm-up. Loading is not timed.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

from common import BUILD
from speed.corpora import read_rows

KEEP_PAGES = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 36)}
TEMPERATURE = 0.25
Request = tuple[str, int]  # a prompt, and the most tokens that may answer it


def make_requests(data: Path, count: int, translator: str) -> list[Request]:
    from tokenizers import Tokenizer

    texts = [text for _, text in read_rows(data)]
    prompts = [
        f"translate English to {('German', 'French')[index % 2]}: {text}"
        for index, text in enumerate(random.Random(0).sample(texts, count))
    ]
    tokenizer = Tokenizer.from_pretrained(translator)
    return [(prompt, 2 * len(tokenizer.encode(prompt).ids)) for prompt in prompts]


def run_peer(translator: str, batch: int, threads: int, requests: list[Request]) -> None:
    """Prints what tests/tools/translate_ids.c prints."""
    import torch
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    torch.set_num_threads(threads)
    torch.manual_seed(0)
    dtype = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    model = AutoModelForSeq2SeqLM.from_pretrained(translator, dtype=dtype).eval()
    tokenizer = AutoTokenizer.from_pretrained(translator)

    def translate(prompts: list[str], limit: int) -> list[list[int]]:
        inputs = tokenizer(prompts, padding=True, return_tensors="pt")
        with torch.inference_mode():
            rows = model.generate(
                **inputs, do_sample=True, temperature=TEMPERATURE, top_k=0, max_new_tokens=limit
            )
        return [[token for token in row if token > tokenizer.eos_token_id] for row in rows.tolist()]

    requests.sort(key=lambda request: request[1])
    translate([prompt for prompt, _ in requests[:batch]], 3)
    started = time.perf_counter()
    ids = []
    for first in range(0, len(requests), batch):
        part = requests[first : first + batch]
        ids += translate([prompt for prompt, _ in part], part[-1][1])
    print(json.dumps({"ids": ids, "seconds": time.perf_counter() - started}))


def measure(name: str, command: list[object], requests: list[Request]) -> float:
    result = subprocess.run(
        list(map(str, command)),
        input=json.dumps(requests),
        env=os.environ | KEEP_PAGES,
        capture_output=True,
        text=True,
        check=True,
    )
    report = json.loads(result.stdout)
    seconds, tokens = float(report["seconds"]), sum(map(len, report["ids"]))
    print(f"| {name} | {len(requests) / seconds:.1f} | {tokens / seconds:.0f} |", flush=True)
    return seconds


def main() -> None:
    if sys.argv[1:2] == ["--peer"]:
        run_peer(sys.argv[2], int(sys.argv[3]), int(sys.argv[4]), json.load(sys.stdin))
        return
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", default="mr")
    parser.add_argument("--texts", type=int, default=128)
    parser.add_argument("--translator", default="google/flan-t5-base")
    parser.add_argument("--precisions", nargs="*", default=["int8", "bf16"])
    parser.add_argument("--batches", nargs="*", type=int, default=[16, 32, 64])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    translator, threads = arguments.translator, arguments.threads
    data = arguments.data / arguments.set / "train.tsv.gz"
    requests = make_requests(data, arguments.texts, translator)

    print("| | Texts/s | Tokens written/s |\n|---|---|---|")
    tool, peer = BUILD / "tests" / "translate_ids", [sys.executable, __file__, "--peer"]
    ours = {
        kind: measure(
            f"textgraft, {kind}", [tool, translator, kind, TEMPERATURE, threads], requests
        )
        for kind in arguments.precisions
    }
    theirs = [
        measure(f"transformers, batches of {size}", [*peer, translator, size, threads], requests)
        for size in arguments.batches
    ]
    for kind, seconds in ours.items() if theirs else ():
        print(f"{kind}: {min(theirs) / seconds:.2f} times the fastest batch size")


if __name__ == "__main__":
    main()
