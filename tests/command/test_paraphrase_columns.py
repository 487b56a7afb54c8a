"""Columns of paraphrases reach DoubleMix, and are never taken for the text or the label."""

import json

from support import ROOT, CommandTest, topic_rows

TOPICS = {"first": "ba be bi bo da", "second": "de di do fa fe"}
ROWS = topic_rows(40, topics=TOPICS)
USUAL = ("paraphrase_1", "paraphrase_2")


class ParaphraseColumnTest(CommandTest):
    def write_data(self, header, first="{0} {0} {0}", second="{0} ga"):
        rows = [(first.format(text), text, label, second.format(text)) for text, label in ROWS]
        return self.write_csv("data.csv", rows, header)

    def answers(self, data, *arguments):
        """What a briefly trained encoder says."""
        encoder = ROOT / "tests" / "fixtures" / "networks" / "bert"
        flags = ["--method=encoder", "--encoder", encoder, "--epochs=2", "--set=mix_share=1"]
        flags += ["--set=encoder_rate=0.01", "--set=batch_size=8"]
        return self.predict(self.train(data, *flags, *arguments), ["ba de", "fe fe bo"])

    def test_training_uses_them_and_falls_back_without(self):
        header = (USUAL[0], "text", "label", USUAL[1])
        plain = self.answers(self.write_csv("plain.csv", ROWS))
        both = self.answers(self.write_data(header))
        self.assertNotEqual(both, plain)
        self.assertEqual(self.answers("data.csv", "--set=paraphrases=none"), plain)
        self.assertEqual(self.answers(self.write_data(header, "", "")), plain)
        first_only = self.answers(self.write_data(header, second=""))
        self.assertNotIn(first_only, (plain, both))
        own = self.write_data(("mine", "text", "label", "theirs"))
        self.assertEqual(self.answers(own, "--set=paraphrases=mine, 4"), both)
        self.assertEqual(self.answers(own, "--set=paraphrases=mine"), first_only)

    def test_no_command_mistakes_them(self):
        for names, setting in ((USUAL, ""), (("text", "label"), "text,label")):
            with self.subTest(names):
                data = self.write_data((names[0], "words", "kind", names[1]), second="{0:.2}")
                flag = f"--set=paraphrases={setting}"
                model = self.train(self.write_csv("other.csv", ROWS, ("body", "class")))
                for command in (["train", "-o", "m.tg"], ["inspect"], ["eval", model]):
                    notes = self.run_command(*command, data, flag).stderr
                    self.assertIn("text from column 'words', labels from column 'kind'", notes)
                notes = self.run_command("predict", model, data, flag).stderr
                self.assertIn("text from column 'words'\n", notes)

    def test_a_flag_can_still_choose_one(self):
        data = self.write_data((USUAL[0], "text", "label", USUAL[1]))
        notes = self.run_command("inspect", data, "--text", USUAL[0]).stderr
        self.assertIn("column 'paraphrase_1', labels from column 'label', paraphrases from", notes)

    def test_only_the_training_file_needs_them(self):
        data = self.write_data(("mine", "text", "label", "theirs"))
        other = self.write_csv("other.csv", ROWS)
        self.train(data, "--set=paraphrases=mine,theirs", "--valid", other, "--unlabeled", other)
        for value, phrase, status in (
            ("mine,yours", "no column 'yours' for paraphrases", 1),
            ("mine,theirs,1", "at most 2 columns", 2),
            ("text", "which is the text", 2),
        ):
            command = ["train", data, "-o", "m.tg", "--text=text", f"--set=paraphrases={value}"]
            self.assert_fails(*command, saying=phrase, status=status)

    def test_a_key_that_comes_late_is_found_when_named(self):
        records = [{"text": text * 20, "label": label} for text, label in ROWS * 100]
        records[-1]["mine"] = "ba"
        data = self.write("data.jsonl", "".join(json.dumps(record) + "\n" for record in records))
        notes = self.run_command("inspect", data, "--set=paraphrases=mine").stderr
        self.assertIn("paraphrases from 'mine'", notes)
