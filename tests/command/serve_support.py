"""Starts `textgraft serve` on a free port of loopback, and talks to it."""

import http.client
import json
import re
import socket
import subprocess

from support import TEXTGRAFT, TIMEOUT, CommandTest


class ServeTest(CommandTest):
    def serve(self, model, *arguments, program=TEXTGRAFT, **options):
        """Leaves the process in `self.server`, and its port in `self.port`."""
        command = [program, "serve", model, "--port", "0", *map(str, arguments)]
        self.server = subprocess.Popen(
            command,
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )
        self.addCleanup(self.stop, self.server)
        line = self.server.stderr.readline()
        self.assertRegex(line, rf"^serving {model} at http://127\.0\.0\.1:\d+/$")
        self.port = int(re.search(r":(\d+)/", line)[1])

    def stop(self, server):
        if server.returncode is None:
            server.terminate()
            _, errors = server.communicate(timeout=TIMEOUT)
            self.assertEqual(server.returncode, 0, errors)

    def connect(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT)
        self.addCleanup(connection.close)
        return connection

    def open_socket(self):
        opened = socket.create_connection(("127.0.0.1", self.port), timeout=TIMEOUT)
        self.addCleanup(opened.close)
        return opened

    def ask(self, path, body=None, method=None, headers=None, status=200):
        """The response, with its content in `text`. A dictionary is sent as JSON."""
        body = json.dumps(body) if isinstance(body, dict) else body
        connection = self.connect()
        connection.request(method or ("GET" if body is None else "POST"), path, body, headers or {})
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        self.assertEqual(response.status, status, response.text)
        return response

    def ask_json(self, *arguments, **options):
        response = self.ask(*arguments, **options)
        self.assertEqual(response.headers["Content-Type"], "application/json")
        return json.loads(response.text)

    def metrics(self):
        lines = self.ask("/metrics").text.splitlines()
        samples = (line.rpartition(" ") for line in lines if not line.startswith("#"))
        return {name: float(value) for name, _, value in samples}
