"""Drives the show_checkpoint tool, away from the user's own cache, token and network settings."""

import json
import os
import subprocess

from support import BUILD, ROOT, TIMEOUT, CommandTest

FIXTURES = ROOT / "tests/fixtures/checkpoints"
ARRAYS = json.loads((FIXTURES / "arrays.json").read_text())
SAFETENSORS = (FIXTURES / "model.safetensors").read_bytes()
LEGACY = (FIXTURES / "legacy.bin").read_bytes()
ZIP = (FIXTURES / "zip.bin").read_bytes()
SMALL_FILES = {"config.json": b'{"model_type": "bert"}', "tokenizer.json": b'{"model": {}}'}


class CheckpointTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.environment = {"HOME": str(self.folder), "HF_HUB_OFFLINE": "1"}

    def start(self, *arguments, preexec_fn=None, **variables):
        kept = {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ}
        return subprocess.Popen(
            [BUILD / "tests/show_checkpoint", *arguments],
            env={**kept, **self.environment, **variables},
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=preexec_fn,
        )

    def finish(self, process, status=0):
        """Returns what the tool printed, and keeps its messages in self.messages."""
        output, self.messages = process.communicate(timeout=TIMEOUT)
        self.assertEqual(process.returncode, status, self.messages)
        return output

    def load(self, *arguments, **variables):
        return json.loads(self.finish(self.start(*arguments, **variables)))

    def assert_refused(self, *arguments, saying, **variables):
        self.finish(self.start(*arguments, **variables), status=1)
        self.assertRegex(self.messages.splitlines()[-1], f"^error: .*{saying}")
