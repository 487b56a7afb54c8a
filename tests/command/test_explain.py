"""`explain`: weights checked against `predict`, for every family, and what a terminal is shown."""

import json
import math
import os
import pty
import random
import re

from neural_support import NeuralTest
from support import TOPICS, CommandTest, topic_rows


def without(text, words):
    """The text with the entries `words` of an explanation cut out."""
    data = bytearray(text.encode())
    for start, end in (span for word in words for span in word["spans"]):
        data[start:end] = b" " * (end - start)
    return " ".join(data.decode().split())


def log_odds(probability):
    return math.log(probability / (1 - probability))


class ExplainTest(CommandTest):
    def explain(self, model, texts, *arguments):
        records = "".join(json.dumps({"text": text}) + "\n" for text in texts)
        result = self.run_command("explain", model, "--json", *arguments, stdin=records)
        return [json.loads(line) for line in result.stdout.splitlines()]

    def words(self, model, text, *arguments):
        return self.explain(model, [text], *arguments)[0]["explanations"][0]["words"]

    def probabilities(self, model, texts, labels):
        answers = self.predict(model, texts, "--top-k", 9)
        return [
            next(entry["confidence"] for entry in answer["top"] if entry["label"] == label)
            for answer, label in zip(answers, labels, strict=True)
        ]


class Weights(ExplainTest):
    def test_a_weight_is_the_fall_in_log_odds_that_predict_gives(self):
        model = self.train(topic_rows(150, noise=0.3))
        text = "Refund my late invoice, please: a refund today"
        [report] = self.explain(model, [text])
        self.assertLessEqual(self.predict(model, [text])[0].items(), report.items())
        self.assertFalse(report["approximate"])
        words = report["explanations"][0]["words"]
        self.assertEqual(len(words), 9)
        self.assertEqual(words, sorted(words, key=lambda word: -word["weight"]))
        self.assertEqual((words[0]["word"], words[0]["spans"]), ("Refund", [[0, 6], [34, 40]]))
        self.assertEqual(words[-1]["word"], "late")
        cut = self.probabilities(model, [without(text, [w]) for w in words], ["billing"] * 9)
        for word, probability in zip(words, cut, strict=True):
            fall = log_odds(report["confidence"]) - log_odds(probability)
            self.assertAlmostEqual(word["weight"], fall, delta=1e-3)

    def test_another_class(self):
        model = self.train()
        [report] = self.explain(model, ["refund the late invoice"], "--class", "shipping")
        [explanation] = report["explanations"]
        self.assertEqual((report["label"], explanation["label"]), ("billing", "shipping"))
        self.assertEqual(explanation["words"][0]["word"], "late")
        arguments = ("explain", model, "--class", "sales")
        self.assert_fails(*arguments, stdin="late\n", saying="no label 'sales'", status=2)

    def test_each_label_of_several_has_its_own_words(self):
        singles, others = topic_rows(150), topic_rows(151, seed=3)[1:]
        pairs = [(f"{a} {b}", f"{x},{y}") for (a, x), (b, y) in zip(singles, others, strict=True)]
        model = self.train(singles + pairs, "--multi-label")
        [report] = self.explain(model, ["late parcel courier and refund my invoice payment"])
        self.assertEqual(sorted(report["labels"]), ["billing", "shipping"])
        self.assertEqual([each["label"] for each in report["explanations"]], report["labels"])
        for each in report["explanations"]:
            self.assertIn(each["words"][0]["word"], TOPICS[each["label"]].split())

    def test_spans_are_bytes_of_the_original_in_any_script(self):
        model = self.train(topic_rows(60, topics={"体育": "球 赛 队", "财经": "股 银 钱"}))
        text = "今天的球很好\u00a0\u3000ＳＴＲＡßE’s 👩‍🔬 \u0301e\u0301\0!!!"
        words = self.words(model, text)
        self.assertEqual(words[0]["word"], "球")
        spans = sorted(span for word in words for span in word["spans"])
        self.assertEqual(
            [text.encode()[start:end].decode() for start, end in spans],
            [*"今天的球很好", "ＳＴＲＡßE", "’", "s", "👩‍🔬", "e\u0301", "!!!"],
        )

    def test_few_trials_still_find_a_clue_in_a_long_text(self):
        model = self.train(topic_rows(150, noise=0.1))
        for place in (0, 317, 600):
            filler = [f"q{number}" for number in range(600)]
            text = " ".join(["thanks", *filler[:place], "overcharged", *filler[place:]])
            [report] = self.explain(model, [text], "--trials", 100, "--class", "billing")
            self.assertTrue(report["approximate"])
            self.assertEqual(report["explanations"][0]["words"][0]["word"], "overcharged")

    def test_empty_unknown_and_overlong_texts(self):
        model = self.train()
        empty, unknown = self.explain(model, ["", "zzqx"])
        self.assertEqual((empty["reason"], empty["explanations"][0]["words"]), ("empty", []))
        self.assertEqual(unknown["reason"], "unknown")
        saying = "standard input, record 2: a text of 1099999 bytes is too long"
        self.assert_fails("explain", model, stdin="late\n" + "late " * 220_000, saying=saying)


class EveryFamily(ExplainTest, NeuralTest):
    def test_the_top_words_matter_more_than_random_ones(self):
        generator = random.Random(0)
        data = []  # one word in six decides; the tiny checkpoint knows them all
        for label, clue in [("first", "ba"), ("second", "de"), ("third", "fo")] * 90:
            words = [clue, *generator.choices(["bi", "do", "fa", "ga", "ge", "gi"], k=5)]
            data.append((" ".join(generator.sample(words, 6)), label))
        data, texts = data[:240], [text for text, _ in data[240:]]
        for method in ("fast", "gtpm", "gtpm-class", "textgcn", "encoder", "xlgnet"):
            with self.subTest(method):
                plain = method in ("fast", "gtpm", "gtpm-class")
                flags = ["--method", method] if plain else self.arguments(method)
                model = self.train(data, *flags)
                reports = self.explain(model, texts)
                labels = [report["label"] for report in reports]
                top, other = [], []
                for text, report in zip(texts, reports, strict=True):
                    words = report["explanations"][0]["words"]
                    top.append(without(text, words[:1]))
                    other.append(without(text, generator.sample(words, 1)))
                self.assertLess(
                    sum(self.probabilities(model, top, labels)),
                    0.8 * sum(self.probabilities(model, other, labels)),
                )


class Display(ExplainTest):
    TEXT = "refund \x1b[2J\x9b late invoice"

    def on_terminal(self, model, **environment):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        environment = os.environ | {"NO_COLOR": ""} | environment
        self.run_command("explain", model, stdin=self.TEXT, stdout=theirs, env=environment)
        return os.read(ours, 1 << 16).decode().replace("\r\n", "\n")

    def test_colour_only_on_a_terminal_and_no_raw_control(self):
        model = self.train()
        plain = self.run_command("explain", model, stdin=self.TEXT).stdout
        heading, text, in_favour, against, _ = plain.splitlines()
        self.assertRegex(heading, r"^billing \d+\.\d%$")
        self.assertEqual(text, r"  refund \x1b[2J\x9b late invoice")
        self.assertRegex(in_favour, r"^  for      (refund|invoice) \+\d")
        self.assertRegex(against, r"^  against  late -\d")
        coloured = self.on_terminal(model)
        self.assertRegex(coloured, r"48;5;(153|117|75)mrefund\x1b\[m.*48;5;(223|216|208)mlate")
        self.assertEqual(re.sub(r"\x1b\[[\d;]*m", "", coloured), plain)
        self.assertEqual(self.on_terminal(model, NO_COLOR="1"), plain)

    def test_ids_and_an_output_file(self):
        model = self.train()
        data = self.write_csv("new.csv", [("T-1", self.TEXT)], header=("ticket", "text"))
        self.run_command("explain", model, data, "--id", "ticket", "--json", "-o", "out.jsonl")
        self.assertNotIn(b"\x1b", self.read("out.jsonl"))
        report = json.loads(self.read("out.jsonl"))
        self.assertEqual((report["id"], report["text"]), ("T-1", self.TEXT))
        self.assert_fails("explain", model, data, "-o", data, saying="overwrite", status=2)
