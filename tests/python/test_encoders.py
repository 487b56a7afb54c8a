"""What only the neural methods have: truncation, paraphrases and devices."""

from neural_support import CHECKPOINTS, QUICK, rows
from python_support import PythonTest
from support import ROOT
from test_augment import sentences
from textgraft import TextClassifier

X, Y = zip(*rows(30), strict=True)
TINY = {"encoder": CHECKPOINTS / "bert", "epochs": 1, "max_tokens": 12, "max_windows": 2}


class EncoderTest(PythonTest):
    def test_truncation_is_logged_and_marked(self):
        classifier, texts = TextClassifier("encoder", **TINY).fit(X, Y), ["ba", "de di " * 20]
        with self.assertLogs("textgraft", "WARNING") as logs:
            classifier.predict(texts)
            answers = classifier.classify(texts)
        self.assertEqual(["start of 1 of the 2" in line for line in logs.output], [True, True])
        self.assertEqual([answer.truncated for answer in answers], [False, True])
        self.assertTrue(classifier.explain(texts[1]).truncated)

    def test_augment_gives_the_model_that_the_command_would(self):
        translator = ROOT / "tests/fixtures/translators/copier"
        data = self.write_csv("train.csv", [(text, text[0]) for text in sentences(30)])
        self.run_command("augment", data, "--translator", translator, "-o", "more.jsonl")
        settings = {**TINY, "translator": translator, "mix_share": 1}

        def probabilities(name, **more):
            classifier = TextClassifier("xlgnet", **settings).fit(self.folder / name, **more)
            return classifier.predict_proba(X).tolist()

        self.assertEqual(probabilities(data, augment=True), probabilities("more.jsonl"))
        self.assertNotEqual(probabilities(data), probabilities("more.jsonl"))

    def test_divergence_raises_and_the_interpreter_goes_on(self):
        wild = {"encoder_rate": 1, "weight_decay": 10, "warmup": 0, "epochs": 40, "patience": 0}
        with self.assertRaisesRegex(RuntimeError, "training diverged"):
            TextClassifier("xlgnet", **TINY | QUICK | wild).fit(*zip(*rows(90), strict=True))
        self.assertEqual(len(TextClassifier("xlgnet", **TINY).fit(X, Y).predict(X)), len(X))

    def test_the_device_is_chosen_on_loading(self):
        path = self.folder / "model.tg"
        TextClassifier(device="cpu").fit(X, Y).save(path)
        self.assertIsNone(TextClassifier.load(path).device)
        with self.assertRaisesRegex(ValueError, "only on the CPU"):
            TextClassifier.load(path, device="cuda")
