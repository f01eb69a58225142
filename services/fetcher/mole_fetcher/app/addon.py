"""Runs inside mitmdump, under its own Python, and so imports nothing of Mole's.

It writes events to file 3, each a line of JSON and then `size` bytes. All traffic is streamed through.
The regexes to capture are in the file that CAPTURE_FILE names, which Mole may replace at any time.
"""

from __future__ import annotations

import asyncio
import json
import os
import re
import time
from pathlib import Path
from typing import Any

from mitmproxy import ctx

_LONGEST_TEXT = 4000
_MOST_HOSTS = 10_000
_HANGS_UP_WITHIN = 2  # a connection that was opened in advance stays idle for longer


class Capture:
    def __init__(self) -> None:
        self._events = os.fdopen(3, "wb", closefd=False)
        self._patterns = Path(os.environ["CAPTURE_FILE"])
        self._room = int(os.environ["CAPTURE_LIMIT"])  # for all the bodies that are on their way
        self._bodies: dict[str, bytearray] = {}
        self._served: set[str] = set()  # the hosts for which the certificate has been accepted

    def running(self) -> None:
        ctx.options.update(ssl_insecure=False)  # whatever the user's config.yaml says
        self._announcing = asyncio.create_task(self._announce())

    def requestheaders(self, flow: Any) -> None:
        self._note_served(flow)
        patterns = json.loads(self._patterns.read_bytes())
        flow.metadata["matches"] = [each for each in patterns if re.search(each, flow.request.pretty_url)]
        if flow.metadata["matches"]:
            flow.request.anticache()  # a 304 has nothing to read
        self._emit_for("began", flow)

    def responseheaders(self, flow: Any) -> None:
        def copy(chunk: bytes) -> bytes:
            if len(chunk) > self._room:
                self._take_body(flow)
                flow.metadata["too_large"] = True
            elif flow.id in self._bodies:
                self._bodies[flow.id] += chunk
                self._room -= len(chunk)
            return chunk

        if flow.metadata.get("matches") and 200 <= flow.response.status_code < 300:
            self._bodies[flow.id] = bytearray()
            flow.response.stream = copy
        elif flow.response.status_code != 101:
            flow.response.stream = True

    def response(self, flow: Any) -> None:
        self._emit_for(
            "ended",
            flow,
            self._take_body(flow),
            status=flow.response.status_code,
            content_type=_as_text(flow.response.headers.get("content-type", "")),
            encoding=_as_text(flow.response.headers.get("content-encoding", "")),
            too_large=flow.metadata.get("too_large", False),
        )

    def error(self, flow: Any) -> None:
        self._take_body(flow)
        self._emit_for("ended", flow, error=_as_text(flow.error.msg))

    def tls_failed_client(self, data: Any) -> None:
        host = data.conn.sni or (data.context.server.address or [""])[0]
        self._emit(what="distrusted", host=_as_text(host))

    def client_disconnected(self, client: Any) -> None:
        """OkHttp checks its pins after the handshake, and then hangs up with no request."""

        def emit_unless_served(host: str) -> None:
            if host not in self._served:
                self._emit(what="distrusted", host=_as_text(host))

        if client.sni and time.time() < (client.timestamp_tls_setup or 0) + _HANGS_UP_WITHIN:
            # It also drops a spare connection at once, perhaps before it has used the other.
            asyncio.get_running_loop().call_later(0.5, emit_unless_served, client.sni)

    def websocket_message(self, flow: Any) -> None:
        del flow.websocket.messages[:-1]  # mitmproxy would keep them all

    def tcp_message(self, flow: Any) -> None:
        self._note_served(flow)
        del flow.messages[:-1]

    async def _announce(self) -> None:
        await asyncio.sleep(0.02)  # mitmproxy 12 starts tasks at once, before it has made its authority
        while not (addresses := _addresses()):
            await asyncio.sleep(0.02)
        self._emit(what="listening", port=addresses[0][1])

    def _note_served(self, flow: Any) -> None:
        if len(self._served) >= _MOST_HOSTS:
            self._served.clear()
        self._served.add(flow.client_conn.sni)

    def _take_body(self, flow: Any) -> bytes:
        body = self._bodies.pop(flow.id, b"")
        self._room += len(body)
        return bytes(body)

    def _emit_for(self, what: str, flow: Any, body: bytes = b"", **rest: object) -> None:
        # The query stays here, since that is where apps put their own tokens.
        url = _as_text(re.split("[?#;]", flow.request.pretty_url, maxsplit=1)[0])
        self._emit(body, what=what, id=flow.id, url=url, matches=flow.metadata.get("matches", []), **rest)

    def _emit(self, body: bytes = b"", **event: object) -> None:
        self._events.write(json.dumps({**event, "size": len(body)}).encode() + b"\n")
        self._events.write(body)
        self._events.flush()


def _addresses() -> list[tuple[str, int]]:
    server = ctx.master.addons.get("proxyserver")
    if hasattr(server, "listen_addrs"):  # since mitmproxy 9
        return list(server.listen_addrs())
    return [each.getsockname() for each in server.tcp_server.sockets] if server.tcp_server else []


def _as_text(text: str) -> str:
    return text[:_LONGEST_TEXT].encode(errors="replace").decode()


addons = [Capture()]
