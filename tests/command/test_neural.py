"""The neural methods through the command, on the tiny random checkpoints."""

import json
import os
import shutil
from unittest import mock

from neural_support import CHECKPOINTS, TOPICS, NeuralTest, rows
from support import topic_rows


class MethodTest(NeuralTest):
    def test_each_method_classifies_unseen_text_from_its_file(self):
        for method in ("xlgnet", "encoder", "bertgcn", "textgcn"):
            with self.subTest(method):
                self.assertGreater(self.accuracy(self.fit(method=method)), 0.9)

    def test_each_encoder_learns_with_each_graph_network(self):
        for encoder in ("xlnet", "roberta", "distilbert"):
            for graph in ("gcn", "gcnii"):
                with self.subTest(encoder=encoder, graph=graph):
                    self.assertGreater(self.accuracy(self.fit(encoder=encoder, graph=graph)), 0.9)

    def test_the_model_needs_no_checkpoint(self):
        shutil.copytree(CHECKPOINTS / "xlnet", self.folder / "copy")
        model = self.fit(encoder=self.folder / "copy")
        shutil.rmtree(self.folder / "copy")
        self.assertGreater(self.accuracy(model), 0.9)

    def test_multi_label(self):
        singles, others = rows(150), rows(151, seed=3)[1:]
        pairs = [(f"{a} {b}", f"{x},{y}") for (a, x), (b, y) in zip(singles, others, strict=True)]
        model = self.fit("--multi-label", data=singles + pairs, epochs=8)
        answers = self.predict(model, ["ba be bi bo", "de di do fa fi fo ga ge"])
        self.assertEqual([sorted(a["labels"]) for a in answers], [["first"], ["second", "third"]])

    def test_ten_rows_and_a_class_of_one(self):
        model = self.fit(data=[*rows(9), ("ka ke ki", "rare")], epochs=20)
        self.assertEqual(self.predict(model, ["ka ke ki"])[0]["label"], "rare")

    def test_unlabelled_texts_join_the_graph(self):
        extra = self.write_csv("extra.csv", [("ba be novel",)] * 3, header=("text",))
        self.assertTrue(self.predict(self.fit(), ["novel"])[0]["abstain"])
        self.assertFalse(self.predict(self.fit("--unlabeled", extra), ["novel"])[0]["abstain"])

    def test_empty_and_unknown_texts_abstain(self):
        for method in ("xlgnet", "encoder", "textgcn"):
            answers = self.predict(self.fit(method=method), ["", "zzqx wvvk", "?!", "ba be"])
            self.assertEqual([a["abstain"] for a in answers], [True, True, True, False], method)
            self.assertTrue(all(0 <= a["confidence"] <= 1 for a in answers))

    def test_a_text_scores_the_same_in_any_batch(self):
        model = self.fit(encoder="xlnet", data=rows(90, noise=0.3), batch_tokens=90)
        texts = [text[: 5 + 3 * index] for index, (text, _) in enumerate(rows(11, seed=4))]
        alone = [self.confidences(model, [text])[0] for text in texts]
        for count in (9, 10, 11):
            self.assert_close(self.confidences(model, texts[:count]), alone[:count], 2e-3)

    def test_the_thread_count_changes_only_rounding(self):
        settings = {"data": rows(60, noise=0.3), "epochs": 1, "precision": "f32"}
        one, seven = (self.confidences(self.fit("--threads", n, **settings)) for n in (1, 7))
        self.assert_close(seven, one, 1e-3)

    def test_a_model_runs_on_a_cpu_without_bf16(self):
        model = self.fit(encoder="xlnet", data=rows(90, noise=0.3))
        native = self.confidences(model)
        with mock.patch.dict(os.environ, ONEDNN_MAX_CPU_ISA="AVX2"):
            self.assert_close(self.confidences(model), native, 0.02)

    def test_the_same_seed_gives_the_same_bytes(self):
        first, second = (self.read(self.fit("--threads", 2, mix_share=0.5)) for _ in range(2))
        self.assertEqual(first, second)

    def test_a_clue_at_the_very_end_of_a_long_text_is_read(self):
        filler = "ka ke ki " * 30

        def accuracy(**settings):
            data = [(filler + text, label) for text, label in rows(90)]
            model = self.fit(data=data, method="encoder", max_tokens=40, epochs=8, **settings)
            test = [(filler + text, label) for text, label in rows(60, seed=1)]
            return self.report("eval", model, self.write_csv("test.csv", test))["accuracy"]

        for encoder in ("bert", "xlnet"):
            self.assertGreater(accuracy(encoder=encoder, mix_share=0.5, mix_layers="6,12"), 0.9)
        self.assertLess(accuracy(max_windows=1), 0.5)

    def test_cut_texts_are_reported(self):
        data = self.write_csv("long.csv", [*rows(30), ("ba " * 92, "first"), ("be " * 93, "first")])
        valid = self.write_csv("valid.csv", rows(6, seed=5))
        arguments = self.arguments(max_windows=2)
        notes = self.run_command("train", data, "-o", "m.tg", "--valid", valid, *arguments)
        self.assertIn("first 94 tokens of 1 of the 32 texts", notes.stderr)

    def test_a_model_that_loses_to_fast_gets_a_warning(self):
        data = self.write_csv("train.csv", rows(400))
        for settings, warned in (({"head_rate": 0, "encoder_rate": 1e-9}, True), ({}, False)):
            arguments = self.arguments(method="encoder", epochs=2, **settings)
            notes = self.run_command("train", data, "-o", "m.tg", *arguments).stderr
            self.assertEqual("warning: --method fast scores 100.0%" in notes, warned, notes)

    def test_patience_and_time_end_a_run(self):
        data = self.write_csv("train.csv", rows(60, noise=0.5))
        valid = self.write_csv("valid.csv", rows(40, seed=6, noise=0.5))
        train = ["train", data, "-o", "m.tg", "--valid", valid]
        notes = self.run_command(*train, *self.arguments(epochs=5000, warmup=0, patience=2)).stderr
        kept, run = (int(n) for n in notes.split("keeping epoch ")[1].split()[:4:3])
        self.assertEqual(run, kept + 2)
        notes = self.run_command(
            *train, "--time", "0.3s", *self.arguments(epochs=99999, patience=0)
        )
        self.assertIn("the time ran out", notes.stderr)


class SettingTest(NeuralTest):
    def test_every_setting_acts(self):
        base = {"epochs": 1, "mix_share": 0.5, "data": rows(60, noise=0.3)}
        changes = {
            "pooling": "mean",
            "max_tokens": 8,
            "batch_size": 5,
            "batch_tokens": 20,
            "encoder_rate": 0.03,
            "head_rate": 0.05,
            "weight_decay": 5,
            "schedule": "constant",
            "warmup": 0.5,
            "clip": 0,
            "probe_epochs": 0,
            "mix_share": 1,
            "mix_layers": "0,6",
            "mix_alpha": 3,
            "consistency": 0,
            "perturbation": 0.6,
            "graph": "gcn",
            "lambda": 0.1,
            "branch_loss": 0.3,
            "graph_layers": 2,
            "graph_width": 24,
            "graph_alpha": 0.5,
            "graph_theta": 3,
            "graph_dropout": 0.6,
            "graph_rate": 0.003,
            "graph_l2": 1,
            "graph_norm": "false",
            "word_rate": 0,
            "graph_step": "whole",
            "graph_refresh": 1,
            "window": 3,
            "seed": 2,
        }
        usual = self.confidences(self.fit(**base))
        self.assertEqual(self.confidences(self.fit(**base)), usual)
        for name, value in changes.items():
            with self.subTest(name):
                self.assertNotEqual(self.confidences(self.fit(**base | {name: value})), usual)

    def test_extreme_settings_still_learn(self):
        for settings in (
            {"batch_size": 0, "epochs": 30},
            {"batch_tokens": 1, "mix_layers": "0,12"},
            {"graph_width": 1},
        ):
            with self.subTest(settings):
                self.assertGreater(self.accuracy(self.fit(**settings)), 0.9)

    def test_gcnii_learns_without_an_encoder(self):
        self.assertGreater(self.accuracy(self.fit("--set=encoder=none")), 0.9)

    def test_f32_precision_stores_no_bf16(self):
        self.assertNotIn(b'"BF16"', self.read(self.fit(precision="f32")))

    def test_the_paper_preset_yields_to_given_settings(self):
        settings = self.report("inspect", self.fit(preset="paper", epochs=1))["settings"]
        chosen = [settings[name] for name in ("graph_step", "graph_dropout", "graph_width")]
        self.assertEqual(chosen, ["whole", "0.5", "16"])


class PrecisionTest(NeuralTest):
    def types(self, model):
        data = self.read(model)
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        return {name: entry.get("dtype") for name, entry in header.items()}

    def test_int8_holds_weights_and_word_states_and_scores_alike(self):
        settings = {"data": rows(90, noise=0.3), "graph_width": 128}
        narrow = self.fit(model="narrow.tg", precision="int8", **settings)
        wide = self.fit(model="wide.tg", precision="f32", **settings)
        self.assertEqual(self.types(narrow)["encoder.0.up.weight"], "I8")
        self.assertEqual(self.types(narrow)["graph.0.word_states"], "I8")
        self.assertNotIn("I8", self.types(wide).values())
        self.assertAlmostEqual(self.accuracy(narrow), self.accuracy(wide), delta=0.05)

    def test_auto_saves_int8_only_if_validation_allows(self):
        data = self.write_csv("train.csv", rows(300, noise=0.5))

        def train(precision, labelled):
            """With one epoch, the validation texts have no say in the weights."""
            valid = self.write_csv("valid.csv", labelled)
            arguments = self.arguments(epochs=1, precision=precision)
            return self.run_command(
                "train", data, "-o", "m.tg", "--valid", valid, *arguments
            ).stderr

        # Rounding decides the texts that lie nearest a boundary of the 8-bit model.
        mixed = topic_rows(20000, 1, dict.fromkeys(TOPICS, " ".join(TOPICS.values())))
        texts = [text for text, _ in mixed]
        train("int8", mixed[:30])
        tops = [answer["top"] for answer in self.predict("m.tg", texts, "--top-k=2")]
        margins = [first["confidence"] - second["confidence"] for first, second in tops]
        nearest = sorted(range(len(texts)), key=margins.__getitem__)[:60]
        for place, in_bytes in ((0, True), (1, False)):
            notes = train("auto", [(texts[i], tops[i][place]["label"]) for i in nearest])
            if "in int8 and" not in notes:
                self.skipTest("this CPU has no 8-bit products to judge")
            self.assertEqual("I8" in self.types("m.tg").values(), in_bytes, notes)

    def test_auto_keeps_floats_when_it_cannot_judge(self):
        self.assertNotIn(b'"I8"', self.read(self.fit()))


class FailureTest(NeuralTest):
    def setUp(self):
        super().setUp()
        self.checkpoint = self.folder / "encoder"
        shutil.copytree(CHECKPOINTS / "bert", self.checkpoint)

    def refuses(self, saying, status=1, **settings):
        """One clear error, and the model that was there is untouched."""
        self.write("model.tg", "the old model")
        arguments = self.arguments(encoder=self.checkpoint, **settings)
        data = self.write_csv("train.csv", rows(30))
        self.assert_fails("train", data, "-o", "model.tg", *arguments, saying=saying, status=status)
        self.assertEqual(self.read("model.tg"), b"the old model")

    def test_configurations(self):
        path = self.checkpoint / "config.json"
        original = json.loads(path.read_text())
        for change, saying in (
            ({"model_type": "gpt2"}, "the architecture 'gpt2' is not supported"),
            ({"hidden_act": "silu"}, "the activation 'silu'"),
            ({"position_embedding_type": "relative_key"}, "position_embedding_type"),
            ({"hidden_size": None}, "needs 'hidden_size'"),
            ({"num_attention_heads": 5}, "does not suit 5 heads"),
            ({"num_hidden_layers": 3}, "'encoder.layer.2.attention.self.query.weight' are missing"),
            ({"intermediate_size": 21}, "do not have the size that config.json gives"),
        ):
            with self.subTest(change):
                path.write_text(json.dumps(original | change))
                self.refuses(saying)

    def test_damaged_weights(self):
        path = self.checkpoint / "model.safetensors"
        original = path.read_bytes()
        path.write_bytes(original[:-100])
        self.refuses("model.safetensors")
        start = 8 + int.from_bytes(original[:8], "little")
        path.write_bytes(original[:start].ljust(len(original), b"\xff"))
        self.refuses("not all finite")

    def test_a_tokenizer_that_does_not_fit(self):
        path = self.checkpoint / "tokenizer.json"
        tokenizer = json.loads(path.read_text())
        path.write_text(json.dumps(tokenizer | {"post_processor": None}))
        self.refuses("must add a class token")
        tokenizer["model"]["vocab"]["extra"] = 24
        path.write_text(json.dumps(tokenizer))
        self.refuses("the tokenizer has 25 tokens but the encoder only 24")

    def test_wrong_settings(self):
        self.refuses("mix_layers must list", status=2, mix_layers="9,13")
        self.refuses("cannot both be none", status=2, method="textgcn", graph="none")
        self.refuses("lower min_count", min_count=1000)

    def test_divergence_is_an_error(self):
        self.refuses(
            "training diverged", encoder_rate=1, weight_decay=10, warmup=0, epochs=40, patience=0
        )
