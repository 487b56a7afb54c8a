"""Vectors of texts and words in each format, maps, and the word graph of `inspect`."""

import array
import ast
import math
import xml.etree.ElementTree as ET

from support import ROOT, CommandTest, limit_file_size, topic_rows

SVG = "{http://www.w3.org/2000/svg}"
BERT = ROOT / "tests" / "fixtures" / "networks" / "bert"
SYLLABLES = {"first": "ba be bi bo da", "second": "de di do fa fe"}  # known to that checkpoint
SHORT_WALKS = "--set=walk_length=3"  # 16 numbers for each text


def floats(cells):
    return array.array("f", map(float, cells)).tolist()


def split_lines(text, separator):
    return [line.split(separator) for line in text.split("\n")[:-1]]


class EmbedTest(CommandTest):
    def embed(self, *arguments, **options):
        """The cells of each row of TSV."""
        return split_lines(self.run_command("embed", *arguments, **options).stdout, "\t")

    def vectors(self, *arguments, **options):
        return [floats(row) for row in self.embed(*arguments, **options)]

    def read_npy(self, name):
        content = self.read(name)
        self.assertEqual(content[:8], b"\x93NUMPY\x01\x00")
        start = 10 + int.from_bytes(content[8:10], "little")
        self.assertEqual((start % 64, content[start - 1 : start]), (0, b"\n"))
        header = ast.literal_eval(content[10:start].decode())
        self.assertEqual((header["descr"], header["fortran_order"]), ("<f4", False))
        values, (count, width) = array.array("f", content[start:]).tolist(), header["shape"]
        self.assertEqual(len(values), count * width)
        return [values[at : at + width] for at in range(0, len(values), width)]

    def read_word2vec(self, text):
        (count, width, *_), *rows = split_lines(text, " ")
        self.assertEqual([len(row) - 1 for row in rows], [int(width)] * int(count))
        return {key: floats(cells) for key, *cells in rows}


class FormatTest(EmbedTest):
    def test_every_format_holds_the_same_rows_in_a_file_or_a_pipe(self):
        model = self.train(None, "--method", "gtpm-class")
        data = self.write_csv("new.csv", topic_rows(2500, seed=1))
        expected = self.vectors(model, data, "--threads", 1)
        self.assertEqual(len(expected), 2500)
        self.run_command("embed", model, data, "-o", "file.npy", "--threads", 3)
        self.assertEqual(self.read_npy("file.npy"), expected)
        with (self.folder / "piped").open("wb") as piped:
            self.run_command("embed", model, "--format", "npy", stdin=self.read(data), stdout=piped)
        self.assertEqual(self.read("piped"), self.read("file.npy"))

        self.run_command("embed", model, data, "-o", "file.vec")
        numbered = {str(number): row for number, row in enumerate(expected, 1)}
        self.assertEqual(self.read_word2vec(self.read("file.vec").decode()), numbered)
        piped = self.run_command("embed", model, data, "--format", "word2vec").stdout
        self.assertEqual(self.read_word2vec(piped), numbered)

    def test_ids_stay_one_cell_with_or_without_a_model(self):
        rows = [(name, "late parcel") for name in ("a b", "=1+1", "x\ty\nz", "")] + [("end", "")]
        data = self.write_csv("new.csv", rows, ("key", "text"))
        for source in ([self.train(), data], [data]):
            ids = [row[0] for row in self.embed(*source, "--id", "key")]
            self.assertEqual(ids, ["a b", "'=1+1", "x\\ty\\nz", "", "end"])
            text = self.run_command("embed", *source, "--id", "key", "--format", "word2vec").stdout
            self.assertEqual(list(self.read_word2vec(text)), ["a_b", "=1+1", "x_y_z", "_", "end"])
        self.assertIn("ids", self.run_command("embed", data, "--id=key", "-o", "a.npy").stderr)

    def test_no_records_give_an_empty_array(self):
        self.run_command("embed", self.train(), "-o", "none.npy")
        self.assertEqual(self.read_npy("none.npy"), [])

    def test_wrong_usage_and_failures_leave_files_alone(self):
        model = self.train()
        self.write("old.npy", "earlier")
        for arguments, saying in [
            (["--format", "csv"], "npy, tsv or word2vec"),
            (["--words"], "--words takes"),
            (["--plot", "map.PNG"], "name a .svg file"),
            (["-o", model], "would overwrite"),
            (["--plot", "train.csv"], "would overwrite"),
            (["-o", "new", "--plot", "./new"], "different files"),
        ]:
            self.assert_fails("embed", model, "train.csv", *arguments, saying=saying, status=2)
        self.assert_fails("embed", model, "--words", "-o", "old.npy", saying="no word vectors")
        both = ["embed", model, "train.csv", "-o", "old.npy", "--plot", "map.svg"]
        self.assert_fails(*both, saying="cannot write", preexec_fn=limit_file_size)
        self.assertEqual(self.read("old.npy"), b"earlier")
        self.assertEqual({p.name for p in self.folder.iterdir()}, {model, "train.csv", "old.npy"})


class MethodTest(EmbedTest):
    def test_each_family_places_texts_and_words_by_topic(self):
        rows, texts = topic_rows(90, topics=SYLLABLES), "ba be bi\nbi bo da ba\nde di fa fe\n\n"
        neural = ["--encoder", BERT, "--epochs=4", "--set=encoder_rate=0.01", "--set=batch_size=8"]
        for method, flags, width, word_width in [
            ("fast", [], 2 + 256, None),
            ("gtpm-class", [], 2, 2),
            ("textgcn", ["--set=graph_width=12"], 12, 12),
            ("encoder", neural, None, None),
            ("xlgnet", [*neural, "--set=graph_width=12"], None, 12),
        ]:
            with self.subTest(method):
                model = self.train(rows, "--method", method, *flags)
                first, alike, other, blank = self.vectors(model, stdin=texts)
                self.assertEqual(len(blank), width or len(first))
                self.assertLess(math.dist(first, alike), math.dist(first, other))
                self.assertLess(math.dist(first, *self.vectors(model, stdin="ba be bi")), 1e-4)
                if not word_width:
                    self.assert_fails("embed", model, "--words", saying="no word vectors")
                    continue
                words = {word: floats(cells) for word, *cells in self.embed(model, "--words")}
                self.assertEqual(len(words["ba"]), word_width)
                self.assertLess(
                    math.dist(words["ba"], words["bo"]), math.dist(words["ba"], words["fe"])
                )

    def test_fast_projects_the_words_to_about_length_one(self):
        known, unknown = self.vectors(self.train(), stdin="late parcel refund\nzzzz\n")
        self.assertEqual(max(range(3), key=known.__getitem__), 2)  # shipping, by name the last
        self.assertAlmostEqual(math.hypot(*known[3:]), 1, delta=0.2)
        self.assertEqual(set(unknown[3:]), {0})

    def test_settings_that_cannot_change_a_models_vectors_are_refused(self):
        arguments = ("embed", self.train(), "train.csv")
        self.assert_fails(*arguments, SHORT_WALKS, saying="'walk_length' cannot change", status=2)
        self.assert_fails(*arguments, "--seed=2", saying="it applies to --plot", status=2)
        self.run_command(*arguments, "--threads=1", "--device=cpu", "--set=header=yes")

    def test_walk_vectors_need_no_labels_and_follow_the_seed(self):
        rows = topic_rows(60)
        lines = "".join(f"{text}\n" for text, _ in rows)
        vectors = self.vectors("-", SHORT_WALKS, stdin=lines)
        self.assertEqual([len(vector) for vector in vectors], [16] * 60)
        data = self.write_csv("labelled.csv", rows)
        self.assertEqual(self.vectors(data, SHORT_WALKS, "--threads=3"), vectors)
        self.assertNotEqual(self.vectors(data, SHORT_WALKS, "--seed=2"), vectors)

    def test_a_gtpm_text_is_the_mean_of_its_words(self):
        settings = [SHORT_WALKS, "--set=walk_pooling=mean", "--epochs=1"]
        model = self.train(None, "--method=gtpm", *settings)
        words = {word: floats(cells) for word, *cells in self.embed(model, "--words")}
        mean = [(a + b) / 2 for a, b in zip(words["parcel"], words["refund"], strict=True)]
        self.assertLess(math.dist(*self.vectors(model, stdin="parcels refunded"), mean), 1e-6)

    def test_texts_without_words_give_zeros_and_a_warning(self):
        result = self.run_command("embed", "-", SHORT_WALKS, stdin="the the\n\n!!\n")
        self.assertEqual(split_lines(result.stdout, "\t"), [["0"] * 16] * 3)
        self.assertIn("every vector is zero", result.stderr)


class MapTest(EmbedTest):
    def plot(self, *arguments, **options):
        """Each dot's (x, y, colour), and the strings shown."""
        result = self.run_command("embed", *arguments, "--plot", "map.svg", **options)
        self.assertEqual(result.stdout, "")
        svg = ET.fromstring(self.read("map.svg"))
        dots = [
            (float(dot.get("cx")), float(dot.get("cy")), dot.get("fill"))
            for dot in svg.iter(f"{SVG}circle")
        ]
        return dots, [text.text for text in svg.iter(f"{SVG}text")]

    def test_neighbours_share_a_colour_and_the_vectors_are_unchanged(self):
        model = self.train()
        dots, shown = self.plot(model, "train.csv", "-o", "both.npy")
        self.assertEqual((len(dots), len({colour for *_, colour in dots})), (90, 3))
        for dot in dots:
            nearest = sorted(dots, key=lambda other, at=dot[:2]: math.dist(at, other[:2]))[1]
            self.assertEqual(nearest[2], dot[2])
        self.assertEqual(shown.count("billing"), 2)  # on the map and in the legend
        self.assertEqual(self.read_npy("both.npy"), self.vectors(model, "train.csv"))
        self.assertEqual(self.plot(model, "train.csv")[0], dots)
        self.assertNotEqual(self.plot(model, "train.csv", "--set=perplexity=5")[0], dots)

    def test_a_sample_is_announced_and_threads_change_nothing(self):
        data = self.write_csv("many.csv", topic_rows(1300))
        arguments = [data, SHORT_WALKS, "--set=map_points=1100"]
        dots, shown = self.plot(*arguments, "--threads=1")
        self.assertEqual(len(dots), 1100)
        self.assertIn("a random sample of 1,100 from 1,300 texts", shown[1])
        self.assertEqual(self.plot(*arguments, "--threads=2", "-o", "all.npy")[0], dots)

    def test_labels_stay_text(self):
        labels = ["<b>&amp;</b>", "]]>'\"", "a\x1bb\uffff", "名" * 99, ""]
        rows = [(text, labels[i % 5]) for i, (text, _) in enumerate(topic_rows(40))]
        _, shown = self.plot(self.write_csv("<&.csv", rows))
        for expected in ("<&.csv", "<b>&amp;</b>", "]]>'\"", "a b\ufffd", "(no label)"):
            self.assertIn(expected, shown)
        self.assertTrue(any(text.endswith("名…") for text in shown))

    def test_no_labels_one_text_and_very_many_classes(self):
        self.assertEqual(len(self.plot("-", stdin="one lonely text\n")[0]), 1)
        rows = [(text, f"c{i % 200}") for i, (text, _) in enumerate(topic_rows(400))]
        dots, shown = self.plot(self.write_csv("many.csv", rows), "--label=label", SHORT_WALKS)
        self.assertEqual((len(dots), shown[-2:]), (400, ["(smaller classes)", "80"]))


class GraphTest(CommandTest):
    def graph(self, lines, *arguments):
        return self.report("inspect", self.write("texts.txt", lines), *arguments)["graph"]

    def test_counts(self):
        lines = "cat dog\ndog cat\ncat the fish\nbirds cat cat. dog\nalone\n"
        graph = self.graph(lines)
        sizes = [graph[key] for key in ("documents", "nodes", "edges", "isolated")]
        self.assertEqual(sizes, [5, 5, 3, 1])
        self.assertEqual([list(b.values()) for b in graph["degrees"]], [[1, 1, 3], [2, 3, 1]])
        self.assertEqual(graph["hubs"][0], {"word": "cat", "degree": 3})
        self.assertEqual(self.graph(lines, "--set=stop_words=false")["edges"], 4)
        printed = self.run_command("inspect", "texts.txt").stdout
        self.assertIn("5 words (1 isolated), 3 edges", printed)
        self.assertIn(" 3  cat\n", printed)

    def test_no_usable_words(self):
        graph = self.graph("the of\n!!\n")
        self.assertEqual((graph["nodes"], graph["degrees"], graph["hubs"]), (0, [], []))
