"""Run a command beside a loopback server that answers as the Hugging Face Hub does.

    fake_hub.py FOLDER COMMAND

FOLDER holds org/name/FILE. Weights redirect to a second server, as they do to the Hub's CDN. The
repositories org/gated, org/flaky and org/down do what their names say. Each request is logged to
requests.log as: server, path, range, authorization. While a file named fault holds "page PART" or
"short PART", a path that holds PART gets a proxy's page, or half of its range.
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

ROOT = Path(sys.argv[1])
FAULT = Path("fault")
COMMIT = "c0ffee"
seen: set[str] = set()


class Cdn(BaseHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass

    def answer(self, status: int, body: bytes = b"", headers: dict[str, str] | None = None) -> None:
        kind, _, part = (FAULT.read_text().strip() if FAULT.exists() else "").partition(" ")
        if kind == "page" and part in self.path:
            status, body, headers = 200, b"<html>Sign in</html>" * 100, None
        elif kind == "short" and part in self.path:
            body = body[: len(body) // 2]
        with open("requests.log", "a") as log:
            fields = (type(self).__name__, self.path, self.headers["Range"])
            log.write(f"{' '.join(map(str, fields))} {self.headers['Authorization']}\n")
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def send_range(self, file: Path) -> None:
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        with file.open("rb") as stream:
            stream.seek(first)
            self.answer(206, stream.read(last + 1 - first))

    def do_GET(self) -> None:
        self.send_range(ROOT / unquote(self.path[1:]))


class Hub(Cdn):
    def do_GET(self) -> None:
        path = urlparse(self.path).path
        org, name, action, revision, *rest = path.removeprefix("/api/models")[1:].split("/")
        folder = ROOT / org / name
        is_first_try = self.path not in seen
        seen.add(self.path)
        if name == "down" or (name == "flaky" and is_first_try):
            self.answer(503)
        elif not folder.is_dir():
            self.answer(401, headers={"X-Error-Code": "RepoNotFound"})
        elif revision not in ("main", "v1", COMMIT):
            self.answer(404, headers={"X-Error-Code": "RevisionNotFound"})
        elif action == "revision":
            files = [
                {"rfilename": str(file.relative_to(folder)), "size": file.stat().st_size}
                for file in folder.rglob("*.*")
            ]
            self.answer(200, json.dumps({"sha": COMMIT, "siblings": files}).encode())
        elif name == "gated" and self.headers["Authorization"] != "Bearer hf_secret":
            self.answer(401, headers={"X-Error-Code": "GatedRepo"})
        elif path.endswith(".json"):
            self.send_range(folder.joinpath(*rest))
        else:
            self.answer(302, headers={"Location": "/".join([cdn_url, org, name, *rest])})


def serve(handler: type[Cdn]) -> str:
    # With Python's own queue of five, a burst of connections would wait a second to be tried again.
    ThreadingHTTPServer.request_queue_size = 128
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


cdn_url = serve(Cdn)
settings = {"HF_ENDPOINT": serve(Hub), "HF_HUB_OFFLINE": ""}
sys.exit(subprocess.run(sys.argv[2], shell=True, env=os.environ | settings).returncode)
