"""A local site whose feed has a new item at every poll, and which times how soon that is asked for."""

import threading
import time
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "FreshSite"

    def do_GET(self) -> None:
        body = self.server.answer(self.path).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """It would drown the figures."""


class FreshSite(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def reset(self) -> None:
        self.first_request_at: float | None = None
        self.item_waits: list[float] = []
        self._listed_at: dict[str, float] = {}

    def answer(self, path: str) -> str:
        now = time.monotonic()
        self.first_request_at = self.first_request_at or now
        if path == "/feed":
            self._listed_at[item := f"/new/{uuid.uuid4().hex}"] = now
            return f"<rss><channel><item><title>{item}</title><link>{item}</link></item></channel></rss>"
        if path in self._listed_at:
            self.item_waits.append(now - self._listed_at.pop(path))
        return "" if path == "/robots.txt" else f"<title>{path}</title><p>A page, with a sentence on it.</p>"
