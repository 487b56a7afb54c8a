"""The targets, and the Markdown that compares the results with them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean, geometric_mean

from .rows import ROWS, is_under
from .rows.linear import COMMAND, MODULE, OURS_ON_TWO
from .trial import OURS, Result, Timing

UNHELD_PEER = "ONNX Runtime"
COLUMNS = ["Row", "textgraft", "Fastest peer", "Its time", "Ratio (spread)", "Memory, MB"]
COLUMNS += ["GOP/s", "Share of peak"]


@dataclass(frozen=True)
class Goal:
    title: str
    rows: str
    peers: tuple[str, ...] = ()  # the fastest of them counts
    ours: str = OURS
    types: tuple[str, ...] = ()  # the highest of their peaks is the limit
    # The targets. 0 sets none.
    mean_ratio: float = 0
    least_ratio: float = 0
    memory_share: float = 0
    seconds: float = 0


FASTTEXT = (MODULE, COMMAND)
GOALS = [
    Goal(
        "Encoder training",
        "training",
        ("PyTorch",),
        types=("f32", "bf16"),
        mean_ratio=2,
        memory_share=0.5,
    ),
    Goal("An XLG-Net epoch", "xlgnet", ("PyTorch",), least_ratio=4),
    Goal(
        "Encoder prediction",
        "prediction",
        (UNHELD_PEER, "OpenVINO"),
        types=("int8",),
        mean_ratio=2,
        least_ratio=1.3,
    ),
    Goal("`fast` training and fastText", "fast-training", FASTTEXT, least_ratio=2),
    Goal("`fast` training and scikit-learn", "fast-training", ("scikit-learn",), least_ratio=1),
    Goal("`fast` prediction, one thread", "fast-prediction", FASTTEXT, least_ratio=2),
    Goal(
        "`fast` prediction, two threads", "fast-prediction", (OURS,), OURS_ON_TWO, least_ratio=1.7
    ),
    Goal("Graph building", "graph", ("scipy.sparse",), least_ratio=5),
    Goal("First answer, `fast`", "start/fast", seconds=0.010),
    Goal("First answer, MiniLM", "start/encoder", seconds=0.150),
]


def on_avx2(goal: Goal) -> Iterator[Goal]:
    """There the target is to lead the peers that can be held to AVX2."""
    if goal.ours != OURS or not goal.peers:
        yield goal
        return
    plain = Goal(goal.title, goal.rows, types=goal.types)
    yield replace(plain, peers=tuple(p for p in goal.peers if p != UNHELD_PEER), least_ratio=1)
    if UNHELD_PEER in goal.peers:
        title = (
            f"{goal.title} and {UNHELD_PEER}, which has no switch for AVX2 and uses the whole CPU"
        )
        yield replace(plain, title=title, peers=(UNHELD_PEER,), types=())


def seconds(timing: Timing) -> float:
    return fmean(timing.seconds)


def duration(timing: Timing) -> str:
    taken = seconds(timing)
    return f"{taken:.2f} s" if taken >= 1 else f"{taken * 1000:.3g} ms"


def fastest_peer(goal: Goal, result: Result) -> str:
    return min(goal.peers, key=lambda peer: seconds(result.timings[peer]))


def sides(goal: Goal, result: Result) -> tuple[Timing, Timing]:
    return result.timings[goal.ours], result.timings[fastest_peer(goal, result)]


def cells(goal: Goal, result: Result, peaks: dict[str, float]) -> dict[str, str]:
    """Where a cell has two figures, textgraft's is first."""
    timings = [result.timings[goal.ours]]
    row = {"Row": result.row + (f" ({result.note})" if result.note else "")}
    row["textgraft"] = duration(timings[0])
    if goal.peers:
        ours, theirs = timings = list(sides(goal, result))
        ratios = [b / a for a, b in zip(ours.seconds, theirs.seconds, strict=True)]
        settings = (f"{name}={value}" for name, value in theirs.settings.items())
        row["Fastest peer"] = "; ".join([fastest_peer(goal, result), *settings])
        row["Its time"] = duration(theirs)
        ratio = seconds(theirs) / seconds(ours)
        row["Ratio (spread)"] = f"**{ratio:.2f}** ({min(ratios):.2f}-{max(ratios):.2f})"
    row["Memory, MB"] = " / ".join(f"{timing.peak_bytes / 1e6:.0f}" for timing in timings)
    if result.operations:
        rates = [result.operations / seconds(timing) for timing in timings]
        row["GOP/s"] = " / ".join(f"{rate / 1e9:.0f}" for rate in rates)
        if limits := [(peaks[kind], kind) for kind in goal.types if kind in peaks]:
            limit, kind = max(limits)
            shares = " / ".join(f"{rate / limit:.0%}" for rate in rates)
            row["Share of peak"] = f"{shares} of {kind}"
    return row


def verdicts(goal: Goal, results: list[Result]) -> Iterator[str]:
    def verdict(figure: str, target: str, met: bool) -> str:
        return f"{figure} (target {target}: {'met' if met else '**missed**'})"

    if not goal.peers:
        slowest = max(seconds(result.timings[goal.ours]) for result in results)
        limit = f"under {goal.seconds * 1000:g} ms"
        yield verdict(f"{slowest * 1000:.1f} ms", limit, slowest < goal.seconds)
        return
    pairs = [sides(goal, result) for result in results]
    ratios = [seconds(theirs) / seconds(ours) for ours, theirs in pairs]
    for name, figure, target in (
        ("Geometric mean", geometric_mean(ratios), goal.mean_ratio),
        ("least ratio", min(ratios), goal.least_ratio),
    ):
        stated = f"{name} {figure:.2f}"
        yield verdict(stated, f"{target:g}", figure >= target) if target else stated
    if goal.memory_share:
        share = max(ours.peak_bytes / theirs.peak_bytes for ours, theirs in pairs)
        figure_text = f"at most {share:.0%} of the peer's memory"
        yield verdict(figure_text, f"{goal.memory_share:.0%}", share <= goal.memory_share)


def section(goal: Goal, results: dict[str, Result], peaks: dict[str, float]) -> str:
    wanted = [row for row in ROWS if is_under(row, goal.rows)]
    measured = [results[row] for row in wanted if row in results]
    if not measured:
        return f"### {goal.title}\n\nNot measured."
    rows = [cells(goal, result, peaks) for result in measured]
    columns = [column for column in COLUMNS if column in rows[0]]
    lines = [columns, ["---"] * len(columns), *([row[c] for c in columns] for row in rows)]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    summary = "; ".join(verdicts(goal, measured))
    if len(measured) < len(wanted):
        summary += f". Only {len(measured)} of {len(wanted)} rows were measured"
    return f"### {goal.title}\n\n{table}\n\n{summary}."


def report(results: dict[str, Result], avx2: bool) -> str:
    parts = [
        "Times are means of interleaved repeats, and a spread is the least and greatest ratio of "
        "a repeat. Of two figures, textgraft's is first. GOP/s counts 6 operations in training, "
        "or 2 in prediction, for each real token and non-embedding parameter."
    ]
    peaks = {}
    if peak := results.get("peak"):
        peaks = {kind: peak.operations / min(t.seconds) for kind, t in peak.timings.items()}
        figures = ", ".join(f"{kind} {rate / 1e9:.0f}" for kind, rate in peaks.items())
        parts.append(f"Matrix peak in GOP/s ({peak.note}): {figures}.")
    goals = [held for goal in GOALS for held in on_avx2(goal)] if avx2 else GOALS
    return "\n\n".join(parts + [section(goal, results, peaks) for goal in goals])
