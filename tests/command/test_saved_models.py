"""Models saved by earlier releases open whole and answer as they did then."""

import json

from support import ROOT, CommandTest

RELEASES = sorted((ROOT / "tests" / "fixtures" / "models").iterdir())
# These multiply in bf16 or f32, as the CPU allows.
NETWORKS = {"gtpm", "textgcn", "encoder", "bertgcn", "xlgnet", "best"}


def parse(lines):
    return [json.loads(line) for line in lines.splitlines()]


def probabilities(answer):
    return {place["label"]: place["confidence"] for place in answer["top"]}


def decision(answer):
    return [answer.get(key) for key in ("label", "labels", "abstain", "reason")]


class SavedModelTest(CommandTest):
    def check(self, model):
        delta = 0.03 if "int8" in model.stem else 0.01 if model.stem in NETWORKS else 1e-4
        result = self.run_command(
            "predict", model, model.with_name("texts.jsonl"), "--top-k=3", "--format=jsonl"
        )
        then = parse(model.with_suffix(".jsonl").read_text())
        for answer, expected in zip(parse(result.stdout), then, strict=True):
            self.assertEqual(decision(answer), decision(expected))
            for label, probability in probabilities(expected).items():
                self.assertAlmostEqual(probabilities(answer)[label], probability, delta=delta)

    def test_each_model_answers_as_it_did(self):
        for release in RELEASES:
            models = sorted(release.glob("*.tg"))
            self.assertGreaterEqual(len(models), 10)
            for model in models:
                with self.subTest(release=release.name, model=model.stem):
                    self.check(model)
