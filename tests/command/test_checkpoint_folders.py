"""Checkpoints in a folder: each container read right, and bad ones refused."""

import io
import json
import os
import pickle
import struct
import zipfile

from checkpoint_support import ARRAYS, LEGACY, SAFETENSORS, SMALL_FILES, ZIP, CheckpointTest

BIN = "pytorch_model.bin"


def zipped(entries, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, data in entries.items():
            archive.writestr(f"any folder/{name}", data)
    return buffer.getvalue()


def tensor_opcodes(offset, shape, strides):
    """A view of the float storage "0", as torch.save pickles one."""

    def plain(value):
        return pickle.dumps(value, 2)[2:-1]

    return (
        b"ctorch._utils\n_rebuild_tensor_v2\n("
        b"(U\x07storagectorch\nFloatStorage\nU\x010U\x03cpuK\x04tQ"
        + plain(offset)
        + plain(shape)
        + plain(strides)
        + b"\x89}tR"
    )


def one_view(offset, shape, strides):
    state_dict = b"\x80\x02}U\x01w" + tensor_opcodes(offset, shape, strides) + b"s."
    return zipped({"data.pkl": state_dict, "data/0": bytes(16)})


def safetensors(header, data):
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


class FolderTest(CheckpointTest):
    def model(self, files):
        """Writes these files, beside a config and a tokenizer, and returns the folder's name."""
        (self.folder / "model/1_Pooling").mkdir(parents=True, exist_ok=True)
        for name, data in {**SMALL_FILES, **files}.items():
            self.write(f"model/{name}", data)
        return "model"

    def test_safetensors_is_read_and_preferred(self):
        found = self.load(self.model({"model.safetensors": SAFETENSORS, BIN: b"unread"}))
        self.assertEqual(found["arrays"], ARRAYS)
        self.assertEqual(found["config"], {"model_type": "bert"})
        self.assertEqual(found["tokenizer_bytes"], len(SMALL_FILES["tokenizer.json"]))
        self.assertFalse(found["mean_pooling"])

    def test_both_pytorch_containers_honour_strides_and_shared_storages(self):
        for data in (LEGACY, ZIP):
            self.assertEqual(self.load(self.model({BIN: data}))["arrays"], ARRAYS)

    def test_a_compressed_zip_is_read(self):
        with zipfile.ZipFile(io.BytesIO(ZIP)) as old:
            entries = {name.split("/", 1)[1]: old.read(name) for name in old.namelist()}
        model = self.model({BIN: zipped(entries, zipfile.ZIP_DEFLATED)})
        self.assertEqual(self.load(model)["arrays"], ARRAYS)

    def test_an_ordered_dict_from_python_2_is_read(self):
        pair = b"](U\x01w" + tensor_opcodes(0, (4,), (1,)) + b"e"
        state_dict = b"\x80\x02ccollections\nOrderedDict\n]" + pair + b"a\x85R."
        model = self.model({BIN: zipped({"data.pkl": state_dict, "data/0": bytes(16)})})
        self.assertEqual(self.load(model)["arrays"]["w"][:2], ["F32", [4]])

    def test_pooling(self):
        for settings, mean in [
            ({"pooling_mode_mean_tokens": True}, True),
            ({"pooling_mode_mean_tokens": False, "pooling_mode_cls_token": True}, False),
            ({"pooling_mode": "mean"}, True),
            ({"pooling_mode": "cls"}, False),
        ]:
            model = self.model({BIN: ZIP, "1_Pooling/config.json": json.dumps(settings)})
            self.assertEqual(self.load(model)["mean_pooling"], mean, settings)

    def test_a_pickle_that_calls_anything_else_is_refused_and_not_run(self):
        class MakesFolder:
            def __reduce__(self):
                return os.mkdir, (str(marker),)

        marker = self.folder / "executed"
        state_dict = pickle.dumps({"w": MakesFolder()}, 2)
        for data in (zipped({"data.pkl": state_dict}), LEGACY[:15] + state_dict):
            self.assert_refused(self.model({BIN: data}), saying="uses posix.mkdir")
        self.assertFalse(marker.exists())

    def test_bad_pytorch_files(self):
        weights = SAFETENSORS[-200:-192]  # bytes that every container holds
        self.assertIn(weights, ZIP)
        for data, saying in [
            (b"", "not a PyTorch checkpoint"),
            (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
            (LEGACY[:-1], "truncated"),
            (LEGACY[:400], "truncated"),
            (ZIP[:-30], "truncated"),
            (ZIP.replace(weights, bytes(8)), "fails its checksum"),
            (zipped({"other": b""}), "no entry data.pkl"),
            (zipped({"byteorder": b"big"}), "big-endian"),
            (zipped({"data.pkl": pickle.dumps({"epoch": 3}, 2)}), '"epoch" is not a tensor'),
            (zipped({"data.pkl": pickle.dumps([], 2)}), "no state dict"),
            (zipped({"data.pkl": pickle.dumps({}, 4)}), "protocol 4"),
            (zipped({"data.pkl": b"Nr\xff\xff\xff\xff."}), "millions of objects"),
            (zipped({"data.pkl": bytes(4 << 20)}, zipfile.ZIP_DEFLATED), "far larger"),
            (one_view(1, (4,), (1,)), "outside its storage"),
            (one_view(0, (2, 2), (3, 1)), "outside its storage"),
            (one_view(0, (5,), (1 << 62,)), "outside its storage"),
            (one_view(3, (4,), (-1,)), "impossible shape"),
            (one_view(0, (1 << 40, 1 << 40), (0, 0)), "impossible shape"),
            (one_view(0, (1 << 30,), (0,)), "far larger"),
            (one_view(0, (1,) * 5, (1,) * 5), "more than 4 dimensions"),
        ]:
            with self.subTest(saying):
                self.assert_refused(self.model({BIN: data}), saying=f"model/{BIN}.*{saying}")

    def test_bad_safetensors_files(self):
        good = {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}
        for header, saying in [
            ({"w": {**good, "shape": [3]}}, "disagree"),
            ({"w": {**good, "shape": [-2]}}, "disagree"),
            ({"w": {**good, "shape": [(1 << 62) + 2]}}, "disagree"),
            ({"w": {**good, "data_offsets": [-8, 0]}}, "disagree"),
            ({"w": {**good, "data_offsets": [4, 12]}}, "truncated"),
            ({"w": {**good, "dtype": "F8_E4M3"}}, "not supported"),
            ({"w": good, "v": good}, "overlap"),
            ({"w": 1}, "lacks a type"),
            ({}, "8 bytes belong to no array"),
        ]:
            with self.subTest(header):
                model = self.model({"model.safetensors": safetensors(header, bytes(8))})
                self.assert_refused(model, saying=saying)

    def test_missing_and_malformed_files_are_named(self):
        self.assert_refused("./nowhere", saying="neither a folder nor a hub id")
        self.assert_refused(self.write("file", ""), saying="neither a folder nor a hub id")
        self.assert_refused(".", saying="has no config.json")
        self.assert_refused(self.model({}), saying=f"has no model.safetensors or {BIN}")
        self.assert_refused(self.model({"config.json": "{\n,}"}), saying="model/config.json:2:")
        self.assert_refused(self.model({"config.json": "[]"}), saying="must hold a JSON object")
