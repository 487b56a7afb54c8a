"""The encoders under test, and how many tokens they read."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

BATCH = 32
MAX_TOKENS = 256
WORDPIECE = "google-bert/bert-base-uncased"  # MiniLM has the same vocabulary


@dataclass(frozen=True)
class Encoder:
    model_type: str
    pooling: str
    parameters: float  # without the embeddings
    checkpoint: str = ""  # needed only for prediction: training runs on random weights
    changes: dict[str, int] = field(default_factory=dict)  # to the type's default configuration

    def config(self) -> Any:
        from transformers import AutoConfig

        return AutoConfig.for_model(self.model_type, **self.changes)


ENCODERS = {
    "minilm": Encoder(
        "bert",
        "mean",
        10.6e6,
        "sentence-transformers/all-MiniLM-L6-v2",
        {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536},
    ),
    "bert": Encoder("bert", "class", 85.1e6, "google-bert/bert-base-uncased"),
    "xlnet": Encoder(
        "xlnet",
        "class",
        85.1e6,
        changes={"d_model": 768, "n_layer": 12, "n_head": 12, "d_inner": 3072},
    ),
}


@cache
def tokenizer() -> Any:
    from tokenizers import Tokenizer

    wordpiece = Tokenizer.from_pretrained(WORDPIECE)
    wordpiece.enable_truncation(MAX_TOKENS)
    return wordpiece


def token_ids(texts: list[str]) -> list[list[int]]:
    if len(texts) == 1:  # not worth waking the tokenizer's threads
        return [tokenizer().encode(texts[0]).ids]
    return [encoding.ids for encoding in tokenizer().encode_batch_fast(texts)]
