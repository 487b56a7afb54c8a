"""Flips 5% of a training file's labels, and counts the flips among each system's top suspects.

python bench/audit.py DATA_FOLDER [--sets r8] [--seeds 1,2,3] [--systems textgraft,cleanlab]

A flipped label becomes any other, at random. cleanlab gets five-fold probabilities from two
classifiers over TF-IDF, and each of its rankings is tried; the table shows the best of them all.
"""

import argparse
import json
import random
import statistics
import tempfile
from pathlib import Path

from common import TEXTGRAFT, run, write_rows
from speed.corpora import Rows, read_rows

FLIPPED_SHARE = 0.05
TOP = 200


def flip(rows: Rows, seed: int) -> tuple[Rows, set[int]]:
    generator = random.Random(seed)
    labels = {label for label, _ in rows}
    flipped = generator.sample(range(len(rows)), round(FLIPPED_SHARE * len(rows)))
    noisy = list(rows)
    for index in flipped:
        label, text = rows[index]
        noisy[index] = (generator.choice(sorted(labels - {label})), text)
    return noisy, set(flipped)


def audit(rows: Rows, *arguments: object) -> list[int]:
    """The positions of the rows that the command lists."""
    with tempfile.TemporaryDirectory() as folder:
        data = write_rows(Path(folder, "data.jsonl"), rows)
        output, _ = run(TEXTGRAFT, "audit", data, "--format", "jsonl", *arguments)
    return [json.loads(line)["line"] - 1 for line in output.splitlines()]


def textgraft_rankings(rows: Rows) -> dict[str, list[int]]:
    return {"textgraft": audit(rows)}


def cleanlab_rankings(rows: Rows) -> dict[str, list[int]]:
    import numpy as np
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict
    from sklearn.svm import LinearSVC

    _, labels = np.unique([label for label, _ in rows], return_inverse=True)
    features = TfidfVectorizer(sublinear_tf=True).fit_transform(text for _, text in rows)
    folds = StratifiedKFold(5, shuffle=True, random_state=1)
    rankings = {}
    for name, classifier in (
        ("logistic", LogisticRegression(C=10, max_iter=300)),
        ("SVM", CalibratedClassifierCV(LinearSVC(C=0.3), ensemble=False)),
    ):
        chances = cross_val_predict(classifier, features, labels, cv=folds, method="predict_proba")
        for score in ("self_confidence", "normalized_margin"):
            issues = find_label_issues(labels, chances, return_indices_ranked_by=score, n_jobs=1)
            quality = get_label_quality_scores(labels, chances, method=score)
            rankings[f"cleanlab: {name}, issues by {score}"] = issues.tolist()
            rankings[f"cleanlab: {name}, all by {score}"] = np.argsort(quality).tolist()
    return rankings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", default="r8")
    parser.add_argument("--seeds", default="1,2,3")
    parser.add_argument("--systems", default="textgraft,cleanlab")
    options = parser.parse_args()
    systems = {"textgraft": textgraft_rankings, "cleanlab": cleanlab_rankings}
    print(f"| Set | System | Flips in the top {TOP}, % | For each seed |\n|---|---|---|---|")
    for name in options.sets.split(","):
        rows = read_rows(options.data / name / "train.tsv.gz")
        for system in options.systems.split(","):
            shares: dict[str, list[float]] = {}
            for seed in options.seeds.split(","):
                noisy, flipped = flip(rows, int(seed))
                for variant, ranking in systems[system](noisy).items():
                    hits = len(flipped.intersection(ranking[:TOP]))
                    shares.setdefault(variant, []).append(100 * hits / TOP)
            variant, best = max(shares.items(), key=lambda item: sum(item[1]))
            print(f"| {name} | {variant} | {statistics.mean(best):.1f} | {best} |", flush=True)


if __name__ == "__main__":
    main()
