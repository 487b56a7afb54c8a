"""Runs installed programs in a folder outside the checkout."""

import json
import os
import subprocess

from support import ROOT, CommandTest

BUILD_TIMEOUT = 1800
TICKETS = ROOT / "examples/tickets.csv"

# Nothing of the checkout may be importable.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*command, cwd=None, stdin="", **variables):
    """What a command prints, with these variables added to its environment. It must succeed."""
    result = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=ENVIRONMENT | {name: str(value) for name, value in variables.items()},
        input=stdin,
        capture_output=True,
        text=True,
        timeout=BUILD_TIMEOUT,
    )
    if result.returncode != 0:
        raise AssertionError(f"{command}: {result.returncode}\n{result.stdout}\n{result.stderr}")
    return result.stdout


def built_package(pattern):
    return max((ROOT / "dist").glob(pattern), key=lambda path: path.stat().st_mtime)


class PackageTest(CommandTest):
    def run_here(self, *command, **options):
        return run(*command, cwd=self.folder, **options)

    def assert_trains_and_predicts(self, textgraft):
        self.run_here(textgraft, "train", TICKETS, "-o", "tickets.tg")
        answer = self.run_here(
            textgraft, "predict", "tickets.tg", "--format=jsonl", stdin="I was charged twice\n"
        )
        self.assertEqual(json.loads(answer)["label"], "billing")
