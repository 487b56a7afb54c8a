"""Made-up texts, and an XLNet with random weights that takes each of their words as a token."""

import json
import random
import sys
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from .. import peers
from ..context import Bench
from ..corpora import Rows, write_raw
from ..encoders import BATCH, MAX_TOKENS

BASE = {"d_model": 768, "n_layer": 12, "n_head": 12, "d_inner": 3072, "vocab_size": 32000}
SMALL = {"d_model": 32, "n_layer": 2, "n_head": 2, "d_inner": 64, "vocab_size": 300}
SMALL_TEXTS = 4 * BATCH
SPECIAL = ["<cls>", "<sep>", "<unk>"]
ADDED_TOKENS = 2
ZIPF_EXPONENT = 1.1


@dataclass(frozen=True)
class Shape:
    """A training set's size, and a clipped normal distribution that fits its texts' tokens."""

    texts: int
    classes: int
    mean: float
    spread: float
    shortest: int


SHAPES = {"mr": Shape(7108, 2, 27.5, 11, 4), "ohsumed": Shape(3357, 23, 268, 100, 50)}


@dataclass(frozen=True)
class Inputs:
    bench: Bench
    device: str
    small: bool

    @property
    def config(self) -> dict[str, int]:
        return SMALL if self.small else BASE

    @property
    def words(self) -> list[str]:
        return [f"w{rank}" for rank in range(self.config["vocab_size"] - len(SPECIAL))]

    def lengths(self, name: str) -> list[int]:
        shape, draws = SHAPES[name], random.Random(0)
        count = SMALL_TEXTS if self.small else shape.texts
        drawn = (round(draws.gauss(shape.mean, shape.spread)) for _ in range(count))
        return [min(max(length, shape.shortest), MAX_TOKENS) for length in drawn]

    def rows(self, name: str) -> Rows:
        words, draws = self.words, random.Random(1)
        weights = list(accumulate((rank + 1) ** -ZIPF_EXPONENT for rank in range(len(words))))
        texts = (
            draws.choices(words, cum_weights=weights, k=length - ADDED_TOKENS)
            for length in self.lengths(name)
        )
        return [(f"c{i % SHAPES[name].classes}", " ".join(text)) for i, text in enumerate(texts)]

    def data(self, name: str, count: int | None = None) -> Path:
        file = f"{name}-{count or 'all'}.tsv"
        return self.bench.cached(file, lambda path: write_raw(path, self.rows(name)[:count]))

    def encoder(self) -> Path:
        return self.bench.cached("xlnet", self.write_encoder)

    def write_encoder(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        vocabulary = {token: number for number, token in enumerate(SPECIAL + self.words)}
        ending = [{"SpecialToken": {"id": token, "type_id": 0}} for token in ("<sep>", "<cls>")]
        tokenizer = {
            "pre_tokenizer": {"type": "WhitespaceSplit"},
            "model": {"type": "WordPiece", "unk_token": "<unk>", "vocab": vocabulary}
            | {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100},
            "post_processor": {
                "type": "TemplateProcessing",
                "single": [{"Sequence": {"id": "A", "type_id": 0}}, *ending],
                "special_tokens": {token: {"ids": [vocabulary[token]]} for token in SPECIAL},
            },
        }
        (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
        (folder / "config.json").write_text(json.dumps(self.config | {"model_type": "xlnet"}))
        self.bench.run(sys.executable, "-m", f"{peers.__name__}.torch_xlnet", folder)
