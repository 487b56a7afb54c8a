"""Times textgraft's tokenizers beside the `tokenizers` library, in CPU seconds on one thread.

python bench/tokenizers_speed.py DATA.tsv.gz [--max-tokens N] [--encoder HUB_ID]...
"""

import argparse
import gzip
import os
import sys
import time
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "hub"))
from subword_support import NO_LIMIT, encode

ENCODERS = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
]


def compare(encoder: str, texts: list[str], max_tokens: int | None) -> str:
    """One row of the table. The library runs its fastest call, which computes no offsets."""
    path = Path(hf_hub_download(encoder, "tokenizer.json"))
    start = time.process_time()
    library = Tokenizer.from_file(str(path))
    open_seconds = time.process_time() - start
    library.no_padding()
    library.no_truncation()
    if max_tokens:
        library.enable_truncation(max_tokens)
    start = time.process_time()
    expected = library.encode_batch_fast(texts)
    encode_seconds = time.process_time() - start

    ours = encode(path, texts, max_tokens or NO_LIMIT)
    differing = sum(ids != theirs.ids for ids, theirs in zip(ours.ids, expected, strict=True))
    megabytes = sum(len(text.encode()) for text in texts) / 1e6
    return (
        f"| {encoder} | {ours.open_seconds * 1e3:.0f} | {open_seconds * 1e3:.0f} "
        f"| {megabytes / ours.encode_seconds:.1f} | {megabytes / encode_seconds:.1f} "
        f"| {differing} of {len(texts)} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a gzipped file; each line is one text")
    parser.add_argument("--max-tokens", type=int)
    parser.add_argument("--encoder", action="append")
    arguments = parser.parse_args()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    with gzip.open(arguments.data, "rt", encoding="utf-8") as lines:
        texts = [line.rstrip("\n") for line in lines]

    print("| Encoder | Open, ms | Library | Encode, MB/s | Library | Texts that differ |")
    print("|---|---|---|---|---|---|")
    for encoder in arguments.encoder or ENCODERS:
        print(compare(encoder, texts, arguments.max_tokens), flush=True)


if __name__ == "__main__":
    main()
