"""Every command that writes, against each way in which writing goes wrong."""

import os
import shutil
from pathlib import Path

from serve_support import ServeTest
from support import ROOT, CommandTest, limit_file_size, topic_rows

FIXTURES = ROOT / "tests" / "fixtures"
MODELS = FIXTURES / "models" / "0.1.0"
MODEL = MODELS / "fast.tg"
TOPICS = {"first": "ba be parcel", "second": "de di refund"}
TRANSLATOR = f"--set=translator={FIXTURES / 'translators' / 'copier'}"

# Each ends with the option that names a file to write.
FILE_WRITERS = {
    "out.tg": ["train", "data.csv", "-o"],
    "student.tg": ["distill", MODEL, "data.csv", "--unlabeled=more.txt", "-o"],
    "out.tsv": ["predict", MODEL, "data.csv", "-o"],
    "out.html": ["eval", MODEL, "data.csv", "--report"],
    "out.npy": ["embed", MODEL, "data.csv", "-o"],
    "out.svg": ["embed", MODEL, "data.csv", "--plot"],
    "out.jsonl": ["explain", MODEL, "data.csv", "-o"],
    "out.csv": ["audit", "data.csv", "-o"],
    "augmented.csv": ["augment", "data.csv", TRANSLATOR, "-o"],
}
PRINTERS = [
    ["--help"],
    ["train", "--help"],
    ["inspect", "data.csv"],
    ["eval", MODEL, "data.csv"],
    *([name, MODEL, "data.csv"] for name in ("predict", "embed", "explain")),
    ["audit", "data.csv"],
    ["augment", "data.csv", TRANSLATOR],
]


class WritingTest(CommandTest):
    def setUp(self):
        super().setUp()
        rows = [(text[:8], label) for text, label in topic_rows(20, topics=TOPICS, noise=0.2)]
        self.write_csv("data.csv", rows)
        self.write("more.txt", "ba be\nde di\n")

    def files(self):
        """All but augment's journal, which a failed run is meant to leave."""
        paths = (path for path in self.folder.iterdir() if path.suffix != ".partial")
        return {path.name: path.read_bytes() for path in paths}

    def test_a_full_disk_leaves_the_earlier_file(self):
        self.write_csv("data.csv", topic_rows(200, topics=TOPICS, noise=0.3))
        for name, arguments in FILE_WRITERS.items():
            with self.subTest(name):
                self.write(name, "earlier")
                before = self.files()
                self.assert_fails(*arguments, name, saying=name, preexec_fn=limit_file_size)
                self.assertEqual(self.files(), before)

    def test_an_unwritable_output_is_found_before_the_data_is_read(self):
        self.write("data.csv", b"\xff is no text")
        (self.folder / "folder").mkdir()
        for name, arguments in FILE_WRITERS.items():
            for path in (f"nowhere/{name}", f"more.txt/{name}", "folder"):
                with self.subTest(name, path=path):
                    self.assert_fails(*arguments, path, saying=f"cannot write {path}")

    def test_a_full_standard_output_is_reported(self):
        with Path("/dev/full").open("wb") as full:
            for arguments in PRINTERS:
                with self.subTest(arguments[0]):
                    self.assert_fails(*arguments, stdout=full, saying="No space left")

    def test_a_closed_pipe_ends_without_a_message(self):
        reader, writer = os.pipe()
        self.addCleanup(os.close, writer)
        os.close(reader)
        for arguments in PRINTERS:
            with self.subTest(arguments[0]):
                errors = self.run_command(*arguments, stdout=writer, status=1).stderr
                self.assertNotIn("textgraft: ", errors)

    def test_notes_never_land_in_a_file_when_standard_streams_are_closed(self):
        """A file that is opened then would take a stream's descriptor."""
        for name, arguments in FILE_WRITERS.items():
            with self.subTest(name):
                self.run_command(*arguments, name)
                usual = self.read(name)
                self.run_command(*arguments, name, preexec_fn=lambda: os.close(2))
                self.assertTrue(self.read(name) == usual, "the files differ")


class ReplacedModelTest(ServeTest):
    def test_the_server_keeps_the_model_that_it_started_with(self):
        path = self.folder / "model.tg"
        changes = {
            "trained again": self.train,
            "copied over": lambda: shutil.copyfile(MODELS / "tfidf.tg", path),
            "emptied": lambda: path.write_bytes(b""),
            "deleted": path.unlink,
        }
        request = {"texts": ["ba be parcel", "de di refund"], "top_k": 3}
        for name, change in changes.items():
            for method in ("fast", "xlgnet"):
                with self.subTest(name, method=method):
                    shutil.copyfile(MODELS / f"{method}.tg", path)
                    self.serve(path.name)
                    before = self.ask_json("/predict", request)
                    change()
                    self.assertEqual(self.ask_json("/predict", request), before)
                    self.stop(self.server)
