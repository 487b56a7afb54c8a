"""The streaming reader gives one record for each that it is given, as soon as it has arrived."""

import json
import select
import subprocess

from records_support import PRINT_RECORDS, RecordsTest
from support import TIMEOUT


class Streams(RecordsTest):
    def test_plain_lines_stay_whole(self):
        for lines in (
            ["Hello, world", "Goodbye, world", "Well, well"],
            ["text", "is a word"],
            ["Question, please", "Thanks"],
            ["", "after a blank", "", ""],
            ['"open quote', "a;b|c", "one\ttab", "a lone\rreturn"],
            ["{not} json", "[neither] is this"],
            ["it costs 1,000", "it costs 2,000", "it costs 3,000"],
        ):
            for end in ("\n", "\r\n"):
                with self.subTest(lines=lines, end=end):
                    self.assertEqual(self.texts("".join(line + end for line in lines)), lines)
        self.assertEqual(self.texts("no line end"), ["no line end"])

    def test_one_column_tables(self):
        lines = ["Hello, world", "Goodbye, world", "Well, well"]
        self.assertEqual(self.texts("\n".join(lines), "data.csv"), lines)
        self.assertEqual(self.texts("\n".join(["text", *lines]), "data.csv"), lines)
        self.assertEqual(self.texts('text\n"a\nb"\n""\nc\n', "data.csv"), ["a\nb", "", "c"])

    def test_tables_on_standard_input(self):
        texts = ["it broke again", "refund me now", "where is my parcel"]
        for header, pattern in [
            ("id,text\n", "1,{}\n"),
            ("id,ticket\n", "1,{}\n"),
            ("", "bug\t{}\n"),
            ("Ticket ID,Ticket Description\n", "1,{}\n"),
            ("Exported today\nstars,review_text\n", "1,{}\n"),
        ]:
            self.assertEqual(self.texts(header + "".join(map(pattern.format, texts))), texts)

    def test_a_quoted_comma_does_not_make_a_row_a_sentence(self):
        texts = ["Well, it broke again", "Hi, refund me now", "So, where is my parcel"]
        rows = "".join(f'"{text}",{i}\n' for i, text in enumerate(texts))
        self.assertEqual(self.texts(rows, "data.csv"), texts)
        self.assertEqual(self.texts("review_text,stars\n" + rows), texts)

    def test_a_line_that_may_be_a_header_gets_a_note(self):
        self.assertEqual(self.texts("text\nit broke\n"), ["text", "it broke"])
        self.assert_noted("line 1 is read as a text", "header=yes")
        self.assertEqual(self.texts("text\nit broke\n", header="yes"), ["it broke"])
        self.texts("refund me\nit broke\n")
        self.assertEqual(self.notes, "")

    def test_a_header_alone_is_reported(self):
        self.assertEqual(self.texts("id,text\n"), [])
        self.assert_noted("has no records")

    def test_ids_in_order_over_many_batches(self):
        records = [{"text": f"text {i}" if i % 7 else "", "id": f"{i:05}"} for i in range(30000)]
        content = "key,text\n" + "".join("{id},{text}\n".format(**record) for record in records)
        self.assertTrue(self.records(content, "-", "stream", id="key") == records)
        self.assert_refused(content, "no column 'absent'", mode="stream", id="absent")

    def test_records_before_a_fault_are_delivered(self):
        status, records = self.attempt(b"fine\n" * 99999 + b"\xff\n", "-", "stream", {})
        self.assertEqual((status, len(records)), (1, 99999))
        self.assert_noted("standard input:100000:")

    def converse(self, exchanges):
        """Sends each piece of input, and needs its record back while the pipe is still open."""
        with subprocess.Popen(
            [PRINT_RECORDS, "stream", "-"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        ) as process:
            for sent, text in exchanges:
                process.stdin.write(sent.encode())
                self.assertTrue(select.select([process.stdout], [], [], TIMEOUT / 10)[0], sent)
                self.assertEqual(json.loads(process.stdout.readline())["text"], text)

    def test_an_open_pipe_is_answered_at_once(self):
        self.converse(
            [('"Hi, there\n', '"Hi, there'), ("\n", ""), ("b\nhalf", "b"), ("\n", "half")]
        )
        self.converse([("\n", ""), ("text\n", "text")])
        self.converse([('{"text": ""}\n', ""), ('{"text": "b"}\n', "b")])
        self.converse([("__label__a one\n", "one"), ("two\n", "two")])
        self.converse([('id,text\n1,a\n2,"b\n', "a"), ('c"\n', "b\nc")])
        self.converse([('id\ttext\n1\t"bare\n', '"bare'), ("2\tb\n", "b")])
