"""Labels are Python objects, and a model's classes are names. This is the table between them."""

import ast
import datetime
import decimal
import uuid
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._notes import logger
from ._settings import Value, make_options
from ._targets import Form, Row

# The library takes an empty list for a missing label, so "no label applies" is a class there.
NO_LABEL = "(none)"

# Every label of y is a class of its own, where a file's would be tidied.
EXACT_LABELS: dict[str, Value] = {"keep_case": True, "missing_labels": ""}

# How a saved label is rebuilt from its str(). Nothing that a file names is imported or run.
_PARSERS: dict[str, Callable[[str], Any]] = {
    "str": str,
    "int": int,
    "float": float,
    "bool": ast.literal_eval,
    "bytes": ast.literal_eval,
    "tuple": ast.literal_eval,
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "Timestamp": datetime.datetime.fromisoformat,
    "datetime64": np.datetime64,
    "Decimal": decimal.Decimal,
    "UUID": uuid.UUID,
}


def can_be_saved(label: Hashable) -> bool:
    try:
        return bool(_PARSERS[type(label).__name__](str(label)) == label)
    except (KeyError, ValueError, SyntaxError):
        return False


def _library_spellings(names: list[str]) -> list[str]:
    """The class that the library makes of each name. It merges look-alikes, such as 1 and 1.0."""
    counts = np.ones(len(names), np.uintp).tobytes()
    probe = _core.new_dataset(names, names, counts, make_options(EXACT_LABELS), lambda _: None)
    return [_core.class_of_text(probe, index) for index in range(len(names))]


def _distinct_names(labels: Sequence[Hashable]) -> list[str]:
    """Each label's str(), numbered where the library would not tell it from an earlier one."""
    names = [NO_LABEL, *map(str, labels)]
    while True:
        spellings = _library_spellings(names)
        seen = {""}
        for index, spelling in enumerate(spellings):
            if spelling in seen:
                names[index] += f" ({index})"
            seen.add(spelling)
        if len(seen) > len(names):
            return spellings[1:]


def _warn_of_look_alikes(labels: Sequence[Hashable]) -> None:
    first_of: dict[str, Hashable] = {}
    for label in labels:
        first = first_of.setdefault(str(label).strip().casefold(), label)
        if first is not label:
            logger.warning("labels such as %r and %r count as different classes", first, label)
            return


def as_array(items: Sequence[Any]) -> NDArray[Any]:
    """Numbers of one type get their own dtype. All else stays the objects that it is."""
    if {type(item) for item in items} in ({int}, {float}, {bool}, {np.datetime64}):
        numbers = np.array(items)
        if list(numbers.astype(object)) == list(items) or numbers.dtype.kind == "M":
            return numbers
    return np.fromiter(items, object, len(items))


class LabelTable:
    """`labels[i]` is the class that the model calls `names[i]`."""

    def __init__(self, form: Form, labels: Sequence[Hashable], names: Sequence[str]) -> None:
        self.form = form
        self.labels = list(labels)
        self.names = list(names)
        self._name_of = dict(zip(labels, names, strict=True))

    @classmethod
    def for_training(cls, form: Form, labels: Sequence[Hashable]) -> "LabelTable":
        _warn_of_look_alikes(labels)
        return cls(form, labels, _distinct_names(labels))

    def names_in(self, row: Row) -> list[str]:
        """A label that training lacked goes by its str()."""
        if row is None:
            return []
        return [self._name_of.get(label, str(label)) for label in row] or [NO_LABEL]

    def to_json(self) -> dict[str, Any]:
        types = [type(label).__name__ if can_be_saved(label) else "str" for label in self.labels]
        classes = list(zip(self.names, types, map(str, self.labels), strict=True))
        return {"form": self.form, "classes": classes}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "LabelTable":
        labels = [_PARSERS[kind](text) for _, kind, text in stored["classes"]]
        return cls(stored["form"], labels, [name for name, _, _ in stored["classes"]])
