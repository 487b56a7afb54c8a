"""The timed rows. Each is one pass over a whole data set."""

import math
from statistics import fmean

from ..encoders import BATCH
from ..rows.training import MIX_PERIOD, spread_batches
from ..runners import Worker, peer
from ..trial import OURS, Trial, measure
from .inputs import SHAPES, Inputs

PEER = "PyTorch"
PEER_STEPS = 4 * MIX_PERIOD  # scaled to an epoch
PREDICTION_TOKENS = 16384  # in a batch of the peer's, as in one of ours
REPEATS = 3
TARGETS = {"training": 2, "xlgnet": 4, "prediction": 0}  # on an H100 or H200; 0 sets none
HEADING = f"| Row | {OURS} | {PEER} | Ratio (spread) | Target |\n|---|---|---|---|---|"


def settings_of(inputs: Inputs, method: str) -> dict[str, object]:
    settings = {"method": method, "encoder": inputs.encoder(), "device": inputs.device}
    settings |= {"precision": "bf16", "max_windows": 1, "probe_epochs": 0, "valid_share": 0}
    return settings | {"mix_share": 1 / MIX_PERIOD if method == "xlgnet" else 0}


def make_trial(inputs: Inputs, kind: str, name: str) -> Trial:
    bench, data, lengths = inputs.bench, inputs.data(name), inputs.lengths(name)
    steps = math.ceil(len(lengths) / BATCH)
    task = {"kind": kind, "device": inputs.device, "encoder": str(inputs.encoder())}
    settings = settings_of(inputs, "xlgnet" if kind == "xlgnet" else "encoder")
    more: dict[str, object] = {"lengths": lengths, "classes": SHAPES[name].classes}
    ours: list[object]
    if kind == "prediction":
        flags = [f"--set={key}={value}" for key, value in (settings | {"epochs": 1}).items()]
        model = bench.model(f"encoder-{name}", inputs.data(name, BATCH), *flags)
        ours = [bench.program("predict_texts"), model, data, len(lengths), bench.threads]
        ours.append(inputs.device)
        more["batch_tokens"] = PREDICTION_TOKENS
    else:
        ours = [bench.program("training_steps"), data, steps, "epochs", 1000]
        ours += ["threads", bench.threads, *(word for pair in settings.items() for word in pair)]
        more["batches"] = spread_batches(lengths, PEER_STEPS)
    if kind == "xlgnet":
        graph = bench.work / f"{name}.graph"
        bench.run(bench.program("graph_entries"), data, graph)
        more |= {"graph": str(graph), "mix_period": MIX_PERIOD}
    return Trial(
        {OURS: Worker(bench, ours), PEER: peer(bench, "torch_gpu", task | more, {})},
        scales={} if kind == "prediction" else {PEER: steps / PEER_STEPS},
    )


def timed_row(inputs: Inputs, kind: str, name: str) -> str:
    timings = measure(make_trial(inputs, kind, name), REPEATS)
    ours, theirs = timings[OURS].seconds, timings[PEER].seconds
    ratio, ratios = fmean(theirs) / fmean(ours), [b / a for a, b in zip(ours, theirs, strict=True)]
    target = TARGETS[kind] if inputs.device == "cuda" and not inputs.small else 0
    verdict = f"{target}: {'met' if ratio >= target else '**missed**'}" if target else ""
    return (
        f"| {kind}/{name} | {fmean(ours):.3g} s | {fmean(theirs):.3g} s "
        f"| **{ratio:.2f}** ({min(ratios):.2f}-{max(ratios):.2f}) | {verdict} |"
    )
