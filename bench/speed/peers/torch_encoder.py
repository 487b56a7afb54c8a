"""What the PyTorch peers share: an encoder on random weights, autocast, and the update."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch

from ..encoders import Encoder
from .worker import Settings, seconds


def build(encoder: Encoder, settings: Settings, layers: int | None = None) -> Any:
    """Layers are compiled one by one, so that they share one graph, for any length of text."""
    from transformers import AutoModel

    config = encoder.config()
    config.num_hidden_layers = layers or config.num_hidden_layers
    xlnet = encoder.model_type == "xlnet"
    extra = {} if xlnet else {"add_pooling_layer": False}
    attention = "sdpa" if settings["mode"] == "sdpa" else "eager"
    make: Any = AutoModel.from_config  # untyped
    model = make(config, attn_implementation=attention, **extra).train()
    if settings["mode"].startswith("compiled"):
        options = {"fallback_random": settings["mode"] == "compiled, eager dropout"}
        for layer in model.layer if xlnet else model.encoder.layer:
            layer.compile(dynamic=True, options=options)
    return model


def random_texts(model: Any, lengths: list[int]) -> tuple[Any, Any]:
    """Token ids and their mask, both [texts, longest]."""
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    return torch.randint(model.config.vocab_size, mask.shape), mask.long()


def pool(encoder: Encoder, states: Any, mask: Any) -> Any:
    if encoder.pooling == "mean":
        return (states * mask.unsqueeze(2)).sum(1) / mask.sum(1, keepdim=True)
    return states[:, -1 if encoder.model_type == "xlnet" else 0]


@cache
def bf16_is_faster() -> bool:
    def product_seconds(dtype: Any) -> float:
        square = torch.ones(512, 512, dtype=dtype)
        return min(seconds(partial(torch.mm, square, square)) for _ in range(10))

    return product_seconds(torch.bfloat16) < product_seconds(torch.float32)


def autocast(device: str = "cpu") -> Any:
    return torch.autocast(device, torch.bfloat16, enabled=device != "cpu" or bf16_is_faster())


def updater(*modules: Any) -> Callable[[Any], None]:
    """A function that takes a loss through the backward pass, clipping and fused AdamW."""
    parameters = [parameter for module in modules for parameter in module.parameters()]
    optimiser = torch.optim.AdamW(parameters, 2e-5, fused=True)

    def update(loss: Any) -> None:
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1, foreach=True)
        optimiser.step()
        optimiser.zero_grad()

    return update
