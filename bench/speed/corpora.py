"""The data sets, in the forms that textgraft and the peers read."""

import gzip
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

Rows = list[tuple[str, str]]  # label, text


def read_rows(path: Path) -> Rows:
    with gzip.open(path, "rt", encoding="utf-8", newline="\n") as lines:
        parts = [line.rstrip("\n").partition("\t") for line in lines]
    return [(label, text) for label, _, text in parts[1:]]


def write_raw(path: Path, rows: Rows) -> Path:
    path.write_text("label\ttext\n" + "".join(f"{a}\t{b}\n" for a, b in rows), "utf-8")
    return path


def write_cleaned(path: Path, rows: Rows) -> Path:
    """fastText's format: lower case, with punctuation marks and Han characters set apart."""
    word = re.compile(r"[^\W\u4e00-\u9fff]+|\S")
    lines = (f"__label__{a} {' '.join(word.findall(b.lower()))}\n" for a, b in rows)
    path.write_text("".join(lines), "utf-8")
    return path


def word_ids(
    texts: list[list[str]], min_count: int, stop_words: Collection[str] = ()
) -> list[list[int]]:
    """Numbers the words that occur often enough, and leaves out the rest."""
    counts = Counter(word for text in texts for word in text if word not in stop_words)
    kept = (word for word, count in counts.items() if count >= min_count)
    ids = {word: number for number, word in enumerate(kept)}
    return [[ids[word] for word in text if word in ids] for text in texts]


def repeated(rows: Rows, size: int) -> Rows:
    """As many copies as have at most `size` bytes of text, and at least one."""
    return rows * max(1, size // sum(len(text.encode()) for _, text in rows))
