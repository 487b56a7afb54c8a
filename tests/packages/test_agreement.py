"""The command, C, Python and HTTP give the same results for one model."""

import json

from package_support import run
from serve_support import ServeTest
from support import BUILD, ROOT
from textgraft import TextClassifier

FIXTURES = ROOT / "tests/fixtures"
ODD_TEXTS = ["", "zzqx", "ba be\n", " ba be", "de\r\ndi", "发票 é 🙂"]


def summary(answer):
    """Of the JSON for a text: the labels, the confidence as printed, the reason for abstaining."""
    labels = answer.get("labels") or [answer["label"]]
    return labels, f"{answer['confidence']:.6f}", answer.get("reason") or ""


class AgreementTest(ServeTest):
    def assert_all_agree(self, model, texts):
        expected = [summary(answer) for answer in self.predict(model, texts)]

        self.serve(model)
        served = self.ask_json("/predict", {"texts": texts})["predictions"]
        self.assertEqual([summary(answer) for answer in served], expected)

        classifier = TextClassifier.load(model)
        key = "labels" if classifier.description_["multi_label"] else "label"
        answers = [{**answer._asdict(), key: answer.label} for answer in classifier.classify(texts)]
        self.assertEqual([summary(answer) for answer in answers], expected)

        printed = run(BUILD / "tests/classify", model, *texts).splitlines()
        self.assertEqual(printed, ["\t".join([labels[0], *rest]) for labels, *rest in expected])

    def test_on_a_saved_model_of_each_method(self):
        saved = FIXTURES / "models/0.1.0"
        lines = (saved / "texts.jsonl").read_text("utf-8").splitlines()
        texts = [json.loads(line)["text"] for line in lines] + ODD_TEXTS
        models = sorted(saved.glob("*.tg"))
        self.assertGreater(len(models), 5)
        for model in models:
            with self.subTest(model.stem):
                self.assert_all_agree(model, texts)

    def test_on_an_encoder_that_sees_white_space_trained_in_python(self):
        classifier = TextClassifier("encoder", encoder=FIXTURES / "networks/roberta", epochs=1)
        classifier.fit(["ba be", "de di"] * 20, ["b", "d"] * 20).save(self.folder / "model.tg")
        self.assert_all_agree(self.folder / "model.tg", ODD_TEXTS)
