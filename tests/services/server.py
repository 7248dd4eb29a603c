"""An HTTP server that records its requests, and can be told to misbehave."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: object
    body: bytes
    time: float = field(default_factory=time.time)

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def json(self):
        assert self.headers["Content-Type"] == "application/json"
        return json.loads(self.body)


@dataclass
class Reply:
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


DROP = Reply(0)  # closes the connection without an answer


@dataclass
class Fault:
    method: str
    path_part: str
    reply: Reply
    times: int
    after_effect: bool


class Server:
    """Subclasses give `answer`. An assertion that fails in it fails the test, when the server is closed."""

    def __init__(self, tls=None):
        self.requests = []
        self.faults = []
        self.breaches = []
        self.lock = threading.Lock()
        self.httpd = ThreadingHTTPServer(("127.0.0.1", 0), handler_for(self))
        if tls:
            self.httpd.socket = tls.wrap_socket(self.httpd.socket, server_side=True)
        self.port = self.httpd.server_address[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self.httpd.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.httpd.shutdown()
        self.httpd.server_close()
        assert self.breaches == []

    def answer(self, request):
        return Reply(200, "ok")

    def misbehave(self, method, path_part, reply, times=1, after_effect=False):
        """With `after_effect` the request is carried out, and only its answer goes wrong."""
        self.faults.append(Fault(method, path_part, reply, times, after_effect))

    def sent(self, method, path_part=""):
        return [r for r in self.requests if r.method == method and path_part in r.path]

    def handle(self, request):
        with self.lock:
            self.requests.append(request)
            for fault in self.faults:
                if fault.times > 0 and fault.method == request.method and fault.path_part in request.path:
                    fault.times -= 1
                    if fault.after_effect:
                        self.answer(request)
                    return fault.reply
            return self.answer(request)


def handler_for(server):
    class Handler(BaseHTTPRequestHandler):
        def serve(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            try:
                reply = server.handle(Request(self.command, self.path, self.headers, body))
            except (AssertionError, KeyError, ValueError) as breach:
                server.breaches.append(f"{self.command} {self.path}: {breach!r}")
                reply = Reply(422, {"message": repr(breach)})
            if reply is DROP:
                return
            text = reply.body if isinstance(reply.body, str) else json.dumps(reply.body)
            content = b"" if reply.body is None else text.encode()
            self.send_response(reply.status)
            for name, value in (reply.headers | {"Content-Length": len(content)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

        def log_message(self, *_):
            pass

    return Handler
