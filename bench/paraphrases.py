"""How often a round trip keeps its text's class, as judged by `fast` trained on the other texts.

python bench/paraphrases.py TRAIN.tsv.gz [--texts 150] [--set KEY=VALUE]...
"""

import argparse
import json
import random
import subprocess
import tempfile
from pathlib import Path

from common import TEXTGRAFT
from speed.corpora import Rows, read_rows, write_raw


def run(*words: object) -> str:
    return subprocess.check_output([TEXTGRAFT, *map(str, words), "--quiet"], text=True)


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--texts", type=int, default=150)
    parser.add_argument("--set", action="append", default=[], help="a setting of augment")
    arguments = parser.parse_args()
    rows = read_rows(arguments.data)
    random.Random(0).shuffle(rows)
    sample, rest = rows[: arguments.texts], rows[arguments.texts :]
    with tempfile.TemporaryDirectory() as folder:
        texts, model = Path(folder, "texts.tsv"), Path(folder, "model.tg")

        def show(name: str, judged: Rows) -> None:
            report = json.loads(run("eval", model, write_raw(texts, judged), "--json"))
            print(f"| {name} | {len(judged)} | {report['accuracy']:.0%} |")

        run("train", write_raw(texts, rest), "-o", model)
        output = run("augment", write_raw(texts, sample), *(f"--set={s}" for s in arguments.set))
        records = [json.loads(line) for line in output.splitlines()]
        print("| | Texts | Judged to be of their class |\n|---|---|---|")
        show("originals", sample)
        for column in ("paraphrase_1", "paraphrase_2"):
            changed = (r for r in records if letters(r[column]) not in ("", letters(r["text"])))
            show(f"`{column}`, where it differs", [(r["label"], r[column]) for r in changed])


if __name__ == "__main__":
    main()
