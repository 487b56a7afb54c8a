"""Times textgraft beside each tuned peer, and prints the results and their targets as Markdown.

  python -m bench.speed DATA_FOLDER --prepare    export, quantise, compile and tune the peers
  python -m bench.speed DATA_FOLDER              measure the rows that have no result yet
  python -m bench.speed DATA_FOLDER --avx2 --rows training 'prediction/*/mr' --again

Run it from the repository's root on an idle machine, after building everything with CMake and
installing bench/requirements.txt. DATA_FOLDER holds mr, r52, ohsumed and 20ng, each with
train.tsv.gz and test.tsv.gz (label, tab, text). The peers' files and tuned settings are kept in the
work folder: delete one to have it made again. Each result is appended to a file as it arrives.
"""

import argparse
import os
import sys
import time
from pathlib import Path

from .context import ROOT, Bench
from .report import report
from .rows import ROWS, is_under
from .trial import Result, append_result, measure, read_results


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench.speed",
        description=__doc__,
        epilog="rows:\n  " + "\n  ".join(ROWS),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("data", type=Path, metavar="DATA_FOLDER")
    add("--rows", nargs="+", default=["*"], help="names, their first parts, or patterns")
    add("--avx2", action="store_true", help="hold textgraft and the peers to AVX2")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--repeats", type=int, default=3)
    add("--build", type=Path, default=ROOT / "build")
    add("--work", type=Path, default=ROOT / "build" / "speed")
    add("--results", type=Path, help="by default, results.jsonl in the work folder")
    action = parser.add_mutually_exclusive_group().add_argument
    action("--prepare", action="store_true", help="fill the work folder, and measure nothing")
    action("--again", action="store_true", help="measure rows that have a result too")
    action("--report", action="store_true", help="only print the results so far")
    arguments = parser.parse_args()
    for pattern in arguments.rows:
        if not any(is_under(row, pattern) for row in ROWS):
            parser.error(f"no row matches {pattern}; --help lists them")
    if min(arguments.threads, arguments.repeats) < 1:
        parser.error("--threads and --repeats must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    folders = (path.resolve() for path in (arguments.data, arguments.work, arguments.build))
    data, work, build = folders
    bench = Bench(data, work, build, arguments.threads, arguments.avx2)
    work.mkdir(parents=True, exist_ok=True)
    path = arguments.results or work / "results.jsonl"
    rows = [row for row in ROWS if any(is_under(row, pattern) for pattern in arguments.rows)]
    if arguments.prepare:
        for row in rows:
            ROWS[row](bench)
        return
    done = {} if arguments.again else read_results(path, bench.setup)
    for row in [] if arguments.report else (row for row in rows if row not in done):
        started = time.perf_counter()
        trial = ROWS[row](bench)
        timings = measure(trial, arguments.repeats)
        append_result(path, Result(bench.setup, row, timings, trial.operations, trial.note))
        print(f"measured {row} in {time.perf_counter() - started:.0f} s", file=sys.stderr)
    print(f"## {bench.setup}\n\n{report(read_results(path, bench.setup), bench.avx2)}")


if __name__ == "__main__":
    try:
        main()
    except FileNotFoundError as error:
        sys.exit(f"{error.filename} is missing; --help says what the benchmark needs")
