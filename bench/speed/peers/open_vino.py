"""Prediction by OpenVINO: in floating point, or in int8 as NNCF quantised it."""

from functools import cache
from typing import Any

import openvino

from .batching import Batch, Runtime, batch_options, prediction_pass
from .worker import Options, Pass, Settings, Task, serve


def one_at_a_time(model: Any) -> Runtime:
    request = model.create_infer_request()
    return lambda batches: [request.infer(batch, share_inputs=True)[0] for batch in batches]


def concurrently(model: Any) -> Runtime:
    queue = openvino.AsyncInferQueue(model)
    results: dict[int, Any] = {}

    def keep(request: Any, index: int) -> None:
        results[index] = request.get_output_tensor().data.copy()

    def runtime(batches: list[Batch]) -> list[Any]:
        for index, batch in enumerate(batches):
            queue.start_async(batch, index)
        queue.wait_all()
        return [results.pop(index) for index in range(len(batches))]

    queue.set_callback(keep)
    return runtime


@cache
def load(folder: str, threads: int, weights: str, arithmetic: str, streams: bool) -> Runtime:
    config = {
        "PERFORMANCE_HINT": "THROUGHPUT" if streams else "LATENCY",
        "NUM_STREAMS": str(threads if streams else 1),
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": arithmetic,
    }
    model = openvino.Core().compile_model(f"{folder}/{weights}.xml", "CPU", config)
    return concurrently(model) if streams else one_at_a_time(model)


def start(task: Task, settings: Settings) -> Pass:
    choices = (settings[name] for name in ("weights", "arithmetic", "streams"))
    return prediction_pass(load(task["folder"], task["threads"], *choices), task, settings)


def options(task: Task) -> Options:
    """`arithmetic` is that of whatever is not int8."""
    capabilities = openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    bf16 = ["bf16"] if "BF16" in capabilities and not task["avx2"] else []
    return {"weights": ["int8", "float"], "arithmetic": [*bf16, "f32"]} | batch_options(task)


if __name__ == "__main__":
    serve(start, options)
