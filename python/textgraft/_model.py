"""A trained model, answering in the caller's labels."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._labels import NO_LABEL, LabelTable, as_array
from ._notes import note
from ._settings import SETTINGS, Value, make_options
from .results import Explanation, Word

FilePath: TypeAlias = str | os.PathLike[str]

_PREDICTION = np.dtype(  # tg_prediction
    {
        "names": ["label", "label_count", "confidence", "abstention", "truncated"],
        "formats": ["i4", "i4", "f4", "i4", "i4"],
    }
)
_ANNOTATION_KEY = "textgraft.python"


class Model:
    """It never changes, so threads may share it."""

    def __init__(self, handle: "_core.Model", table: LabelTable | None = None) -> None:
        """Without `table`, the labels are the annotation's, or else the names of the classes."""
        description, annotation = _core.describe(handle)
        self.handle = handle
        self.description: dict[str, Any] = json.loads(description)
        self.multi_label: bool = self.description["multi_label"]
        self.columns = [name for name in self.description["columns"]["text"].split("\n") if name]
        self.settings: dict[str, Value] = {"method": self.description["method"]}
        names: list[str] = self.description["labels"]
        self.table = LabelTable("lists" if self.multi_label else "single", *[sorted(names)] * 2)
        if annotation and annotation.startswith(f'{{"{_ANNOTATION_KEY}"'):
            self._read_annotation(annotation)
        self.table = table or self.table
        self.classes = as_array(self.table.labels)

        # For each class of the model, its position in `classes`; -1 for NO_LABEL.
        position_of = {NO_LABEL: -1} | {name: i for i, name in enumerate(self.table.names)}
        if not position_of.keys() >= set(names):
            raise ValueError("the model's annotation does not match its labels; train it again")
        self._positions = np.array([position_of[name] for name in names])
        self._label_of_class = self.classes[self._positions]
        # The reverse: for each position in `classes`, the model's class, or -1.
        class_of = {name: i for i, name in enumerate(names)}
        self._class_at = np.array([class_of.get(name, -1) for name in self.table.names])

    def _read_annotation(self, annotation: str) -> None:
        try:
            stored = json.loads(annotation)[_ANNOTATION_KEY]
            self.settings |= {k: v for k, v in stored["settings"].items() if k in SETTINGS}
            if stored["labels"]:
                self.table = LabelTable.from_json(stored["labels"])
        except (AttributeError, LookupError, SyntaxError, TypeError, ValueError) as error:
            raise ValueError("the model's annotation is damaged; train it again") from error

    @classmethod
    def trained(
        cls, handle: "_core.Model", table: LabelTable | None, settings: dict[str, Value]
    ) -> "Model":
        """Notes the labels and the keywords in a new model, so that its file holds them."""
        # The description leaves out what a file must not hold: paths and the thread count.
        described = json.loads(_core.describe(handle)[0])["settings"]
        kept = {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in settings.items()
            if described.get(SETTINGS[name].name, "(local)") != "(local)"
        }
        stored = {"labels": table and table.to_json(), "settings": kept}
        _core.annotate(handle, json.dumps({_ANNOTATION_KEY: stored}, default=str))
        return cls(handle, table)

    @classmethod
    def load(cls, path: FilePath, device: str = "cpu", table: LabelTable | None = None) -> "Model":
        Path(path).stat()  # for a FileNotFoundError, where the library would give an OSError
        return cls(_core.load(os.fsencode(path), make_options({"device": device})), table)

    def save(self, path: FilePath) -> None:
        _core.save(self.handle, os.fsencode(path))

    def __reduce__(self) -> tuple[Any, ...]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.tg")
            self.save(path)
            return _unpickle, (path.read_bytes(), self.table)

    def __deepcopy__(self, memo: object) -> "Model":
        return self

    def labels(self, texts: list[str], threads: int) -> NDArray[Any]:
        """The likeliest label of each text. The model is single-label."""
        predictions, _ = _core.predict(self.handle, texts, threads, False, note)
        classes = np.frombuffer(predictions, _PREDICTION)["label"]
        labels: NDArray[Any] = self._label_of_class.take(classes)
        return labels

    def _predict(
        self, texts: list[str], threads: int, with_rows: bool = True
    ) -> tuple[NDArray[Any], NDArray[np.float32]]:
        predictions, probabilities = _core.predict(self.handle, texts, threads, with_rows, note)
        rows = np.frombuffer(probabilities, np.float32).reshape(-1, len(self._positions))
        return np.frombuffer(predictions, _PREDICTION), rows

    def probabilities(self, texts: list[str], threads: int) -> NDArray[np.float32]:
        """[texts][classes]. A column of y that held no 1 is no class of the model, and gets 0."""
        ordered = self._predict(texts, threads)[1].take(self._class_at, axis=1)
        if self.multi_label:
            ordered[:, self._class_at < 0] = 0
        return ordered

    def decide(self, texts: list[str], threads: int) -> tuple[NDArray[Any], list[list[int]]]:
        """Each text's tg_prediction, and where its labels are in `classes`, likeliest first."""
        predictions, rows = self._predict(texts, threads, self.multi_label)
        chosen = self._positions.take(predictions["label"])[:, None].tolist()
        if not self.multi_label:
            return predictions, chosen
        for i in np.flatnonzero(predictions["label_count"] > 1):
            likeliest = np.argsort(-rows[i], kind="stable")[: predictions["label_count"][i]]
            chosen[i] = self._positions[likeliest].tolist()
        return predictions, [[position for position in row if position >= 0] for row in chosen]

    def explain(self, text: str, label: Any, trials: int, threads: int) -> Explanation:
        name = None if label is None else self.table.names_in((label,))[0]
        utf8 = text.encode()
        report = json.loads(_core.explain(self.handle, utf8, name, trials, threads))
        found = report["explanations"][0]
        # The library counts bytes. A character starts at each byte that is not 10xxxxxx.
        starts = np.frombuffer(utf8, np.uint8) >> 6 != 2
        index = [0, *np.cumsum(starts).tolist()]
        words = [
            Word(word["word"], word["weight"], [(index[a], index[b]) for a, b in word["spans"]])
            for word in found["words"]
        ]
        label = dict(zip(self.table.names, self.table.labels, strict=True)).get(found["label"])
        truncated = report.get("truncated", False)
        return Explanation(label, found["confidence"], words, report["approximate"], truncated)

    def vectors(self, texts: list[str], threads: int) -> NDArray[np.float32]:
        vectors, width = _core.embed(self.handle, texts, threads)
        return np.frombuffer(vectors, np.float32).reshape(len(texts), width)


def _unpickle(content: bytes, table: LabelTable) -> Model:
    with tempfile.NamedTemporaryFile() as file:  # the mapping outlives the name
        file.write(content)
        file.flush()
        return Model.load(file.name, table=table)
