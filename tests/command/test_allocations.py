"""Each allocation of each command fails in turn; tests/faults/failing_allocations.c says how.

The command must then say that memory ran out, or else give its usual results. Either way it must
leak nothing, and leave no file but a whole output. The server must refuse only the one request.
"""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from mock_hub import MODEL, MockHub
from serve_support import ServeTest
from support import BUILD, ROOT, TIMEOUT, CommandTest, topic_rows

PROGRAM = BUILD / "tests" / "failing_textgraft"
FIXTURES = ROOT / "tests" / "fixtures"
MODELS = FIXTURES / "models" / "0.2.0"
TOPICS = {"first": "ba be parcel", "second": "de di refund"}
NEURAL = "--epochs=1 --set=probe_epochs=1 --set=graph_width=4 --set=graph_layers=1"
TO_RESUME_FROM = ["out.csv.partial", "out.tg.checkpoint"]


def environment(faults, **more):
    """Without the user's own settings for the hub."""
    hub = ("HF_", "HUGGINGFACE_", "TRANSFORMERS_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(hub)}
    return kept | {"TEXTGRAFT_FAULTS": str(faults)} | more


def turns(faults):
    """Arms one failure for each turn, and ends after a turn in which none was left to happen."""
    armed, turn = faults / "armed", 0
    while not armed.exists():
        armed.touch()
        yield turn
        turn += 1
    armed.unlink()
    assert turn > 1, "no allocation failed"


class AllocationTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        """The tests share one list of failed stacks, so that common code is tried once."""
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.faults = Path(folder.name)

    def setUp(self):
        super().setUp()
        self.write_csv("data.csv", topic_rows(20, topics=TOPICS, noise=0.2))

    def attempt(self, arguments, variables):
        """The exit status, standard error, and the contents of all that the command made."""
        before = set(self.folder.iterdir())
        result = subprocess.run(
            [PROGRAM, *arguments, "--threads=1", "--quiet"],
            cwd=self.folder,
            env=environment(self.faults, **variables),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT,
            check=False,
        )
        made = {"standard output": result.stdout}
        for path in set(self.folder.iterdir()) - before:
            if path.is_dir():  # the download cache, whose snapshots must hold only whole files
                files = path.glob("*/snapshots/*/*")
                made |= {file.name: file.read_bytes() for file in files}
                shutil.rmtree(path)
            else:
                made[path.name] = path.read_bytes()
                path.unlink()
        return result.returncode, result.stderr.decode(errors="replace"), made

    def fail_each(self, line, *more, **variables):
        arguments = [*line.split(), *more]
        status, errors, usual = self.attempt(arguments, variables)
        self.assertEqual(status, 0, errors)
        for turn in turns(self.faults):
            status, errors, made = self.attempt(arguments, variables)
            with self.subTest(line, turn=turn):
                self.assertIn(status, (0, 1), errors)
                if status == 0:
                    self.assertTrue(made == usual, "the results differ")
                else:
                    self.assertRegex(errors, r"^textgraft: .*(out.of|allocate).memory.*\n$")
                    kept = {name for name in made if made[name] != usual.get(name)}
                    self.assertLessEqual(kept, {"standard output", *TO_RESUME_FROM})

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

    def test_training_networks_and_downloading_one(self):
        line = f"train data.csv -o out.tg {NEURAL} --method=xlgnet --set=mix_share=1 --encoder"
        xlnet = FIXTURES / "networks" / "xlnet"
        self.fail_each(line, xlnet)
        self.fail_each("train data.csv -o out.tg --method=textgcn --epochs=1")

        # Training has been tried by now, so only the download's allocations are left.
        hub = MockHub({path.name: path.read_bytes() for path in xlnet.iterdir()})
        self.addCleanup(hub.close)
        hub.token = "hf_example"
        variables = {"HF_ENDPOINT": hub.url(), "HF_TOKEN": hub.token, "HF_HUB_CACHE": "cache"}
        self.fail_each(line, MODEL, no_proxy="127.0.0.1", **variables)

    def test_training_best(self):
        self.fail_each("train data.csv -o out.tg --method=best --encoder=none")
        line = f"train data.csv -o out.tg {NEURAL} --method=best --encoder"
        self.fail_each(line, FIXTURES / "networks" / "mpnet")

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


class ServerTest(ServeTest):
    """One server lives through every failure. It checks for leaks as it stops."""

    def exchange(self, path, body):
        """The status and the content; None if the connection was closed."""
        connection = self.connect()
        try:
            connection.request("POST" if body else "GET", path, body and json.dumps(body))
            response = connection.getresponse()
            return response.status, response.read()
        except ConnectionError:
            return None
        finally:
            connection.close()

    def fail_each(self, path, body=None):
        """The first attempt fails too, so that what is made on first use is tried."""
        replies = [self.exchange(path, body) for _ in turns(self.folder)]
        usual = self.exchange(path, body)
        self.assertEqual(replies[-1][0], usual[0])
        refusals = [reply for reply in replies if reply and reply[0] != usual[0]]
        self.assertTrue(refusals)
        for status, content in refusals:
            self.assertEqual(status, 503)
            self.assertIn("out of memory", json.loads(content)["error"])
        if path != "/metrics":
            self.assertLessEqual(set(replies), {usual, None, *refusals})
        return usual

    def start(self, name):
        self.serve(MODELS / name, "--threads=1", program=PROGRAM, env=environment(self.folder))

    def assert_predicts_after_failures(self, name):
        texts = ["ba be parcel " * 20, "de di", ""]
        _, content = self.fail_each("/predict", {"texts": texts, "top_k": 2})
        expected = self.predict(MODELS / name, texts, "--top-k=2")
        self.assertEqual(json.loads(content)["predictions"], expected)

    def test_each_route(self):
        self.start("fast.tg")
        self.assert_predicts_after_failures("fast.tg")
        for path, body, status in [
            ("/explain", {"text": "ba de", "class": "first"}, 200),
            ("/predict", {"texts": [1]}, 400),
            ("/health", None, 200),
            ("/metrics", None, 200),
            ("/", None, 200),
            ("/absent", None, 404),
        ]:
            with self.subTest(path):
                self.assertEqual(self.fail_each(path, body)[0], status)
        self.assertEqual(self.metrics()["textgraft_requests_in_progress"], 1)

    def test_the_queue_of_an_encoder(self):
        self.start("xlgnet.tg")
        self.assert_predicts_after_failures("xlgnet.tg")
