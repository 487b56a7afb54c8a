"""The arithmetic and the turn-taking of bench/speed, on made-up timings."""

import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

sys.path.append(str(Path(__file__).resolve().parents[2]))
from bench.speed.peers.worker import tune
from bench.speed.report import report
from bench.speed.rows import ROWS, is_under
from bench.speed.trial import Result, Timing, Trial, append_result, measure, read_results


def result(row, seconds, operations=0, megabytes=(100, 400, 400), setup="native"):
    timings = {
        name: Timing(repeats, size * 10**6, {})
        for (name, repeats), size in zip(seconds.items(), megabytes, strict=False)
    }
    return Result(setup, row, timings, operations, "")


def printed(*results, avx2=False):
    return report({one.row: one for one in results}, avx2)


PREDICTION = result(
    "prediction/bert/mr/bulk", {"textgraft": [1, 1], "ONNX Runtime": [1, 1.4], "OpenVINO": [3, 3]}
)


class Report(unittest.TestCase):
    def test_ratios_rates_and_means(self):
        text = printed(
            result("peak", {"f32": [4, 2], "bf16": [1, 3]}, operations=1e12),
            result("training/bert/mr", {"textgraft": [1, 3], "PyTorch": [6, 10]}, operations=1e12),
            result("training/xlnet/mr", {"textgraft": [4], "PyTorch": [9]}, 1e12, (300, 400)),
        )
        self.assertIn("f32 500, bf16 1000", text)
        self.assertIn("| **4.00** (3.33-6.00) | 100 / 400 | 500 / 125 | 50% / 12% of bf16 |", text)
        self.assertIn("Geometric mean 3.00 (target 2: met)", text)
        self.assertIn("at most 75% of the peer's memory (target 50%: **missed**)", text)
        self.assertIn("Only 2 of 6 rows", text)

    def test_the_fastest_peer_counts(self):
        self.assertIn("least ratio 1.20 (target 1.3: **missed**)", printed(PREDICTION))

    def test_a_peer_that_cannot_be_held_to_avx2_stands_apart(self):
        held, apart = printed(PREDICTION, avx2=True).split("has no switch for AVX2")
        self.assertIn("least ratio 3.00 (target 1: met)", held)
        self.assertIn("least ratio 1.20.", apart)

    def test_a_time_limit(self):
        text = printed(result("start/fast/20ng", {"textgraft": [0.011, 0.013]}))
        self.assertIn("12.0 ms (target under 10 ms: **missed**)", text)


class Recorder:
    def __init__(self, name, turns):
        self.name, self.turns, self.settings = name, turns, {}

    def start(self):
        pass

    def seconds(self):
        self.turns.append(self.name)
        return len(self.turns)

    def stop(self):
        return 0


class Measuring(unittest.TestCase):
    def test_contenders_take_turns_and_parts_are_scaled(self):
        turns = []
        timings = measure(Trial({n: Recorder(n, turns) for n in "ab"}, scales={"b": 10}), 2)
        self.assertEqual(turns, list("abab"))
        self.assertEqual([timing.seconds for timing in timings.values()], [[1, 3], [20, 40]])

    def test_the_latest_result_of_the_same_setup_is_read_back(self):
        latest = result("peak", {"f32": [2]})
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "results.jsonl"
            for one in (result("peak", {"f32": [1]}), latest, result("peak", {}, setup="avx2")):
                append_result(path, one)
            self.assertEqual(read_results(path, "native"), {"peak": latest})

    def test_patterns_match_whole_parts_of_a_name(self):
        chosen = [row for row in ROWS if is_under(row, "prediction/bert/*/bulk")]
        self.assertEqual(chosen, ["prediction/bert/mr/bulk", "prediction/bert/ohsumed/bulk"])
        self.assertFalse(any(is_under(row, "train") for row in ROWS))

    def test_tuning_keeps_the_fastest_value_of_each_setting(self):
        costs = {("a", 1): 5, ("b", 1): 4, ("b", 2): 1, ("b", 3): 2}
        with mock.patch("bench.speed.peers.worker.seconds", lambda run: run()):
            best = tune(
                {},
                lambda _, settings: lambda: costs[settings["kind"], settings["size"]],
                {"kind": ["a", "b"], "size": [1, 2, 3]},
            )
        self.assertEqual(best, {"kind": "b", "size": 2})
