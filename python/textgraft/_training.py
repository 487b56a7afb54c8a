"""From the arguments of `fit` to a model."""

import os
from typing import Any

import numpy as np

from . import _core
from ._labels import EXACT_LABELS, LabelTable
from ._model import Model
from ._notes import logger, note
from ._settings import SETTINGS, Value, make_options, spell
from ._targets import Row, read_targets
from ._texts import as_texts, named_columns


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def check_lengths(texts: list[str], rows: list[Row]) -> None:
    if len(texts) != len(rows):
        raise ValueError(f"X has {len(texts)} texts but y has {len(rows)} labels")


class Training:
    """Makes the datasets of one call of `fit`. The first fixes the columns and the labels."""

    def __init__(self, settings: dict[str, Value]) -> None:
        self.settings = settings
        self.options = make_options(settings)
        self.columns = spell(settings["text"]).split("\n") if settings.get("text") else []
        self.multi_label = bool(settings["multi_label"]) if "multi_label" in settings else None
        self.table: LabelTable | None = None  # if the labels came from y

    def run(self, X: Any, y: Any, valid: Any, unlabeled: Any, augment: bool) -> Model:
        from_file = _is_path(X) and y is None
        if not from_file and not _is_path(valid) and not _is_path(unlabeled):
            self._refuse_file_settings()
        data = self._read(X, labelled=True) if from_file else self._first_dataset(X, y)
        valid_data = None if valid is None else self._validation(valid, data)
        more_data = None if unlabeled is None else self._unlabeled(unlabeled, data)
        if augment:
            _core.augment(data, self.options, note)
        keep_partial = bool(self.settings.get("keep_partial"))
        handle = _core.train(data, valid_data, more_data, self.options, note, keep_partial)
        return Model.trained(handle, self.table, self.settings)

    def _refuse_file_settings(self) -> None:
        for name in self.settings.keys() - {"text", "multi_label"}:
            if SETTINGS[name].group == "reading":
                raise ValueError(f"the setting {name} is for reading a file, as in fit(path)")

    def _read(
        self, path: Any, labelled: bool, like: "_core.Dataset | None" = None
    ) -> "_core.Dataset":
        return _core.read_dataset(os.fsencode(path), labelled, like, self.options, note)

    def _choose_columns(self, X: Any, y: Any) -> None:
        if self.columns or not (columns := named_columns(X)):
            return
        if len(columns) > 1 and {getattr(y, "name", None), *named_columns(y)} & set(columns):
            raise ValueError(
                f"the labels are among X's columns, {columns}; "
                "leave them out, or name the text columns with the setting `text`"
            )
        logger.info("text from the columns %s", columns)
        self.columns = columns

    def _first_dataset(self, X: Any, y: Any) -> "_core.Dataset":
        self._choose_columns(X, y)
        texts = as_texts(X, self.columns)
        targets = read_targets(y, self.multi_label)
        self.table = LabelTable.for_training(targets.form, targets.classes)
        self.multi_label = targets.form != "single"
        found: dict[str, Value] = {"text": self.columns, "multi_label": self.multi_label}
        self.options = make_options(self.settings | EXACT_LABELS | found)
        return self._new_dataset(texts, targets.rows)

    def _validation(self, valid: Any, data: "_core.Dataset") -> "_core.Dataset":
        if _is_path(valid):
            return self._read(valid, labelled=True, like=data)
        if not isinstance(valid, tuple) or len(valid) != 2:
            raise TypeError("valid must be a pair (X, y), or the path of a file")
        rows = read_targets(valid[1], self.multi_label).rows
        return self._new_dataset(as_texts(valid[0], self.columns), rows)

    def _unlabeled(self, unlabeled: Any, data: "_core.Dataset") -> "_core.Dataset | None":
        if _is_path(unlabeled):
            return self._read(unlabeled, labelled=False, like=data)
        texts = as_texts(unlabeled, self.columns)
        return self._new_dataset(texts, [None] * len(texts)) if texts else None

    def _new_dataset(self, texts: list[str], rows: list[Row]) -> "_core.Dataset":
        check_lengths(texts, rows)
        table = self.table or LabelTable("single", [], [])
        names = [table.names_in(row) for row in rows]
        counts = np.fromiter(map(len, names), np.uintp, len(names))
        flat = [name for row in names for name in row]
        return _core.new_dataset(texts, flat, counts.tobytes(), self.options, note)
