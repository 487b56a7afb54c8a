"""fastText and scikit-learn as commands, for bench/fast.py and bench/speed.

python bench/fast_peers.py PEER train SETTINGS_JSON LINES MODEL THREADS
python bench/fast_peers.py PEER predict MODEL LINES

LINES are in fastText's format, already cleaned. `predict` prints a label and a score for each.
"""

import json
import pickle
import sys
from pathlib import Path
from typing import Any


def read_lines(path: str) -> tuple[list[str], list[str]]:
    rows = [line.partition(" ") for line in Path(path).read_text("utf-8").split("\n")[:-1]]
    return [row[0] for row in rows], [row[2] for row in rows]


def train_fasttext(settings: dict[str, Any], lines: str, model: str, threads: int) -> None:
    import fasttext

    fasttext.train_supervised(lines, thread=threads, verbose=0, **settings).save_model(model)


def predict_fasttext(model: str, lines: str) -> list[tuple[str, float]]:
    import fasttext

    labels, scores = fasttext.load_model(model).predict(read_lines(lines)[1])
    return [(label[0], float(score[0])) for label, score in zip(labels, scores, strict=True)]


def train_sklearn(settings: dict[str, Any], lines: str, model: str, _threads: int) -> None:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    labels, texts = read_lines(lines)
    terms = TfidfVectorizer(
        token_pattern=r"\S+", ngram_range=(1, settings["ngrams"]), sublinear_tf=True
    )
    Path(model).write_bytes(pickle.dumps(make_pipeline(terms, LinearSVC()).fit(texts, labels)))


def predict_sklearn(model: str, lines: str) -> list[tuple[str, float]]:
    pipeline = pickle.loads(Path(model).read_bytes())
    margins = pipeline.decision_function(read_lines(lines)[1])
    if margins.ndim == 1:
        margins = margins[:, None] * [-1, 1]
    return list(zip(pipeline.classes_[margins.argmax(1)], margins.max(1), strict=True))


def main() -> None:
    peer, action, *rest = sys.argv[1:]
    if action == "train":
        train = train_fasttext if peer == "fasttext" else train_sklearn
        train(json.loads(rest[0]), rest[1], rest[2], int(rest[3]))
    else:
        predict = predict_fasttext if peer == "fasttext" else predict_sklearn
        print("\n".join(f"{label} {score}" for label, score in predict(*rest)))


if __name__ == "__main__":
    main()
