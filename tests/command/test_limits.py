"""The limits of docs/limits.md, under a cap on memory, and what input of extreme shapes costs."""

import gzip
import random
import resource
import shutil
import subprocess
import sys
import unittest

from support import BUILD, ROOT, TEXTGRAFT, TIMEOUT, CommandTest, topic_rows

FIXTURES = ROOT / "tests" / "fixtures"
MODELS = FIXTURES / "models" / "0.1.0"
XLNET = FIXTURES / "networks" / "xlnet"
ROWS = topic_rows(30, topics={"first": "ba be parcel", "second": "de di refund"})
NETWORK = ["--encoder", XLNET, "--epochs=1", "--set=probe_epochs=0", "--set=graph_layers=1"]
METHODS = {
    "fast": [],
    "gtpm-class": ["--epochs=1", "--set=mlp_rate=0.01", "--set=mlp_dropout=0.1"],
    "xlgnet": [*NETWORK, "--set=graph_width=8", "--set=batch_size=1000"],
}
SANITIZED = "TEXTGRAFT_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()


# A process inherits its parent's peak, so a small one starts the command.
MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)"""


@unittest.skipIf(SANITIZED, "a sanitizer cannot start under a cap on memory")
class LimitTest(CommandTest):
    def capped(self, megabytes, *arguments, saying=None):
        """Runs the command, which must succeed unless it is to fail `saying` something."""

        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)

        if saying:
            return self.assert_fails(*arguments, "--threads=1", saying=saying, preexec_fn=cap)
        return self.run_command(*arguments, "--threads=1", preexec_fn=cap)

    def test_a_record(self):
        endless = gzip.compress(b"x" * 2**24) * 1000  # 16 GB
        self.capped(
            600, "inspect", self.write("a.csv.gz", endless), saying=":1: the line is longer"
        )
        lines = gzip.compress((b"x" * 2**16 + b"\n") * 2**8) * 1000
        quoted = self.write("b.csv.gz", gzip.compress(b'text,label\n"') + lines)
        self.capped(1200, "inspect", quoted, saying=":2: a quote opens here")

    def test_classes(self):
        rows = [("text", f"class {number}") for number in range(100_001)]
        self.capped(150, "inspect", self.write_csv("most.csv", rows[:-1]))
        self.capped(150, "inspect", self.write_csv("more.csv", rows), saying="100000 classes")

    def test_columns(self):
        self.capped(100, "inspect", self.write("most.csv", "text,label" + ",x" * 99_997 + "\na,b"))
        more = self.write("more.csv", "text,label" + ",x" * 5_000_000 + "\na,b")
        self.capped(100, "inspect", more, saying="100000 columns")

    def record_with(self, value):
        return self.write("data.jsonl", f'{{"text": "a", "label": "b", "more": {value}}}\n')

    def test_nesting(self):
        self.capped(50, "inspect", self.record_with("[" * 2048 + "]" * 2048))
        for depth in (2049, 1_000_000):
            self.capped(50, "inspect", self.record_with("[" * depth + "]" * depth), saying=":1: ")

    def test_many_small_values_take_no_memory_of_their_own(self):
        values = "[" + "{}," * 1_000_000
        self.capped(50, "inspect", self.record_with(values + "0]"))
        self.capped(50, "inspect", self.record_with(values), saying="not a JSON object")

    def test_the_files_of_a_checkpoint(self):
        data = self.write_csv("data.csv", ROWS)
        for name, mebibytes in {"config.json": 8, "tokenizer.json": 64}.items():
            folder = shutil.copytree(XLNET, self.folder / name)
            with (folder / name).open("ab") as file:
                file.truncate((mebibytes << 20) + 1)
            arguments = ["train", data, "-o", "model.tg", "--method=encoder", "--encoder", folder]
            self.capped(200, *arguments, saying=f"than {mebibytes} MiB")


@unittest.skipIf(SANITIZED, "a sanitizer multiplies the memory")
class ShapeTest(CommandTest):
    def peak(self, *arguments):
        """The command's peak memory in MB. Its output goes into `self.lines`."""
        command = [sys.executable, "-c", MEASURE, TEXTGRAFT, *arguments, "--threads=1"]
        result = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=TIMEOUT, check=False
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        *self.lines, peak = result.stdout.splitlines()
        return int(peak)

    def train_and_predict(self, megabytes, rows):
        data = self.write_csv("data.csv", rows)
        for method, settings in METHODS.items():
            with self.subTest(method):
                train = ["train", data, "-o", "m.tg", "--method", method, *settings]
                self.assertLess(self.peak(*train), megabytes)
                self.assertLess(self.peak("predict", "m.tg", data), megabytes)
                self.assertEqual(len(self.lines), len(rows))

    def test_a_document_of_50_megabytes(self):
        """It has 100 million pairs of words within a window."""
        generator = random.Random(1)
        words = ["".join(generator.choices("abdefgilmnorstu", k=9)) for _ in range(1000)]
        part = " ".join(generator.choices(words, k=100_000)) + " "
        self.train_and_predict(500, [*ROWS, (part * 50, "first")])

    def test_words_of_a_megabyte(self):
        varied = "".join(random.Random(1).choices("abé", k=1_000_000))
        accents = "e" + "\u0301\u0323" * 250_000  # normalising sorts them
        words = ["x" * 1_000_000, varied, accents]
        self.train_and_predict(150, [*ROWS, *((word, "first") for word in words)])
        data = self.write("words.txt", "\n".join(words))
        for name in ("encoder", "bertgcn", "gtpm"):
            self.assertLess(self.peak("predict", MODELS / f"{name}.tg", data), 150)

    def test_identical_rows(self):
        """A bit for each pair of them would pass the bound."""
        rows = [("ba be the same", "first")] * 50_000
        self.train_and_predict(150, [*ROWS, *rows])

    def test_batch_tokens_bounds_the_memory_of_every_phase(self):
        """Training, validation, the graph's memory bank and prediction, each with many texts."""
        texts = [(text + " ba de" * 100, label) for text, label in ROWS] * 10
        data = self.write_csv("data.csv", texts)
        train = ["train", data, "-o", "m.tg", "--valid", data, "--unlabeled", data]
        train += ["--method=xlgnet", *METHODS["xlgnet"], "--set=max_tokens=256"]
        unbounded = self.peak(*train, "--set=batch_tokens=1000000")
        self.assertLess(self.peak(*train, "--set=batch_tokens=512"), unbounded / 2)
        self.assertLess(self.peak("eval", "m.tg", data), unbounded / 2)
