"""Each command says when an encoder has read only the start of a text."""

import json

from neural_support import NeuralTest
from serve_support import ServeTest

TEXTS = ["ba be", "de di " * 20, "", "fi fo " * 20]
NOTE = "the encoder read only the start of 2 of the"


class Truncation(ServeTest, NeuralTest):
    def test_with_an_encoder(self):
        model = self.fit(method="encoder", max_tokens=12, max_windows=2, epochs=1)
        answers = self.predict(model, TEXTS)
        self.assertEqual([a.get("truncated") for a in answers], [None, True, None, True])
        data = self.write_csv("long.csv", [(text, "first") for text in TEXTS])
        for command in ("predict", "eval"):
            self.assertIn(NOTE, self.run_command(command, model, data).stderr)
            self.assertNotIn("only the start", self.run_command(command, model, "train.csv").stderr)
        explained = self.run_command("explain", model, "--json", stdin=TEXTS[1]).stdout
        self.assertTrue(json.loads(explained)["truncated"])
        self.assertIn("only the start", self.run_command("explain", model, stdin=TEXTS[1]).stdout)

        self.serve(model)
        self.assertEqual(self.ask_json("/predict", {"texts": TEXTS})["predictions"], answers)
        self.assertEqual(self.metrics()["textgraft_truncated_total"], 2)

    def test_other_methods_read_everything(self):
        self.assertNotIn("truncated", self.predict(self.train(), ["invoice " * 100_000])[0])
