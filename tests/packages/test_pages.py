"""Runs the code of the tutorial and of the Python page, with the wheel's command and package."""

import json
import os
import re
import socket
import sys
from pathlib import Path

from package_support import PackageTest
from support import ROOT


def code_blocks(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class PagesTest(PackageTest):
    def setUp(self):
        super().setUp()
        (self.folder / "examples").symlink_to(ROOT / "examples")

    def test_the_tutorial_goes_from_an_export_to_a_served_model(self):
        script = "".join(code_blocks("tutorial.md", "sh")).replace("8080", str(free_port()))
        stop_server = "trap 'kill $! 2>/dev/null || true' EXIT\n"
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        printed = self.run_here("bash", "-ec", stop_server + script, PATH=path, no_proxy="*")
        (answer,) = json.loads(printed.splitlines()[-1])["predictions"]
        self.assertEqual((answer["label"], answer["abstain"]), ("billing", False))
        self.assertGreater(self.report("inspect", "tickets.tg")["texts"]["unlabeled"], 0)

    def test_the_python_page_runs(self):
        blocks = [block for block in code_blocks("python.md", "python") if "spark" not in block]
        self.run_here(sys.executable, "-c", "".join(blocks))
        self.assertEqual(self.predict("tickets.tg", ["I was charged twice"])[0]["label"], "billing")
