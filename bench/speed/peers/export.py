"""Writes a classifier in the forms that ONNX Runtime and OpenVINO load.

python -m bench.speed.peers.export ENCODER CALIBRATION.tsv.gz FOLDER
"""

import sys
from pathlib import Path
from typing import Any

import nncf
import onnx
import openvino
import torch
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from transformers import AutoModel

from ..corpora import read_rows
from ..encoders import ENCODERS, Encoder, token_ids
from .batching import INPUTS, Batch, pad
from .torch_encoder import pool

CALIBRATION_TEXTS = 32


def export_plain(encoder: Encoder, example: Batch, path: Path) -> None:
    """The checkpoint under a two-class head, in f32."""
    model = AutoModel.from_pretrained(
        encoder.checkpoint, attn_implementation="eager", add_pooling_layer=False
    )
    model.head = torch.nn.Linear(model.config.hidden_size, 2)
    encode = model.forward

    def classify(ids: Any, mask: Any, types: Any) -> Any:
        return model.head(pool(encoder, encode(ids, mask, types)[0], mask)).softmax(-1)

    model.forward = classify
    torch.onnx.export(
        model.eval(),
        tuple(torch.from_numpy(example[name]) for name in INPUTS),
        path,
        input_names=INPUTS,
        dynamic_axes={name: {0: "texts", 1: "tokens"} for name in INPUTS},
        opset_version=17,
        dynamo=False,  # ONNX Runtime's fusions match the tracer's graphs
    )


def export_onnx_runtime(config: Any, plain: Path, path: Path) -> None:
    fused = optimize_model(str(plain), "bert", config.num_attention_heads, config.hidden_size)
    quantize_dynamic(fused.model, path, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})
    nodes = [node.op_type for node in onnx.load(path).graph.node]
    for kind, each in {"QAttention": 1, "BiasGelu": 1, "SkipLayerNormalization": 2}.items():
        if nodes.count(kind) < each * config.num_hidden_layers:
            sys.exit(f"ONNX Runtime fused only {nodes.count(kind)} {kind} nodes")


def export_openvino(plain: Path, calibration: list[Batch], folder: Path) -> None:
    model = openvino.convert_model(plain)
    openvino.save_model(model, folder / "float.xml")
    quantized = nncf.quantize(
        model,
        nncf.Dataset(calibration),
        model_type=nncf.ModelType.TRANSFORMER,
        subset_size=len(calibration),
    )
    openvino.save_model(quantized, folder / "int8.xml", compress_to_fp16=False)


def main() -> None:
    encoder, folder = ENCODERS[sys.argv[1]], Path(sys.argv[3])
    texts = token_ids([text for _, text in read_rows(Path(sys.argv[2]))[:CALIBRATION_TEXTS]])
    plain = folder / "f32.onnx"
    folder.mkdir(exist_ok=True)
    export_plain(encoder, pad(texts), plain)
    export_onnx_runtime(encoder.config(), plain, folder / "int8.onnx")
    export_openvino(plain, [pad([ids]) for ids in texts], folder)
    plain.unlink()


if __name__ == "__main__":
    main()
