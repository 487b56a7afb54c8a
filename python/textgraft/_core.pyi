"""The extension, built from python/extension. include/textgraft.h explains what it wraps."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

class Options: ...
class Dataset: ...
class Model: ...

_Note: TypeAlias = Callable[[str], None]

VERSION: str

def run_command(words: list[bytes], /) -> int: ...
def setting_at(index: int, /) -> tuple[str, str, str, str | None, str] | None:
    """Name, group, default, choices and help; None past the last setting."""

def new_options() -> Options: ...
def set_option(options: Options, name: str, value: str, /) -> None: ...
def new_dataset(
    texts: Sequence[str], labels: Sequence[str], counts: bytes, options: Options, note: _Note, /
) -> Dataset:
    """`counts` holds a size_t for each text: how many of `labels` are its own."""

def read_dataset(
    path: bytes, labelled: bool, like: Dataset | None, options: Options, note: _Note, /
) -> Dataset:
    """The columns of `like` are used if the file has them."""

def class_of_text(dataset: Dataset, index: int, /) -> str:
    """The name of a text's first class; empty if it has none."""

def augment(dataset: Dataset, options: Options, note: _Note, /) -> None:
    """Gives the dataset paraphrases, by back-translation."""

def train(
    data: Dataset,
    valid: Dataset | None,
    unlabeled: Dataset | None,
    options: Options,
    note: _Note,
    keep_partial: bool,
    /,
) -> Model:
    """With `keep_partial`, Ctrl-C raises nothing if there is a model to return."""

def load(path: bytes, options: Options, /) -> Model: ...
def save(model: Model, path: bytes, /) -> None: ...
def describe(model: Model, /) -> tuple[str, str | None]:
    """The description and the annotation."""

def annotate(model: Model, annotation: str, /) -> None: ...
def predict(
    model: Model, texts: Sequence[str], threads: int, with_probabilities: bool, note: _Note, /
) -> tuple[bytearray, bytearray | bytes]:
    """A tg_prediction for each text, and float[texts][classes] or nothing."""

def embed(model: Model, texts: Sequence[str], threads: int, /) -> tuple[bytearray, int]:
    """float[texts][width], and the width."""

def explain(model: Model, text: bytes, label: str | None, trials: int, threads: int, /) -> str:
    """The report, as JSON."""

def abstention_name(abstention: int, /) -> str | None: ...
