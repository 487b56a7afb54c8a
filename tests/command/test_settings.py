"""Settings act in every family that reads them. Those of one family are tested beside it."""

import re

from support import ROOT, CommandTest, topic_rows

TOPICS = {"first": "ba be bi bo da", "second": "de di do fa fe", "third": "fi fo ga ge gi"}
ENCODER = ROOT / "tests" / "fixtures" / "networks" / "bert"
MLP = ["--set=mlp_rate=0.01", "--set=mlp_dropout=0.1", "--epochs=2"]
WORDS = ["min_count=25", "max_words=9"]
GRAPH = [*WORDS, "window=2", "neighbors=1"]
# Method: its usual options, and the shared settings that must change its answers.
FAMILIES = {
    "fast": ([], [*GRAPH, "seed=2"]),
    "sgc": ([], GRAPH),
    "textgcn": (["--epochs=2"], [*GRAPH, "seed=2", "valid_share=0.4"]),
    "xlgnet": (["--encoder", ENCODER, "--epochs=1"], [*GRAPH, "valid_share=0.4", "preset=paper"]),
    "gtpm": (MLP, [*WORDS, "seed=2", "valid_share=0.4", "batch_size=5"]),
    "gtpm-class": (MLP, [*WORDS, "seed=2"]),
}


class SettingsTest(CommandTest):
    def answers(self, *arguments):
        model = self.train(topic_rows(90, topics=TOPICS, noise=0.3), *arguments)
        return self.predict(model, [text for text, _ in topic_rows(9, seed=1, topics=TOPICS)])

    def test_shared_settings_act_in_each_family(self):
        for method, (options, changes) in FAMILIES.items():
            usual = self.answers("--method", method, *options)
            for change in changes:
                with self.subTest(method, change=change):
                    changed = self.answers("--method", method, *options, "--set", change)
                    self.assertNotEqual(changed, usual)

    def test_no_setting_goes_untried(self):
        """A reminder for whoever adds one: some test must give it a value."""
        names = re.findall(
            r"^\| `(\w+)`", (ROOT / "docs" / "settings.md").read_text(), re.MULTILINE
        )
        self.assertIn("max_tokens", names)
        paths = [*ROOT.glob("tests/*/test_*.py"), *ROOT.glob("tests/*/test_*.c")]
        tests = "".join(path.read_text() for path in paths)
        given = r'\b{0}=|"{0}"[:,]|--{1}\b'
        untried = [n for n in names if not re.search(given.format(n, n.replace("_", "-")), tests)]
        self.assertEqual(untried, [])
