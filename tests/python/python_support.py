"""Small data for the tests of the installed package."""

import subprocess
import sys
import textwrap

from support import TIMEOUT, CommandTest, topic_rows
from textgraft import TextClassifier

# One clear text of each topic.
SAMPLES = {"account": "password login", "billing": "invoice refund", "shipping": "parcel courier"}


def topic_data(count=90, seed=0, noise=0.0):
    texts, labels = zip(*topic_rows(count, seed, noise=noise), strict=True)
    return list(texts), list(labels)


def tagged_data():
    """Texts about one topic or two, and their lists of labels."""
    texts, labels = topic_data(240)
    rows = [(text, [label]) for text, label in zip(texts, labels, strict=True)]
    rows += [(f"{texts[i]} {texts[i + 1]}", labels[i : i + 2]) for i in range(239)]
    return [text for text, _ in rows], [tags for _, tags in rows]


class PythonTest(CommandTest):
    def reloaded(self, classifier):
        classifier.save(self.folder / "saved.tg")
        return TextClassifier.load(self.folder / "saved.tg")

    def run_python(self, script):
        """Runs a script in a new process in the test's folder, and returns what it printed."""
        command = [sys.executable, "-c", textwrap.dedent(script)]
        return subprocess.check_output(command, cwd=self.folder, text=True, timeout=TIMEOUT).strip()
