"""The estimator. It keeps scikit-learn's conventions without needing scikit-learn."""

import copy
import inspect
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._labels import as_array, can_be_saved
from ._model import FilePath, Model
from ._notes import logger
from ._settings import SETTINGS, Value, document, spell, thread_count
from ._targets import read_targets
from ._texts import as_texts
from ._training import Training, check_lengths
from .results import Explanation, Prediction

Self = TypeVar("Self", bound="TextClassifier")

_DEFAULT_METHOD = SETTINGS["method"].default


def _not_fitted() -> Exception:
    message = "this TextClassifier is not fitted; call fit, or TextClassifier.load"
    try:
        from sklearn.exceptions import NotFittedError
    except ImportError:
        return AttributeError(message)
    error: Exception = NotFittedError(message)
    return error


class TextClassifier:
    """A text classifier with calibrated probabilities.

    X is a list, an array or a series of texts, or a data frame whose columns are joined. A missing
    text counts as an empty one. A setting that is left at None is the method's to choose.
    """

    _estimator_type = "classifier"  # for scikit-learn before 1.6
    _model: Model | None = None
    method: str
    text: str | list[str] | None
    threads: int | None

    def __init__(self, method: str = _DEFAULT_METHOD, **settings: Value) -> None:
        if unknown := settings.keys() - SETTINGS.keys():
            raise TypeError(f"there is no setting {min(unknown)!r}; see help(TextClassifier)")
        vars(self).update(settings, method=method)

    # ---- Training and files ----

    def fit(
        self: Self,
        X: Iterable[Any] | FilePath,
        y: Iterable[Any] | None = None,
        *,
        valid: tuple[Iterable[Any], Iterable[Any]] | FilePath | None = None,
        unlabeled: Iterable[Any] | FilePath | None = None,
        augment: bool = False,
    ) -> Self:
        """Trains on texts and their labels, or on a file that the command could read.

        y holds a label for each text, a list of labels for each, or a matrix of 0 and 1. A text
        whose label is missing joins `unlabeled`, the further texts for the word graph. Without
        `valid`, some texts are held out to calibrate the model. `augment` first paraphrases the
        texts by back-translation, which is slow and serves only the methods that tune an encoder.
        """
        self._model = Training(self._given()).run(X, y, valid, unlabeled, augment)
        return self

    def save(self, path: FilePath) -> None:
        """Writes the file that `load`, the command and the C library read."""
        model = self._fitted()
        for label in itertools.filterfalse(can_be_saved, model.table.labels):
            logger.warning("labels such as %r will load as strings; pickle keeps them", label)
            break
        model.save(path)

    @classmethod
    def load(
        cls: type[Self], path: FilePath, *, threads: int | None = None, device: str | None = None
    ) -> Self:
        """Opens a file from `save` or from `textgraft train`. Nothing in it is executed."""
        model = Model.load(path, device or "cpu")
        classifier = cls().set_params(**model.settings | {"threads": threads, "device": device})
        classifier._model = model
        return classifier

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, in the order of the columns of `predict_proba`."""
        return self._fitted().classes

    @property
    def description_(self) -> dict[str, Any]:
        """What `textgraft inspect MODEL --json` prints: settings, thresholds, held-out scores."""
        return copy.deepcopy(self._fitted().description)

    # ---- Prediction ----

    def predict(self, X: Iterable[Any]) -> NDArray[Any]:
        """The likeliest labels, in the form that y had, even where `classify` would abstain."""
        model, texts, threads = self._prepare(X)
        if not model.multi_label:
            return model.labels(texts, threads)
        _, chosen = model.decide(texts, threads)
        if model.table.form == "lists":
            return as_array([[model.table.labels[i] for i in row] for row in chosen])
        matrix = np.zeros((len(chosen), len(model.classes)), int)
        for cells, row in zip(matrix, chosen, strict=True):
            cells[row] = 1
        return matrix

    def predict_proba(self, X: Iterable[Any]) -> NDArray[np.float32]:
        """Probabilities of shape (texts, classes). A row sums to 1 unless it is multi-label."""
        model, texts, threads = self._prepare(X)
        return model.probabilities(texts, threads)

    def classify(self, X: Iterable[Any]) -> list[Prediction]:
        """For each text its label, the confidence, and whether the model abstains."""
        model, texts, threads = self._prepare(X)
        predictions, chosen = model.decide(texts, threads)
        answers = []
        for prediction, row in zip(predictions.tolist(), chosen, strict=True):
            _, _, confidence, abstention, truncated = prediction
            labels = [model.table.labels[i] for i in row]
            reason = _core.abstention_name(abstention)
            label = labels if model.multi_label else labels[0]
            answers.append(Prediction(label, confidence, reason is not None, reason, truncated > 0))
        return answers

    def explain(self, text: str, label: Any = None, *, trials: int = 0) -> Explanation:
        """How much each word of one text speaks for `label`, by default the likeliest.

        `trials` limits the texts classified to find out; 0 suits the limit to the model.
        """
        if not isinstance(text, str):
            raise TypeError(f"explain takes one string, not {type(text).__name__}")
        if trials < 0:
            raise ValueError("trials must not be negative")
        return self._fitted().explain(text, label, trials, thread_count(self.threads))

    def transform(self, X: Iterable[Any]) -> NDArray[np.float32]:
        """The texts' vectors, as `textgraft embed` gives them."""
        model, texts, threads = self._prepare(X)
        return model.vectors(texts, threads)

    def fit_transform(self, X: Iterable[Any], y: Iterable[Any], **more: Any) -> NDArray[np.float32]:
        X = list(X) if isinstance(X, Iterator) else X  # it is read twice
        return self.fit(X, y, **more).transform(X)

    def score(
        self, X: Iterable[Any], y: Iterable[Any], sample_weight: ArrayLike | None = None
    ) -> float:
        """The share of the labelled texts whose labels are exactly right."""
        model, texts, threads = self._prepare(X)
        rows = read_targets(y, model.multi_label).rows
        check_lengths(texts, rows)
        labelled = [i for i, row in enumerate(rows) if row is not None]
        if not labelled:
            raise ValueError("y holds no label to score")
        if len(labelled) < len(rows):
            logger.info("not scoring %d texts that have no label", len(rows) - len(labelled))
        _, chosen = model.decide([texts[i] for i in labelled], threads)
        table = model.table
        right = [
            set(table.names_in(rows[i])) == set(table.names_in(tuple(table.labels[p] for p in row)))
            for i, row in zip(labelled, chosen, strict=True)
        ]
        weights = None if sample_weight is None else np.asarray(sample_weight)[labelled]
        return float(np.average(right, weights=weights))

    def _fitted(self) -> Model:
        if self._model is None:
            raise _not_fitted()
        return self._model

    def _prepare(self, X: Iterable[Any]) -> tuple[Model, list[str], int]:
        model = self._fitted()
        columns = spell(self.text).split("\n") if self.text else model.columns
        return model, as_texts(X, columns), thread_count(self.threads)

    # ---- scikit-learn's protocol ----

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in SETTINGS}

    def set_params(self: Self, **settings: Value) -> Self:
        if unknown := settings.keys() - SETTINGS.keys():
            raise ValueError(f"there is no setting {min(unknown)!r}; see help(TextClassifier)")
        vars(self).update(settings)
        return self

    def _given(self) -> dict[str, Value]:
        return {name: value for name, value in self.get_params().items() if value is not None}

    def __repr__(self) -> str:
        given = ", ".join(f"{name}={value!r}" for name, value in self._given().items())
        return f"{type(self).__name__}({given})"

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            transformer_tags=TransformerTags(preserves_dtype=[]),
            classifier_tags=ClassifierTags(multi_label=True),
            input_tags=InputTags(one_d_array=True, string=True, allow_nan=True),
        )


def _declare_settings() -> None:
    """Makes each setting an attribute, and lists it in the signature and the docstring."""
    own, method, _ = inspect.signature(TextClassifier.__init__).parameters.values()
    keywords = []
    for name in SETTINGS:
        if name != "method":
            setattr(TextClassifier, name, None)
            keywords.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None))
    vars(TextClassifier.__init__)["__signature__"] = inspect.Signature([own, method, *keywords])
    summary = inspect.getdoc(TextClassifier)
    TextClassifier.__doc__ = f"{summary}\n\nParameters\n----------\n{document()}"


_declare_settings()
