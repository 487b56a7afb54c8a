"""`eval`, `inspect`, target precision and multi-label models."""

import csv

from support import TOPICS, CommandTest, topic_rows


class Evaluation(CommandTest):
    def test_scores_of_a_known_file(self):
        rows = [
            ("parcel courier", "shipping"),
            ("parcel tracking", " SHIPPING"),
            ("invoice refund", "shipping"),
            ("invoice payment", "billing"),
            ("password login", "legal"),
            ("password reset", ""),
        ]
        arguments = ("eval", self.train(), self.write_csv("test.csv", rows))
        report = self.report(*arguments)
        self.assertEqual((report["documents"], report["unlabeled"]), (5, 1))
        self.assertAlmostEqual(report["accuracy"], 3 / 5)
        self.assertAlmostEqual(report["micro_f1"], 3 / 5)
        self.assertAlmostEqual(report["macro_f1"], (4 / 5 + 2 / 3 + 0 + 0) / 4)
        self.assertEqual(
            {label: (c["support"], c["unseen"]) for label, c in report["classes"].items()},
            {
                "account": (0, False),
                "billing": (1, False),
                "shipping": (3, False),
                "legal": (1, True),
            },
        )
        self.assertEqual(
            [tuple(confusion.values()) for confusion in report["confusions"]],
            [("shipping", "billing", 1), ("legal", "account", 1)],
        )
        text = self.run_command(*arguments).stdout
        self.assertIn("5 (and 1 with no label, not scored)", text)
        self.assertIn("60.00% (95% interval 23.07 to 88.24)", text)
        self.assertIn("legal (unseen in training)", text)
        self.assertIn("1  shipping -> billing", text)

    def test_a_file_with_none_of_the_labels_gets_a_warning(self):
        model = self.train()
        rows = [("parcel late", "open"), ("refund me", "closed")] * 2
        other = self.write_csv("other.csv", rows, header=("text", "status"))
        self.assertIn("none of the model's", self.run_command("eval", model, other).stderr)
        mixed = self.write_csv("mixed.csv", [*rows, ("invoice", "billing")])
        self.assertNotIn("warning", self.run_command("eval", model, mixed).stderr)

    def test_confidence_is_calibrated_on_noisy_labels(self):
        model = self.train(topic_rows(3000, noise=0.3))
        test = self.write_csv("test.csv", topic_rows(3000, seed=1, noise=0.3))
        self.assertLess(self.report("eval", model, test)["calibration_error"], 0.04)

    def test_labels_are_read_as_they_were_in_training(self):
        rows = topic_rows(60, topics=dict(zip(["us", "US", "NA"], TOPICS.values(), strict=True)))
        model = self.train(rows, "--set", "keep_case=true", "--set", "missing_labels=")
        report = self.report("eval", model, "train.csv")
        self.assertEqual((report["documents"], report["accuracy"]), (60, 1))

    def test_control_characters_never_reach_a_terminal(self):
        topics = dict(zip(["a\x1b[2Jb", "c\x9b1md", "e\x07f"], TOPICS.values(), strict=True))
        data = self.write_csv("data.csv", topic_rows(60, topics=topics, noise=0.3))
        model = self.train(data)
        for command in (["eval", model, data], ["inspect", model], ["inspect", data]):
            for extra in ([], ["--json"]):
                result = self.run_command(*command, *extra)
                self.assertIn("[2Jb", result.stdout)
                self.assertNotRegex(result.stdout + result.stderr, "[\x1b\x9b\x07]")


class TargetPrecision(CommandTest):
    def test_the_threshold_is_stored_and_holds(self):
        def half_vague(seed):
            vague = topic_rows(450, seed, topics=dict.fromkeys(TOPICS, "hello question issue"))
            return topic_rows(450, seed) + vague

        data = self.write_csv("data.csv", half_vague(0))
        notes = self.run_command("train", data, "-o", "m.tg", "--target-precision", 0.95).stderr
        self.assertRegex(notes, r"answers 5\d\.\d% of the held-out texts")
        report = self.report("eval", "m.tg", self.write_csv("test.csv", half_vague(1)))
        self.assertLess(report["accuracy"], 0.75)
        self.assertGreater(report["answered_precision"], 0.93)
        self.assertAlmostEqual(report["answered_share"], 0.53, delta=0.04)
        self.assertEqual(self.predict("m.tg", ["hello question"])[0]["reason"], "unsure")

    def test_a_target_out_of_reach_is_reported(self):
        data = self.write_csv("data.csv", topic_rows(300, noise=1))
        notes = self.run_command("train", data, "-o", "m.tg", "--target-precision", 0.95).stderr
        self.assertIn("cannot be reached", notes)
        self.assertEqual(self.report("eval", "m.tg", data)["answered_share"], 0)


class MultiLabel(CommandTest):
    def test_several_labels_are_learnt_given_and_scored(self):
        single = topic_rows(300)
        pairs = zip(single[::2], single[1::2], strict=True)
        rows = single + [(f"{a[0]} {b[0]}", f"{a[1]};{b[1]}") for a, b in pairs]
        model = self.train(rows, "--multi-label")
        texts = ["parcel courier late invoice refund card", "password login"]
        answers = self.predict(model, texts)
        self.assertEqual(
            [sorted(a["labels"]) for a in answers], [["billing", "shipping"], ["account"]]
        )
        table = self.run_command("predict", model, "--format", "csv", stdin=texts[0]).stdout
        row = next(csv.DictReader(table.splitlines()))
        self.assertEqual(row["labels"].split(","), answers[0]["labels"])

        report = self.report("eval", model, "train.csv")
        self.assertEqual(sorted(report["classes"]), sorted(TOPICS))
        self.assertGreater(report["micro_f1"], 0.97)


class Inspection(CommandTest):
    def test_data(self):
        rows = [("same", "a"), ("same", "b"), ("a longer text", "a"), ("none", "")]
        data = self.write_csv("data.csv", rows)
        report = self.report("inspect", data)
        self.assertEqual(report["labels"], {"a": 2, "b": 1})
        self.assertEqual(report["columns"], {"text": "text", "label": "label"})
        counts = [report[key] for key in ("documents", "unlabeled", "duplicates", "conflicting")]
        self.assertEqual(counts, [4, 1, 1, 1])
        self.assertEqual(report["characters"]["longest"], 13)
        self.assertIn("2   66.7%  a", self.run_command("inspect", data).stdout)

    def test_a_model(self):
        model = self.train(None, "--seed", 7)
        report = self.report("inspect", model)
        self.assertEqual((report["method"], report["labels"]), ("fast", sorted(TOPICS)))
        self.assertEqual(report["held_out"]["accuracy"], 1)
        self.assertNotIn("threads", report["settings"])
        self.assertIn("seed=7", self.run_command("inspect", model).stdout)


class Separator(CommandTest):
    def test_the_separator_found_in_training_holds_for_eval(self):
        topics = {"late, lost": "parcel courier late", "billing": "invoice refund card"}
        both = [("parcel invoice", f"{a};{b}") for a, b in (list(topics), list(topics)[::-1])]
        both.append(("card courier", "late, lost ;billing"))
        both += [("refund", label) for label in ("billing;", ";billing")]
        model = self.train(topic_rows(60, topics=topics) + both, "--multi-label")
        report = self.report("eval", model, self.write_csv("new.csv", topic_rows(8, 1, topics)))
        self.assertEqual(sorted(report["classes"]), sorted(topics))
