"""The forms that `y` comes in, as a tuple of labels for each text."""

from collections.abc import Hashable, Iterable
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ._texts import is_missing

# One label for each text, a collection of labels for each, or a matrix of 0 and 1.
Form: TypeAlias = Literal["single", "lists", "matrix"]
Row: TypeAlias = tuple[Hashable, ...] | None  # None: the text is unlabelled

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


class Targets(NamedTuple):
    form: Form
    rows: list[Row]
    classes: list[Hashable]  # in the order of a matrix's columns, or else sorted


def _is_absent(label: Any) -> bool:
    return not label.strip() if isinstance(label, str) else is_missing(label)


def _sorted_classes(rows: Iterable[Row]) -> list[Hashable]:
    distinct = {label for row in rows for label in row or ()}
    scalars = np.number | np.bool_ | np.character
    classes: list[Any] = [c.item() if isinstance(c, scalars) else c for c in distinct]
    try:
        return sorted(classes)
    except TypeError:  # mixed types, or a type with no order
        return sorted(classes, key=lambda label: (type(label).__name__, str(label)))


def _is_matrix(rows: list[Any]) -> bool:
    """Whether all rows are equally long, and each is all 0 and 1 or else all missing."""
    if not all(isinstance(row, list | tuple | np.ndarray) for row in rows):
        return False
    if len({len(row) for row in rows}) != 1 or len(rows[0]) < 2:
        return False
    return all(set(row) <= {0, 1} or all(map(is_missing, row)) for row in rows)


def _read_matrix(rows: list[Any], columns: list[Hashable]) -> Targets:
    def labels_of(row: Any) -> Row:
        if is_missing(row[0]):
            return None
        return tuple(column for column, cell in zip(columns, row, strict=True) if cell)

    return Targets("matrix", [labels_of(row) for row in rows], columns)


def _read_collection(row: Any) -> Row:
    if isinstance(row, _COLLECTIONS):
        return tuple(label for label in row if not _is_absent(label))
    return None if _is_absent(row) else (row,)


def _rows(y: Any) -> list[Any]:
    if y is None or isinstance(y, str | bytes):
        raise ValueError("y must hold the label of each text")
    if getattr(y, "ndim", 1) == 1:
        return list(y)
    table = np.asarray(y.toarray() if hasattr(y, "toarray") else y, dtype=object)
    rows: list[Any] = (table[:, 0] if table.shape[1] == 1 else table).tolist()
    if table.shape[1] > 1 and not _is_matrix(rows):
        raise ValueError("a y with several columns must hold only 0 and 1")
    return rows


def read_targets(y: Any, multi_label: bool | None) -> Targets:
    """Collections mean several labels, unless `multi_label` is false: a tuple is then a label."""
    given = _rows(y)
    has_collections = any(isinstance(row, _COLLECTIONS) for row in given)
    if multi_label and not has_collections:
        raise ValueError(
            "with multi_label, y must hold a list of labels for each text; "
            "split joined labels first, as with y.str.split(',')"
        )
    if multi_label is False and any(not isinstance(row, Hashable) for row in given):
        raise ValueError("y holds several labels for a text, but multi_label is false")
    if multi_label is False or not has_collections:
        rows: list[Row] = [None if _is_absent(label) else (label,) for label in given]
        return Targets("single", rows, _sorted_classes(rows))
    if _is_matrix(given):
        return _read_matrix(given, list(getattr(y, "columns", range(len(given[0])))))
    rows = [_read_collection(row) for row in given]
    return Targets("lists", rows, _sorted_classes(rows))
