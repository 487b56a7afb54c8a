"""Runs the built command in a temporary folder, and makes small files to give it."""

import csv
import json
import os
import random
import resource
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TEXTGRAFT_BUILD", ROOT / "build")).resolve()
TEXTGRAFT = BUILD / "textgraft"
TIMEOUT = 120

# Threads that spin while they wait make tests crawl on a busy machine.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

TOPICS = {
    "shipping": "parcel courier delivery tracking late package warehouse address",
    "billing": "invoice refund charged payment receipt card price overcharged",
    "account": "password login locked username reset profile email verify",
}
FILLER = "please the my is with about today again help thanks"


def topic_rows(count, seed=0, topics=None, noise=0.0):
    """Rows of (text, label) that are easy to learn; a share `noise` gets a label at random."""
    topics = topics or TOPICS
    labels = list(topics)
    generator = random.Random(seed)
    rows = []
    for index in range(count):
        label = labels[index % len(labels)]
        words = generator.choices(topics[label].split(), k=4)
        words += generator.choices(FILLER.split(), k=3)
        generator.shuffle(words)
        if generator.random() < noise:
            label = generator.choice(labels)
        rows.append((" ".join(words), label))
    return rows


def limit_file_size():
    """A `preexec_fn` under which writing a file fails, as it does on a full disk."""
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))  # LLVM's OpenMP needs this much


class CommandTest(unittest.TestCase):
    """Each test has its own folder, in which the command runs."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, content):
        """Writes text or bytes exactly, and returns the name."""
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def read(self, name):
        return (self.folder / name).read_bytes()

    def write_csv(self, name, rows, header=("text", "label")):
        with (self.folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows])
        return name

    def run_command(self, *arguments, stdin="", status=0, **options):
        """Asserts the exit status. The result's stdout and stderr are text, line ends untouched."""
        result = subprocess.run(
            [TEXTGRAFT, *map(str, arguments)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
            cwd=self.folder,
            timeout=TIMEOUT,
            check=False,
        )
        result.stdout = (result.stdout or b"").decode()
        result.stderr = (result.stderr or b"").decode(errors="replace")
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def assert_fails(self, *arguments, saying, status=1, **options):
        """The command ends with `status`, and its last line is an error that holds `saying`."""
        messages = self.run_command(*arguments, status=status, **options).stderr
        last_line = messages.splitlines()[-1]
        self.assertTrue(last_line.startswith("textgraft: "), messages)
        self.assertIn(saying, last_line)

    def train(self, rows=None, *arguments, model="model.tg"):
        """Trains on rows of (text, label), or on a named file, and returns the model's name."""
        if not isinstance(rows, (str, Path)):
            rows = self.write_csv("train.csv", rows or topic_rows(90))
        self.run_command("train", rows, "-o", model, *arguments)
        return model

    def predict(self, model, texts, *arguments):
        """One dictionary for each text."""
        records = "".join(json.dumps({"text": text}) + "\n" for text in texts)
        result = self.run_command("predict", model, "--format", "jsonl", *arguments, stdin=records)
        return [json.loads(line) for line in result.stdout.split("\n")[:-1]]

    def report(self, *arguments):
        """What `eval` or `inspect` prints with --json."""
        return json.loads(self.run_command(*arguments, "--json").stdout)
