"""`augment`, with a toy translator whose round trips are known: see make_translators.py."""

import json
import random
import shutil
import struct
import subprocess
import time

from records_support import RecordsTest
from support import ROOT, TEXTGRAFT, TIMEOUT, limit_file_size

TRANSLATORS = ROOT / "tests" / "fixtures" / "translators"
COPIER = ["--translator", TRANSLATORS / "copier"]
AWKWARD = ['"ba" de', 'say "hi", then', '5" disk; a|b', "包裹 😀", "back\\n", "-1", "[a]", "text"]


def sentences(count, seed=0):
    """Their words start differently, since the toy stumbles over a repeated one."""
    generator = random.Random(seed)
    starts = (generator.sample("bdf", generator.randint(1, 3)) for _ in range(count))
    return [" ".join(c + generator.choice("aeio") for c in start) + "." for start in starts]


class AugmentTest(RecordsTest):
    def write_texts(self, texts):
        return self.write("in.jsonl", "".join(json.dumps({"text": t}) + "\n" for t in texts))

    def paraphrases(self, texts, *arguments):
        result = self.run_command("augment", self.write_texts(texts), *COPIER, *arguments)
        self.notes = result.stderr
        records = [json.loads(line) for line in result.stdout.splitlines()]
        self.assertEqual([record["text"] for record in records], texts)
        return [(record["paraphrase_1"], record["paraphrase_2"]) for record in records]

    def changed_translator(self, name="copier", **changes):
        folder = self.folder / "translator"
        shutil.copytree(TRANSLATORS / name, folder, dirs_exist_ok=True)
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps(config | changes))
        return folder


class TranslationTest(AugmentTest):
    def test_each_sentence_goes_through_each_pivot(self):
        texts = [*sentences(20), "  ".join(sentences(200, seed=1))]
        expected = [(text.replace("a", "o"), text.replace("e", "i")) for text in texts]
        for precision in ("auto", "f32"):
            self.assertEqual(self.paraphrases(texts, f"--set=precision={precision}"), expected)
        swapped = self.paraphrases(texts, "--set=pivots=French, German")
        self.assertEqual(swapped, [pair[::-1] for pair in expected])

    def test_what_cannot_be_translated_stays_and_is_counted(self):
        self.assertEqual(
            self.paraphrases(["ba de. 包裹 fa. be fa.\n12", "包裹", "", "42"]),
            [("bo de. 包裹 fa. be fo.\n12", "ba di. 包裹 fa. bi fa.\n12"), *[("", "")] * 3],
        )
        self.assert_noted("4 of 8 round trips left their sentence as it was")

    def test_a_translation_that_never_ends_is_not_used(self):
        endless = self.changed_translator(eos_token_id=24)
        self.assertEqual(self.paraphrases(["ba de."], "--translator", endless), [("", "")])

    def test_a_round_trip_that_strays_is_not_used(self):
        ((every_vowel_changed, none_changed),) = self.paraphrases(["ba da fa ba da fa."])
        self.assertEqual((every_vowel_changed, none_changed[:8]), ("", "ba da fa"))
        self.assert_noted("1 of 2 round trips left their sentence as it was")

    def test_the_source_language_is_in_the_prompt(self):
        settings = ["--set=source_language=French", "--set=pivots=English,English"]
        self.assertEqual(self.paraphrases(["ba de."], *settings), [("ba di.", "ba di.")])

    def test_samples_follow_the_seed_and_not_the_other_texts(self):
        texts, hot = sentences(60), "--set=temperature=2"
        first = self.paraphrases(texts, hot, "--threads=2")
        self.assertEqual(self.paraphrases(texts[:20:-1], hot, "--threads=1"), first[:20:-1])
        self.assertNotEqual(self.paraphrases(texts, hot, "--seed=2"), first)

    def test_unusable_translators_and_settings_are_refused(self):
        command = ["augment", self.write_texts(["ba."]), "-o", "out.jsonl"]
        for changes, phrase in (
            ({"model_type": "marian"}, "'marian' is not supported as a translator"),
            ({"feed_forward_proj": "gated-silu"}, "'gated-silu' is not supported"),
            ({"d_ff": 33}, "no 33 x 32 weights"),
            ({"num_heads": "four"}, "needs 'num_heads'"),
            ({"eos_token_id": 25}, "needs 'eos_token_id'"),
            ({"vocab_size": 9}, "the tokenizer has 23 tokens"),
        ):
            folder = self.changed_translator(**changes)
            self.assert_fails(*command, "--translator", folder, saying=phrase)
        for setting in ("pivots=German", "pivots=a,b,c", "source_language="):
            phrase = setting.split("=")[0] + " must name"
            self.assert_fails(*command, *COPIER, "--set", setting, saying=phrase, status=2)
        self.assertEqual(list(self.folder.glob("out*")), [])

    def test_weights_that_are_not_numbers_are_noticed(self):
        weights = self.changed_translator("random") / "model.safetensors"
        content = weights.read_bytes()
        start = 8 + struct.unpack_from("<Q", content)[0]
        weights.write_bytes(content[:start].ljust(len(content), b"\xff"))
        command = ["augment", self.write_texts(["ba."]), "--translator", weights.parent]
        self.assert_fails(*command, saying="not finite")


class OutputTest(AugmentTest):
    def test_the_reader_gives_back_the_records(self):
        rows = [(text, ["a,b", 'the "c"', ""][i % 3], f"n{i}") for i, text in enumerate(AWKWARD)]
        for name, more in (
            ("out.jsonl", [("=1+1\tba\r\n\x00\x1b", "@x", "+")]),
            ("out.csv", [("two\nlines", "x", "")]),
            ("out.tsv", [("a\ttab", 'e"', "")]),
        ):
            with self.subTest(name):
                data = self.write_csv("in.csv", rows + more, ("body", "queue", "ticket"))
                columns = ["--text=body", "--label=queue", "--id=ticket"]
                self.run_command("augment", data, "-o", name, *columns, *COPIER)
                expected = [(text, label) if label else (text,) for text, label, _ in rows + more]
                self.assertEqual(self.rows(self.read(name), name), expected)
                streamed = self.records(self.read(name), name, "stream", id="id")
                self.assertEqual([row["id"] for row in streamed], [row[2] for row in rows + more])
                self.assertEqual([path.name for path in self.folder.glob(f"{name}*")], [name])

    def test_lists_of_labels_survive(self):
        data = self.write_csv("in.csv", [("ba.", "a,b;c"), ("de.", "a,b"), ("fi.", "")])
        command = ["augment", data, "--multi-label", "--set=label_separator=;", *COPIER]
        rows = self.rows(self.run_command(*command).stdout, "out.jsonl", multi_label="true")
        self.assertEqual(rows, [("ba.", "a,b", "c"), ("de.", "a,b"), ("fi.",)])
        self.assert_fails(*command, "--format=csv", saying=".jsonl", status=2)

    def test_a_table_that_would_alter_a_record_is_refused(self):
        for text, name in (("=1+1", "out.csv"), ("a\x1bb", "out.tsv")):
            command = ["augment", self.write_texts(["ba.", text]), "-o", name, *COPIER]
            self.assert_fails(*command, saying="in.jsonl:2: the text starts", status=2)

    def test_the_input_is_not_overwritten(self):
        data = self.write_texts(["ba."])
        self.assert_fails("augment", data, "-o", data, *COPIER, saying="overwrite", status=2)


class ResumingTest(AugmentTest):
    def setUp(self):
        super().setUp()
        # Three parts; the words that the translator lacks make them quick.
        self.texts = [text + " " + "包" * 30 for text in sentences(1500)]
        self.command = ["augment", self.write_texts(self.texts), "-o", "out.jsonl", *COPIER]
        self.command += ["--set=temperature=2"]
        self.journal = self.folder / "out.jsonl.partial"

    def interrupt(self):
        """Kills a run once its first part is recorded, unless it has finished by then."""
        run = subprocess.Popen([TEXTGRAFT, *self.command, "-q"], cwd=self.folder)
        deadline = time.monotonic() + TIMEOUT
        while run.poll() is None and time.monotonic() < deadline and self.parts_recorded() < 1:
            time.sleep(0.001)
        run.kill()
        run.wait()

    def parts_recorded(self):
        try:
            return self.journal.read_bytes().count(b"\n") - 1
        except FileNotFoundError:
            return 0

    def test_a_killed_run_ends_as_an_unbroken_one(self):
        self.interrupt()
        recorded = self.parts_recorded()
        self.assertEqual("resuming" in self.run_command(*self.command).stderr, recorded > 0)
        self.assertFalse(self.journal.exists())
        self.run_command(*self.command, "-o", "unbroken.jsonl")
        self.assertEqual(self.read("out.jsonl"), self.read("unbroken.jsonl"))

    def test_only_the_same_work_resumes(self):
        self.write("out.jsonl", "earlier")
        self.assert_fails(*self.command, saying="cannot write", preexec_fn=limit_file_size)
        before = self.journal.read_bytes()
        other_weights = ["--translator", TRANSLATORS / "random"]
        for change in (["--seed=2"], ["--set=pivots=French,German"], other_weights):
            self.assert_fails(*self.command, *change, saying="out.jsonl.partial is not from a run")
        self.write_texts([*self.texts[:-1], "ba."])
        self.assert_fails(*self.command, saying="out.jsonl.partial is not from a run")
        self.assertEqual((self.journal.read_bytes(), self.read("out.jsonl")), (before, b"earlier"))
        self.write_texts(self.texts)
        self.run_command(*self.command, "--threads=1")
