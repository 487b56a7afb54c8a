"""The graph of TextGCN's cleaned corpora, under the PMI rule of its paper."""

import gzip
import unittest

from graph_support import count_graph, number_words
from support import BUILD, ROOT

CORPORA = ROOT.parent / "shared" / "data" / "textgcn-clean"
EXPECTED = {
    "r8": {"words": 7688, "windows": 367611, "document_word": 323670, "word_word": 2791368},
    "mr": {"words": 18764, "windows": 53708, "document_word": 196826, "word_word": 1483398},
}


@unittest.skipUnless(CORPORA.is_dir(), "the cleaned corpora are not here")
class GraphCountsTest(unittest.TestCase):
    def test_counts(self):
        for name, expected in EXPECTED.items():
            with self.subTest(name), gzip.open(CORPORA / f"{name}.txt.gz", "rt") as lines:
                counts = count_graph(BUILD, number_words([line.split() for line in lines]), 2)
                self.assertEqual({key: counts[key] for key in expected}, expected)
