"""A small Hugging Face hub on loopback, with a second server standing in for its file storage.

Like the real one, it sends a request for weights on to the storage server, and one for a small file
to another path of its own. With `redirects` off it answers everything itself, as mirrors do.
"""

import hashlib
import threading
from collections import namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "acme/tiny"
Request = namedtuple("Request", "server method file range authorization")


def is_weights(file):
    return file.endswith((".safetensors", ".bin"))


def etag(file, data):
    if is_weights(file):
        return hashlib.sha256(data).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


class MockHub:
    def __init__(self, files):
        self.commits = {}
        self.main = self.commit(files)
        self.requests = []
        self.redirects = True
        self.ranges = True
        self.token = None  # if set, the model is private
        self.outage = None  # an HTTP status for every request, or "hang up"
        self.absent_status = None  # a mirror's bare answer for a missing file
        self.headers = {}  # replace those that describe a file
        # Each spoils one download of weights: "cut", "corrupt", "stall", "loop" or a status.
        self.faults = []
        self.after_request = lambda: None
        self.stalled, self.release = threading.Event(), threading.Event()
        self.servers = {name: self.serve(name) for name in ("hub", "storage")}

    def commit(self, files):
        self.main = f"{len(self.commits) + 1:040x}"
        self.commits[self.main] = files
        return self.main

    def serve(self, name):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.mock, server.name = self, name
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    def url(self, name="hub"):
        return f"http://127.0.0.1:{self.servers[name].server_port}"

    def close(self):
        self.release.set()
        for server in self.servers.values():
            server.shutdown()
            server.server_close()

    def weight_ranges(self):
        """The Range header of each download of weights."""
        source = "storage" if self.redirects else "hub"
        gets = [each for each in self.requests if (each.server, each.method) == (source, "GET")]
        return [each.range for each in gets if is_weights(each.file)]


class Handler(BaseHTTPRequestHandler):
    """Paths are /OWNER/NAME/ROUTE/REVISION/FILE."""

    def log_message(self, *_):
        pass

    def answer(self, status, headers=None, body=b"", size=None):
        self.send_response(status)
        for name, value in {"Content-Length": size or len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_GET(self):
        mock = self.server.mock
        _, owner, name, route, revision, file = self.path.split("/", 5)
        authorization = self.headers["Authorization"]
        mock.requests.append(
            Request(self.server.name, self.command, file, self.headers["Range"], authorization)
        )
        commit = mock.main if revision == "main" else revision
        mock.after_request()
        locked = (
            mock.token and self.server.name == "hub" and authorization != f"Bearer {mock.token}"
        )
        if mock.outage == "hang up":
            return
        if mock.outage:
            self.answer(mock.outage)
        elif f"{owner}/{name}" != MODEL or locked:
            self.answer(401, {"X-Error-Code": "RepoNotFound"})
        elif file in mock.commits[commit]:
            self.answer_file(route, commit, file)
        elif mock.absent_status:
            self.answer(mock.absent_status)
        else:
            self.answer(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})

    do_HEAD = do_GET

    def answer_file(self, route, commit, file):
        mock = self.server.mock
        data = mock.commits[commit][file]
        facts = {"X-Repo-Commit": commit, "ETag": f'W/"{etag(file, data)}"'}
        if route == "resolve" and mock.redirects:
            facts["Location"] = f"/{MODEL}/moved/{commit}/{file}"
            if is_weights(file):
                facts["Location"] = mock.url("storage") + facts["Location"]
                facts["X-Linked-Etag"], facts["ETag"] = f'"{etag(file, data)}"', '"of the pointer"'
            else:
                del facts["ETag"]
            self.answer(302 if is_weights(file) else 307, facts, b"Redirecting")
        elif is_weights(file) and self.command == "GET":
            self.send_weights(data)
        else:
            self.answer(200, {**facts, **mock.headers}, data)

    def send_weights(self, data):
        mock = self.server.mock
        fault = mock.faults.pop(0) if mock.faults else None
        asked = self.headers["Range"] if mock.ranges else None
        start = int(asked.removeprefix("bytes=").rstrip("-")) if asked else 0
        if fault == "loop":
            self.answer(302, {"Location": self.path})
            return
        if isinstance(fault, int) or start >= len(data):
            self.answer(fault or 416, body=b"No")
            return
        body = bytes(len(data) - start) if fault == "corrupt" else data[start:]
        first = body[:500] if fault in ("cut", "stall") else body
        headers = {"Content-Range": f"bytes {start}-{len(data) - 1}/{len(data)}"} if asked else {}
        self.answer(206 if asked else 200, headers, first, size=len(body))
        if fault == "stall":
            mock.stalled.set()
            mock.release.wait()
            self.wfile.write(body[len(first) :])
