"""Text vectors are those of transformers, on real checkpoints."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from subword_support import BUILD
from test_tokenizers import xlnet_over_t5
from tokenizers import Tokenizer
from transformers import AutoModel, XLNetConfig, XLNetLMHeadModel, XLNetModel

MAX_TOKENS = 256
TEXTS = [
    "The parcel still hasn't arrived, and tracking says nothing.",
    "Où est ma facture ? Größe: 12,5 cm",
    "包裹还没有到 😡👍🏽",
    "",
    "ok",
    "A charming, if overlong, portrait of small-town life. " * 7,
    "Serum cholesterol fell by 18% in 240 treated patients. " * 25
    + "No harm was seen in any arm. " * 30,
]


def our_vectors(encoder, precision):
    printed = subprocess.run(
        [BUILD / "tests" / "encoder_vectors", encoder, precision],
        input=json.dumps(TEXTS),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    return torch.tensor([[float(x) for x in line.split()] for line in printed.splitlines()])


def windows(encoding):
    """The positions of each window: an even share of the text, inside its special tokens."""
    added = [i for i, owner in enumerate(encoding.sequence_ids) if owner is None]
    body = [i for i, owner in enumerate(encoding.sequence_ids) if owner is not None]
    count = max(1, -(-len(body) // (MAX_TOKENS - len(added))))
    for k in range(count):
        yield sorted(added + body[len(body) * k // count : len(body) * (k + 1) // count])


@torch.no_grad()
def their_vector(model, encoding, pool):
    vectors, memory = [], {}
    for positions in windows(encoding):
        inputs = {"input_ids": torch.tensor([encoding.ids])[:, positions]}
        if isinstance(model, XLNetModel):
            types = torch.tensor([encoding.type_ids])[:, positions]
            inputs |= {"token_type_ids": types, "use_mems": True, **memory}
        output = model.eval()(**inputs)
        if isinstance(model, XLNetModel):
            memory = {"mems": [layer[-len(positions) :] for layer in output.mems]}
        vectors.append(pool(output.last_hidden_state[0]))
    return torch.stack(vectors).mean(0)


def their_vectors(model, tokenizer, pool):
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return torch.stack([their_vector(model, e, pool) for e in tokenizer.encode_batch(TEXTS)])


def first(states):
    return states[0]


def mean(states):
    return states.mean(0)


class EncoderTest(unittest.TestCase):
    def check(self, encoder, expected, int8_error=0.08):
        exact, rounded, in_bytes = (
            (our_vectors(encoder, precision) - expected).norm(dim=1) / expected.norm(dim=1)
            for precision in ("f32", "bf16", "int8")
        )
        self.assertLess(exact.max().item(), 1e-4)
        self.assertLess(rounded.median().item(), 0.02)
        # BERT magnifies rounding on the empty text: PyTorch in bf16 misses it by 8%.
        self.assertLess(rounded.max().item(), 0.15)
        self.assertLess(in_bytes.median().item(), int8_error)

    def test_pretrained(self):
        for name, pool in (
            ("sentence-transformers/all-MiniLM-L6-v2", mean),
            ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", mean),
            ("intfloat/e5-small-v2", mean),
            ("distilbert/distilbert-base-uncased", first),
            ("google-bert/bert-base-uncased", first),
            ("FacebookAI/roberta-base", first),
            ("FacebookAI/xlm-roberta-base", first),
        ):
            with self.subTest(name):
                tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
                self.check(name, their_vectors(AutoModel.from_pretrained(name), tokenizer, pool))

    def test_pretrained_mpnet(self):
        name = "sentence-transformers/all-mpnet-base-v2"
        tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
        self.check(name, their_vectors(AutoModel.from_pretrained(name), tokenizer, mean), 0.12)

    def test_full_size_xlnet_in_the_stock_format(self):
        """Random weights at base size, with a tied language-model head, in the legacy container."""
        torch.manual_seed(0)
        tokenizer = xlnet_over_t5()
        config = XLNetConfig(
            vocab_size=tokenizer.get_vocab_size(), d_model=768, n_layer=12, n_head=12, d_inner=3072
        )
        model = XLNetLMHeadModel(config)
        for name, parameter in model.named_parameters():
            if "rel_attn.r_" in name or "seg_embed" in name:
                torch.nn.init.normal_(parameter, 0, 0.5)  # large enough for every term to matter
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            config.to_json_file(folder / "config.json")
            tokenizer.save(str(folder / "tokenizer.json"))
            torch.save(
                model.state_dict(),
                folder / "pytorch_model.bin",
                _use_new_zipfile_serialization=False,
            )
            self.check(folder, their_vectors(model.transformer, tokenizer, lambda s: s[-1]))
