"""`predict`: order, formats, abstention, and pipes and files that fail."""

import csv
import io
import json
import os
import select
import signal
import subprocess
from pathlib import Path

from support import TEXTGRAFT, TIMEOUT, TOPICS, CommandTest, limit_file_size, topic_rows


class Prediction(CommandTest):
    def setUp(self):
        super().setUp()
        self.model = self.train()

    def with_ids(self, ids, *arguments):
        records = "".join(json.dumps({"key": key, "text": "parcel"}) + "\n" for key in ids)
        return self.run_command("predict", self.model, "--id", "key", *arguments, stdin=records)

    def start(self, *arguments):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [TEXTGRAFT, "predict", self.model, "--quiet", *arguments]
        process = subprocess.Popen(command, cwd=self.folder, bufsize=0, **pipes)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def test_one_result_for_each_record_in_order_on_any_number_of_threads(self):
        rows = topic_rows(7000, seed=1)
        records = [(n, text.replace(" ", "\n", 1)) for n, (text, _) in enumerate(rows)]
        data = self.write_csv("new.csv", records, header=("n", "text"))
        one, four = (
            self.run_command("predict", self.model, data, "--id", "n", "--threads", threads).stdout
            for threads in (1, 4)
        )
        self.assertEqual(
            [line.split("\t")[:2] for line in one.splitlines()],
            [[str(n), label] for n, (_, label) in enumerate(rows)],
        )
        self.assertTrue(one == four)

    def test_line_ends_do_not_change_the_result(self):
        results = {
            self.run_command("predict", self.model, stdin="refund the invoice" + end).stdout
            for end in ("", "\n", "\r\n")
        }
        self.assertEqual(len(results), 1)
        self.assertRegex(results.pop(), r"^billing\t[01]\.\d{6}\t\n$")

    def test_the_formats_agree(self):
        text = "parcel refund"
        answer = self.predict(self.model, [text], "--top-k", 2)[0]
        cells = [answer["label"], f"{answer['confidence']:.6f}", ""]
        for entry in answer["top"]:
            cells += [entry["label"], f"{entry['confidence']:.6f}"]
        for name in ("out.csv", "out.tsv", "out.jsonl", "out.json"):
            self.run_command("predict", self.model, "--top-k", 2, "-o", name, stdin=text)
        header = "label,confidence,abstain,label_1,confidence_1,label_2,confidence_2\n"
        self.assertEqual(self.read("out.csv").decode(), header + ",".join(cells) + "\n")
        self.assertEqual(self.read("out.tsv").decode(), "\t".join(cells) + "\n")
        self.assertEqual(json.loads(self.read("out.jsonl")), answer)
        self.assertEqual(self.read("out.json"), self.read("out.jsonl"))

    def test_text_is_not_written_under_the_name_of_a_binary_format(self):
        for name in ("out.xlsx", "out.csv.gz"):
            self.assert_fails("predict", self.model, "-o", name, saying="tsv, csv or", status=2)
            self.assertFalse((self.folder / name).exists())

    def test_probabilities_are_ranked_and_sum_to_one(self):
        texts = ["", "parcel " * 5000, *(text for text, _ in topic_rows(30, seed=2))]
        for answer in self.predict(self.model, texts, "--top-k", 3):
            shares = [entry["confidence"] for entry in answer["top"]]
            self.assertEqual(shares, sorted(shares, reverse=True))
            self.assertTrue(shares[-1] >= 0 and shares[0] <= 1)
            self.assertAlmostEqual(sum(shares), 1, delta=3e-6)

    def test_empty_and_unknown_text_abstain_with_a_reason(self):
        answers = self.predict(self.model, ["", " \t", "xqzj vvkq", "жужжащий", "my parcel"])
        self.assertEqual(
            [(answer["abstain"], answer.get("reason")) for answer in answers],
            [(True, "empty")] * 2 + [(True, "unknown")] * 2 + [(False, None)],
        )
        self.assertLess(max(answer["confidence"] for answer in answers[:4]), 0.34)

    def test_a_blank_line_keeps_its_place(self):
        lines = self.run_command("predict", self.model, stdin="parcel\n\ninvoice\n").stdout
        self.assertEqual([line.split("\t")[2] for line in lines.splitlines()], ["", "empty", ""])

    def test_ids_are_neither_formulas_nor_breaks(self):
        cases = [  # given, in CSV, in TSV
            ("=1+1", "'=1+1", "'=1+1"),
            ("@SUM(A1)", "'@SUM(A1)", "'@SUM(A1)"),
            ("-2+3", "'-2+3", "'-2+3"),
            ("-12.5", "-12.5", "-12.5"),
            ('"=1",x', '"=1",x', '"=1",x'),
            ("a\tb\r\nc", "a\tb\r\nc", "a\\tb\\r\\nc"),
            ("\x1b[2J\x9b\\é", "\\x1b[2J\\x9b\\é", "\\x1b[2J\\x9b\\é"),
        ]
        ids = [case[0] for case in cases]
        table = io.StringIO(self.with_ids(ids, "--format", "csv").stdout, newline="")
        self.assertEqual([row["id"] for row in csv.DictReader(table)], [case[1] for case in cases])
        rows = csv.reader(self.with_ids(ids).stdout.splitlines(), delimiter="\t")
        self.assertEqual([row[0] for row in rows], [case[2] for case in cases])
        lines = self.with_ids(ids, "--format", "jsonl").stdout.splitlines()
        self.assertEqual([json.loads(line)["id"] for line in lines], ids)

    def test_labels_are_not_formulas(self):
        topics = dict(zip(["=cmd()", "-1", "a,b"], TOPICS.values(), strict=True))
        model = self.train(topic_rows(60, topics=topics))
        table = self.run_command("predict", model, "--format", "csv", stdin="parcel\ncard\nlogin\n")
        labels = [row["label"] for row in csv.DictReader(table.stdout.splitlines())]
        self.assertEqual(labels, ["'=cmd()", "-1", "a,b"])

    def test_the_columns_of_training_are_used_again(self):
        rows = [("thanks", *row) for row in topic_rows(60)]
        data = self.write_csv("a.csv", rows, header=("text", "remark", "team"))
        model = self.train(data, "--text", "remark", "--label", "team")
        new = self.write_csv("b.csv", [("login locked", "parcel")], header=("text", "remark"))
        self.assertRegex(self.run_command("predict", model, new).stdout, "^shipping\t")

    def test_an_interactive_pipe_is_answered_line_by_line(self):
        process = self.start("--threads", "3")
        for label, words in [*TOPICS.items()] * 2:
            process.stdin.write(words.encode() + b"\n")
            self.assertTrue(select.select([process.stdout], [], [], TIMEOUT)[0])
            self.assertEqual(process.stdout.readline().split(b"\t")[0].decode(), label)
        process.stdin.close()
        self.assertEqual(process.wait(TIMEOUT), 0)

    def test_a_closed_pipe_ends_quietly(self):
        process = self.start(self.write("many.txt", "parcel is late\n" * 50000))
        process.stdout.close()
        self.assertEqual((process.wait(TIMEOUT), process.stderr.read()), (1, b""))

    def test_a_full_disk_is_reported(self):
        with Path("/dev/full").open("wb") as full:
            for arguments in (["predict", self.model], ["inspect", self.model]):
                self.assert_fails(*arguments, stdin="parcel", stdout=full, saying="No space left")

    def test_a_failure_leaves_an_earlier_output_as_it_was(self):
        command = ["predict", self.model, "-o", self.write("out.tsv", "earlier")]
        before = sorted(self.folder.iterdir())
        lines = b"parcel is late\n" * 9000
        self.assert_fails(*command, stdin=lines, saying="out.tsv", preexec_fn=limit_file_size)
        self.assert_fails(*command, stdin=lines + b"caf\xe9 \n", saying="9001")
        self.assertEqual(
            (self.read("out.tsv"), sorted(self.folder.iterdir())), (b"earlier", before)
        )

    def test_an_interruption_leaves_no_file(self):
        before = sorted(self.folder.iterdir())
        process = self.start("-o", "out.tsv")
        process.stdin.write(b"parcel is late\n" * 20000)  # more than a pipe holds
        process.terminate()
        self.assertEqual(process.wait(TIMEOUT), -signal.SIGTERM)
        self.assertEqual(sorted(self.folder.iterdir()), before)

    def test_an_output_keeps_its_link_and_permissions(self):
        target = self.folder / self.write("private.tsv", "earlier")
        target.chmod(0o600)
        (self.folder / "link.tsv").symlink_to(target)
        self.run_command("predict", self.model, "-o", "link.tsv", stdin="parcel")
        self.assertRegex(target.read_text(), "^shipping\t")
        self.assertEqual(target.stat().st_mode & 0o777, 0o600)

    def test_neither_input_nor_model_is_overwritten(self):
        os.link(self.folder / "train.csv", self.folder / "twin.csv")
        command = ["predict", self.model, "train.csv"]
        for name in ("twin.csv", self.model):
            self.assert_fails(*command, "-o", name, saying="would overwrite", status=2)
        with (self.folder / "train.csv").open("ab") as appended:
            self.assert_fails(*command, stdout=appended, saying="would overwrite", status=2)
