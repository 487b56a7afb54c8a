"""The page of `eval --report` and the server's, in headless Chromium."""

import json

from browser import BrowserTest
from neural_support import NeuralTest, rows
from serve_support import ServeTest
from support import TOPICS, CommandTest, topic_rows

MARKUP = '</script><img src=x onerror="window.ran=1"><!-- {{script}} &amp;'
MARKED_TOPICS = {MARKUP: TOPICS["billing"], "__proto__": TOPICS["shipping"]}
HAS_RUN = "Boolean(window.ran || document.querySelector('img'))"


def cell(name):
    return f"#matrix [aria-label^={json.dumps(name, ensure_ascii=False)}]"


class Report(NeuralTest, BrowserTest):
    def open_report(self, model, data, *arguments):
        """Returns the scores."""
        data = self.write_csv("test.csv", data)
        scores = self.report("eval", model, data, "--report", "report.html", *arguments)
        self.browser.open((self.folder / "report.html").as_uri())
        self.assertEqual(len(self.browser.requests), 1, "the page stands alone")
        self.assertFalse(self.browser.value("/NaN|undefined/.test(byId('charts').innerHTML)"))
        return scores

    def test_scores_table_and_the_texts_behind_a_cell(self):
        model, page = self.train(), self.browser
        data = [*topic_rows(27, seed=1), *[("invoice refund", "shipping")] * 2, ("login", "legal")]
        scores = self.open_report(model, data)
        self.assertEqual(scores, self.report("eval", model, "test.csv"))
        self.assertEqual(page.texts("#tiles strong")[0], "90.0%")
        self.assertTrue(page.value("byId('training').hidden && byId('parts').hidden"))

        labels = "#rows td:first-child"
        self.assertEqual(page.texts(labels)[0], "legalunseen in training")
        for _ in ("ascending", "descending"):
            page.click("#columns th:nth-child(5) button")
        self.assertEqual(page.texts("#rows td:nth-child(5)"), ["11", "9", "9", "1"])
        page.type("#filter", "BILL")
        self.assertEqual(page.texts(labels), ["billing"])

        page.click(cell("shipping → billing"))
        self.assertEqual(page.texts("#texts .text"), ["invoice refund"] * 2)
        self.assertRegex(page.texts("#texts .hint")[0], "^line 29 ")

    def test_texts_and_labels_stay_text(self):
        model = self.train(topic_rows(60, topics=MARKED_TOPICS))
        self.open_report(model, [*topic_rows(9, topics=MARKED_TOPICS), (f"late {MARKUP}", MARKUP)])
        self.browser.click("#confusions button")
        self.assertEqual(self.browser.texts("#texts .text"), [f"late {MARKUP}"])
        for labels in ("#rows td:first-child", "#legend span"):
            self.assertCountEqual(self.browser.texts(labels), MARKED_TOPICS)
        self.assertFalse(self.browser.value(HAS_RUN))

    def test_77_classes_are_legible_and_the_map_can_show_one_alone(self):
        topics = {f"a_rather_long_name_of_class_{n}": f"x{n}a x{n}b" for n in range(77)}
        self.open_report(self.train(topic_rows(770, topics=topics)), topic_rows(308, 1, topics))
        boxes = self.browser.value("""[...document.querySelectorAll("#matrix [text-anchor=end]")]
            .map((name) => name.getBoundingClientRect().toJSON())""")
        self.assertEqual(len(boxes), 77)
        self.assertGreaterEqual(min(box["height"] for box in boxes), 11)
        self.assertGreaterEqual(boxes[-1]["top"] - boxes[0]["top"], 76 * 12)
        self.assertTrue(self.browser.value("matrix.scrollWidth <= matrix.clientWidth"))
        panel = "document.querySelector('#map .panel').getBoundingClientRect().width"
        self.assertGreater(self.browser.value(panel), 800)
        self.browser.click("#legend li:nth-child(3)")
        self.assertEqual(len(self.browser.texts(".dimmed circle.lit")), 4)
        self.assertEqual(self.browser.texts(".dimmed .lit title"), [list(topics)[2]])

    def test_a_neural_model_has_a_training_curve(self):
        self.open_report(self.fit(method="encoder", epochs=3, patience=0), rows(30, seed=1))
        self.assertEqual(len(self.browser.texts("#training .dot")), 3)

    def test_the_parts_of_a_blend_are_listed_here_and_by_inspect(self):
        model = self.fit(method="best", epochs=1)
        self.open_report(model, rows(30, seed=1))
        names = self.browser.texts("#parts td:first-child")
        self.assertEqual(names[:2], ["fast", "xlgnet on (local)"])
        weights = [
            f"{100 * part['weight']:.1f}%" for part in self.report("inspect", model)["parts"]
        ]
        self.assertEqual(self.browser.texts("#parts td:nth-child(2)"), weights)
        self.assertRegex(self.run_command("inspect", model).stdout, r"\n +[01]\.\d\d .*%  fast\n")

    def test_several_labels_and_a_lone_text(self):
        pair = ("late parcel refund invoice", "shipping,billing")
        self.open_report(self.train(topic_rows(90) + [pair] * 9, "--multi-label"), [pair])
        self.assertEqual(self.browser.texts("#tiles h3")[:2], ["Micro F1", "All labels right"])
        self.assertEqual(len(self.browser.texts("#calibration .sparse")), 1)
        self.browser.click(cell("billing → billing"))
        self.assertIn("true labels: billing, shipping", self.browser.texts("#texts .hint")[0])


class ReportFile(CommandTest):
    def test_a_wrong_name_or_a_failure_loses_nothing(self):
        command = ("eval", self.train(), "train.csv", "--report")
        self.assert_fails(*command, "train.csv", saying="overwrite", status=2)
        self.assert_fails(*command, "report.pdf", saying=".html", status=2)
        self.assert_fails(*command, "-", saying="needs a file", status=2)
        page = self.write("report.html", "earlier")
        self.assert_fails("eval", "model.tg", "absent.csv", "--report", page, saying="absent.csv")
        self.assertEqual(self.read(page), b"earlier")


class TryingATextOut(ServeTest, BrowserTest):
    def test_the_answer_and_its_words_for_each_label(self):
        self.serve(self.train(topic_rows(60, topics=MARKED_TOPICS)))
        page, text = self.browser, f"发票 🙂 refund invoice, late {MARKUP}"
        page.open(f"http://127.0.0.1:{self.port}/")
        page.type("#text", text)
        page.click("#form button")
        page.wait_for("!byId('result').hidden")
        self.assertEqual(page.texts("#answer, #words"), [MARKUP, text])
        self.assertIn("refund", page.texts("#words .for"))
        self.assertIn("late", page.texts("#words .against"))
        page.click("#top button:nth-child(2)")
        page.wait_for("byId('question').textContent.includes('__proto__')")
        self.assertIn("late", page.texts("#words .for"))
        self.assertFalse(page.value(HAS_RUN))

    def test_a_late_failure_does_not_hide_a_newer_answer(self):
        self.serve(self.train())
        self.browser.open(f"http://127.0.0.1:{self.port}/")
        hidden = self.browser.value("""(async () => {
            const usual = ask;
            let fail;
            ask = () => new Promise((_, reject) => { fail = reject; });
            const older = classify("parcel");
            ask = usual;
            await classify("refund");
            fail(new Error("late"));
            await older;
            return byId("result").hidden;
        })()""")
        self.assertIs(hidden, False)
