"""Times the document-word graph beside the same graph built with scipy.sparse.

python bench/graph.py DATA.tsv.gz [--threads N] [--build DIR]

Both start from word ids and end with the normalised matrix. Words are runs of letters and digits
that occur at least five times and are not English stop words. scipy.sparse uses one thread,
and drops the zero entries of a word that is in every document.
"""

import argparse
import gzip
import re
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests" / "command"))
from graph_support import count_graph, number_words  # noqa: E402

WINDOW = 20
MIN_COUNT = 5


def read_documents(path: Path) -> list[list[int]]:
    with gzip.open(path, "rt", encoding="utf-8", newline="\n") as lines:
        next(lines)
        texts = [re.findall(r"[^\W_]+", line.split("\t", 1)[1].lower()) for line in lines]
    counts = Counter(word for text in texts for word in text)
    kept = {word for word, count in counts.items() if count >= MIN_COUNT} - ENGLISH_STOP_WORDS
    return list(number_words([[word for word in text if word in kept] for text in texts]))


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="gzipped lines of label, tab, text; with a header")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    arguments = parser.parse_args()
    documents = read_documents(arguments.data)
    ours = count_graph(arguments.build, documents, arguments.threads)
    entries = len(documents) + ours["words"] + 2 * ours["document_word"] + ours["word_word"]
    arrays = [np.array(document, np.int32) for document in documents]
    start = time.perf_counter()
    graph = scipy_graph(arrays)
    seconds = time.perf_counter() - start
    print("| Builder | Entries | Their sum | Seconds |\n|---|---|---|---|")
    print(f"| textgraft | {entries} | {ours['sum']:.1f} | {ours['seconds']:.2f} |")
    print(f"| scipy.sparse | {graph.nnz} | {graph.data.sum(dtype=float):.1f} | {seconds:.2f} |")
    print(f"\ntextgraft is {seconds / ours['seconds']:.1f} times as fast.")


if __name__ == "__main__":
    main()
