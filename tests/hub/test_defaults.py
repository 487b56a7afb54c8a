"""xlgnet with its default settings and a real encoder, on the example tickets."""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from subword_support import BUILD

TICKETS = Path(__file__).resolve().parents[2] / "examples" / "tickets.csv"
XLGNET = ["--method=xlgnet", "--encoder=sentence-transformers/all-MiniLM-L6-v2"]
# A child's peak memory starts from its parent's, and this process may hold PyTorch.
WITH_PEAK = """import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
sys.exit(status)"""


class DefaultsTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        header, *rows = TICKETS.read_text("utf-8").splitlines(keepends=True)
        for name, part in (("train.csv", rows[:240]), ("test.csv", rows[240:])):
            (self.folder / name).write_text("".join([header, *part]), "utf-8")

    def run_command(self, *arguments, status=0):
        command = [sys.executable, "-c", WITH_PEAK, BUILD / "textgraft", *arguments, "--threads=2"]
        result = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, check=False
        )
        self.assertEqual(result.returncode, status, result.stderr)
        *messages, kilobytes = result.stderr.splitlines()
        return result.stdout, "\n".join(messages), int(kilobytes) * 1024 / 1e9

    def accuracy_and_gigabytes(self, *arguments):
        _, _, peak = self.run_command("train", "train.csv", "-o", "m.tg", *arguments)
        scores, _, _ = self.run_command("eval", "m.tg", "test.csv", "--json")
        return json.loads(scores)["accuracy"], peak

    def estimated_gigabytes(self):
        refused = ["train", "train.csv", "-o", "m.tg", *XLGNET, "--set=max_memory=0.01"]
        _, messages, _ = self.run_command(*refused, status=1)
        return float(re.search(r"at least ([\d.]+) GB", messages)[1])

    def test_they_beat_fast_in_about_the_memory_that_was_estimated(self):
        accuracy, peak = self.accuracy_and_gigabytes(*XLGNET)
        self.assertGreater(accuracy, max(0.85, self.accuracy_and_gigabytes()[0]))
        estimate = self.estimated_gigabytes()
        self.assertTrue(0.7 * peak <= estimate <= 1.05 * peak, (estimate, peak))
