"""The checks of correctness. Each returns whether it passed, and what it has to say."""

import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..context import ROOT
from .inputs import Inputs

Outcome = tuple[bool, str]

MOST_SECONDS = 240  # for one command
STEPS = 10
LOSS_TOLERANCES = {"f32": 0.002, "bf16": 0.05}
OUR_KERNELS = ["--kernel-name", "kns=tg_"]  # each takes a tg_ type, so its mangled name has this
SANITIZERS = {"memcheck": [], "racecheck": OUR_KERNELS, "synccheck": OUR_KERNELS}


def run(inputs: Inputs, *command: object, folder: Path = ROOT) -> Outcome:
    bench = inputs.bench
    try:
        result = subprocess.run(
            [str(word) for word in command],
            cwd=folder,
            env=bench.environment | {"TEXTGRAFT_BUILD": str(bench.build), "TEXTGRAFT_GPU": "real"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=MOST_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, str(error)
    return result.returncode == 0, result.stdout


def ten_losses(inputs: Inputs) -> Outcome:
    """XLG-Net at full size, with dropout and DoubleMix. One batch is an epoch, which has a note."""
    bench, data = inputs.bench, inputs.data("mr", 8)
    train = [bench.textgraft, "train", data, "--valid", data, "-o", bench.work / "losses.tg"]
    train += ["--method", "xlgnet", "--encoder", inputs.encoder(), "--epochs", STEPS]
    train += [f"--set={one}" for one in ("patience=0", "mix_share=0.5", "graph_step=whole")]
    expected: list[float] = []
    lines, passed = [], True
    for device, precision in [("cpu", "f32")] + [(inputs.device, p) for p in LOSS_TOLERANCES]:
        ended, notes = run(inputs, *train, "--device", device, f"--set=precision={precision}")
        losses = [float(loss) for loss in re.findall(r": loss ([\d.]+);", notes)]
        if not ended or len(losses) != STEPS:
            return False, notes
        expected = expected or losses
        gap = max(abs(a - b) for a, b in zip(losses, expected, strict=True))
        passed &= gap <= LOSS_TOLERANCES[precision]
        lines.append(f"{device} in {precision}: {losses}, at most {gap:.4f} from the first")
    return passed, "\n".join(lines)


def list_checks(inputs: Inputs) -> dict[str, Callable[[], Outcome]]:
    program, device = inputs.bench.program, inputs.device
    ops = [program("test_ops"), device]
    cases = ROOT / "tests" / "fixtures" / "networks"
    checks: dict[str, Callable[[], Outcome]] = {
        "ops": partial(run, inputs, *ops),
        "networks": partial(run, inputs, program("test_networks"), device, cases),
        "losses": partial(ten_losses, inputs),
    }
    if device == "cuda":
        tests = [sys.executable, "-B", "-m", "unittest", "test_cuda"]
        checks["command"] = partial(run, inputs, *tests, folder=ROOT / "tests" / "command")
        beside_nvcc = Path(shutil.which("nvcc") or "").resolve().parent / "compute-sanitizer"
        sanitizer = [shutil.which("compute-sanitizer") or beside_nvcc, "--error-exitcode", 1]
        sanitizer += ["--target-processes", "all", "--report-api-errors", "no"]
        for tool, flags in SANITIZERS.items():
            checks[tool] = partial(run, inputs, *sanitizer, "--tool", tool, *flags, *ops)
    return checks
