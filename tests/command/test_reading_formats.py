"""Files as programs and people write them give the same records, or an error that says why not."""

import bz2
import csv
import gzip
import io
import itertools
import json
import random
import unittest

from records_support import TICKETS, RecordsTest
from support import ROOT

SHARED = ROOT.parent / "shared" / "data"
HEADER = ("text", "label")


def table(rows, **dialect):
    output = io.StringIO()
    csv.writer(output, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return output.getvalue()


def unquoted(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


CLEAN = table([HEADER, *TICKETS])


class Tables(RecordsTest):
    def test_every_dialect(self):
        for separator, quoting, end, header, name in itertools.product(
            ",;|\t",
            (csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
            ("\n", "\r\n", "\r"),
            ([HEADER], []),
            ("data.csv", "-"),
        ):
            content = table(
                header + TICKETS, delimiter=separator, quoting=quoting, lineterminator=end
            )
            with self.subTest(content=content, name=name):
                self.assertEqual(self.rows(content, name), TICKETS)

    def test_line_breaks_in_cells_need_not_be_those_of_the_file(self):
        rows = [(text.replace(" ", "\n"), label) for text, label in TICKETS]
        content = table([HEADER, *rows], lineterminator="\r", quoting=csv.QUOTE_ALL)
        self.assertEqual(self.rows(content), rows)
        rows = [(text.replace(" ", "\r"), label) for text, label in TICKETS]
        self.assertEqual(self.rows(table(rows, quoting=csv.QUOTE_ALL)), rows)

    def test_what_surrounds_a_table(self):
        body = table(TICKETS)
        for content, note in [
            ("\ufeff" + CLEAN, ""),
            (CLEAN.rstrip(), ""),
            ("sep=;\n" + table([HEADER, *TICKETS], delimiter=";"), ""),
            ("Tickets, March\n\n" + CLEAN, "the header is on line 3"),
            ("Export,\nTitle,Tickets\n,\n" + CLEAN, "the header is on line 4"),
            ("Bericht, März\nFrage,Bereich\n" + body, "the header is on line 2"),
            (CLEAN.replace("\n", ",,\n"), ""),
            ("text,label\n" + body.replace("\n", ",\n"), ""),
            (CLEAN + "\n,\n  \n", "3 rows (from line 8) skipped as blank"),
            (" Text , LABEL \n" + body, "column 'Text'"),
            ("0,1\n" + body, "column '0'"),
            ("".join(f'"{t.replace(chr(34), chr(34) * 2)}" , {c}\n' for t, c in TICKETS), ""),
        ]:
            with self.subTest(content=content):
                self.assertEqual(self.rows(content), TICKETS)
                self.assert_noted(note)

    def test_index_columns_of_pandas_and_r(self):
        numbered = [(i + 1, *row) for i, row in enumerate(TICKETS)]
        self.assertEqual(self.rows(table([("", *HEADER), *numbered])), TICKETS)
        written_by_r = table([HEADER, *numbered], delimiter="\t", quoting=csv.QUOTE_ALL)
        self.assertEqual(self.rows(written_by_r, "data.tsv"), TICKETS)

    def test_concatenated_files(self):
        self.assertEqual(self.rows(CLEAN + "\ufeff" + CLEAN), TICKETS * 2)
        self.assert_noted("(line 8) skipped as a copy of the header")
        self.assert_refused(CLEAN + "label,text\nbug,it broke\n", "data.csv:8:", "another order")

    def test_a_row_of_numbers_is_no_copy_of_a_numbered_header(self):
        part = "0,1,2\n0,,2\n1,it broke,0\n2,,1\n"
        rows = [("", "2"), ("it broke", "0"), ("", "1")]
        self.assertEqual(self.rows(part * 2, text="1", label="2"), rows * 2)

    def test_ragged_rows(self):
        for row, record, note in [
            ("no label here", ("no label here",), "too few cells"),
            ("slow, very slow,bug", ("slow, very slow", "bug"), "too many cells"),
            ("it broke,bug,ask Support", ("it broke", "bug"), "past the last column"),
        ]:
            self.assertEqual(self.rows(f"{CLEAN}{row}\n"), [*TICKETS, record])
            self.assert_noted("line 8", note)
        self.assert_refused(CLEAN + "one,two,three\n", "data.csv:8:", "3 cells")
        self.assert_refused(CLEAN + "it broke,bug,billing\n", "data.csv:8:", "3 cells")

    def test_surplus_cells_hidden_by_an_empty_column(self):
        content = "text,label,remark\nit broke,bug,\nslow, very slow,bug,\n"
        self.assertEqual(self.rows(content), [("it broke", "bug"), ("slow, very slow", "bug")])
        self.assertEqual(self.rows("label,text,\na,slow, very slow,\n"), [("slow, very slow", "a")])

    def test_ragged_row_of_a_class_past_the_sample(self):
        rows = [(f"text number {i}", "early" if i < 900 else "late") for i in range(1000)]
        self.assertEqual(self.rows(table([HEADER, *rows]) + "a, b,late\n")[-1], ("a, b", "late"))

    def test_a_footer_is_no_class(self):
        content = "label,text\nbug,it broke\nbilling,refund me\nTotal: 2 rows\n"
        self.assertEqual(self.rows(content), [("it broke", "bug"), ("refund me", "billing")])
        self.assert_noted("(line 4) skipped")

    def test_overrides(self):
        self.assertEqual(self.rows("a~one two\nb~three", separator="~", text=2)[1], ("three", "b"))
        self.assertEqual(self.rows(CLEAN, header="no")[0], HEADER)
        self.assertEqual(self.rows(table(TICKETS), header="yes"), TICKETS[1:])
        self.assertEqual(self.rows("text,label,id\n" + CLEAN, skip_lines=1), TICKETS)
        self.assertEqual(self.rows('text,label\n"hi",a\n', quoting="none"), [('"hi"', "a")])
        self.assertEqual(self.texts(CLEAN, input_format="lines"), CLEAN.splitlines())
        self.assert_refused(CLEAN, "one ASCII character", separator="::")

    def test_nothing_to_read(self):
        self.assert_refused("", "no records")
        self.assert_refused("text,label\n", "only a header")
        self.assertEqual(self.texts("text,label\n"), [])
        self.assertEqual(self.texts(""), [])


class Quotes(RecordsTest):
    def test_tabs_with_and_without_quoting(self):
        for texts in (
            ['"Great" film', "fine"],
            ['"never closed', "fine", "also fine"],
            ['"opens here', "in between", 'closes here"'],
            ['"A whole quotation"', "fine", "also fine"],
            ['a 5" disk', '"So, a quotation"'],
            ['"', '""', "fine"],
        ):
            rows = [(text, "ab"[i % 2]) for i, text in enumerate(texts)]
            for order in (1, -1):
                cells = [row[::order] for row in (HEADER, *rows)]
                for content in (unquoted(cells), table(cells, delimiter="\t")):
                    with self.subTest(content=content):
                        self.assertEqual(self.rows(content, "-"), rows)

    def test_first_quote_far_down(self):
        rows = [(f"plain text number {i}", "ab"[i % 2]) for i in range(20000)]
        for last, write in (("two\nlines", table), ('"bare quote', None)):
            cells = [HEADER, *rows, (last, "a"), ("end", "b")]
            content = write(cells, delimiter="\t") if write else unquoted(cells)
            self.assertEqual(self.rows(content, "-"), cells[1:])

    def test_forced_quoting(self):
        content = 'text\tlabel\n"hi"\ta\nplain\tb\nplain\tb\n'
        self.assertEqual(self.rows(content, quoting="csv")[0], ("hi", "a"))

    def test_broken_csv(self):
        self.assert_refused(CLEAN + '"cut short,bug\nnext,bug\n', "data.csv:8:", "never closed")
        self.assert_refused(CLEAN + '"open,bug\n"next",bug\n', "data.csv:8:", "line 9")
        self.assertEqual(self.rows(CLEAN + '"Great" app,bug\n')[-1], ('"Great" app', "bug"))
        self.assert_noted("(line 8) with quotes that break")
        self.assertEqual(self.rows('text,label\na 5" disk,"a,b"\n'), [('a 5" disk', "a,b")])

    def test_random_texts_survive(self):
        generator = random.Random(1)
        pieces = ["word", " ", ",", ";", "|", "\t", '"', "\n", "\r\n", "é", "语", "'", "\\"]
        for _ in range(150):
            rows = [
                ("".join(generator.choices(pieces, k=8)).strip() + "x", generator.choice("abc"))
                for _ in range(generator.randint(5, 30))
            ]
            order, separator = generator.choice((1, -1)), generator.choice(",;|\t")
            cells = [row[::order] for row in (HEADER, *rows)]
            content = table(cells, delimiter=separator, lineterminator="\r\n")
            self.assertEqual(self.rows(content, "-"), rows, content)


class JsonLines(RecordsTest):
    def test_keys_in_any_order(self):
        objects = [{"id": 7, "text": text, "label": label, "more": {}} for text, label in TICKETS]
        objects[1] = dict(reversed(objects[1].items()))
        self.assertEqual(self.rows("\n\n".join(map(json.dumps, objects)), "-"), TICKETS)

    def test_label_types(self):
        labels = [3, 3.0, True, 0.5, None, "x", ["x"], []]
        content = "".join(json.dumps({"text": "a\nb", "label": label}) + "\n" for label in labels)
        found = [row[1:] for row in self.rows(content + '{"text": "c"}', "-")]
        self.assertEqual(found, [("3",), ("3",), ("true",), ("0.5",), (), ("x",), ("x",), (), ()])

    def test_an_integer_of_any_size_keeps_its_digits(self):
        ids = [7, -(2**63) - 1, 2**64 - 1, 10**40]
        content = "".join(json.dumps({"id": i, "text": "a", "more": [i]}) + "\n" for i in ids)
        records = self.records(content, "-", "stream", id="id")
        self.assertEqual([record["id"] for record in records], list(map(str, ids)))

    def test_labels_that_begin_past_the_sample(self):
        content = '{"text": "no label yet"}\n' * 600 + '{"text": "here", "grade": "a"}\n'
        self.assertEqual(self.rows(content, "-", label="grade")[-1], ("here", "a"))

    def test_strings_read_as_python_reads_them(self):
        generator = random.Random(1)
        pieces = ["word ", "a", '"', "\\", "/", "\n", "\t", "\b", "\f", "\r", "\0", "é", "包", "😀"]
        texts = [f"<{''.join(generator.choices(pieces, k=size))}>" for size in range(120)]
        for ascii_only in (True, False):
            for gaps in ((",", ":"), (" ,\t", " : ")):
                objects = [{"n\n": 1e9, "text": t, "more": [t, {"x": "}"}]} for t in texts]
                lines = [json.dumps(o, ensure_ascii=ascii_only, separators=gaps) for o in objects]
                self.assertEqual(self.texts("\n".join(lines).replace("/", "\\/")), texts)
        self.assertEqual(self.texts('{"te\\u0078t": "\\u00E9\\uD83D\\uDE00"}'), ["é😀"])

    def test_a_malformed_object_is_refused(self):
        strings = [r"\x", r"\u12", r"\u12g4", r"\ud83d", r"\ude00", r"\ud83d\u0041", "a\tb", "\\"]
        lines = [f'{{"text": "{string}"}}' for string in strings]
        lines += ['{"text": "a",}', '{,"text": "a"}', '{"text" "a"}', '{"text": "a" "b": 1}']
        lines += ['{"text": "a"} x', '{"text": "a"', '{"text": 1x}', '{"text": }', '{1: "a"}']
        lines += ['{"text": "", "text": "b"}', r'{"a\u0000": 1}', '"text"', "{"]
        values = ["[1,]", "[,1]", "[1 2]", "[1}", "[[]", '{"a"}', "{1: 2}", '{"a": 1,}', '{"a": }']
        lines += [f'{{"text": "a", "more": {value}}}' for value in values]
        for line in lines:
            with self.subTest(line):
                content = '{"text": "a", "label": "b"}\n' + line
                self.assert_refused(content, ":2: this is not a JSON object (")
                self.assertNotIn("()", self.notes)

    def test_other_json_is_named(self):
        record = {"text": "it broke", "label": "bug"}
        for content, phrase in [
            (json.dumps([record]), ":1: this is a JSON array"),
            (json.dumps([record], indent=1), ":1: this is a JSON array"),
            (json.dumps(record, indent=1), "one whole object on each line"),
            (json.dumps(record) + '\n{"text": "cut', ":2: this is not a JSON object"),
            ('{"text": {"0": "a"}, "label": {"0": "b"}}', "'text' holds nested JSON"),
        ]:
            self.assert_refused(content, phrase, name="-")


class FastText(RecordsTest):
    def test_lines(self):
        for line in ("__label__{1} {0}\n", "__label__{1}\t{0}\r\n", "{0} __label__{1}\n"):
            content = "".join(line.format(*row) for row in TICKETS)
            self.assertEqual(self.rows(content, "data.txt"), TICKETS)
            self.assertEqual(self.texts(content), [text for text, _ in TICKETS])

    def test_several_labels_or_none(self):
        content = "__label__b __label__a one two\nthree not__label__c\n"
        self.assertEqual(
            self.rows(content, "-", multi_label="true"),
            [("one two", "a", "b"), ("three not__label__c",)],
        )
        self.assert_refused(content, ":1:", "--multi-label", name="-")


class Bytes(RecordsTest):
    def test_gzip(self):
        self.assertEqual(self.rows(gzip.compress(CLEAN.encode()), "-"), TICKETS)
        members = gzip.compress(CLEAN[:50].encode()) + gzip.compress(CLEAN[50:].encode())
        self.assertEqual(self.rows(members, "data.csv.gz"), TICKETS)
        whole = gzip.compress((CLEAN + table(TICKETS) * 3000).encode())
        self.assertEqual(self.rows(whole), TICKETS * 3001)
        self.assert_refused(whole[:-1], "cut short")
        self.assert_refused(whole[:-8] + bytes(8), "damaged")

    def test_encodings(self):
        content = CLEAN + table(TICKETS) * 1000
        for encoding in ("windows-1252", "utf-16", "gb18030"):
            self.assertEqual(self.rows(content.encode(encoding), encoding=encoding), TICKETS * 1001)
        self.assert_refused(CLEAN.encode("cp1252"), "data.csv:4:", "--encoding")
        self.assert_refused(CLEAN.encode("utf-16"), "data.csv:1:", "--encoding")
        self.assert_refused(CLEAN.encode("utf-16-le"), "data.csv:1:", "--encoding")
        self.assert_refused(CLEAN, "data.csv:4:", "not ascii", encoding="ascii")
        self.assert_refused(CLEAN.encode("utf-16")[:-1], "data.csv:7:", encoding="utf-16")
        self.assert_refused(CLEAN, "no encoding 'klingon'", encoding="klingon")

    def test_other_files_are_named(self):
        self.assert_refused(b"PK\3\4\x14\0\6\0", ".xlsx", "save it as CSV", name="data.xlsx")
        self.assert_refused(bz2.compress(CLEAN.encode()), "bzcat")

    def test_one_huge_document(self):
        text = "many words, many lines\n" * 200000 + "end"
        rows = [(text, "a"), ("short", "b")]
        self.assertTrue(self.rows(table([HEADER, *rows])) == rows)
        line = text.replace("\n", " ")
        self.assertTrue(self.texts(f"{line}\nshort") == [line, "short"])


@unittest.skipUnless(SHARED.is_dir(), "the public data sets are not here")
class PublicFiles(RecordsTest):
    def test_csv_spectrum(self):
        paths = sorted((SHARED / "csv-spectrum" / "csvs").iterdir())
        self.assertTrue(paths)
        for path in paths:
            rows = json.loads((path.parents[1] / "json" / f"{path.stem}.json").read_bytes())
            for column in rows[0]:
                with self.subTest(file=path.name, column=column):
                    found = self.texts(path.read_bytes(), path.name, text=column)
                    self.assertEqual(found, [row[column] for row in rows])

    def test_texts_that_begin_with_a_quote(self):
        for name in ("mr", "clinc150", "goemotions"):
            packed = (SHARED / name / "test.tsv.gz").read_bytes()
            cells = [line.split("\t") for line in gzip.decompress(packed).decode().split("\n")[:-1]]
            rows = [(text.strip(" "), label) for label, text in cells[1:]]
            self.assertTrue(self.rows(packed, "-") == rows)
            self.assertTrue(self.rows(table(cells, delimiter="\t"), "-") == rows)
