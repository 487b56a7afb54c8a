"""Which columns are chosen, and how their labels become classes."""

from records_support import TICKETS, RecordsTest


def tabs(header, pattern, rows=TICKETS):
    """A row for each ticket: {0} is its text, {1} its label and {2} its number."""
    lines = [pattern.format(text, label, i) for i, (text, label) in enumerate(rows)]
    return "\n".join([header] * bool(header) + lines).replace("/", "\t")


class Columns(RecordsTest):
    def test_found_by_name_or_content(self):
        for header, pattern in [
            ("id/sentence/category", "{2}/{0}/{1}"),
            ("Ticket ID/Ticket Description/Ticket Type/priority", "T-{2}/{0}/{1}/high"),
            ("title/text/label/topic", "A title {2}/{0}/{1}/{1}s"),
            ("Nr/Anliegen/Abteilung", "{2}/{0}/{1}"),
            ("Abteilung/Anliegen", "{1}/{0}"),
            ("sentence/label_text", "{0}/{1}"),
            ("Timestamp/What can we do for you?/Team", "2024-03-01T10:0{2}Z/{0}/{1}"),
            ("", "1.3.2024 10:0{2}/{0}/{1}"),
            ("", "{2}/{1}/{0}"),
            ("", "{0}/7f3a-99c{2}/{1}"),
        ]:
            with self.subTest(header=header, pattern=pattern):
                self.assertEqual(self.rows(tabs(header, pattern), "-"), TICKETS)
                self.assertEqual("no header" in self.notes, not header)

    def test_the_choice_is_reported(self):
        self.rows(tabs("body/class", "{0}/{1}"))
        self.assert_noted("text from column 'body', labels from column 'class'")

    def test_a_text_column_that_is_left_out_is_reported(self):
        content = tabs("subject/body/category", "Re {2}/{0}/{1}")
        self.assertEqual(self.rows(content), TICKETS)
        self.assert_noted("not reading the text in 'subject'")
        self.rows(content, text="body")
        self.assertNotIn("subject", self.notes)

    def test_numeric_labels(self):
        rows = [(text, str(i % 2)) for i, (text, _) in enumerate(TICKETS)]
        for header in ("", "stars/words"):
            self.assertEqual(self.rows(tabs(header, "{1}/{0}", rows)), rows)

    def test_a_class_named_like_a_column_makes_no_header(self):
        rows = [("reset password", "question"), *TICKETS, ("where is it now", "question")]
        self.assertEqual(self.rows(tabs("", "{1}/{0}", rows)), rows)

    def test_a_record_with_two_values_named_like_columns_makes_no_header(self):
        kinds = ["Question/Tweet", "Complaint/Email", "Feedback/Message"] * 2
        rows = [(text, kind) for (text, _), kind in zip(TICKETS, kinds, strict=True)]
        expected = [(text, kind.split("/")[0]) for text, kind in rows]
        for header in ("ticket_id/ticket_type/channel/ticket_text", "nr/type/channel/details", ""):
            with self.subTest(header=header):
                self.assertEqual(self.rows(tabs(header, "{2}/{1}/{0}", rows), label=2), expected)

    def test_a_short_first_record_of_a_rare_class_makes_no_header(self):
        for first in (("that isn't right", "other"), ("第三批创业板新股", "other")):
            rows = [first, *TICKETS]
            self.assertEqual(self.rows(tabs("", "{1}/{0}", rows)), rows)

    def test_ambiguity_lists_the_candidates(self):
        for header, pattern, phrases in [
            ("subject/body/label", "About {0}/{0}/{1}", ("'subject', 'body'", "--text")),
            ("text/team/queue", "{0}/{1}/{1}s", ("'team', 'queue'", "--label")),
            ("text/type/queue/tags", "{0}/{1}/{1}/{1}", ("'type', 'queue', 'tags'",)),
            ("text/label/queue", "{0}/1/{1}", ("'label' has the same value", "'queue'")),
            ("text/label/queue", "{0}//{1}", ("'label' is empty", "'queue'")),
            ("id/text", "{2}/{0}", ("no labels", "'id', 'text'")),
            ("text/label", "{0}/", ("no row has a label",)),
        ]:
            with self.subTest(header=header):
                self.assert_refused(tabs(header, pattern), *phrases)

    def test_a_sorted_label_column_is_not_constant(self):
        rows = [(f"text number {i}", "a" if i < 2000 else "b") for i in range(2010)]
        self.assertEqual(self.rows(tabs("id/text/label", "{2}/{0}/{1}", rows)), rows)
        self.assertEqual(self.rows(tabs("", "{2}/{0}/{1}", rows)), rows)

    def test_given_by_name_or_number(self):
        content = 'a,"b,\n c",d\nx,one,two\ny,,three\n'
        rows = [("two\none", "x"), ("three", "y")]
        self.assertEqual(self.rows(content, text="D\nb, c", label="a"), rows)
        self.assertEqual(self.rows(content, text="3\n2", label=1, header="yes"), rows)
        self.assert_refused(content, "no column 'e'", "'a', 'b, c', 'd'", text="e", label="a")
        self.assert_refused(content, "same column", text="a", label="a")
        self.assert_refused("text,text,label\na,b,c", "2 columns are called", text="text")

    def test_the_columns_of_the_model_come_first(self):
        content = tabs("text/note/label/team", "other words/{0}/{2}/{1}")
        self.assertEqual(self.rows(content, model_text="note", model_label="team"), TICKETS)
        self.assertEqual(self.texts(content, model_text="note", text="text")[0], "other words")
        self.assertEqual(self.texts(content, model_text="absent")[0], "other words")

    def test_labels_are_optional_or_ignored(self):
        unlabeled = [(text,) for text, _ in TICKETS]
        self.assertEqual(self.rows(tabs("id/text", "{2}/{0}"), mode="optional"), unlabeled)
        self.assertEqual(self.rows(tabs("", "{0}"), "-", mode="optional"), unlabeled)
        self.assertEqual(self.rows(tabs("text/label", "{0}/{1}"), mode="optional"), TICKETS)
        self.assertEqual(self.rows(tabs("text/label", "{0}/{1}"), mode="texts"), unlabeled)

    def test_extra_texts_need_not_have_the_training_columns(self):
        settings = {"text": "body", "label": "team", "model_text": "body", "mode": "texts"}
        self.assertEqual(self.rows('"one, two\n', "more.txt", **settings), [('"one, two',)])


class Labels(RecordsTest):
    def labels(self, cells, **settings):
        content = "text\tlabel\n" + "".join(f"some text\t{cell}\n" for cell in cells)
        return ["+".join(row[1:]) for row in self.rows(content, "-", **settings)]

    def test_any_characters(self):
        cells = ["late delivery", "cats, dogs", "体育", "C", "C++", "1.10", "1.1", "👍"]
        self.assertEqual(self.labels(cells), cells)
        self.assertEqual(len(self.notes.splitlines()), 1)

    def test_spellings_merge_into_the_commonest(self):
        cells = [
            "CAFÉ",
            "Café",
            "Café",
            "Cafe\u0301",
            " Café ",
            "Café\u00a0",
            "Ｃafé",
            "Caf\u200bé",
        ]
        self.assertEqual(set(self.labels(cells)), {"Café"})
        self.assert_noted("merged the label 'CAFÉ' (1 row) into 'Café'", "(line 6) with spaces")
        self.assertEqual(self.labels(cells, keep_case="true")[:3], cells[:3])
        self.assertEqual(self.labels(["1.0", "1", "10"]), ["1", "1", "10"])

    def test_missing_labels(self):
        cells = ["EU", "", "NA", "#N/A"]
        self.assertEqual(self.labels(cells), ["EU", "", "NA", ""])
        self.assert_noted("2 rows (from line 3) with no label", "'NA' counts as a class")
        self.assertEqual(self.labels(cells, missing_labels="NA"), ["EU", "", "", "#N/A"])

    def test_missing_labels_in_lists(self):
        self.assertEqual(self.labels(["a, #N/A", "['<NA>']"], multi_label="true"), ["a", ""])
        for content in (
            "__label__NA one\n__label__a two\n",
            '{"text": "one", "label": ["NA"]}\n{"text": "two", "label": ["a"]}\n',
        ):
            self.assertEqual(self.rows(content, "-", missing_labels="NA"), [("one",), ("two", "a")])

    def test_several_labels(self):
        for joined in ("b,a", "a; b;", "a|b|A", "['a', 'b']", '["b","a"]', "[a, b]"):
            self.assertEqual(self.labels(["a", joined], multi_label="true"), ["a", "a+b"])
        self.assertEqual(self.labels(["['x, y', 'z']", "[]"], multi_label="true"), ["x, y+z", ""])
        self.assertEqual(self.labels(["x, y / z"], multi_label=1, label_separator="/"), ["x, y+z"])

    def test_lists_as_other_programs_print_them(self):
        for cell, labels in [
            ("('b', 'a')", "a+b"),
            ("('a',)", "a"),
            ("{'b', 'a'}", "a+b"),
            ('{a,"b c"}', "a+b c"),
            ("{}", ""),
            (r'["caf\u00e9", "a \"b\", c"]', 'a "b", c+café'),
            (r'["a\q"]', r"a\q"),
            ("['b' 'a']", "a+b"),
            ("[ 2 14]", "2+14"),
            ("[top 10, 2 x]", "2 x+top 10"),
            ("(none)", "(none)"),
            ("[bug],[ui]", "[bug]+[ui]"),
        ]:
            self.assertEqual(self.labels(["z", cell], multi_label="true"), ["z", labels])
        self.labels(["[2]", "[2 14]"])
        self.assert_noted("--multi-label")

    def test_joined_labels_without_the_flag_get_a_note(self):
        self.assertEqual(self.labels(["a", "a,b"]), ["a", "a,b"])
        self.assert_noted("'a,b' (line 3)", "--multi-label")

    def test_limits(self):
        self.assertEqual(len(set(self.labels(map(str, range(1000))))), 1000)
        self.assert_refused("text,label\na," + "x" * 2000, ":2:", "longer than 1024 bytes")
