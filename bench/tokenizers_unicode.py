"""Lists the characters for which textgraft's ids differ from the `tokenizers` library's.

python bench/tokenizers_unicode.py TOKENIZER.json...
"""

import itertools
import sys
from pathlib import Path

from tokenizers import Tokenizer

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "hub"))
from subword_support import encode

# Planes 4 to 13 are empty, and planes 15 and 16 are for private use.
CODE_POINTS = [*range(0xD800), *range(0xE000, 0x34000), *range(0xE0000, 0xE1000)]


def differing_code_points(path: Path) -> list[int]:
    """Tries each character inside a word, before a contraction and before a combining mark."""
    library = Tokenizer.from_file(str(path))
    library.no_padding()
    library.no_truncation()
    texts = ["a{0}b {0}'s {0}\u0301".format(chr(point)) for point in CODE_POINTS]
    results = zip(CODE_POINTS, texts, encode(path, texts).ids, strict=True)
    return [point for point, text, ids in results if ids != library.encode(text).ids]


def as_ranges(points: list[int]) -> str:
    runs = itertools.groupby(enumerate(points), lambda item: item[1] - item[0])
    lists = ([point for _, point in run] for _, run in runs)
    return " ".join(f"{run[0]:04X}" + (f"-{run[-1]:04X}" if run[1:] else "") for run in lists)


def main() -> None:
    for name in sys.argv[1:]:
        points = differing_code_points(Path(name))
        print(f"{name}: {len(points)} differ: {as_ranges(points)}", flush=True)


if __name__ == "__main__":
    main()
