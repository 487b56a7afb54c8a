"""XLNet with fused attention, which transformers' lacks, on random weights.

python -m bench.speed.peers.torch_xlnet FOLDER    writes weights that suit its config.json
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.nn.functional import dropout, gelu, scaled_dot_product_attention

SPREAD, DROPOUT, EPSILON = 0.02, 0.1, 1e-12


class Layer(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, width: int, heads: int, inner: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(width, 3 * width, bias=False)
        self.distance = nn.Linear(width, width, bias=False)
        # Content, position and segment biases; then the same segment's vector, and another's.
        self.biases = nn.Parameter(SPREAD * torch.randn(5, heads, 1, width // heads))
        self.projection = nn.Linear(width, width, bias=False)
        self.up, self.down = nn.Linear(width, inner), nn.Linear(inner, width)
        self.attention_norm, self.output_norm = (nn.LayerNorm(width, EPSILON) for _ in range(2))

    def forward(self, h: Any, sinusoids: Any, other_segment: Any, padding: Any) -> Any:
        n, rate = h.shape[1], DROPOUT * self.training
        q, k, v = self.qkv(h).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        biases, scale = self.biases.to(q.dtype), q.shape[3] ** -0.5
        distances = self.distance(sinusoids).unflatten(1, (self.heads, -1)).permute(1, 2, 0)
        by_distance = (q + biases[1]) @ (distances * scale)  # query i's key j is at n - 1 - i + j
        shifted = by_distance.flatten(2)[..., n - 1 : -1].unflatten(2, (n, 2 * n - 1))[..., :n]
        by_segment = (q + biases[2]) @ (biases[3:, :, 0].permute(1, 2, 0) * scale)
        added = torch.addcmul(shifted + padding, by_segment.diff(), other_segment)
        attended = scaled_dot_product_attention(q + biases[0], k, v, added, rate)
        h = self.attention_norm(
            h + dropout(self.projection(attended.transpose(1, 2).flatten(2)), rate)
        )
        return self.output_norm(h + dropout(self.down(dropout(gelu(self.up(h)), rate)), rate))

    def checkpoint(self) -> dict[str, Any]:
        """The weights as transformers names and shapes them."""
        squares = (*self.qkv.weight.T.chunk(3, 1), self.distance.weight.T, self.projection.weight)
        named = {
            f"rel_attn.{name}": square.unflatten(1, (self.heads, -1))
            for name, square in zip("qkvro", squares, strict=True)
        }
        named |= {f"rel_attn.r_{name}_bias": self.biases[i, :, 0] for i, name in enumerate("wrs")}
        named["rel_attn.seg_embed"] = self.biases[3:, :, 0]
        for name, module in (
            ("rel_attn.layer_norm", self.attention_norm),
            ("ff.layer_1", self.up),
            ("ff.layer_2", self.down),
            ("ff.layer_norm", self.output_norm),
        ):
            named |= module.state_dict(prefix=f"{name}.")
        return named


class XLNet(nn.Module):  # type: ignore[misc, unused-ignore]
    """Padding goes first, and the class token last."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        config = json.loads((folder / "config.json").read_text())
        self.width: int = config["d_model"]
        self.tokens = nn.Embedding(config["vocab_size"], self.width)
        shape = (self.width, config["n_head"], config["d_inner"])
        self.layers = nn.ModuleList(Layer(*shape) for _ in range(config["n_layer"]))
        nn.init.normal_(self.tokens.weight, std=SPREAD)

    def embed(self, ids: Any) -> Any:
        return dropout(self.tokens(ids), DROPOUT, self.training)

    def through(self, layers: slice, h: Any, mask: Any) -> Any:
        n, half, device = h.shape[1], self.width // 2, h.device
        kind = torch.bfloat16 if torch.is_autocast_enabled(device.type) else h.dtype
        frequencies = 10000 ** (torch.arange(half, device=device) / -half)
        angles = torch.arange(n - 1, -n - 1, -1, device=device)[:, None] * frequencies
        sinusoids = dropout(torch.cat([angles.sin(), angles.cos()], 1), DROPOUT, self.training)
        last = torch.arange(n, device=device) == n - 1
        shared = (sinusoids, last[:, None] != last, ~mask[:, None, None] * -1e30)
        shared_parts = [part.to(kind) for part in shared]
        for layer in list(self.layers)[layers]:
            h = layer(h, *shared_parts)
        return h

    def forward(self, ids: Any, mask: Any) -> Any:
        states = self.through(slice(None), self.embed(ids), mask)
        return dropout(states[:, -1], DROPOUT, self.training)

    def checkpoint(self) -> dict[str, Any]:
        named = {"word_embedding.weight": self.tokens.weight}
        for index, layer in enumerate(self.layers):
            assert isinstance(layer, Layer)
            named |= {f"layer.{index}.{name}": value for name, value in layer.checkpoint().items()}
        return {name: value.detach().contiguous() for name, value in named.items()}


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.save(XLNet(Path(sys.argv[1])).checkpoint(), Path(sys.argv[1]) / "pytorch_model.bin")
