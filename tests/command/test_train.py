"""`train`: what it accepts, what it refuses, and what it leaves behind."""

import os
import pty
import struct

from support import TOPICS, CommandTest, limit_file_size, topic_rows


class Training(CommandTest):
    def test_a_saved_model_alone_classifies_new_text(self):
        model = self.train()
        (self.folder / "train.csv").unlink()
        answers = self.predict(model, ["my parcel is late", "refund the invoice", "login locked"])
        self.assertEqual([answer["label"] for answer in answers], list(TOPICS))

    def test_the_same_seed_gives_the_same_bytes_anywhere(self):
        rows = topic_rows(120, noise=0.2)
        self.train(rows, "--threads", 1, model="a.tg")
        elsewhere = self.folder / self.write_csv("private-name.csv", rows)
        self.train(elsewhere, "--threads", 3, model="b.tg")
        self.assertEqual(self.read("a.tg"), self.read("b.tg"))
        self.assertNotIn(b"private-name", self.read("b.tg"))
        self.train(rows, "--seed", 2, model="c.tg")
        texts = [text for text, _ in rows[:5]]
        self.assertNotEqual(self.predict("a.tg", texts), self.predict("c.tg", texts))

    def test_every_text_is_accounted_for(self):
        rows = [*topic_rows(90), ("no label here", ""), ("nor here", "")]
        extra = self.write("extra.txt", "parcel one\nparcel two\nparcel three\n")
        model = self.train(rows, "--unlabeled", extra)
        self.assertEqual(
            self.report("inspect", model)["texts"],
            {"labeled": 90, "validation": 0, "unlabeled": 5},
        )

    def test_a_validation_file_replaces_the_split(self):
        data = self.write_csv("data.csv", topic_rows(90))
        valid = self.write_csv("valid.csv", [*topic_rows(30, seed=1), ("a new kind", "other")])
        result = self.run_command("train", data, "-o", "m.tg", "--valid", valid)
        self.assertIn("'other'", result.stderr)
        self.assertEqual(
            self.report("inspect", "m.tg")["texts"],
            {"labeled": 90, "validation": 30, "unlabeled": 0},
        )

    def test_the_share_held_out_is_a_setting(self):
        for share, held_out in [(0.2, 18), (0, 0)]:
            settings = ["--method", "textgcn", "--epochs", 1, "--set", f"valid_share={share}"]
            report = self.report("inspect", self.train(None, *settings))
            self.assertEqual(report["held_out"]["documents"], held_out)

    def test_labels_of_any_script_and_order_survive(self):
        topics = dict(zip(["zeta, last", "账单 问题", "Alpha one"], TOPICS.values(), strict=True))
        model = self.train(topic_rows(60, topics=topics))
        for answer, label in zip(
            self.predict(model, topics.values(), "--top-k", 3), topics, strict=True
        ):
            self.assertEqual(answer["label"], label)
            self.assertEqual(answer["top"][0], {"label": label, "confidence": answer["confidence"]})

    def test_ten_rows_train_without_certainty(self):
        answer = self.predict(self.train(topic_rows(10)), [TOPICS["billing"]])[0]
        self.assertEqual(answer["label"], "billing")
        self.assertLess(answer["confidence"], 0.99)

    def test_classes_of_one_example_train(self):
        rare = ("zebra giraffe safari", "animals")
        for rows in ([*topic_rows(60), rare], [("parcel courier", "shipping"), rare]):
            self.assertEqual(self.predict(self.train(rows), [rare[0]])[0]["label"], "animals")

    def test_a_thousand_classes_train(self):
        rows = [(f"{word} item{n} code{n}", f"c{n}") for n in range(1000) for word in ("a", "the")]
        answer = self.predict(
            self.train(rows, "--epochs", 2), ["item777 code777"], "--top-k", 5000
        )[0]
        self.assertEqual(answer["label"], "c777")
        self.assertEqual(len(answer["top"]), 1000)
        self.assertAlmostEqual(sum(entry["confidence"] for entry in answer["top"]), 1, delta=1e-3)

    def test_progress_is_plain_off_a_terminal(self):
        result = self.run_command("train", self.write_csv("a.csv", topic_rows(90)), "-o", "m.tg")
        self.assertEqual(result.stdout, "")
        self.assertNotRegex(result.stderr, "[\r\x1b]")
        self.assertRegex(result.stderr, r"held out: accuracy [\d.]+%.*\nsaved m.tg")

    def test_a_terminal_gets_a_bar_that_is_erased(self):
        data = self.write_csv("a.csv", topic_rows(90))
        screen, terminal = pty.openpty()
        self.run_command("train", data, "-o", "m.tg", stderr=terminal, env={"TERM": "xterm"})
        shown = os.read(screen, 65536).decode()
        os.close(screen)
        os.close(terminal)
        self.assertRegex(shown, r"\r\[[#-]+\] \d+%")
        self.assertNotIn("] ", shown.rpartition("\r\x1b[K")[2])


class Failures(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("model.tg", "an earlier model")
        self.write_csv("good.csv", topic_rows(30))

    def assert_refused(self, *arguments, **expected):
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        self.assert_fails("train", *arguments, **expected)
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)

    def test_a_missing_file(self):
        self.assert_refused("absent.csv", "-o", "model.tg", saying="absent.csv")

    def test_a_single_class(self):
        data = self.write_csv("one.csv", [(text, "spam") for text, _ in topic_rows(9)])
        self.assert_refused(
            data, "--label", "label", "-o", "model.tg", saying="only class is 'spam'"
        )

    def test_an_empty_split(self):
        valid = self.write_csv("valid.csv", [("some text", "x"), ("more text", "y")])
        self.assert_refused(
            "good.csv", "-o", "model.tg", "--valid", valid, saying="validation split is empty"
        )
        self.assert_refused(self.write_csv("bare.csv", []), "-o", "model.tg", saying="bare.csv")

    def test_an_unwritable_output_is_found_before_reading(self):
        self.assert_refused("absent.csv", "-o", "nowhere/model.tg", saying="nowhere/model.tg")

    def test_an_input_is_never_overwritten(self):
        (self.folder / "link.csv").symlink_to("good.csv")
        self.assert_refused("good.csv", "-o", "link.csv", saying="would overwrite", status=2)
        self.assert_refused(
            "a.csv", "--valid", "good.csv", "-o", "./good.csv", saying="would overwrite", status=2
        )

    def test_a_full_disk(self):
        self.assert_refused(
            "good.csv", "-o", "model.tg", saying="model.tg", preexec_fn=limit_file_size
        )

    def test_a_damaged_model_is_refused(self):
        whole = self.read(self.train())
        flipped = whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:]
        for content in (b"", whole[:100], whole[:-1], flipped, struct.pack("<Q", 2) + b"{}"):
            self.assert_fails("predict", self.write("bad.tg", content), saying="bad.tg")
