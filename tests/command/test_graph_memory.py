"""The methods that build a word graph keep to a cap on memory, on texts of many different words."""

import random
import resource
import unittest
from itertools import accumulate

from support import CommandTest, topic_rows
from test_limits import SANITIZED

WORDS = [f"w{rank}" for rank in range(30_000)]


@unittest.skipIf(SANITIZED, "a sanitizer cannot start under a cap on memory")
class GraphMemoryTest(CommandTest):
    def train_within(self, megabytes, rows, *arguments):
        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)

        data = self.write_csv("data.csv", rows)
        self.run_command("train", data, "-o", "m.tg", "--threads=1", *arguments, preexec_fn=cap)

    def test_fifty_thousand_different_texts(self):
        """A bit for each pair of them would pass the cap."""
        generator = random.Random(1)
        zipf = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
        rows = [
            (" ".join([text, *generator.choices(WORDS, cum_weights=zipf, k=10)]), label)
            for text, label in topic_rows(50_000)
        ]
        for method in ("fast", "gtpm-class"):
            with self.subTest(method):
                self.train_within(200, rows, "--method", method)

    def test_one_document_with_more_pairs_of_words_than_would_fit(self):
        """Its windows hold over 20 million different pairs, which would take 160 MB to list."""
        document = " ".join(random.Random(1).choices(WORDS, k=250_000))
        rows = [*topic_rows(30), (document, "billing")]
        self.train_within(120, rows, "--method=sgc", "--set=window=100", "--set=neighbors=8")
