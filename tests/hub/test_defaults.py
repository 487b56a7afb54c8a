"""xlgnet with its default settings and a real encoder, on the example tickets."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from subword_support import BUILD

TICKETS = Path(__file__).resolve().parents[2] / "examples" / "tickets.csv"
XLGNET = ["--method=xlgnet", "--encoder=sentence-transformers/all-MiniLM-L6-v2"]


class DefaultsTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        header, *rows = TICKETS.read_text("utf-8").splitlines(keepends=True)
        for name, part in (("train.csv", rows[:240]), ("test.csv", rows[240:])):
            (self.folder / name).write_text("".join([header, *part]), "utf-8")

    def start(self, *arguments, **options):
        return subprocess.Popen([BUILD / "textgraft", *arguments], cwd=self.folder, **options)

    def accuracy_and_gigabytes(self, *arguments):
        with self.start("train", "train.csv", "-o", "m.tg", "-q", *arguments) as training:
            _, status, usage = os.wait4(training.pid, 0)
        self.assertEqual(status, 0)
        with self.start(
            "eval", "m.tg", "test.csv", "-q", "--json", stdout=subprocess.PIPE
        ) as scoring:
            return json.load(scoring.stdout)["accuracy"], usage.ru_maxrss * 1024 / 1e9

    def estimated_gigabytes(self):
        refused = ["train", "train.csv", "-o", "m.tg", *XLGNET, "--set=max_memory=0.01"]
        with self.start(*refused, stderr=subprocess.PIPE, text=True) as training:
            return float(re.search(r"at least ([\d.]+) GB", training.stderr.read())[1])

    def test_they_beat_fast_in_about_the_memory_that_was_estimated(self):
        accuracy, peak = self.accuracy_and_gigabytes(*XLGNET)
        self.assertGreater(accuracy, max(0.85, self.accuracy_and_gigabytes()[0]))
        estimate = self.estimated_gigabytes()
        self.assertTrue(0.7 * peak <= estimate <= 1.05 * peak, (estimate, peak))
