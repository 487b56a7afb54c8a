"""--method best, with the tiny random checkpoints as its encoders."""

import json
import random
import re
import shutil
from unittest import mock

from neural_support import CHECKPOINTS, NeuralTest, rows


def ordered_rows(count, seed):
    """The label says which of two distant words comes first, which no bag of pairs can tell."""
    generator = random.Random(seed)
    made = []
    for _ in range(count):
        first, second = generator.sample(["ba", "de"], 2)
        filler = [generator.choices(["fi", "fo", "ga", "ge"], k=2) for _ in range(3)]
        words = [*filler[0], first, *filler[1], second, *filler[2]]
        made.append((" ".join(words), first))
    return made


class BestTest(NeuralTest):
    def best(self, data, *extra, **settings):
        arguments = self.arguments(method="best", **settings)
        train = self.write_csv("train.csv", data)
        return self.run_command("train", train, "-o", "m.tg", *arguments, *extra).stderr

    def parts(self):
        return self.report("inspect", "m.tg")["parts"]

    def test_an_encoder_adds_what_fast_cannot_learn(self):
        small = CHECKPOINTS / "distilbert"
        notes = self.best(ordered_rows(600, 0), lead_weight=0, epochs=12, small_encoder=small)
        parts = self.parts()
        self.assertEqual([part["method"] for part in parts], ["fast", "xlgnet", "xlgnet"])
        self.assertLess(parts[0]["accuracy_alone"], 0.75)
        self.assertRegex(notes, r"bert \(\d+ s\): [\d.]+% alone; weight")
        test = self.write_csv("test.csv", ordered_rows(200, 1))
        self.assertGreater(self.report("eval", "m.tg", test)["accuracy"], 0.9)
        self.assertNotIn(str(CHECKPOINTS).encode(), self.read("m.tg"))
        self.assertEqual(len(self.report("inspect", "m.tg")["training_curve"]), 12)

    def test_a_second_large_encoder_is_trained_last(self):
        data = ordered_rows(600, 0)
        second = {"second_encoder": CHECKPOINTS / "mpnet", "small_encoder": CHECKPOINTS / "roberta"}
        notes = self.best(data, lead_weight=0, epochs=12, **second)
        judged = re.findall(r"(\w+) \(\d+ s\): [\d.]+% alone", notes)
        self.assertEqual(judged, ["fast", "roberta", "bert", "mpnet"])
        test = self.write_csv("test.csv", ordered_rows(200, 1))
        self.assertGreater(self.report("eval", "m.tg", test)["accuracy"], 0.9)

    def test_a_part_that_adds_nothing_is_dropped(self):
        untrained = {"encoder_rate": 1e-9, "head_rate": 0, "graph": "none", "epochs": 1}
        self.assertIn("dropped", self.best(rows(600, noise=0.5), valid_share=0.2, **untrained))
        self.assertEqual(self.parts()[1]["weight"], 0)
        self.assertNotIn(b"part1.", self.read("m.tg"))
        fast = self.train(rows(600, noise=0.5), model="fast.tg")
        self.assertEqual(self.confidences("m.tg"), self.confidences(fast))

    def test_never_worse_than_fast_on_validation(self):
        for seed in range(4):
            data = rows(90, seed, noise=0.8)
            valid = self.write_csv("valid.csv", rows(40, 10 + seed, noise=0.8))
            self.best(data, "--valid", valid)
            fast = self.train(data, "--valid", valid, model="fast.tg")
            fused, alone = (self.report("eval", m, valid)["accuracy"] for m in ("m.tg", fast))
            self.assertGreaterEqual(fused, alone)

    def test_multi_label_and_no_validation(self):
        pairs = zip(rows(150), rows(151, seed=3)[1:], strict=True)
        data = rows(150) + [(f"{a} {b}", f"{x},{y}") for (a, x), (b, y) in pairs]
        for share in (0.2, 0):
            self.best(data, "--multi-label", valid_share=share)
            answer = self.predict("m.tg", ["de di do fa fi fo ga ge"])[0]
            self.assertEqual(sorted(answer["labels"]), ["second", "third"])

    def test_validation_is_capped_and_keeps_copies_together(self):
        generator = random.Random(0)
        texts = [" ".join(f"w{generator.randrange(9999)}" for _ in "abc") for _ in range(6000)]
        data = [(text, generator.choice("xy")) for text in texts] * 4
        self.assertRegex(self.best(data, encoder="none"), r"fused: [45]\d\.\d+% on (199|200)\d val")

    def test_too_little_time_gives_fast_alone(self):
        self.assertIn("fast part alone", self.best(rows(90), "--time", "0.5s"))
        self.assertGreater(self.accuracy("m.tg"), 0.9)

    def test_the_language_picks_the_encoders_and_a_missing_one_is_left_out(self):
        texts = {
            "all-MiniLM-L6-v2": ["the card was sent to my old address", "I would like a refund"],
            "xlm-roberta-base": ["die Karte ging an meine alte Adresse", "ich möchte mein Geld"],
            "multilingual-MiniLM": ["the card 寄到了我的旧地址", "I would like 退款"],
        }
        offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(self.folder / "cache")}
        for encoder, (one, other) in texts.items():
            data = self.write_csv("train.csv", [(one, "card"), (other, "money")] * 5)
            with self.subTest(encoder), mock.patch.dict("os.environ", offline):
                notes = self.run_command("train", data, "-o", "m.tg", "--method", "best").stderr
                self.assertRegex(notes, f"going on without \\S*{encoder}")
                self.assertEqual(self.predict("m.tg", [one])[0]["label"], "card")

    def test_the_size_of_the_classes_orders_the_large_encoders(self):
        offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(self.folder / "cache")}
        for count, order in (
            (100, ["mpnet"]),
            (400, ["mpnet", "roberta"]),
            (2400, ["roberta", "mpnet"]),
        ):
            data = self.write_csv("t.csv", [(f"it is the {i}", "xy"[i % 2]) for i in range(count)])
            with self.subTest(count), mock.patch.dict("os.environ", offline):
                notes = self.run_command("train", data, "-o", "m.tg", "--method", "best").stderr
                self.assertEqual(re.findall(r"going on without \S*(mpnet|roberta)", notes), order)

    def test_an_encoder_with_very_few_positions_is_timed_and_then_refused(self):
        for family in ("roberta", "mpnet"):
            path = shutil.copytree(CHECKPOINTS / family, self.folder / family) / "config.json"
            config = json.loads(path.read_text())
            path.write_text(json.dumps(config | {"max_position_embeddings": 4}))
            data = self.write_csv("train.csv", rows(30))
            command = ["train", data, "-o", "m.tg", "--method=best", f"--encoder=./{family}"]
            self.assert_fails(*command, saying="do not have the size")

    def test_an_encoder_that_the_user_names_is_needed(self):
        data = self.write_csv("train.csv", rows(30))
        arguments = ["--method", "best", "--encoder", "./nowhere"]
        result = self.run_command("train", data, "-o", "m.tg", *arguments, status=1)
        self.assertIn("nowhere", result.stderr)
