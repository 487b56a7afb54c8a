"""Files and the download cache, exchanged with the Python libraries that define them."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download, scan_cache_dir
from safetensors import safe_open
from safetensors.torch import load_file

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TEXTGRAFT_BUILD", ROOT / "build"))
MODEL = "sentence-transformers/all-MiniLM-L6-v2"
FILES = ["config.json", "tokenizer.json", "1_Pooling/config.json", "model.safetensors"]


def show_checkpoint(*arguments, **variables):
    command = [BUILD / "tests/show_checkpoint", *arguments]
    result = subprocess.run(command, env={**os.environ, **variables}, capture_output=True)
    if result.returncode:
        raise AssertionError(result.stderr.decode())
    return json.loads(result.stdout)


class StoreTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def assert_same_tensors(self, found, tensors):
        expected = {
            name: [list(tensor.shape), zlib.crc32(tensor.contiguous().numpy())]
            for name, tensor in tensors.items()
        }
        self.assertEqual({name: facts[1:] for name, facts in found["arrays"].items()}, expected)

    def test_huggingface_hub_reads_what_textgraft_downloaded(self):
        found = show_checkpoint(MODEL, HF_HUB_CACHE=str(self.folder))
        self.assertTrue(found["mean_pooling"])
        path = hf_hub_download(MODEL, FILES[-1], cache_dir=self.folder, local_files_only=True)
        self.assert_same_tensors(found, load_file(path))
        cache = scan_cache_dir(self.folder)
        self.assertEqual([(repo.repo_id, repo.nb_files) for repo in cache.repos], [(MODEL, 4)])
        self.assertEqual(cache.warnings, [])

    def test_textgraft_reads_what_huggingface_hub_downloaded(self):
        paths = [hf_hub_download(MODEL, file, cache_dir=self.folder) for file in FILES]
        found = show_checkpoint(MODEL, HF_HUB_CACHE=str(self.folder), HF_HUB_OFFLINE="1")
        self.assert_same_tensors(found, load_file(paths[-1]))

    def test_real_weights_in_both_pytorch_containers(self):
        for file in FILES[:2]:
            shutil.copy(hf_hub_download(MODEL, file), self.folder)
        tensors = load_file(hf_hub_download(MODEL, FILES[-1]))
        for name, tensor in tensors.items():
            if name.endswith("dense.weight"):  # as conversions from TensorFlow leave them
                tensors[name] = tensor.t().contiguous().t()
        for as_zip in (False, True):
            path = self.folder / "pytorch_model.bin"
            torch.save(tensors, path, _use_new_zipfile_serialization=as_zip)
            self.assert_same_tensors(show_checkpoint(self.folder), tensors)

    def test_safetensors_opens_a_model_file(self):
        model = self.folder / "tickets.tg"
        command = [BUILD / "textgraft", "train", ROOT / "examples/tickets.csv", "-o", model]
        subprocess.run(command, check=True, capture_output=True)
        with safe_open(model, "pt") as file:
            self.assertEqual(file.metadata()["format"], "textgraft")
        self.assertGreater(sum(tensor.numel() for tensor in load_file(model).values()), 1000)
