"""Long runs survive: checkpoints, Ctrl-C, divergence and the memory estimate."""

import signal
import subprocess
import time

from neural_support import NeuralTest, rows
from support import TEXTGRAFT


class StoppedTest(NeuralTest):
    def command(self, model, **settings):
        self.write_csv("train.csv", rows(400, noise=0.3))
        self.write_csv("more.csv", rows(20, seed=5))
        arguments = ["train.csv", "-o", model, "--unlabeled", "more.csv", "--threads", "1"]
        return ["train", *arguments, *self.arguments(**{"epochs": 3} | settings)]

    def stop(self, command, number, checkpoints=1, name="m.tg.checkpoint", after=""):
        """Signals after the note `after` and so many new checkpoints. Returns the later notes."""
        path = self.folder / name

        def stamp():
            return path.stat().st_mtime_ns if path.exists() else None

        with subprocess.Popen(
            [TEXTGRAFT, *map(str, command), "--set=checkpoint_every=0"],
            cwd=self.folder,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            while after not in process.stderr.readline() and process.poll() is None:
                pass
            seen = {None, stamp()}
            wanted = len(seen) + checkpoints
            while len(seen) < wanted and process.poll() is None:
                seen.add(stamp())
                time.sleep(0.001)
            process.send_signal(number)
            notes = process.stderr.read()
        self.assertEqual(process.returncode, -number, notes)
        return notes

    def files(self):
        return sorted(path.name for path in self.folder.iterdir() if "m.tg" in path.name)


class ResumeTest(StoppedTest):
    def test_killed_runs_give_the_bytes_of_an_unbroken_one(self):
        for settings in (
            {},
            {"encoder": "xlnet", "precision": "f32", "graph_step": "whole", "batch_size": 16},
            {"method": "textgcn", "epochs": 100},
        ):
            with self.subTest(**settings):
                self.run_command(*self.command("whole.tg", **settings))
                command = [*self.command("m.tg", **settings), "--resume"]
                for checkpoints in (1, 9):
                    self.stop(command, signal.SIGKILL, checkpoints)
                self.assertIn("resuming from", self.run_command(*command).stderr)
                self.assertTrue(self.read("m.tg") == self.read("whole.tg"))
                self.assertEqual(self.files(), ["m.tg"])

    def test_another_runs_checkpoint_is_refused_and_kept(self):
        self.stop(self.command("m.tg"), signal.SIGKILL)
        result = self.run_command(*self.command("m.tg", seed=2), "--resume", status=2)
        self.assertIn("from other data, settings", result.stderr)
        self.run_command("train", "train.csv", "-o", "m.tg", "--resume", status=2)
        self.assertEqual(self.files(), ["m.tg.checkpoint"])

    def test_a_run_without_resume_spares_the_checkpoint(self):
        self.stop(self.command("m.tg"), signal.SIGKILL)
        saved = self.read("m.tg.checkpoint")
        notes = self.run_command(*self.command("m.tg", checkpoint_every=0)).stderr
        self.assertIn("--resume would go on", notes)
        self.run_command("train", "train.csv", "-o", "m.tg")
        self.assertTrue(self.read("m.tg.checkpoint") == saved)

    def test_a_checkpoint_that_cannot_be_written_costs_only_a_warning(self):
        command = self.command("m.tg", checkpoint="no/such/folder", checkpoint_every=0)
        self.assertIn("going on without a checkpoint", self.run_command(*command).stderr)
        self.assertGreater(self.accuracy("m.tg"), 0.9)

    def test_best_goes_on_with_the_part_it_was_training(self):
        small = self.arguments()[3]
        command = self.command("m.tg", method="best", encoder="xlnet", small_encoder=small)
        self.run_command(*command)
        whole = self.read("m.tg")
        self.stop(command, signal.SIGKILL, 3, "m.tg.checkpoint.part", after="/xlnet on")
        notes = self.run_command(*command, "--resume").stderr
        self.assertIn("resuming from m.tg.checkpoint.part", notes)
        self.assertNotIn(f"training {small}", notes)
        self.assertTrue(self.read("m.tg") == whole)
        self.assertEqual(self.files(), ["m.tg"])


class InterruptTest(StoppedTest):
    def test_the_best_model_so_far_is_saved_and_the_run_can_go_on(self):
        self.run_command(*self.command("whole.tg"))
        self.assertIn("stopped after", self.stop(self.command("m.tg"), signal.SIGINT, 20))
        self.assertGreater(self.accuracy("m.tg"), 0.6)
        self.run_command(*self.command("m.tg"), "--resume")
        self.assertTrue(self.read("m.tg") == self.read("whole.tg"))

    def test_an_earlier_model_is_not_replaced(self):
        earlier = self.read(self.train(rows(30), model="m.tg"))
        self.stop(self.command("m.tg"), signal.SIGINT)
        self.assertTrue(self.read("m.tg") == earlier)
        self.assertEqual(self.report("inspect", "m.tg.partial")["method"], "xlgnet")

    def test_best_fuses_what_it_has(self):
        command = self.command("m.tg", method="best", epochs=50)
        self.stop(command, signal.SIGINT, 3, "m.tg.checkpoint.part")
        self.assertGreater(self.accuracy("m.tg"), 0.9)


class MemoryTest(NeuralTest):
    def test_a_job_that_cannot_fit_is_told_what_to_lower(self):
        data = self.write_csv("train.csv", rows(90))
        for settings, remedy in (
            ({"graph_width": 4096, "max_memory": 0.001}, "lower graph_width"),
            ({"graph": "none", "batch_size": 1, "max_memory": 1e-6}, "a smaller encoder"),
            ({"graph": "none", "batch_size": 0, "max_memory": 1e-6}, "lower batch_tokens"),
        ):
            with self.subTest(remedy):
                arguments = self.arguments(**settings)
                result = self.run_command("train", data, "-o", "m.tg", *arguments, status=1)
                self.assertIn(remedy, result.stderr)
