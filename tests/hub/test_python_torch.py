"""The Python package in one process with PyTorch, which brings its own OpenMP and oneDNN."""

import os
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TEXTGRAFT_BUILD", ROOT / "build"))

SCRIPT = """
import hashlib, os, signal, sys
for module in sys.argv[2:]:
    __import__(module)
from textgraft import TextClassifier

def train():
    classifier = TextClassifier("xlgnet", encoder=sys.argv[1], epochs=2, threads=2)
    texts = ["ba be", "de di"] * 20
    probabilities = classifier.fit(texts, [0, 1] * 20).predict_proba(texts)
    print(hashlib.sha256(probabilities).hexdigest(), flush=True)

def multiply():
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(2)
        ones = torch.ones(256, 256, dtype=torch.bfloat16)
        assert (ones @ ones).float().sum() == 256**3

multiply(), train(), multiply()
if os.fork() == 0:
    signal.alarm(120)
    train()
    os._exit(0)
os.wait()
"""


class TorchTest(unittest.TestCase):
    def results(self, site, *imports):
        command = [sys.executable, "-c", SCRIPT, ROOT / "tests/fixtures/networks/bert", *imports]
        environment = os.environ | {"PYTHONPATH": site}
        return subprocess.check_output(command, env=environment, text=True, timeout=600).split()

    def test_either_import_order_trains_the_model_that_textgraft_trains_alone(self):
        # The repaired wheel carries its own OpenMP; the other shares whichever was loaded first.
        for folder in (ROOT / "dist", BUILD / "wheel"):
            with self.subTest(folder.name), tempfile.TemporaryDirectory() as site:
                (wheel,) = folder.glob("*.whl")
                with zipfile.ZipFile(wheel) as archive:
                    archive.extractall(site)
                alone = self.results(site)
                self.assertEqual(alone, [alone[0]] * 2)
                self.assertEqual(self.results(site, "torch", "textgraft"), alone)
                self.assertEqual(self.results(site, "textgraft", "torch"), alone)
