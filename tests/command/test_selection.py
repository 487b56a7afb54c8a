"""What training reports and what it saves are the same model."""

from support import ROOT, CommandTest, topic_rows

TOPICS = {"first": "ba be bi bo da", "second": "de di do fa fe", "third": "fi fo ga ge gi"}
ENCODER = ["--method=encoder", "--encoder", ROOT / "tests" / "fixtures" / "networks" / "bert"]
QUICK = ["--set=encoder_rate=0.02", "--set=head_rate=0.02", "--set=batch_size=8"]


class SelectionTest(CommandTest):
    def test_the_file_holds_the_epoch_that_was_best_on_validation(self):
        """The validation labels contradict the training labels, so that training makes it worse."""
        rows = topic_rows(60, topics=TOPICS)
        labels = [label for _, label in rows]
        shifted = [(text, labels[index - 1]) for index, (text, _) in enumerate(rows)]
        valid = self.write_csv("valid.csv", shifted)
        settings = ["--epochs=8", "--set=patience=0", "--set=probe_epochs=0", "--set=warmup=0.9"]
        model = self.train(rows, *ENCODER, *QUICK, *settings, "--valid", valid)
        description = self.report("inspect", model)
        curve = [point["accuracy"] for point in description["training_curve"]]
        self.assertGreater(max(curve), curve[-1] + 0.1)
        saved = self.report("eval", model, valid)["accuracy"]
        self.assertAlmostEqual(saved, max(curve), delta=0.02)
        self.assertAlmostEqual(saved, description["held_out"]["accuracy"])

    def test_a_model_reads_as_much_of_a_text_as_it_did_in_training(self):
        short = ["--epochs=2", "--set=max_tokens=8", "--set=max_windows=1"]
        model = self.train(topic_rows(60, topics=TOPICS, noise=0.3), *ENCODER, *QUICK, *short)
        start = "ba de fi bo di "
        texts = [start + "ba" + " ba" * 5, start + "ba" + " fi" * 5, start + "fi" + " ba" * 5]
        usual, changed_past_the_end, changed_within = self.predict(model, texts)
        self.assertEqual(changed_past_the_end, usual)
        self.assertNotEqual(changed_within, usual)
