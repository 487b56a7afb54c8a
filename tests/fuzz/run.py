"""Runs the fuzzers in turn, on one core, for a number of inputs or of CPU seconds each.

A corpus folder keeps what each has learnt, the inputs that failed, and the CPU time spent so far.
To see a failure again, pass its file to BUILD/tests/fuzz/fuzz_NAME in an empty folder.
"""

import argparse
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from seeds import SEEDS

# No input is large, so one that needs this much memory has found a fault.
LIMITS = ["-malloc_limit_mb=512", "-rss_limit_mb=4096"]
ENVIRONMENT = {"OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1", "UBSAN_OPTIONS": "print_stacktrace=1"}


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def plant(name, corpus):
    """Returns the size of the longest seed."""
    corpus.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(SEEDS[name]):
        (corpus / f"seed-{index}").write_bytes(seed)
    return max(map(len, SEEDS[name]))


def run_fuzzer(name, corpus, options):
    longest = plant(name, corpus)
    command = [options.build.resolve() / "tests" / "fuzz" / f"fuzz_{name}", corpus, *LIMITS]
    command += [f"-max_len={2 * longest + 2048}", f"-artifact_prefix={corpus}-", "-close_fd_mask=3"]
    command += ["-report_slow_units=1200"]
    if options.runs:
        command += [f"-runs={options.runs}", "-seed=1"]

    def limit_time():
        if options.seconds:
            resource.setrlimit(resource.RLIMIT_CPU, (options.seconds, options.seconds + 30))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(
            command,
            cwd=folder,
            env=os.environ | ENVIRONMENT,
            preexec_fn=limit_time,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            errors="replace",
            check=False,
        )


def fuzz(name, folder, options):
    """Whether the fuzzer found nothing."""
    before = cpu_seconds()
    result = run_fuzzer(name, folder / name, options)
    clock = folder / f"{name}.seconds"
    total = cpu_seconds() - before + (float(clock.read_text()) if clock.exists() else 0)
    clock.write_text(f"{total:.1f}\n")
    progress = re.findall(r"^#(\d+)\s.* cov: (\d+)", result.stderr, re.MULTILINE)
    inputs, edges = progress[-1] if progress else (0, 0)
    print(f"{name}: at least {inputs} inputs, {edges} edges; {total:.0f} CPU s in all", flush=True)
    clean = result.returncode in (0, -signal.SIGXCPU)
    if not clean:
        print(re.sub(r"^(#\d|\tNEW_FUNC).*\n", "", result.stderr, flags=re.MULTILINE), flush=True)
    return clean


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="built with TEXTGRAFT_SANITIZE=fuzzer-no-link,...")
    parser.add_argument("names", nargs="*", default=list(SEEDS), help=", ".join(SEEDS))
    parser.add_argument("--corpus", type=Path, required=True)
    length = parser.add_mutually_exclusive_group(required=True)
    length.add_argument("--seconds", type=int, help="of CPU time")
    length.add_argument("--runs", type=int, help="with a fixed seed")
    options = parser.parse_intermixed_args()
    clean = [fuzz(name, options.corpus.resolve(), options) for name in options.names]
    sys.exit(not all(clean))


if __name__ == "__main__":
    main()
