"""Checkpoints named by a hub id: downloads and the cache, against a mock of the hub."""

import shutil
import tempfile
from pathlib import Path

from checkpoint_support import ARRAYS, LEGACY, SAFETENSORS, SMALL_FILES, CheckpointTest
from mock_hub import MODEL, MockHub, etag
from support import TIMEOUT, limit_file_size

WEIGHTS = "model.safetensors"
POOLING = "1_Pooling/config.json"
FILES = {**SMALL_FILES, WEIGHTS: SAFETENSORS, POOLING: b'{"pooling_mode_mean_tokens": true}'}
REPOSITORY = "models--acme--tiny"


class HubTest(CheckpointTest):
    def setUp(self):
        super().setUp()
        self.hub = MockHub(FILES)
        self.addCleanup(self.hub.close)
        self.environment = {"HOME": str(self.folder), "HF_ENDPOINT": self.hub.url() + "/"}
        self.cache = self.folder / ".cache/huggingface/hub" / REPOSITORY
        self.blob = self.cache / "blobs" / etag(WEIGHTS, SAFETENSORS)
        self.partial = self.blob.with_suffix(".incomplete")

    def assert_loads(self, **variables):
        self.assertEqual(self.load(MODEL, **variables)["arrays"], ARRAYS)

    def leave_partial(self, data):
        self.partial.parent.mkdir(parents=True)
        self.partial.write_bytes(data)


class CacheTest(HubTest):
    def test_files_land_in_the_standard_layout(self):
        found = self.load(MODEL)
        self.assertEqual((found["arrays"], found["mean_pooling"]), (ARRAYS, True))
        size = len(SAFETENSORS)
        self.assertEqual(self.messages.splitlines()[-1], f"downloading {WEIGHTS}: {size}/{size}")
        self.assertEqual((self.cache / "refs/main").read_text(), self.hub.main)
        for file, data in FILES.items():
            link = self.cache / "snapshots" / self.hub.main / file
            self.assertFalse(link.readlink().is_absolute())
            self.assertTrue(link.samefile(self.cache / "blobs" / etag(file, data)))
            self.assertEqual(link.read_bytes(), data)

    def test_opening_fetches_only_the_config(self):
        self.load(MODEL, "config")
        self.assertEqual({each.file for each in self.hub.requests}, {"config.json"})

    def test_a_second_run_only_asks_for_the_newest_commit(self):
        self.hub.commit({**SMALL_FILES, "pytorch_model.bin": LEGACY})
        self.assert_loads()
        self.assertTrue((self.cache / ".no_exist" / self.hub.main / WEIGHTS).exists())
        self.hub.requests.clear()
        self.assert_loads()
        asked = {(each.method, each.file) for each in self.hub.requests}
        self.assertEqual(asked, {("HEAD", "config.json")})

    def test_a_new_commit_is_followed_and_reuses_unchanged_blobs(self):
        self.assert_loads()
        self.hub.commit({**FILES, "config.json": b'{"new": 1}'})
        self.assertEqual(self.load(MODEL)["config"], {"new": 1})
        self.assertEqual((self.cache / "refs/main").read_text(), self.hub.main)
        self.assertEqual(self.hub.weight_ranges(), [None])

    def test_all_files_come_from_one_commit(self):
        self.hub.after_request = lambda: self.hub.commit({**FILES, WEIGHTS: b"newer"})
        self.assert_loads()

    def test_a_deleted_blob_is_fetched_again(self):
        self.assert_loads()
        self.blob.unlink()
        self.assert_loads()
        self.assertTrue(self.blob.exists())

    def test_variables_move_the_cache(self):
        variables = {}
        for name, value, cache in [
            ("XDG_CACHE_HOME", "xdg", "xdg/huggingface/hub"),
            ("HF_HOME", "~/home", "home/hub"),
            ("HF_HUB_CACHE", "direct", "direct"),
        ]:
            variables[name] = value  # each overrides those before it
            self.load(MODEL, "config", **variables)
            self.assertTrue((self.folder / cache / REPOSITORY / "refs/main").exists(), name)

    def test_offline_mode_sends_nothing(self):
        self.assert_refused(MODEL, saying="not in the download cache.*OFFLINE", HF_HUB_OFFLINE="1")
        self.assertEqual(self.hub.requests, [])
        self.assert_loads()
        self.hub.requests.clear()
        self.assert_loads(HF_HUB_OFFLINE="True")
        self.assertEqual(self.hub.requests, [])

    def test_the_cache_serves_when_the_hub_is_down(self):
        self.hub.outage = "hang up"
        self.assert_refused(MODEL, saying="out of reach")
        self.hub.outage = None
        self.assert_loads()
        self.hub.outage = 503
        self.assert_loads()
        self.assertIn("using the cached copy of acme/tiny: the hub answers HTTP 503", self.messages)

    def test_unknown_pooling_is_reported_offline(self):
        self.assert_loads()
        shutil.rmtree(self.cache / "snapshots" / self.hub.main / "1_Pooling")
        self.assert_loads(HF_HUB_OFFLINE="1")
        self.assertIn("no pooling settings", self.messages)

    def test_two_processes_share_one_download(self):
        self.hub.faults = ["stall"]
        first = self.start(MODEL)
        self.assertTrue(self.hub.stalled.wait(TIMEOUT))
        second = self.start(MODEL)
        self.assertIn("waiting for another process", second.stderr.readline())
        self.hub.release.set()
        self.assertEqual(self.finish(first), self.finish(second))
        self.assertEqual(self.hub.weight_ranges(), [None])


class TransferTest(HubTest):
    def test_cut_connections_resume(self):
        self.hub.faults = ["cut", "cut", 503, "cut"]
        self.assert_loads()
        starts = [None, "bytes=500-", "bytes=1000-", "bytes=1000-", "bytes=1500-"]
        self.assertEqual(self.hub.weight_ranges(), starts)

    def test_a_failed_download_resumes_in_the_next_run(self):
        self.hub.faults = ["cut", 500, 500, 500]
        self.assert_refused(MODEL, saying=f"downloading {WEIGHTS} failed.*500.*run again")
        self.assertFalse(self.blob.exists())
        self.assert_loads()
        self.assertEqual(self.hub.weight_ranges()[-1], "bytes=500-")
        self.assertFalse(self.partial.exists())

    def test_a_full_disk_stops_a_download_that_then_resumes(self):
        process = self.start(MODEL, preexec_fn=limit_file_size)
        self.finish(process, status=1)
        self.assertRegex(self.messages, "error: cannot write .*incomplete: File too large")
        self.assertFalse(self.blob.exists())
        self.assert_loads()
        self.assertEqual(self.hub.weight_ranges(), [None, "bytes=1024-"])

    def test_an_unwritable_cache_is_named(self):
        self.write(".cache", "a file")
        self.assert_refused(MODEL, saying=r"\.cache")

    def test_endless_redirects_are_given_up(self):
        self.hub.faults = ["loop"] * 100
        self.assert_refused(MODEL, saying=f"downloading {WEIGHTS} failed.*redirects")
        self.assertFalse(self.blob.exists())

    def test_a_stalled_download_is_dropped_and_resumed(self):
        self.hub.faults = ["cut", "stall"]
        self.assert_loads(HF_HUB_DOWNLOAD_TIMEOUT="1")
        self.assertEqual(self.hub.weight_ranges(), [None, "bytes=500-", "bytes=1000-"])

    def test_an_unusable_libcurl_is_named(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "libcurl.so.4").touch()
            self.assert_refused(MODEL, saying="downloading needs libcurl", LD_LIBRARY_PATH=folder)

    def test_the_monitor_can_cancel(self):
        self.assert_refused(MODEL, "cancel", saying="cancelled")
        self.assertFalse(self.blob.exists())

    def test_a_server_without_ranges_starts_again(self):
        self.leave_partial(SAFETENSORS[:100])
        self.hub.ranges = False
        self.assert_loads()
        self.assertEqual(self.hub.weight_ranges(), ["bytes=100-", None])

    def test_a_whole_leftover_is_kept(self):
        self.leave_partial(SAFETENSORS)
        self.assert_loads()
        self.assertEqual(self.hub.weight_ranges(), [f"bytes={len(SAFETENSORS)}-"])

    def test_a_bad_leftover_is_replaced(self):
        self.leave_partial(b"junk")
        self.assert_loads()
        self.assertEqual(self.hub.weight_ranges(), ["bytes=4-", None])

    def test_wrong_bytes_never_enter_the_cache(self):
        self.hub.faults = ["corrupt"]
        self.assert_refused(MODEL, saying=f"{WEIGHTS} of acme/tiny arrived damaged")
        self.assertFalse(self.blob.exists() or self.partial.exists())

    def test_small_files_are_verified_too(self):
        self.hub.headers = {"ETag": f'"{"a" * 40}"'}
        self.assert_refused(MODEL, saying="config.json of acme/tiny arrived damaged")


class AnswerTest(HubTest):
    def test_mirrors_that_neither_redirect_nor_explain(self):
        self.hub.redirects = False
        self.hub.commit({**SMALL_FILES, "pytorch_model.bin": LEGACY})
        for self.hub.absent_status in (403, 404):
            self.assert_loads()
        self.assertFalse((self.cache / ".no_exist").exists())

    def test_unknown_models_and_missing_files(self):
        self.assert_refused("acme/other", saying="acme/other is not a folder.*401.*check the name")
        self.hub.commit(SMALL_FILES)
        self.assert_refused(MODEL, saying="has no model.safetensors or pytorch_model.bin")
        self.hub.commit({})
        self.assert_refused(MODEL, saying="has no config.json")

    def test_malformed_ids_are_not_sent(self):
        for name in ("a/b/c", "a/../b", "a/b?c", "a--b", "a/", "/a", "a b", ""):
            self.assert_refused(name, saying="neither a folder nor a hub id")
        self.assertEqual(self.hub.requests, [])

    def test_headers_cannot_name_a_path(self):
        for header in ("ETag", "X-Repo-Commit"):
            self.hub.headers = {header: "../../elsewhere".ljust(40, "a")}
            self.assert_refused(MODEL, saying="no commit or checksum")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_the_token_goes_to_the_hub_alone(self):
        self.hub.token = "hf_example"
        self.assert_refused(MODEL, saying="401.*HF_TOKEN")
        self.hub.faults = ["cut"]
        self.assert_loads(HF_TOKEN="hf_example")
        stored = [each.authorization for each in self.hub.requests if each.server == "storage"]
        self.assertEqual(stored, [None, None])

    def test_the_token_file_is_read_unless_a_variable_overrides_it(self):
        self.hub.token = "hf_example"
        self.write("token", "hf_example\n")
        self.assert_refused(MODEL, saying="401", HF_HOME=".", HF_TOKEN="hf_wrong")
        self.assert_refused(MODEL, saying="401", HF_HOME=".", HF_HUB_DISABLE_IMPLICIT_TOKEN="1")
        self.assert_loads(HF_HOME=".")
