"""Reads files through the program print_records, which shows what the library makes of them."""

import json
import subprocess

from support import BUILD, TIMEOUT, CommandTest

PRINT_RECORDS = BUILD / "tests" / "print_records"

TICKETS = [
    ("I was charged twice, please refund me", "billing"),
    ("The app crashes when it starts", "bug"),
    ('My café invoice says "overdue"', "billing"),
    ("The login button does nothing; help", "bug"),
    ("How do I change my address?", "account"),
    ("Please delete my account today", "account"),
]


class RecordsTest(CommandTest):
    """After each reading, `notes` holds what the library reported."""

    def attempt(self, content, name, mode, settings):
        data = content.encode() if isinstance(content, str) else content
        path = name if name == "-" else self.write(name, data)
        result = subprocess.run(
            [PRINT_RECORDS, mode, path, *(f"{key}={value}" for key, value in settings.items())],
            input=data if name == "-" else b"",
            capture_output=True,
            cwd=self.folder,
            timeout=TIMEOUT,
            check=False,
        )
        self.notes = result.stderr.decode()
        return result.returncode, [json.loads(line) for line in result.stdout.splitlines()]

    def records(self, content, name="data.csv", mode="labeled", **settings):
        status, records = self.attempt(content, name, mode, settings)
        self.assertEqual(status, 0, self.notes)
        return records

    def rows(self, content, name="data.csv", **settings):
        """Tuples of a text and its labels."""
        return [(row["text"], *row["labels"]) for row in self.records(content, name, **settings)]

    def texts(self, content, name="-", **settings):
        """What the streaming reader gives."""
        return [row["text"] for row in self.records(content, name, "stream", **settings)]

    def assert_noted(self, *phrases):
        for phrase in phrases:
            self.assertIn(phrase, self.notes)

    def assert_refused(self, content, *phrases, name="data.csv", mode="labeled", **settings):
        status, _ = self.attempt(content, name, mode, settings)
        self.assertEqual(status, 1, self.notes)
        for phrase in phrases:
            self.assertIn(phrase, self.notes.splitlines()[-1])
