"""Lists, arrays and data frames, as lists of strings."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def is_missing(value: Any) -> bool:
    """Whether a single value is None, or one that does not equal itself: NaN, NaT, pandas.NA."""
    same = value == value
    return value is None or not (isinstance(same, bool | np.bool_) and same)


def _cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        return cell.decode()
    if not hasattr(cell, "__len__") and is_missing(cell):
        return ""
    if isinstance(cell, numbers.Number):  # pandas reads the text "404" as one
        return str(cell)
    raise TypeError(f"a text must be a string, not {type(cell).__name__}")


def _row_text(row: Any) -> str:
    """Several cells are joined as the command joins columns."""
    if isinstance(row, list | tuple):
        return "\n".join(text for cell in row if (text := _cell_text(cell).strip(" \t\n\v\f\r\0")))
    return _cell_text(row)


def _column_key(name: str) -> str:
    return " ".join(name.split()).lower()


def named_columns(X: Any) -> list[str]:
    """A data frame's columns; none if X is something else, or if they are only numbered."""
    columns = list(getattr(X, "columns", ()))
    return columns if all(isinstance(column, str) for column in columns) else []


def _select(frame: Any, wanted: Sequence[str]) -> Any:
    present = named_columns(frame)
    if not wanted or not present or len(wanted) == len(present) == 1:
        return frame
    by_key = {_column_key(name): name for name in present}
    chosen = [name if name in present else by_key.get(_column_key(name)) for name in wanted]
    if None in chosen:
        raise ValueError(
            f"X has the columns {present}, but the text is in {list(wanted)}; "
            "rename them, or name others with the setting `text`"
        )
    return frame[chosen]


def _rows(X: Any, columns: Sequence[str]) -> Any:
    if isinstance(X, str | bytes | Mapping):
        raise ValueError(f"X must be a list of texts, not a single {type(X).__name__}")
    dtype = getattr(X, "dtype", None)
    if getattr(X, "ndim", 1) > 1 and dtype is not None and dtype.kind in "biufc":
        raise TypeError("X is a matrix of numbers; give the texts themselves, with no vectorizer")
    if hasattr(X, "__array__"):
        return np.asarray(_select(X, columns), dtype=object).tolist()
    return X


def as_texts(X: Any, columns: Sequence[str]) -> list[str]:
    """One string for each row of X. From a data frame come `columns`, or else all that it has."""
    rows = X if type(X) is list else _rows(X, columns)
    return [row if type(row) is str else _row_text(row) for row in rows]
