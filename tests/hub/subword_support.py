"""Awkward texts for tokenizers, and a way to run textgraft's tokenizer on them."""

import json
import os
import random
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TEXTGRAFT_BUILD", ROOT / "build"))
NO_LIMIT = 2**64 - 1

SENTENCES = [
    "The parcel hasn't arrived, and I'd like my $49.99 back; they're saying it's 1,000 km away!",
    "We'll reset the PASSWORD for user_42@example.com (see ``Settings'' > Sign-in) by 10:30.",
    "Le café où Zoë déjeune à Noël coûte très cher, n'est-ce pas ? Œuvre, ÉCOLE, naïveté.",
    "Die Straße nach Köln ist GROẞ. İstanbul'da ılık bir gün. Tiếng Việt rất đẹp. Ångström ǅ",
    "ΟΔΥΣΣΕΥΣ ταξίδεψε πολύ. Мой заказ ещё не пришёл, ПОМОГИТЕ. שָׁלוֹם עוֹלָם",
    "我的订单还没有到，请帮我查一下。 荷物がまだ届きません。 ガギグ ﾊﾟｿｺﾝ ＡＢＣ１２３ 𠮷野家",
    "주문한 물건이 아직 안 왔어요 \u1112\u1161\u11ab\u1100\u1173\u11af ㅎㅏㄴ",
    "لَمْ يَصِلْ طَلَبِي بَعْدُ ﷺ ٣٤٥ \u0600١ พัสดุของฉันยังไม่มาถึง น้ำ मेरा पार्सल नहीं पहुँचा क़्षि",
    "👩\u200d👩\u200d👧 👍🏽 ❤\ufe0f 🇫🇷🇯🇵 1\ufe0f\u20e3 ™\ufe0f 🏳\ufe0f\u200d🌈 😀😀😀",
    "ﬁne ½ x² Ⅷ ㎏ ① ⓐ … — “quoted” ‘so’ ´ ¨ ª\u0301 e\u0301 a\u0323\u0302 a\u0302\u0323 𝐁𝐨𝐥𝐝",
    "\0 \x01 \x1b[0m \x7f \x9f \xad \u200b \u200e \u2060 \ufeff \ufffd \ue000 \u180e ▁ ▁▁a ##ing",
]
SEPARATORS = [" "] * 24 + [""] * 4 + ["  ", "   ", "\r\n", " \n ", "\n\n"]
SEPARATORS += list("\t\n\r\x0b\x0c\x1c\x85\xa0\u2003\u2028\u3000")
# Blocks whose characters have had the same properties since Unicode 8.
BLOCKS = [
    (0x0000, 0x007F),
    (0x0080, 0x024F),
    (0x0300, 0x036F),
    (0x0370, 0x052F),
    (0x0620, 0x06FF),
    (0x0900, 0x097F),
    (0x0E01, 0x0E5B),
    (0x1100, 0x11FF),
    (0x1E00, 0x1FFF),
    (0x2000, 0x218F),
    (0x3000, 0x30FF),
    (0x4E00, 0x9FA5),
    (0xAC00, 0xD7A3),
    (0xFB00, 0xFDC7),
    (0xFE00, 0xFFEF),
    (0x1F300, 0x1F64F),
]
WORDS = [word for sentence in SENTENCES for word in sentence.split(" ")]


def random_word(rng: random.Random, special_tokens: list[str]) -> str:
    kind = rng.random()
    if kind < 0.06:
        return rng.choice(special_tokens)
    if kind < 0.12:  # repeats make segmentations that tie
        return rng.choice([*"0a.-=!*x_ ", "ha", "00,", "é", "哈"]) * rng.choice(
            [*range(2, 20), 101]
        )
    if kind < 0.35:
        blocks = rng.choices(BLOCKS, k=2)
        return "".join(chr(rng.randint(*rng.choice(blocks))) for _ in range(rng.randint(1, 6)))
    return rng.choice(WORDS)


def varied_texts(count: int, special_tokens: list[str], longest: int = 120) -> list[str]:
    """The fixed sentences, then `count` seeded texts of up to `longest` words."""
    rng = random.Random(1)
    texts = ["", " ", *SENTENCES]
    for _ in range(count):
        length = rng.randint(1, rng.choice([3, longest // 4, longest]))
        parts = [rng.choice(["", "", *SEPARATORS[-20:]])]
        for _ in range(length):
            parts += [random_word(rng, special_tokens), rng.choice(SEPARATORS)]
        texts.append("".join(parts))
    return texts


@dataclass
class Encoded:
    ids: list[list[int]]
    size: int
    cut: int
    open_seconds: float
    encode_seconds: float


def encode(tokenizer: Path, texts: list[str], limit: int = NO_LIMIT, threads: int = 1) -> Encoded:
    program = BUILD / "tests" / "subword_ids"
    with tempfile.NamedTemporaryFile() as file:
        file.write(b"".join(text.encode() + b"\xff" for text in texts))
        file.flush()
        command = [str(program), str(tokenizer), file.name, str(limit), str(threads)]
        summary, *lines = subprocess.check_output(command, text=True).splitlines()
    return Encoded([list(map(int, line.split())) for line in lines], **json.loads(summary))
