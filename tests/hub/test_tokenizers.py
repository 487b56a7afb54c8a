"""Token ids are those of the `tokenizers` library, on real checkpoints."""

import gzip
import itertools
import json
import tempfile
import unittest
from pathlib import Path

from huggingface_hub import hf_hub_download
from subword_support import NO_LIMIT, ROOT, encode, varied_texts
from tokenizers import AddedToken, Regex, Tokenizer, normalizers, processors


def download(model):
    return Path(hf_hub_download(model, "tokenizer.json"))


def data_set_samples():
    """The first records of each benchmark set, where the sets are at hand."""
    texts = []
    for path in sorted((ROOT.parent / "shared" / "data").glob("*/test.tsv.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            texts += itertools.islice(lines, 50)
    return texts


def xlnet_over_t5():
    """XLNet's stages, as transformers converts them, over T5's vocabulary and character map."""
    t5 = json.loads(download("google-t5/t5-small").read_text(encoding="utf-8"))
    for entry in t5["model"]["vocab"]:
        if entry[0].endswith(",") and entry[0][-2:-1].isdigit():
            entry[1] -= 100
    tokenizer = Tokenizer.from_str(json.dumps(t5))
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.Replace("``", '"'),
            normalizers.Replace("''", '"'),
            normalizers.NFKD(),
            normalizers.StripAccents(),
            tokenizer.normalizer,
            normalizers.Replace(Regex(" {2,}"), " "),
        ]
    )
    tokenizer.add_special_tokens(["<sep>", "<cls>", AddedToken("<mask>", lstrip=True)])
    tokenizer.post_processor = processors.TemplateProcessing(
        single="$A:0 <sep>:0 <cls>:2",
        special_tokens=[(name, tokenizer.token_to_id(name)) for name in ("<sep>", "<cls>")],
    )
    return tokenizer


class SameIds(unittest.TestCase):
    def check(self, path):
        library = Tokenizer.from_file(str(path))
        library.no_padding()
        library.no_truncation()
        added = [token.content for token in library.get_added_tokens_decoder().values()]
        texts = varied_texts(3000, added[:4] + added[-4:]) + data_set_samples()
        lengths = self.compare(library, path, texts, NO_LIMIT, expected_cut=0)
        for limit in (5, 32):
            library.enable_truncation(limit)
            self.compare(library, path, texts, limit, sum(length > limit for length in lengths))

    def compare(self, library, path, texts, limit, expected_cut):
        ours = encode(path, texts, limit, threads=2)
        for text, ids, expected in zip(
            texts, ours.ids, library.encode_batch_fast(texts), strict=True
        ):
            self.assertEqual(ids, expected.ids, f"limit {limit}: {text!a}")
        self.assertEqual(ours.cut, expected_cut)
        self.assertEqual(ours.size, library.get_vocab_size())
        return [len(ids) for ids in ours.ids]

    def test_minilm(self):
        self.check(download("sentence-transformers/all-MiniLM-L6-v2"))

    def test_bert_cased(self):
        self.check(download("google-bert/bert-base-cased"))

    def test_bert_multilingual(self):
        self.check(download("google-bert/bert-base-multilingual-cased"))

    def test_distilbert(self):
        self.check(download("distilbert/distilbert-base-uncased"))

    def test_mpnet(self):
        self.check(download("sentence-transformers/all-mpnet-base-v2"))

    def test_e5(self):
        self.check(download("intfloat/e5-small-v2"))

    def test_roberta(self):
        self.check(download("FacebookAI/roberta-base"))

    def test_xlm_roberta(self):
        self.check(download("FacebookAI/xlm-roberta-base"))

    def test_minilm_multilingual(self):
        self.check(download("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"))

    def test_t5(self):
        self.check(download("google-t5/t5-small"))

    def test_xlnet_stages(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "tokenizer.json"
            xlnet_over_t5().save(str(path))
            self.check(path)
