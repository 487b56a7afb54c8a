"""Greedy translations are those of transformers, token for token, on real checkpoints."""

import json
import subprocess
import unittest

from subword_support import BUILD
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

LIMIT = 40
PROMPTS = [
    "translate English to German: The parcel still hasn't arrived, and tracking says nothing.",
    "translate English to French: I was charged twice; please refund $49.99.",
    "translate German to English: Die Größe stimmt nicht.",
    "translate English to French: ok",
    # Distances past the last bucket of relative positions.
    "translate English to German: " + "Serum cholesterol fell by 18% in 240 patients. " * 14,
]


class TranslatorTest(unittest.TestCase):
    def test_greedy_output(self):
        for name in ("google/flan-t5-base", "google-t5/t5-small"):
            with self.subTest(name):
                printed = subprocess.run(
                    [BUILD / "tests" / "translate_ids", name, "f32", "0", "2"],
                    input=json.dumps([(prompt, LIMIT) for prompt in PROMPTS]),
                    stdout=subprocess.PIPE,
                    text=True,
                    check=True,
                ).stdout
                tokenizer = AutoTokenizer.from_pretrained(name)
                inputs = tokenizer(PROMPTS, padding=True, return_tensors="pt")
                model = AutoModelForSeq2SeqLM.from_pretrained(name)
                rows = model.generate(**inputs, do_sample=False, max_new_tokens=LIMIT).tolist()
                ids = [row[1 : [*row, 1].index(1)] for row in rows]
                texts = [text.strip() for text in tokenizer.backend_tokenizer.decode_batch(ids)]
                ours = json.loads(printed)
                self.assertEqual((ours["ids"], ours["texts"]), (ids, texts))
