"""`serve`: the same answers as the command, limits, refusals, batching and draining."""

import http.client
import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

from neural_support import NeuralTest, rows
from serve_support import ServeTest
from support import TEXTGRAFT, TIMEOUT, TOPICS, topic_rows

TEXTS = ["refund my invoice", "late\nparcel \0 “東京” 🙂", "", "zzqx"]
BODY = json.dumps({"texts": TEXTS[:1]}).encode()


def head(length, *more):
    lines = ["POST /predict HTTP/1.1", "Host: localhost", f"Content-Length: {length}", *more]
    return "\r\n".join([*lines, "", ""]).encode()


def response_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response


class Answers(ServeTest):
    def test_predictions_are_those_of_the_command(self):
        singles = topic_rows(90)
        pairs = [("late parcel refund invoice", "shipping,billing")] * 9
        for data, flags in ((singles, []), (singles + pairs, ["--multi-label"])):
            model, texts = self.train(data, *flags), [*TEXTS, pairs[0][0]]
            self.serve(model)
            for top_k in (None, 2, 99):
                body = {"texts": texts} | ({"top_k": top_k} if top_k else {})
                expected = self.predict(model, texts, *(["--top-k", top_k] if top_k else []))
                self.assertEqual(self.ask_json("/predict", body), {"predictions": expected})
        self.assertEqual(self.ask_json("/predict", {"texts": []}), {"predictions": []})

    def test_explanations_are_those_of_the_command(self):
        model = self.train()
        self.serve(model)
        printed = self.run_command("explain", model, "--json", "--class=account", stdin=TEXTS[0])
        reply = self.ask_json("/explain", {"text": TEXTS[0], "class": "account"})
        self.assertEqual(reply | {"text": TEXTS[0]}, json.loads(printed.stdout))

    def test_options_as_typed_clients_write_them(self):
        self.serve(self.train())
        for path, plain, spelt in [
            ("/predict", {"texts": TEXTS}, {"top_k": None}),
            ("/predict", {"texts": TEXTS, "top_k": 2}, {"top_k": 2.0}),
            ("/predict", {"texts": TEXTS, "top_k": 3}, {"top_k": 1e300}),
            ("/explain", {"text": TEXTS[0]}, {"class": None}),
        ]:
            self.assertEqual(self.ask_json(path, plain | spelt), self.ask_json(path, plain))

    def test_health_metrics_and_the_page(self):
        odd = 'say "a\\b"'
        self.serve(self.train(topic_rows(90, topics={odd: TOPICS["billing"], "late": "parcel"})))
        health = {"status": "ok", "method": "fast", "classes": 2, "multi_label": False}
        self.assertEqual(self.ask_json("/health"), health)
        self.assertEqual(self.ask("/health", method="HEAD").text, "")
        self.ask("/predict", {"texts": TEXTS})
        self.ask("/predict", "{", status=400)
        expected = {
            'textgraft_responses_total{code="200"}': 3,
            'textgraft_responses_total{code="400"}': 1,
            "textgraft_texts_total": 4,
            r'textgraft_answers_total{label="say \"a\\b\""}': 1,
            'textgraft_abstentions_total{reason="empty"}': 1,
            'textgraft_predict_duration_seconds_bucket{le="+Inf"}': 1,
        }
        self.assertLessEqual(expected.items(), self.metrics().items())
        page = self.ask("/")
        self.assertIn("<title>textgraft", page.text)
        self.assertIn("default-src 'none'", page.headers["Content-Security-Policy"])
        self.assertNotIn("unsafe", page.headers["Content-Security-Policy"])

    def test_128_requests_that_arrive_at_one_moment_are_all_answered(self):
        self.serve(self.train(), "--threads", 1, "--idle-timeout", 100_000)
        connections = [self.open_socket() for _ in range(128)]
        self.ask("/health")  # by now it has accepted them all
        self.server.send_signal(signal.SIGSTOP)
        os.waitpid(self.server.pid, os.WUNTRACED)
        for connection in connections:
            connection.sendall(head(len(BODY)) + BODY)
        self.server.send_signal(signal.SIGCONT)
        self.assertEqual({response_on(connection).status for connection in connections}, {200})

    def test_texts_are_not_logged(self):
        self.serve(self.train())
        self.ask("/predict?secret", {"texts": ["secret"]})
        self.ask("/explain", '{"text": secret}', status=400)
        self.assertNotIn("secret", self.ask("/metrics").text)
        self.server.terminate()
        self.assertNotIn("secret", "".join(self.server.communicate(timeout=TIMEOUT)))

    def test_other_commands_do_not_load_the_server_library(self):
        self.assertNotIn("microhttpd", subprocess.check_output(["ldd", TEXTGRAFT], text=True))


class Refusals(ServeTest):
    def test_bad_requests_get_json_and_a_4xx(self):
        self.serve(self.train())
        for path, body, status, saying in [
            ("/predict", "", 400, "not JSON"),
            ("/predict", '{"texts": ["a"', 400, "line 1, column 14"),
            ("/predict", b'{"texts": ["\xff"]}', 400, "UTF-8"),
            ("/predict", "[" * 100_000, 400, "not JSON"),
            ("/predict", '["a"]', 400, "must be"),
            ("/predict", {"texts": "a"}, 400, "must be"),
            ("/predict", {"texts": ["a"], "topk": 2}, 400, "top_k"),
            ("/predict", {"texts": ["a", None]}, 400, "texts[1] is not a string"),
            ("/predict", {"texts": ["a"], "top_k": "2"}, 400, "top_k must be"),
            ("/predict", {"texts": ["a"], "top_k": 1.5}, 400, "top_k must be"),
            ("/predict", {"texts": ["a"] * 10_001}, 413, "at most 10000"),
            ("/predict", None, 405, "takes POST"),
            ("/explain", {"texts": ["a"]}, 400, "must be"),
            ("/explain", {"text": "a", "class": 1}, 400, "must be"),
            ("/explain", {"text": "a", "label": "account"}, 400, "must be"),
            ("/explain", {"text": "a", "class": "account\0"}, 400, "must be"),
            ("/explain", {"text": "a", "class": "é" * 999}, 400, "no label"),
            ("/explain", {"text": "a " * 600_000}, 413, "too long to explain"),
            ("/health", "{}", 405, "takes GET"),
            ("/../model.tg", None, 404, "no such path"),
        ]:
            with self.subTest(path=path, saying=saying):
                self.assertIn(saying, self.ask_json(path, body, status=status)["error"])
        self.assertEqual(self.ask("/predict", status=405).headers["Allow"], "POST")
        self.ask("/predict", BODY)

    def test_the_body_limit(self):
        self.serve(self.train(), "--max-body", 100)
        self.ask("/predict", BODY.ljust(100))
        self.ask("/predict", iter([BODY[:9], BODY[9:]]))
        for body in (BODY.ljust(101), BODY.ljust(3_000_000), iter([BODY, b" " * 100])):
            self.assertIn("--max-body", self.ask_json("/predict", body, status=413)["error"])
        for announcement in (head(10**12), head(101, "Expect: 100-continue")):
            connection = self.open_socket()
            connection.sendall(announcement)
            self.assertEqual(response_on(connection).status, 413)

    def test_the_connection_limit_and_the_idle_timeout(self):
        model = self.train()
        self.serve(model, "--max-connections", 2, "--threads", 4)
        for _ in range(2):
            connection = self.connect()
            connection.request("GET", "/health")
            self.assertEqual(connection.getresponse().status, 200)
        self.assertRaises(ConnectionError, self.ask, "/health")
        self.serve(model, "--idle-timeout", 1)
        self.assertEqual(self.open_socket().recv(1), b"")

    def test_pages_of_other_sites_are_kept_out(self):
        self.serve(self.train(), "--allow-host", "proxy.example,other.example")
        own = f"127.0.0.1:{self.port}"
        for host, origin, status in [
            (own, f"http://{own}", 200),
            ("LOCALHOST:1", None, 200),
            ("[::1]:1", None, 200),
            ("other.example", None, 200),
            (own, "https://proxy.example", 200),
            (own, "https://site.example", 403),
            (own, "http://127.0.0.1:1", 403),
            (own, "null", 403),
            ("site.example", "http://site.example", 403),
            ("localhost.site.example", None, 403),
            ("127.0.0.1.site.example", None, 403),
        ]:
            with self.subTest(host=host, origin=origin):
                headers = {"Host": host} | ({"Origin": origin} if origin else {})
                response = self.ask("/predict", BODY, headers=headers, status=status)
                self.assertIsNone(response.headers["Access-Control-Allow-Origin"])

    def test_a_port_that_is_wrong_or_taken(self):
        model = self.train()
        self.serve(model)
        self.assert_fails("serve", model, "--port", self.port, saying="choose another --port")
        self.assert_fails("serve", model, "--port", 65536, saying="0 to 65535", status=2)


class Draining(ServeTest):
    def begin_request_then_terminate(self):
        self.serve(self.train())
        connection = self.open_socket()
        connection.sendall(head(len(BODY), "Expect: 100-continue"))
        self.assertIn(b"100 Continue", connection.recv(99))
        self.server.terminate()
        self.assertIn("stopping", self.server.stderr.readline())
        return connection

    def test_a_request_in_progress_is_answered_and_new_ones_are_not(self):
        connection = self.begin_request_then_terminate()
        self.assertRaises(ConnectionRefusedError, self.open_socket)
        connection.sendall(BODY)
        response = response_on(connection)
        self.assertEqual(json.load(response)["predictions"][0]["label"], "billing")
        self.assertEqual(response.headers["Connection"], "close")
        self.server.communicate(timeout=TIMEOUT)
        self.assertEqual(self.server.returncode, 0)

    def test_a_second_signal_stops_it_at_once(self):
        self.begin_request_then_terminate()
        self.server.terminate()
        self.assertIn("unanswered (1)", self.server.communicate(timeout=TIMEOUT)[1])
        self.assertEqual(self.server.returncode, 1)


class Encoder(ServeTest, NeuralTest):
    def test_concurrent_requests_share_batches_and_get_their_own_answers(self):
        model = self.fit(method="encoder", encoder="roberta", precision="f32")
        texts = [f"   {text}  \n" for text, _ in rows(60, seed=7)]
        expected = self.predict(model, texts)
        self.serve(model)
        parts = [texts[first : first + 2] for first in range(0, 60, 2)]
        with ThreadPoolExecutor(31) as pool:
            pool.submit(self.ask, "/predict", {"texts": texts * 150})  # the others wait behind it
            replies = list(pool.map(lambda part: self.ask_json("/predict", {"texts": part}), parts))
        answers = [answer for reply in replies for answer in reply["predictions"]]
        self.assert_close(*([a["confidence"] for a in side] for side in (answers, expected)), 1e-4)
        counts = self.metrics()
        self.assertEqual(counts["textgraft_texts_total"], 60 * 151)
        self.assertLess(counts["textgraft_batches_total"], 31)
