"""The machine's matrix peak in each type that it has."""

from ..context import Bench
from ..runners import Command
from ..trial import Trial

ROWS, INPUTS, OUTPUTS = 1024, 768, 3072


def matrix_peak(bench: Bench) -> Trial:
    program = bench.program("matrix_peak")
    return Trial(
        {
            kind: Command(bench, [program, kind, ROWS, INPUTS, OUTPUTS], reported=float)
            for kind in bench.run(program).split()
        },
        operations=2 * ROWS * INPUTS * OUTPUTS,
        note=f"oneDNN's product of {ROWS} x {INPUTS} by {INPUTS} x {OUTPUTS}, weights packed",
    )
