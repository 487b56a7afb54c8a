"""The inputs from which each fuzzer starts."""

import gzip
import json
from pathlib import Path

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"

TABLE = 'id,text,label\n1,"Late, again",shipping\n2,"A ""quote""\nand more",Billing\n3,Hi,billing\n'
RECORDS = [
    "csv\n" + TABLE,
    "csv&id=id&text=2&label=label\n" + TABLE + TABLE,
    "txt\n\ufeffsep=;\r\nExport\r\n\r\n;subject;body;team\r\n0;Hi;Late;3.0\r\n1;Oh;a;b;3\r\n",
    'tsv&header=no&quoting=none\na\t5" disk\nb\t"Great" app\na\tthird\n',
    "psv&skip_lines=1&separator=|&missing_labels=NA&keep_case=true\n#\ntext|label\ra|NA\rb|US\r",
    "csv&multi_label=true\ntext,labels\na,\"['x', 'y']\"\nb,[2 14]\nc,\"{x,y}\"\nd,x;y\n",
    "csv&paraphrases=p,q&label_separator=+&multi_label=true\ntext,p,q,label\na,b,c,x+y\n",
    'jsonl\n{"text": "caf\\u00e9 \\ud83d\\ude00\\n", "label": 1.5e1, "more": {"a": [null]}}\n',
    'json&multi_label=true\n{"body": "a", "team": ["x", 2, true]}\n{"team": null, "body": "b"}\n',
    "txt&multi_label=true\n__label__a __label__b some text\nmore __label__c\n",
    "txt&input_format=lines\nOne line, of text\n\nAnother\n",
]
OTHER_RECORDS = [
    b"csv.gz\n" + gzip.compress(TABLE.encode(), mtime=0),
    b"csv&encoding=utf-16\n" + TABLE.encode("utf-16"),
    b"csv&encoding=windows-1252\ntext,label\ncaf\xe9,\x80\n",
]
REQUESTS = [
    '{"texts": ["parcel refund", "", "\\u0000 é"], "top_k": 2}',
    '{"text": "ba de parcel, 包裹!", "class": "first"}',
    "https://a.example:8080",
    "[::1]:8080",
]
JOURNAL = """{"textgraft augment":"0000000000000000"}
{"first":0,"trips":2,"failures":0,"paraphrases":["a","b"]}
{"first":1,"trips":6,"failures":1,"paraphrases":["c","","d","e"]}
"""
ARGUMENTS = [
    "six--- a.csv -o m --time 1.5m --text a --text=b --multi-label --set mix_layers=0,6,12",
    "abc a.csv --set=pivots=German,French --set cost=.5e1 --seed 7 --set stop_words=no",
    "predict m --top-k 3 --format=csv -q -- -",
    "serve m --port 80 --max-body 4096 --allow-host a,b --threads 2",
]
CHECKPOINT_ARRAYS = {
    "xlgnet": {"position": 40, "seconds": 8, "curve": 48, "stale_steps": 8, "bank": 64},
    "best": {"headway": 176, "position": 40, "logits0": 64, "known0": 16},
}


def files(*patterns):
    return [path.read_bytes() for pattern in patterns for path in sorted(FIXTURES.glob(pattern))]


def encoded(texts):
    return [text.encode() for text in texts]


SEEDS = {
    "records": encoded(RECORDS) + OTHER_RECORDS,
    "text": encoded(json.loads((FIXTURES / "tokenizers" / "texts.json").read_bytes())),
    "tokenizer": [
        *(data for data in files("tokenizers/*.json") if b'"normalizer"' in data),
        *files("networks/bert/tokenizer.json", "translators/copier/tokenizer.json"),
    ],
    "config": files("networks/*/config.json", "translators/copier/config.json"),
    "safetensors": files("checkpoints/model.safetensors", "models/*/tfidf.tg"),
    "pytorch": files("checkpoints/*.bin"),
    "model": files("models/*/*.tg"),
    "checkpoint": [
        f"{method}\n{name}\n".encode() + bytes(size)
        for method, arrays in CHECKPOINT_ARRAYS.items()
        for name, size in arrays.items()
    ],
    "request": encoded(REQUESTS),
    "journal": encoded([JOURNAL]),
    "arguments": encoded(line.replace(" ", "\n") for line in ARGUMENTS),
}
