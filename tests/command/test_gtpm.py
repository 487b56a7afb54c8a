"""gtpm and gtpm-class through the command."""

import math
import random

from support import CommandTest, topic_rows

METHODS = ("gtpm", "gtpm-class")
QUICK = {"gtpm": {"mlp_rate": 0.003, "mlp_dropout": 0.1, "batch_size": 16, "epochs": 20}}
PROBES = ["parcel refund the password", "invoices, please! late courier", "card price login"]


class GtpmTest(CommandTest):
    def arguments(self, method, **settings):
        settings = QUICK.get(method, {}) | settings
        return ["--method", method, *(f"--set={name}={value}" for name, value in settings.items())]

    def fit(self, method, *extra, data=None, model="model.tg", **settings):
        arguments = self.arguments(method, **settings)
        return self.train(data or topic_rows(150), *arguments, *extra, model=model)

    def notes(self, method, *extra, **settings):
        data = self.write_csv("train.csv", topic_rows(150))
        arguments = self.arguments(method, **settings)
        return self.run_command("train", data, "-o", "model.tg", *arguments, *extra).stderr

    def accuracy(self, model, rows=None):
        test = self.write_csv("test.csv", rows or topic_rows(90, seed=1))
        return self.report("eval", model, test)["accuracy"]

    def confidences(self, model, texts=PROBES):
        return [answer["confidence"] for answer in self.predict(model, texts)]


class BothMethodsTest(GtpmTest):
    def test_unseen_texts_are_classified_from_the_file(self):
        for method in METHODS:
            with self.subTest(method):
                self.assertGreater(self.accuracy(self.fit(method)), 0.85)

    def test_other_forms_of_a_word_share_its_stem(self):
        for method in METHODS:
            plain, inflected = self.predict(self.fit(method), ["refund card", "refunded cards"])
            self.assertAlmostEqual(plain["confidence"], inflected["confidence"], places=3)

    def test_empty_and_unknown_texts_abstain_and_isolated_words_are_finite(self):
        data = [*topic_rows(150), *[("hermit", "billing"), ("", "account"), ("?", "account")] * 3]
        for method in METHODS:
            model = self.fit(method, data=data, directed="true")
            answers = self.predict(model, ["", "zzz qqq", "?!", "hermit"])
            self.assertEqual([answer["abstain"] for answer in answers], [True, True, True, False])
            self.assertTrue(all(math.isfinite(answer["confidence"]) for answer in answers))

    def test_texts_of_stop_words_alone_are_trained_on_and_abstain(self):
        data = [*topic_rows(150), *[("the of it", "account"), ("", "billing")] * 9]
        for method in METHODS:
            for pooling in ("mean", "tfidf") if method == "gtpm" else ("mean",):
                model = self.fit(method, data=data, stop_words="true", walk_pooling=pooling)
                (answer,) = self.predict(model, ["the of it"])
                self.assertEqual(answer["reason"], "unknown")
                self.assertAlmostEqual(answer["confidence"], 1 / 3, places=2)
                self.assertGreater(self.accuracy(model), 0.85)

    def test_texts_with_no_words_at_all_train_a_model_that_abstains(self):
        for method in METHODS:
            model = self.fit(method, data=[("...", "a"), ("!", "b")] * 10, punctuation="false")
            self.assertTrue(self.predict(model, ["hello"])[0]["abstain"])

    def test_one_text_for_each_class_is_enough(self):
        data = [("late parcel", "shipping"), ("wrong invoice", "billing")]
        for method in METHODS:
            model = self.fit(method, data=data, random_vectors="true")
            answers = self.predict(model, ["parcel late", "invoice wrong"])
            self.assertEqual([answer["label"] for answer in answers], ["shipping", "billing"])

    def test_one_held_out_text_does_not_choose_the_network(self):
        texts = ["late parcel", "lost courier", "slow delivery", "wrong address", "torn package"]
        texts += ["paid twice", "refund money", "high invoice", "card failed", "missing receipt"]
        data = [(text, "shipping" if i < 5 else "billing") for i, text in enumerate(texts)]
        for seed in range(1, 4):
            model = self.train(data, "--method=gtpm", "--set=random_vectors=true", "--seed", seed)
            self.assertGreaterEqual(self.accuracy(model, data), 0.9)

    def test_multi_label(self):
        singles, others = topic_rows(150), topic_rows(151, seed=3)[1:]
        pairs = [(f"{a} {b}", f"{x},{y}") for (a, x), (b, y) in zip(singles, others, strict=True)]
        texts = [
            "parcel courier late package",
            "invoice refund card price login reset email verify",
        ]
        for method in METHODS:
            answers = self.predict(self.fit(method, "--multi-label", data=singles + pairs), texts)
            labels = [sorted(answer["labels"]) for answer in answers]
            self.assertEqual(labels, [["shipping"], ["account", "billing"]], method)

    def test_a_validation_file_is_scored_and_not_learned(self):
        valid = self.write_csv("valid.csv", [(f"{t} novel", y) for t, y in topic_rows(21, seed=5)])
        for method in METHODS:
            model = self.fit(method, "--valid", valid)
            self.assertEqual(self.report("inspect", model)["held_out"]["documents"], 21)
            self.assertTrue(self.predict(model, ["novel"])[0]["abstain"])

    def test_the_same_seed_gives_the_same_bytes(self):
        for method in METHODS:
            first = self.read(self.fit(method, "--threads", 1))
            self.assertEqual(self.read(self.fit(method, "--threads", 1)), first)
        one = self.read(self.fit("gtpm-class", "--threads", 1, data=topic_rows(900)))
        self.assertEqual(
            self.read(self.fit("gtpm-class", "--threads", 3, data=topic_rows(900))), one
        )

    def test_the_thread_count_changes_only_the_rounding_of_the_mlp(self):
        settings = {"data": topic_rows(300, noise=0.3), "precision": "f32", "batch_size": 128}
        one, five = (
            self.confidences(self.fit("gtpm", "--threads", n, epochs=3, **settings)) for n in (1, 5)
        )
        for alone, together in zip(one, five, strict=True):
            self.assertAlmostEqual(alone, together, delta=1e-3)

    def test_a_text_scores_the_same_alone(self):
        for method in METHODS:
            model = self.fit(method, precision="f32")
            together, (alone,) = self.confidences(model), self.confidences(model, PROBES[1:2])
            self.assertAlmostEqual(together[1], alone, places=3)

    def test_time_cuts_training_short(self):
        more = self.write_csv("more.csv", [row[:1] for row in topic_rows(30, seed=4)], ["text"])
        for method in METHODS:
            hurried = self.fit(method, "--unlabeled", more, "--time", "0.000001s", model="late.tg")
            unhurried = self.fit(method, "--unlabeled", more)
            self.assertNotEqual(self.confidences(hurried), self.confidences(unhurried))

    def test_an_unknown_language_is_refused_with_the_choices(self):
        data = self.write_csv("train.csv", topic_rows(30))
        arguments = self.arguments("gtpm", language="elvish")
        self.assert_fails("train", data, "-o", "m.tg", *arguments, saying="french", status=2)


class SettingsTest(GtpmTest):
    def assert_each_matters(self, method, changes):
        data = [(f"{text}?", label) for text, label in topic_rows(90, noise=0.3)]
        usual = self.confidences(self.fit(method, data=data, epochs=3))
        for name, value in changes:
            with self.subTest(name=name, value=value):
                model = self.fit(method, data=data, **{"epochs": 3, name: value})
                self.assertNotEqual(self.confidences(model), usual)

    def test_each_setting_of_gtpm_matters(self):
        changes = {"language": "none", "stop_words": "false", "punctuation": "true", "walks": 3}
        changes |= {"directed": "true", "walk_length": 5, "walks_from": "occurrence", "epochs": 1}
        changes |= {"matrix_norm": "rows", "walk_pooling": "max", "random_vectors": "true"}
        changes |= {"standardize": "false", "mlp_rate": 0.01, "mlp_dropout": 0.5, "max_words": 9}
        self.assert_each_matters("gtpm", changes.items())

    def test_each_setting_of_gtpm_class_matters(self):
        changes = {"language": "none", "stop_words": "true", "punctuation": "false", "epochs": 1}
        changes |= {"directed": "true", "profile_steps": 0, "profile_prior": 20, "word_pairs": 0}
        self.assert_each_matters("gtpm-class", changes.items())

    def test_the_search_keeps_the_best_of_the_papers_rates(self):
        notes = self.notes("gtpm", mlp_rate=0, mlp_dropout=0, epochs=2).splitlines()
        trials = dict(
            line.split(": validation accuracy ")
            for line in notes
            if ", dropout" in line and "%" in line
        )
        self.assertEqual(len(trials), 8)
        kept = next(line for line in notes if "keeping rate" in line).replace("keeping ", "")
        best = max(float(accuracy.rstrip("%")) for accuracy in trials.values())
        self.assertEqual(float(trials[kept].rstrip("%")), best)
        held_out = self.report("inspect", "model.tg")["held_out"]["accuracy"]
        self.assertAlmostEqual(100 * held_out, best, places=1)

    def test_a_model_is_kept_even_if_no_validation_text_is_ever_right(self):
        data = [("parcel", "shipping"), ("invoice", "billing")] * 10
        valid = self.write_csv("valid.csv", [("parcel", "billing"), ("invoice", "shipping")] * 5)
        model = self.fit("gtpm", "--valid", valid, data=data, random_vectors="true", batch_size=1)
        self.assertEqual(self.report("inspect", model)["held_out"]["accuracy"], 0)

    def test_word_pairs_are_capped(self):
        self.assertIn(" 7 word pairs", self.notes("gtpm-class", word_pairs=7))


class ClassProfileTest(GtpmTest):
    def test_word_order_can_decide_the_class(self):
        data = [("dog bites man", "usual"), ("man bites dog", "news")] * 20
        self.assertEqual(self.accuracy(self.fit("gtpm-class", data=data), data), 1)

    def test_held_out_scores_do_not_see_their_own_labels(self):
        generator = random.Random(0)
        data = [(f"only{i} just{i}", generator.choice("ab")) for i in range(200)]
        model = self.fit("gtpm-class", data=data)
        self.assertLess(self.report("inspect", model)["held_out"]["accuracy"], 0.65)

    def test_unlabelled_texts_teach_words_that_no_labelled_text_has(self):
        labeled = [("apple", "fruit"), ("hammer", "tool")] * 10
        more = self.write_csv("more.csv", [("apple. quince",), ("hammer. chisel",)] * 20, ["text"])
        test = [("quince", "fruit"), ("chisel", "tool")]
        # The full stops keep the graph of consecutive words from linking them.
        settings = {"data": labeled, "punctuation": "false"}
        model = self.fit("gtpm-class", "--unlabeled", more, **settings)
        self.assertEqual(self.accuracy(model, test), 1)
        model = self.fit("gtpm-class", "--unlabeled", more, self_training=0, **settings)
        self.assertLess(self.accuracy(model, test), 1)
