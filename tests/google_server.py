"""A stand-in for Google on loopback. It speaks both of Google's protocols, and misbehaves on demand."""

import html
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

KEY = "AIzaSecretKeyOfTheTests"
SIGNS = {"zh-CN": "Truly", "ja": "Really", "ko": "Honestly", "hi": "Frankly", "fr": "Plainly"}
ERROR_TEXT = "Error 500 (Server Error)!!1500.That’s an error.There was an error. Please try again later."
# The made-up pivot language writes letters as Chinese characters, which are as costly in a URL as the real ones.
_OUT = {code: code + 0x4E00 for code in (*range(65, 91), *range(97, 123))}
_BACK = {foreign: code for code, foreign in _OUT.items()}


def round_trip(text, pivot):
    return f"{SIGNS[pivot]} {text}"


def translate(text, source, target):
    return round_trip(text.translate(_BACK), source) if target == "en" else text.translate(_OUT)


class FakeGoogle(ThreadingHTTPServer):
    request_queue_size = 64
    block_on_close = False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.fault = lambda number: None  # what goes wrong with each request
        self.requests = []  # (text, source, target)
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.busy = self.most_busy = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def take_sent(self):
        """The (text, pivot) of each outward request since the last call."""
        sent = [(text, target) for text, _, target in self.requests if target != "en"]
        self.requests.clear()
        return sent


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        if len(self.path) > 16_000:
            return self._send(413, "too long")
        query = {name: values[0] for name, values in parse_qs(urlsplit(self.path).query).items()}
        page = '<html><body><div class="result-container">{}</div></body></html>'
        return self._answer(query["q"], query["sl"], query["tl"], lambda text: page.format(html.escape(text)))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if (key := self.headers["X-goog-api-key"]) != KEY:
            return self._refuse(400, f"API key not valid: {key}. Please pass a valid API key.")
        escape = str if body.get("format") == "text" else html.escape

        def wrap(text):
            return json.dumps({"data": {"translations": [{"translatedText": escape(text)}]}})

        return self._answer(body["q"], body["source"], body["target"], wrap)

    def _answer(self, text, source, target, wrap):
        server = self.server
        with server.lock:
            server.requests.append((text, source, target))
            fault = server.fault(len(server.requests))
            server.busy += 1
            server.most_busy = max(server.most_busy, server.busy)
        server.closing.wait(fault if isinstance(fault, float) else 0)
        with server.lock:
            server.busy -= 1
        match fault:
            case int():
                self._send(fault, "<html>Sorry</html>")
            case "hang":
                server.closing.wait(60)
            case "trickle":
                self._trickle()
            case "drop":
                self.connection.close()
            case "no result":
                self._send(200, "<html><body>Before you continue</body></html>")
            case "error text" | "empty":
                self._send(200, wrap(ERROR_TEXT if fault == "error text" else ""))
            case "User Rate Limit Exceeded" | "Daily Limit Exceeded":
                self._refuse(403, fault)
            case _:
                self._send(200, wrap(translate(text, source, target)))

    def _refuse(self, status, message):
        self._send(status, json.dumps({"error": {"code": status, "message": message}}))

    def _send(self, status, body, length=None):
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(length or len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

    def _trickle(self):
        self._send(200, "", length=10**6)
        with suppress(OSError):
            while not self.server.closing.wait(0.02):
                self.wfile.write(b" ")
