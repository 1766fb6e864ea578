"""A stand-in for the Hugging Face hub's dataset API, on loopback."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "c0ffee" + "0" * 34


@contextmanager
def serving(repositories):
    """`repositories` maps an id to its files' bytes by path. Yields the address, and the list of files sent."""
    sent = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = unquote(urlsplit(self.path).path)
            asked = re.fullmatch(r"(?:/api)?/datasets/([^/]+/[^/]+)(?:/(revision|tree|resolve)/[^/]+/?(.*))?", path)
            if not asked or asked[1] not in repositories:
                return self.reply(404, b"{}", {"X-Error-Code": "RepoNotFound"})
            name, action, file = asked.groups()
            files = repositories[name]
            if action == "resolve":
                sent.extend([f"{name}/{file}"] * (self.command == "GET"))
                return self.reply(200, files[file], {"ETag": f'"{hashlib.sha1(files[file]).hexdigest()}"'})
            tree = [
                {"type": "file", "path": p, "size": len(b), "oid": hashlib.sha1(b).hexdigest()}
                for p, b in files.items()
            ]
            info = {"id": name, "sha": COMMIT, "siblings": [{"rfilename": path} for path in files]}
            return self.reply(200, json.dumps(tree if action == "tree" else info).encode(), {})

        do_HEAD = do_GET

        def reply(self, status, body, headers):
            self.send_response(status)
            for name, value in {"Content-Length": len(body), "X-Repo-Commit": COMMIT, **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", sent
        server.shutdown()
