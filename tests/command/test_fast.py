"""What the linear methods learn, and that each of their settings acts."""

import random
import re

from support import TOPICS, CommandTest, topic_rows


class LinearTest(CommandTest):
    def labels(self, model, texts):
        return [answer["label"] for answer in self.predict(model, texts)]

    def lean(self, rows, text, label, *settings, flags=()):
        """The probability of `label` for `text`, uncalibrated so that settings can be compared."""
        settings = [part for setting in ("valid_share=0", *settings) for part in ("--set", setting)]
        (answer,) = self.predict(self.train(rows, *settings, *flags), [text])
        return answer["confidence"] if answer["label"] == label else 1 - answer["confidence"]


class LearningTest(LinearTest):
    def test_each_method_learns_topics(self):
        test = self.write_csv("test.csv", topic_rows(60, seed=9))
        for method in ("fast", "tfidf", "sgc"):
            with self.subTest(method):
                model = self.train(None, "--method", method)
                self.assertEqual(self.report("eval", model, test)["accuracy"], 1)

    def test_the_defaults_come_near_the_best_accuracy_that_the_data_allows(self):
        """Most words are noise, and the rest only lean to a class: counting them is optimal."""
        generator = random.Random(1)
        topics = {label: [f"{label}{n}" for n in range(40)] for label in "abcd"}
        everything = [word for words in topics.values() for word in words]

        def draw(label):
            pools = (topics[label] if generator.random() < 0.25 else everything for _ in range(20))
            return " ".join(map(generator.choice, pools)), label

        train, test = ([draw(label) for label in "abcd" * 500] for _ in range(2))
        best = sum(max(topics, key=text.count) == label for text, label in test) / len(test)
        self.assertLess(best, 0.95)
        for method in ("fast", "gtpm-class"):
            model = self.train(train, "--method", method)
            report = self.report("eval", model, self.write_csv("test.csv", test))
            self.assertGreater(report["accuracy"], best - 0.06, method)

    def test_chinese_and_emoji(self):
        rows = [
            ("球队赢得比赛", "体育"),
            ("股票价格上涨", "财经"),
            ("so 😀", "joy"),
            ("so 😡", "rage"),
        ]
        texts = ["今天的比赛", "价格下跌", "😀😀", "wow😡"]
        self.assertEqual(self.labels(self.train(rows), texts), ["体育", "财经", "joy", "rage"])

    def test_a_new_number_counts_by_its_length_beside_its_neighbours(self):
        rows = [(f"order {n}", "long") for n in range(52000, 52020)]
        rows += [(f"order {n}", "short") for n in range(10, 30)]
        model = self.train(rows, "--set", "subword_weight=0")
        self.assertEqual(self.labels(model, ["order 98765", "order 98"]), ["long", "short"])

    def test_gibberish_abstains_though_its_letters_are_familiar(self):
        answers = self.predict(self.train(), ["refundz invoicex, chargedq.", "", "?!", "refund"])
        self.assertEqual([answer["abstain"] for answer in answers], [True, True, True, False])

    def test_unknown_words_score_alike_alone_and_among_other_texts(self):
        model = self.train()
        words = [word for topic in TOPICS.values() for word in topic.split()]
        draw = random.Random(0)
        texts = [" ".join(f"{draw.choice(words)}zz" for _ in range(n % 20 + 1)) for n in range(90)]
        together = self.predict(model, texts, "--threads", "3")
        self.assertEqual({answer["label"] for answer in together}, set(TOPICS))
        for index in (0, 7, 8, 39, 89):
            self.assertEqual(self.predict(model, [texts[index]]), [together[index]])

    def test_texts_with_no_words(self):
        model = self.train([("?", "a"), ("!", "b"), ("?", "a"), ("...", "b")])
        self.assertTrue(self.predict(model, ["anything"])[0]["abstain"])

    def test_a_thousand_classes_some_with_one_example(self):
        rows = [(f"about item{i % 1000} please", f"c{i % 1000}") for i in range(1900)]
        labels = self.labels(self.train(rows), ["item7", "item999"])
        self.assertEqual(labels, ["c7", "c999"])

    def test_multi_label(self):
        pairs = zip(topic_rows(120), topic_rows(121, seed=1)[1:], strict=True)
        rows = topic_rows(120, seed=2) + [(f"{a} {b}", f"{x},{y}") for (a, x), (b, y) in pairs]
        model = self.train(rows, "--multi-label")
        answers = self.predict(model, ["refund invoice card parcel late courier", "password login"])
        self.assertEqual(
            [sorted(answer["labels"]) for answer in answers], [["billing", "shipping"], ["account"]]
        )

    def test_thread_count_leaves_no_trace(self):
        rows = topic_rows(7000, noise=0.2)
        texts = [text for text, _ in topic_rows(50, seed=4)]
        one, three = (self.predict(self.train(rows, "--threads", n), texts) for n in (1, 3))
        self.assertEqual(one, three)

    def test_held_out_scores_do_not_leak_labels(self):
        generator = random.Random(1)
        rows = [(f"word{i} other{i}", generator.choice("ab")) for i in range(600)]
        held_out = self.report("inspect", self.train(rows))["held_out"]
        self.assertLess(held_out["accuracy"], 0.6)

    def test_copies_of_a_text_are_held_out_together(self):
        generator = random.Random(1)
        rows = [(f"word{i} other{i}", generator.choice("ab")) for i in range(200)]
        for method in ("fast", "gtpm-class"):
            for copies in (3, 8):
                model = self.train(rows * copies, "--method", method)
                self.assertLess(self.report("inspect", model)["held_out"]["accuracy"], 0.65)

    def test_a_file_of_one_text(self):
        for method in ("fast", "gtpm-class"):
            model = self.train([("same words", label) for label in "aab" * 20], "--method", method)
            self.assertLess(self.predict(model, ["same words"])[0]["confidence"], 0.9)

    def test_every_row_is_trained_on_but_not_the_validation_file(self):
        rows = [(f"mark{i}", "abc"[i % 3]) for i in range(30)]
        valid = self.write_csv("valid.csv", [("mark0 zebra", "a"), ("mark1", "b")])
        marks = [text for text, _ in rows]
        for flags in ((), ("--valid", valid)):
            model = self.train(rows, *flags, "--set", "subword_weight=0")
            self.assertEqual(self.labels(model, marks), [label for _, label in rows])
            self.assertTrue(self.predict(model, ["zebra"])[0]["abstain"])

    def test_noisy_labels_lower_the_cost_unless_it_is_given(self):
        generator = random.Random(2)
        rows = [
            (text + "".join(f" n{generator.randrange(900)}" for _ in range(12)), label)
            for text, label in topic_rows(900, noise=0.6)
        ]
        data = self.write_csv("noisy.csv", rows)

        def chosen_cost(*flags):
            notes = self.run_command("train", data, "-o", "model.tg", *flags).stderr
            return float(re.search(r"cost=(\S+)", notes)[1])

        self.assertLess(chosen_cost(), 0.1)
        self.assertEqual(chosen_cost("--set", "cost=2"), 2)


class SettingsTest(LinearTest):
    TWO_TOPICS = topic_rows(60, topics={name: TOPICS[name] for name in ("billing", "account")})

    def assert_raises_lean(self, rows, text, label, weak, strong):
        self.assertGreater(
            self.lean(rows, text, label, strong), self.lean(rows, text, label, weak) + 0.03
        )

    def test_cost(self):
        self.assert_raises_lean(self.TWO_TOPICS, "refund", "billing", "cost=0.001", "cost=1")

    def test_bigram_weight(self):
        rows = [("dog bites man", "dull"), ("man bites dog", "news")] * 5
        self.assert_raises_lean(rows, "man bites", "news", "bigram_weight=0", "bigram_weight=1")

    def test_subword_weight(self):
        text = "please overchargeds"
        self.assert_raises_lean(
            self.TWO_TOPICS, text, "billing", "subword_weight=0", "subword_weight=2"
        )

    def test_lead_weight(self):
        text = "refund" + " the" * 200 + " password"
        self.assert_raises_lean(self.TWO_TOPICS, text, "billing", "lead_weight=0", "lead_weight=5")

    def test_class_weighting(self):
        """One word that always tells the class, against two that only lean to the other."""
        rows = [("sure", "a")] * 9 + [("maybe perhaps", "b")] * 9 + [("maybe", "a")] * 2
        rows += [("perhaps", "a")] * 2
        text = "sure maybe perhaps"
        self.assert_raises_lean(rows, text, "a", "class_weighting=0", "class_weighting=1")

    def test_max_features(self):
        rows = [(f"{text} mark{i}", label) for i, (text, label) in enumerate(topic_rows(90))]
        model = self.train(rows, "--set", "max_features=80")
        answers = self.predict(model, ["mark1", "refund"])
        self.assertEqual([answer["abstain"] for answer in answers], [True, False])

    def test_epochs_and_time(self):
        data = self.write_csv("data.csv", topic_rows(600, noise=0.3))
        texts = ["refund", "parcel login"]
        answers = [
            self.predict(self.train(data, "--set", "cost=5", "--epochs", n), texts) for n in (1, 50)
        ]
        self.assertNotEqual(*answers)
        notes = self.run_command("train", data, "-o", "model.tg", "--time", "0.000001s").stderr
        self.assertIn("cut training short", notes)
        self.assertEqual(self.labels("model.tg", ["refund invoice"]), ["billing"])

    def test_graph_carries_labels_to_words_seen_only_unlabelled(self):
        lines = ["text"] + ["refund x x x zloty", "password y y y qwerty", "other things"] * 6
        flags = ("--unlabeled", self.write("more.csv", "\n".join(lines) + "\n"))

        def lean(*settings):
            return self.lean(self.TWO_TOPICS, "zloty", "billing", *settings, flags=flags)

        joined = lean("graph_weight=2")
        for cut in ("graph_weight=0", "window=2", "min_count=7", "max_words=5", "neighbors=1"):
            with self.subTest(cut):
                self.assertGreater(joined, lean("graph_weight=2", cut) + 0.03)
