"""The document-word graph of docs/graph.md, built with scipy.sparse."""

import math
import sys

import numpy as np
from scipy import sparse

from .worker import Pass, Settings, Task, serve

WINDOW = 20


def count_matrix(ids: np.ndarray, sizes: np.ndarray, words: int) -> sparse.csr_array:
    """Row r counts the next sizes[r] ids."""
    start = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)
    ones = np.ones(len(ids), np.float32)
    counts = sparse.csr_array((ones, ids, start), shape=(len(sizes), words))
    counts.sum_duplicates()
    return counts


def positive_pmi(documents: list[np.ndarray], words: int) -> sparse.coo_array:
    slide = np.lib.stride_tricks.sliding_window_view
    windows = [slide(ids, WINDOW) if len(ids) > WINDOW else ids[None] for ids in documents]
    sizes = np.repeat([part.shape[1] for part in windows], [len(part) for part in windows])
    holds = count_matrix(np.concatenate([part.ravel() for part in windows]), sizes, words)
    holds.data[:] = 1
    both = (holds.T @ holds).tocoo()
    alone = both.diagonal().astype(np.float64)
    ratio = both.data.astype(np.float64) * len(sizes) / (alone[both.row] * alone[both.col])
    keep = (ratio > 1) & (both.row != both.col)
    weights = np.log(ratio[keep].astype(np.float32))
    return sparse.coo_array((weights, (both.row[keep], both.col[keep])), shape=both.shape)


def scipy_graph(documents: list[np.ndarray]) -> sparse.csr_array:
    ids = np.concatenate(documents)
    words = int(ids.max()) + 1
    links = count_matrix(ids, np.array([len(document) for document in documents]), words)
    links.data *= np.log(len(documents) / np.bincount(links.indices))[links.indices]
    graph = sparse.bmat([[None, links], [links.T, positive_pmi(documents, words)]], format="csr")
    graph += sparse.identity(graph.shape[0], np.float32, format="csr")
    scale = np.asarray(graph.sum(axis=1)).ravel() ** -0.5
    graph.data *= np.repeat(scale, np.diff(graph.indptr)) * scale[graph.indices]
    return graph


def start(task: Task, _settings: Settings) -> Pass:
    ids = np.fromfile(task["ids"], np.int32)  # with -1 after each document
    documents = [part[:-1] for part in np.split(ids, np.flatnonzero(ids < 0) + 1)[:-1]]

    def run() -> None:
        total = scipy_graph(documents).data.sum(dtype=float)
        if not math.isclose(total, task["sum"], rel_tol=1e-4):
            sys.exit(f"the graphs differ: SciPy's entries sum to {total}, not {task['sum']}")

    return run


if __name__ == "__main__":
    serve(start)
