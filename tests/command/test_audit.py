"""`audit`: planted wrong labels, conflicting copies, and the texts to label next."""

import csv
import io
import json
import random

from support import FILLER, CommandTest, topic_rows

NEXT = {"shipping": "billing", "billing": "account", "account": "shipping"}


class AuditTest(CommandTest):
    def audit(self, rows, *arguments):
        data = rows if isinstance(rows, str) else self.write_csv("data.csv", rows)
        result = self.run_command("audit", data, "--format", "jsonl", *arguments)
        return [json.loads(line) for line in result.stdout.splitlines()]


class DoubtfulLabels(AuditTest):
    def test_flipped_labels_come_first_with_their_lines_and_the_right_label(self):
        rows = topic_rows(300)
        truth = {}
        for index in random.Random(1).sample(range(300), 15):
            text, truth[index + 2] = rows[index]
            rows[index] = (text, NEXT[truth[index + 2]])
        rows += [("late parcel", ""), ("", "billing")]
        for method in ("fast", "gtpm-class"):
            found = self.audit(rows, "--method", method)
            self.assertEqual({row["line"]: row["suggested"] for row in found}, truth)
        for row in found:
            self.assertEqual((row["text"], row["label"]), rows[row["line"] - 2])
        self.assertEqual(found, sorted(found, key=lambda row: -row["doubt"]))
        self.assertEqual(
            self.audit(rows, "--method", method, "--limit=4", "--threads=1"), found[:4]
        )

    def test_clean_labels_give_only_a_header(self):
        result = self.run_command("audit", self.write_csv("data.csv", topic_rows(90)))
        self.assertEqual(result.stdout, "line\tlabel\tsuggested\tdoubt\tconflict_line\ttext\n")

    def test_every_copy_in_a_conflict_is_listed_and_copies_do_not_vouch_for_each_other(self):
        copies = [("refund my invoice", label) for label in ("billing", "account", "billing")]
        found = self.audit(topic_rows(150) + copies + [("late parcel courier", "account")] * 4)
        self.assertEqual(
            sorted((row["line"], row["suggested"], row["conflict_line"]) for row in found),
            [(152, None, 153), (153, "billing", 152), (154, None, 153)]
            + [(line, "shipping", None) for line in range(155, 159)],
        )

    def test_a_sheet_locates_rows_and_holds_no_formula(self):
        rows = [(f"T-{n}", text, label) for n, (text, label) in enumerate(topic_rows(150))]
        rows[0] = ("T-0", "late\nparcel\ncourier", "shipping")
        rows[5] = ("@id", '=SUM(1) "refund",\ninvoice \x1b card', "+typo")
        data = self.write_csv("data.csv", rows, header=("ticket", "text", "label"))
        self.run_command("audit", data, "--id", "ticket", "-o", "out.csv")
        [row] = csv.DictReader(io.StringIO(self.read("out.csv").decode()))
        self.assertGreater(float(row.pop("doubt")), 0.9)
        text = '\'=SUM(1) "refund",\ninvoice \\x1b card'
        expected = {"line": "9", "id": "'@id", "label": "'+typo", "suggested": "billing"}
        self.assertEqual(row, expected | {"conflict_line": "", "text": text})
        self.assert_fails("audit", data, "-o", data, saying="overwrite", status=2)

    def test_a_missing_label_and_an_extra_one_of_several(self):
        singles, others = topic_rows(150), topic_rows(151, seed=3)[1:]
        pairs = [(f"{a} {b}", f"{x},{y}") for (a, x), (b, y) in zip(singles, others, strict=True)]
        pairs[0] = (pairs[0][0], "shipping")
        singles[1] = (singles[1][0], "billing,account")
        found = self.audit(singles + pairs, "--multi-label")
        self.assertEqual(
            sorted((row["line"], row["labels"], row["suggested"]) for row in found),
            [
                (3, ["account", "billing"], ["billing"]),
                (152, ["shipping"], ["shipping", "billing"]),
            ],
        )

    def test_tiny_files(self):
        self.audit(topic_rows(4))
        data = self.write_csv("data.csv", topic_rows(3))
        self.assert_fails("audit", data, saying="too few texts to audit")
        self.assert_fails("audit", data, "--set=checkpoint=c", saying="single training", status=2)


class TextsToLabel(AuditTest):
    def test_picks_are_uncertain_varied_and_new(self):
        labeled = [*topic_rows(150, noise=0.1), ("courier payment", "billing")]
        alike = [f"parcel invoice {word}" for word in FILLER.split()[:7]]
        others = ["late password", "refund login"]
        passed_over = ["", "?!", "courier payment", "late password"]
        easy = [text for text, _ in topic_rows(200, seed=1)]
        texts = alike + others + passed_over + easy
        pool = self.write_csv("pool.csv", list(enumerate(texts)), header=("n", "text"))
        picks = self.audit(labeled, "--unlabeled", pool, "--limit", 3)
        self.assertEqual(sorted(pick["text"] in alike for pick in picks), [False, False, True])
        self.assertLessEqual(set(others), {pick["text"] for pick in picks})
        every = self.audit(labeled, "--unlabeled", pool, "--limit", 999)
        self.assertCountEqual([pick["text"] for pick in every], {*alike, *others, *easy})
        self.assertTrue(all(texts[pick["line"] - 2] == pick["text"] for pick in every))

    def test_the_pool_may_be_the_file_itself(self):
        data = self.write_csv("data.csv", [*topic_rows(90), ("late refund", "")])
        [pick] = self.audit(data, "--unlabeled", data)
        self.assertEqual(list(pick), ["line", "suggested", "uncertainty", "text"])
        self.assertEqual((pick["line"], pick["text"]), (92, "late refund"))
        arguments = ("audit", data, "--unlabeled", data, "--limit", 5001)
        self.assert_fails(*arguments, saying="at most 5000", status=2)
