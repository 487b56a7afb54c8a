"""Checks the CUDA back end on a GPU, then times it beside PyTorch; docs/cuda.md has the details.

It needs PyTorch and no network, and fails if a check does. With --device cpu --small it tries
itself out on a machine with no GPU.
"""

import argparse
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..context import ROOT, Bench
from ..rows import is_under
from .checks import list_checks
from .inputs import SHAPES, Inputs
from .timings import HEADING, TARGETS, timed_row

SHOWN_LINES = 30  # of a failed check's log


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.speed.gpu", description=__doc__)
    add = parser.add_argument
    add("--device", choices=["cuda", "cpu"], default="cuda")
    add("--small", action="store_true", help="a tiny encoder and few texts")
    add("--only", nargs="+", default=["*"], help="checks and rows, such as memcheck or xlgnet/mr")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--build", type=Path, default=ROOT / "build")
    return parser.parse_args()


def run_checks(inputs: Inputs, names: list[str]) -> list[str]:
    """Runs them side by side, and returns the names of those that failed."""
    checks, failed = list_checks(inputs), []
    with ThreadPoolExecutor(inputs.bench.threads) as pool:
        outcomes = pool.map(lambda name: checks[name](), names)
        for name, (passed, log) in zip(names, outcomes, strict=True):
            (inputs.bench.work / f"{name}.log").write_text(log)
            print(f"{name}: {'passed' if passed else 'FAILED'}", flush=True)
            if not passed or name == "losses":
                print(*(f"    {line}" for line in log.splitlines()[-SHOWN_LINES:]), sep="\n")
            if not passed:
                failed.append(name)
    return failed


def main() -> None:
    started, arguments = time.perf_counter(), parse_arguments()
    build = arguments.build.resolve()
    work = build / ("gpu-small" if arguments.small else "gpu")
    work.mkdir(exist_ok=True)
    bench = Bench(work, work, build, arguments.threads, avx2=False)
    inputs = Inputs(bench, arguments.device, arguments.small)

    checks, rows = list(list_checks(inputs)), [f"{k}/{name}" for k in TARGETS for name in SHAPES]
    for pattern in arguments.only:
        if not any(is_under(name, pattern) for name in checks + rows):
            sys.exit(f"nothing matches {pattern}; there are {', '.join(checks + rows)}")

    def chosen(names: list[str]) -> list[str]:
        return [name for name in names if any(is_under(name, one) for one in arguments.only)]

    named = "torch.cuda.get_device_name()" if inputs.device == "cuda" else "'the CPU'"
    about = f"import torch; print('PyTorch', torch.__version__, 'on', {named})"
    print(bench.run(sys.executable, "-c", about), flush=True)
    failed = run_checks(inputs, chosen(checks))
    if chosen(rows) and "ops" not in failed:  # the speed of wrong kernels means nothing
        print(f"\n{HEADING}")
        for row in chosen(rows):
            print(timed_row(inputs, *row.split("/")), flush=True)
    print(f"\nThis took {time.perf_counter() - started:.0f} s. The logs are in {work}.")
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
