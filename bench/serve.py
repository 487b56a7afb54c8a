"""Loads `textgraft serve` with wrk on loopback, beside fastText behind FastAPI.

python bench/serve.py DATA_FOLDER [--set banking77] [--seconds 5] [--connections 256] [--shared]

Each request holds one of the test texts, and the connections stay open. wrk has one thread, on a
CPU of its own or, with --shared, on the server's. A server has a thread or process for each of its
CPUs. uvicorn runs with uvloop and httptools and logs no requests; fastText has its quickest
setting, words without pairs.
The rate is the best round's. Memory is resident, after a second of warming up and after all rounds.
"""

import argparse
import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import fasttext
from common import TEXTGRAFT, run
from speed.corpora import read_rows, write_cleaned

HERE = Path(__file__).resolve().parent
ROUNDS = 3
START_SECONDS = 5  # for all of uvicorn's workers to be accepting


def resident_megabytes(process: int) -> float:
    """Its children's included."""
    folder = Path(f"/proc/{process}")
    (kilobytes,) = re.findall(r"VmRSS:\s*(\d+)", (folder / "status").read_text())
    children = (folder / f"task/{process}/children").read_text().split()
    return int(kilobytes) / 1000 + sum(resident_megabytes(int(child)) for child in children)


@contextlib.contextmanager
def serving(command: list[str | Path], cpus: list[int]) -> Iterator[tuple[int, int]]:
    """The server's process and port."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cpus))]
    with subprocess.Popen([*pinned, *command, f"--port={port}"], cwd=HERE) as server:
        try:
            time.sleep(START_SECONDS)
            if server.poll() is not None:
                sys.exit(f"{command[0]} did not start")
            yield server.pid, port
        finally:
            server.terminate()


def load(port: int, bodies: Path, connections: int, seconds: int) -> dict[str, float]:
    flags = ["-t1", f"-c{connections}", f"-d{seconds}s", "-s", HERE / "serve.lua"]
    output, _ = run("wrk", *flags, f"http://127.0.0.1:{port}", "--", bodies)
    figures: dict[str, float] = json.loads(output.splitlines()[-1])
    return figures


def measure(process: int, port: int, bodies: Path, connections: int, seconds: int) -> str:
    load(port, bodies, connections, 1)
    before = resident_megabytes(process)
    loads = [load(port, bodies, connections, seconds) for _ in range(ROUNDS)]
    after = resident_megabytes(process)
    best = max(loads, key=lambda each: each["requests"] / each["seconds"])
    errors, requests = (sum(each[key] for each in loads) for key in ("errors", "requests"))
    return (
        f"{best['requests'] / best['seconds']:,.0f} | {best['p99_ms']:.1f} | "
        f"{errors} of {requests:,} | {before:.1f}, then {after:.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", default="banking77")
    parser.add_argument("--seconds", type=int, default=5)
    parser.add_argument("--connections", type=int, default=256)
    parser.add_argument("--shared", action="store_true")
    options = parser.parse_args()
    train, test = (options.data / options.set / f"{part}.tsv.gz" for part in ("train", "test"))
    with tempfile.TemporaryDirectory() as folder:
        model, bodies = Path(folder, "model.tg"), Path(folder, "bodies.jsonl")
        bodies.write_text("".join(json.dumps({"texts": [b]}) + "\n" for _, b in read_rows(test)))
        run(TEXTGRAFT, "train", train, "-o", model)
        cleaned = write_cleaned(Path(folder, "train.txt"), read_rows(train))
        os.environ["PEER_MODEL"] = f"{folder}/peer.bin"
        peer = fasttext.train_supervised(str(cleaned), thread=12, verbose=0)
        peer.save_model(os.environ["PEER_MODEL"])

        cpus = sorted(os.sched_getaffinity(0))
        if not options.shared:
            os.sched_setaffinity(0, [cpus.pop()])  # which wrk inherits
        uvicorn = "-m uvicorn serve_peer:app --loop=uvloop --http=httptools --log-level=warning"
        workers = f"--workers={len(cpus)}"
        servers: dict[str, list[str | Path]] = {
            "textgraft": [TEXTGRAFT, "serve", model, "--quiet"],
            "fastText, FastAPI": [sys.executable, *uvicorn.split(), "--no-access-log", workers],
        }
        print("| Server | Requests a second | 99th percentile, ms | Errors | Memory, MB |")
        print("|---" * 5 + "|")
        for name, command in servers.items():
            with serving(command, cpus) as (process, port):
                cells = measure(process, port, bodies, options.connections, options.seconds)
            print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
