"""Compares the t-SNE map with scikit-learn's: seconds, KL divergence and trustworthiness."""

import argparse
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
from common import BUILD
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE, trustworthiness
from sklearn.manifold._t_sne import _joint_probabilities_nn
from sklearn.metrics import pairwise_distances_chunked
from sklearn.neighbors import kneighbors_graph

MAP_POINTS = BUILD / "tests" / "map_points"
PERPLEXITY = 30
COMPONENTS = 64


def textgraft_map(vectors: Any) -> Any:
    points = subprocess.check_output([MAP_POINTS, str(vectors.shape[1])], input=vectors.tobytes())
    return np.frombuffer(points, np.float32).reshape(-1, 2)


def scikit_learn_map(vectors: Any) -> Any:
    reduced = PCA(min(COMPONENTS, *vectors.shape), random_state=1).fit_transform(vectors)
    return TSNE(perplexity=PERPLEXITY, random_state=1, n_jobs=-1).fit_transform(reduced)


def divergence(affinities: Any, points: Any) -> float:
    """KL(P || Q), with Q normalised over every pair."""
    points = points.astype(np.float64)
    chunks = pairwise_distances_chunked(points, metric="sqeuclidean", working_memory=64)
    total = sum((1 / (1 + chunk)).sum() for chunk in chunks) - len(points)
    squares = ((points[affinities.row] - points[affinities.col]) ** 2).sum(axis=1)
    return float((affinities.data * np.log(affinities.data * (1 + squares) * total)).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path, help="a .npy file from textgraft embed")
    vectors = np.load(parser.parse_args().vectors).astype(np.float32)
    # Both maps are judged by scikit-learn's affinities of the whole vectors.
    distances = kneighbors_graph(vectors, 3 * PERPLEXITY, mode="distance")
    distances.data **= 2
    affinities = _joint_probabilities_nn(distances, PERPLEXITY, 0).tocoo()
    affinities.eliminate_zeros()
    print(f"| {len(vectors):,} vectors | Seconds | KL divergence | Trustworthiness |")
    print("|---" * 4 + "|")
    for name, draw in (("textgraft", textgraft_map), ("scikit-learn", scikit_learn_map)):
        start = time.perf_counter()
        points = draw(vectors)
        seconds = time.perf_counter() - start
        trust = trustworthiness(vectors, points, n_neighbors=10)
        print(f"| {name} | {seconds:.1f} | {divergence(affinities, points):.3f} | {trust:.4f} |")


if __name__ == "__main__":
    main()
