"""Encoder training by PyTorch, on batches of near-equal length."""

import torch

from ..encoders import ENCODERS
from .torch_encoder import autocast, build, pool, random_texts, updater
from .worker import Options, Pass, Settings, Task, serve


def start(task: Task, settings: Settings) -> Pass:
    encoder = ENCODERS[task["encoder"]]
    model = build(encoder, settings, task.get("layers"))
    head = torch.nn.Linear(model.config.hidden_size, 2)
    update = updater(model, head)

    def step(lengths: list[int]) -> None:
        ids, mask = random_texts(model, lengths)
        inputs = {"attention_mask": mask}
        if encoder.model_type == "xlnet":  # padding goes first, and the class token last
            inputs = {"attention_mask": mask.flip(1), "token_type_ids": torch.zeros_like(ids)}
            inputs["token_type_ids"][:, -1] = 2
        with autocast():
            logits = head(pool(encoder, model(ids, **inputs)[0], mask))
            loss = torch.nn.functional.cross_entropy(logits, torch.arange(len(lengths)) % 2)
        update(loss)

    def run() -> None:
        for lengths in task["batches"]:
            step(lengths)

    return run


def options(task: Task) -> Options:
    sdpa = [] if ENCODERS[task["encoder"]].model_type == "xlnet" else ["sdpa"]
    return {"mode": ["eager", *sdpa, "compiled", "compiled, eager dropout"]}


if __name__ == "__main__":
    serve(start, options)
