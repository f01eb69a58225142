"""Origins that misbehave. Every test that needs one takes it from here."""

import gzip
import time
import zlib
from collections.abc import Callable
from functools import cache
from itertools import repeat
from typing import NamedTuple

from tests.support.origin import Reply, redirect

_OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"


class BadOrigin(NamedTuple):
    reply: Callable[[], Reply]
    reason: str  # a regex for what Mole says of it


def _drip():
    while True:
        yield b"x"
        time.sleep(1)


@cache
def _gzip_bomb():
    packer = zlib.compressobj(wbits=31)
    first, again = (packer.compress(bytes(2**20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return Reply(first + again * 900, headers={"Content-Encoding": "gzip"})


@cache
def _links(count):
    return Reply("".join(f'<a href="/p/{n}">{n}</a>' for n in range(count)).encode())


def _endless(start, piece):
    return lambda: Reply(raw=start, then=lambda: repeat(piece))


BAD_TO_FETCH = {
    "an endless body": BadOrigin(_endless(_OK + b"\r\n", b"<p>more</p>" * 10_000), "MOLE_MAX_BODY"),
    "a gzip bomb": BadOrigin(_gzip_bomb, "MOLE_MAX_BODY"),
    "endless tiny chunks": BadOrigin(
        _endless(_OK + b"Transfer-Encoding: chunked\r\n\r\n", b"2\r\nab\r\n" * 10_000), "200,000 pieces"
    ),
    "a bomb of empty gzips": BadOrigin(
        lambda: _encoded("gzip, gzip", gzip.compress)(gzip.compress(b"") * 90_000), "gzip files in a row"
    ),
    "one byte a second": BadOrigin(lambda: Reply(raw=_OK + b"\r\n", then=_drip), "MOLE_FETCH_TIMEOUT"),
    "a redirect loop": BadOrigin(lambda: redirect("?again"), "MOLE_MAX_REDIRECTS"),
    "one huge header": BadOrigin(_endless(_OK + b"X-Huge: ", b"x" * 10_000), "its headers pass"),
    "endless headers": BadOrigin(_endless(_OK, b"X-More: %s\r\n" % (b"x" * 1000)), "its headers pass"),
}
BAD_TO_READ = {
    "a million links": BadOrigin(lambda: _links(10**6), "MOLE_EXTRACT_MEMORY"),
    "too many links": BadOrigin(lambda: _links(60_000), "MOLE_MAX_OFFERS"),
    "endless nesting": BadOrigin(lambda: Reply("<div>" * 300_000), "MOLE_EXTRACT_TIMEOUT"),
}
BAD = BAD_TO_FETCH | BAD_TO_READ

# Half a page must never be stored as if it were whole.
CUT_SHORT = {
    "a short body": BadOrigin(
        lambda: Reply(raw=_OK + b"Content-Length: 99\r\n\r\nhalf"), "missing|mid-response"
    ),
    "no last chunk": BadOrigin(
        lambda: Reply(raw=_OK + b"Transfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n"), "remaining|mid-response"
    ),
    "half a gzip": BadOrigin(
        lambda: Reply(gzip.compress(bytes(range(256)))[:-20], headers={"Content-Encoding": "gzip"}),
        "not valid gzip",
    ),
}


def _with(head, start=_OK):
    return lambda body: Reply(raw=start + head + b"\r\n" + body)


def _chunked(head):
    head += b"Transfer-Encoding: chunked\r\n\r\n"
    return lambda body: Reply(raw=_OK + head + b"%x; note\r\n%s\r\n0\r\n\r\n" % (len(body), body))


def _encoded(label, pack):
    return lambda body: Reply(pack(body), headers={"Content-Encoding": label})


# Each makes a reply of a body, which Mole must get back.
SLOPPY = {
    "HTTP/1.0": _with(b"", b"HTTP/1.0 200 OK\r\n"),
    "no reason phrase": _with(b"", b"HTTP/1.1 200\r\n"),
    "bare line feeds": lambda body: Reply(raw=b"HTTP/1.1 200 OK\nServer: old\n\n" + body),
    "a blank line first": _with(b"", b"\r\n" + _OK),
    "early hints": _with(b"", b"HTTP/1.1 103 Early Hints\r\nContent-Encoding: br\r\n\r\n" + _OK),
    "odd header names": _with(b"Bad Name: \xff\x01\r\nServer : old\r\n"),
    "a folded header": _with(b"X-Long: one\r\n two\r\n"),
    "a long header": _with(b"X-Long: %s\r\n" % (b"x" * 60_000)),
    "a header with no colon": _chunked(b"Warning in header.php on line 3\r\n"),
    "control characters in a header": _with(b"X-Odd: a\0b\rc\r\n"),
    "two locations": _with(b"Location: /a\r\nLocation: /b\r\n"),
    "a length that is no number": _with(b"Content-Length: unknown\r\n"),
    "the length twice": lambda body: _with(b"Content-Length: %d\r\n" % len(body) * 2)(body),
    "a length and chunks": _chunked(b"Content-Length: 3\r\n"),
    "an unknown transfer encoding": _with(b"Transfer-Encoding: binary\r\n"),
    "a charset as the encoding": _encoded("utf-8", bytes),
    "plain text labelled gzip": _encoded("gzip", bytes),
    "plain text labelled deflate": _encoded("deflate", bytes),
    "gzip labelled deflate": _encoded("deflate", gzip.compress),
    "gzip with no label": _encoded(None, gzip.compress),
    "gzip with junk after it": _encoded("gzip", lambda body: gzip.compress(body) + b"\n<!-- cached -->"),
    "gzip with no checksum": _encoded("gzip", lambda body: gzip.compress(body)[:-8]),
}
