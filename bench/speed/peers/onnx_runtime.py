"""Prediction by ONNX Runtime: dynamic int8, with attention, GELU and layer norm fused."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import onnxruntime

from .batching import Batch, Runtime, batch_options, prediction_pass
from .worker import Pass, Settings, Task, serve


@cache
def load(folder: str, threads: int, streams: bool) -> Runtime:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1 if streams else threads
    session = onnxruntime.InferenceSession(f"{folder}/int8.onnx", options)
    run = partial(session.run, None)
    pool = ThreadPoolExecutor(threads)

    def runtime(batches: list[Batch]) -> list[Any]:
        outputs = pool.map(run, batches) if streams else map(run, batches)
        return [probabilities for (probabilities,) in outputs]

    return runtime


def start(task: Task, settings: Settings) -> Pass:
    runtime = load(task["folder"], task["threads"], settings["streams"])
    return prediction_pass(runtime, task, settings)


if __name__ == "__main__":
    serve(start, batch_options)
