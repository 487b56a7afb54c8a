"""Each allocation of each command fails in turn; tests/faults/failing_allocations.c says how.

The command must then say that memory ran out, or else give its usual results. Either way it must
leak nothing, and leave no file but a whole output.
"""

import os
import subprocess
import tempfile
from pathlib import Path

from support import BUILD, ROOT, TIMEOUT, CommandTest, topic_rows

FIXTURES = ROOT / "tests" / "fixtures"
MODELS = FIXTURES / "models" / "0.2.0"
TOPICS = {"first": "ba be parcel", "second": "de di refund"}
NEURAL = "--epochs=1 --set=probe_epochs=1 --set=graph_width=4 --set=graph_layers=1"


class AllocationTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        """The tests share one list of failed stacks, so that common code is tried once."""
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.stacks = Path(folder.name) / "stacks"
        cls.stacks.touch()

    def setUp(self):
        super().setUp()
        self.write_csv("data.csv", topic_rows(20, topics=TOPICS, noise=0.2))

    def attempt(self, arguments, **environment):
        """The exit status, standard error, and all that the command made."""
        before = set(self.folder.iterdir())
        result = subprocess.run(
            [BUILD / "tests" / "failing_textgraft", *arguments, "--threads=1", "--quiet"],
            cwd=self.folder,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT,
            check=False,
        )
        made = {"standard output": result.stdout}
        for path in set(self.folder.iterdir()) - before:
            made[path.name] = path.read_bytes()
            path.unlink()
        return result.returncode, result.stderr.decode(errors="replace"), made

    def fail_each(self, line, *more):
        arguments = [*line.split(), *more]
        status, errors, usual = self.attempt(arguments)
        self.assertEqual(status, 0, errors)
        first = self.stacks.stat().st_size
        while True:
            tried = self.stacks.stat().st_size
            status, errors, made = self.attempt(arguments, TEXTGRAFT_FAILED=str(self.stacks))
            with self.subTest(line, stack=(tried - first) // 8):
                self.assertIn(status, (0, 1), errors)
                if status == 0:
                    self.assertTrue(made == usual, "the results differ")
                else:
                    self.assertRegex(errors, r"^textgraft: .*(out.of|allocate).memory.*\n$")
                    kept = {name for name in made if made[name] != usual.get(name)}
                    self.assertLessEqual(kept, {"standard output", "out.csv.partial"})
            if self.stacks.stat().st_size == tried:
                break
        self.assertGreater(tried, first)

    def test_reading(self):
        self.fail_each("inspect data.csv --json")
        records = '{"id": 1, "text": "caf\\u00e9", "labels": ["a", 2]}\n' * 2
        self.fail_each("inspect --multi-label", self.write("data.jsonl", records))

    def test_training_linear_models(self):
        self.fail_each("train data.csv -o out.tg --target-precision=0.8")
        self.fail_each("train data.csv -o out.tg --method=sgc --multi-label --valid=data.csv")

    def test_training_gtpm(self):
        quick = "--epochs=1 --set=walk_length=2 --set=mlp_rate=0.01 --set=mlp_dropout=0.1"
        self.fail_each(f"train data.csv -o out.tg {quick} --method=gtpm")
        self.fail_each(f"train data.csv -o out.tg {quick} --method=gtpm-class --unlabeled=data.csv")

    def test_training_networks(self):
        line = f"train data.csv -o out.tg {NEURAL} --method=xlgnet --set=mix_share=1 --encoder"
        self.fail_each(line, FIXTURES / "networks" / "xlnet")
        self.fail_each("train data.csv -o out.tg --method=textgcn --epochs=1")

    def test_training_best(self):
        self.fail_each("train data.csv -o out.tg --method=best --encoder=none")

    def test_prediction(self):
        for name in ("fast", "gtpm_class", "bertgcn", "xlgnet_int8", "best"):
            self.fail_each("predict -o out.csv --top-k=2", MODELS / f"{name}.tg", "data.csv")

    def test_reports(self):
        model = MODELS / "fast.tg"
        self.fail_each("inspect", model)
        self.fail_each("eval --report=out.html", model, "data.csv")
        self.fail_each("embed -o out.npy --plot=out.svg", model, "data.csv")
        self.fail_each("explain --json", model, self.write("texts.txt", "zzqx\nba de\n"))

    def test_better_labels(self):
        self.fail_each("audit data.csv --method=tfidf")
        line = "distill -o out.tg --unlabeled"
        self.fail_each(line, self.write("more.txt", "ba be\nde\n"), MODELS / "fast.tg", "data.csv")

    def test_translation(self):
        texts = self.write_csv("one.csv", [("ba be", "first")])
        translator = FIXTURES / "translators" / "copier"
        self.fail_each("augment -o out.csv", texts, f"--set=translator={translator}")
