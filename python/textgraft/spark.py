"""Classifies the rows of a Spark data frame.

    classify = classifier_udf("tickets.tg")
    tickets.withColumn("answer", classify("subject", "body")).select("id", "answer.*")

Every worker needs textgraft, pandas and pyarrow.
"""

import copy
from collections.abc import Callable

import pandas as pd
from pyspark.sql import Column, SparkSession
from pyspark.sql.functions import pandas_udf

from ._model import FilePath
from .classifier import TextClassifier
from .results import Prediction

_SPARK_TYPES = {"b": "boolean", "i": "long", "f": "double"}  # by NumPy's kind of the labels


def classifier_udf(model: TextClassifier | FilePath) -> Callable[..., Column]:
    """A function from text columns to a struct of the fields of a `Prediction`.

    `model` is fitted, or a file that the driver can read. It is broadcast, so that each worker
    process opens it once. A multi-label model gives an array `labels` in place of `label`.
    """
    spark = SparkSession.active()
    classifier = (
        copy.copy(model) if isinstance(model, TextClassifier) else TextClassifier.load(model)
    )
    classifier.threads = int(spark.conf.get("spark.task.cpus", "1"))
    shared = spark.sparkContext.broadcast(classifier)

    label_type = _SPARK_TYPES.get(classifier.classes_.dtype.kind, "string")
    multi_label = classifier.description_["multi_label"]
    field, field_type = ("labels", f"array<{label_type}>") if multi_label else ("label", label_type)

    def as_strings(label: object) -> object:
        return list(map(str, label)) if multi_label and isinstance(label, list) else str(label)

    def classify(*columns: pd.Series) -> pd.DataFrame:
        cells = pd.concat(columns, axis=1, ignore_index=True)
        answers = pd.DataFrame(shared.value.classify(cells), columns=Prediction._fields)
        if label_type == "string":
            answers["label"] = answers["label"].map(as_strings)
        return answers.rename(columns={"label": field})

    others = "confidence float, abstain boolean, reason string, truncated boolean"
    udf: Callable[..., Column] = pandas_udf(classify, f"{field} {field_type}, {others}")
    return udf
