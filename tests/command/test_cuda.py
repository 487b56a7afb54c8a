"""--device cuda through the command: on the emulated GPU, or with TEXTGRAFT_GPU=real on a GPU."""

import json
import os
import re
import shutil
import signal
import unittest
from unittest import mock

from neural_support import CHECKPOINTS, NeuralTest, rows
from support import BUILD, ROOT
from test_resume import StoppedTest

REAL = os.environ.get("TEXTGRAFT_GPU") == "real"
TEXTS = [text for text, _ in rows(9, seed=2)] + ["", "ba de fi " * 25, "unknown words"]
SHORT = {"epochs": 2, "probe_epochs": 1, "graph_layers": 2, "mix_share": 0.5}


class CudaTest(NeuralTest):
    def setUp(self):
        super().setUp()
        emulated = {} if REAL else {"LD_LIBRARY_PATH": str(BUILD / "tests" / "emulator")}
        self.set_environment(**emulated)

    def set_environment(self, **values):
        patch = mock.patch.dict(os.environ, values)
        patch.start()
        self.addCleanup(patch.stop)

    def assert_same_on_both(self, model, delta):
        on_cpu, on_gpu = (self.predict(model, TEXTS, "--device", name) for name in ("cpu", "cuda"))
        self.assert_close(*([a["confidence"] for a in one] for one in (on_gpu, on_cpu)), delta)


class TrainingTest(CudaTest):
    def test_each_method_trains_on_the_gpu_and_its_model_runs_anywhere(self):
        for method, settings in (
            ("xlgnet", SHORT | {"encoder": "xlnet", "max_tokens": 8}),
            ("encoder", {"encoder": "roberta"}),
            ("bertgcn", {}),
            ("textgcn", {"epochs": 30, "graph_width": 16}),
        ):
            with self.subTest(method):
                model = self.fit("--device", "cuda", method=method, **settings)
                self.assertGreater(self.accuracy(model), 0.9)
                self.assert_same_on_both(model, 0.03)

    def test_ten_losses_with_dropout_and_windows_are_those_of_the_cpu(self):
        shutil.copytree(CHECKPOINTS / "xlnet", self.folder / "xlnet")
        config = json.loads(self.read("xlnet/config.json"))
        self.write("xlnet/config.json", json.dumps(config | {"dropout": 0.1}))
        data = [(text * (1 + index % 3), label) for index, (text, label) in enumerate(rows(9))]
        train = ["train", self.write_csv("train.csv", data), "-o", "m.tg", "--valid", "train.csv"]
        settings = SHORT | {"epochs": 10, "patience": 0, "batch_size": 0, "precision": "f32"}
        settings |= {"encoder": self.folder / "xlnet", "max_tokens": 12, "batch_tokens": 300}

        def losses(device, **more):
            notes = self.run_command(*train, *self.arguments(device=device, **settings, **more))
            return [float(loss) for loss in re.findall(r": loss ([\d.]+);", notes.stderr)]

        for step in ("cached", "whole"):
            with self.subTest(step):
                expected = losses("cpu", graph_step=step)
                self.assertEqual(len(expected), 10)
                self.assert_close(losses("cuda", graph_step=step), expected, 1e-3)

    def test_best_measures_its_pace_and_trains_its_encoders_on_the_gpu(self):
        settings = SHORT | {"epochs": 1, "small_encoder": CHECKPOINTS / "distilbert"}
        arguments = self.arguments(method="best", device="cuda", time="10m", **settings)
        data = self.write_csv("train.csv", rows(120, noise=0.3))
        self.run_command("train", data, "-o", "m.tg", *arguments)
        self.assertEqual(len(self.report("inspect", "m.tg")["parts"]), 3)
        self.assert_same_on_both("m.tg", 0.05)


class ResumeTest(CudaTest, StoppedTest):
    def test_a_killed_run_ends_as_an_unbroken_one(self):
        settings = SHORT | {"device": "cuda", "epochs": 1, "batch_size": 16}
        self.run_command(*self.command("whole.tg", **settings))
        command = [*self.command("m.tg", **settings), "--resume"]
        self.stop(command, signal.SIGKILL, 3)
        self.assertIn("resuming from", self.run_command(*command).stderr)
        self.assert_close(self.confidences("m.tg"), self.confidences("whole.tg"), REAL * 0.02)


class PredictionTest(CudaTest):
    def test_a_model_from_the_cpu_runs_on_the_gpu(self):
        for precision, delta in (("f32", 2e-4), ("bf16", 0.03), ("int8", 0.05)):
            with self.subTest(precision):
                model = self.fit(data=rows(90, noise=0.3), precision=precision, max_tokens=40)
                self.assert_same_on_both(model, delta)

    def test_models_of_the_first_release_run_on_the_gpu(self):
        for method in ("xlgnet", "encoder", "bertgcn", "textgcn"):
            with self.subTest(method):
                self.assert_same_on_both(ROOT / f"tests/fixtures/models/0.1.0/{method}.tg", 0.05)


class AugmentTest(CudaTest):
    def test_the_translator_gives_what_it_does_on_the_cpu(self):
        texts = self.write_csv("in.csv", [("ba de.",), ("fa be do. be fa.",)], header=("text",))
        augment = ["augment", texts, "--translator", ROOT / "tests/fixtures/translators/copier"]
        expected = self.run_command(*augment).stdout
        self.assertIn("fo be do. be fo.", expected)
        self.assertEqual(self.run_command(*augment, "--device=cuda").stdout, expected)
        self.set_environment(CUDA_VISIBLE_DEVICES="")
        self.assert_fails(*augment, "--device=cuda", saying="there is no GPU to use")


class FailureTest(CudaTest):
    def refuses(self, saying):
        """One clear error, and the model that was there is untouched."""
        self.write("model.tg", "the old model")
        train = ["train", self.write_csv("train.csv", rows(30)), "-o", "model.tg"]
        self.assert_fails(*train, *self.arguments(device="cuda", **SHORT), saying=saying)
        self.assertEqual(self.read("model.tg"), b"the old model")

    def test_no_gpu(self):
        self.set_environment(CUDA_VISIBLE_DEVICES="")
        self.refuses("there is no GPU to use")
        predict = ["predict", self.fit(), "train.csv", "--device", "cuda"]
        self.assert_fails(*predict, saying="there is no GPU to use")

    @unittest.skipIf(REAL, "the test before this one does the same")
    def test_without_the_emulator_the_build_says_what_it_lacks(self):
        self.set_environment(LD_LIBRARY_PATH="", CUDA_VISIBLE_DEVICES="")
        version = self.run_command("--version").stdout.split()[-1]
        built = (BUILD / f"libtextgraft-cuda-{version}.so").exists()
        # make deb turns the back end off, and leaves its file behind.
        built &= "TEXTGRAFT_CUDA:BOOL=OFF" not in (BUILD / "CMakeCache.txt").read_text()
        self.refuses("there is no GPU to use" if built else "build it with 'make cuda'")

    @unittest.skipIf(REAL, "only the emulated GPU's memory can be limited")
    def test_too_little_memory(self):
        # The weights' arena, the activations' and cuBLASLt's workspace each fail in turn.
        for megabytes in (100, 300, 560):
            with self.subTest(megabytes):
                self.set_environment(EMULATED_GPU_MEGABYTES=str(megabytes))
                self.refuses("the GPU is out of memory")
                predict = ["predict", self.fit(), "train.csv", "--device", "cuda"]
                self.assert_fails(*predict, saying="the GPU is out of memory")

    def test_a_method_without_a_network_refuses_the_gpu(self):
        train = ["train", self.write_csv("train.csv", rows(30)), "-o", "m.tg", "--device", "cuda"]
        self.assert_fails(*train, saying="runs only on the CPU", status=2)
