"""What `TextClassifier.classify` and `TextClassifier.explain` return."""

from typing import Any, NamedTuple


class Prediction(NamedTuple):
    """The answer for one text, as `textgraft predict` gives it."""

    label: Any  # from a multi-label model, a list with the likeliest first
    confidence: float
    abstain: bool
    reason: str | None  # for abstaining: "empty", "unknown" or "unsure"
    truncated: bool  # an encoder read only the start of the text


class Word(NamedTuple):
    word: str
    weight: float  # how far the label's log-odds fall without the word
    spans: list[tuple[int, int]]  # text[start:end] is an occurrence


class Explanation(NamedTuple):
    label: Any
    confidence: float
    words: list[Word]  # from the highest weight to the lowest
    approximate: bool  # there were more words than trials, so neighbours share a weight
    truncated: bool  # as in a Prediction
