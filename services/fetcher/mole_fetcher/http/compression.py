"""Content-Encoding, undone within a limit.

libcurl could do this, but it fails a whole fetch on a label such as `Content-Encoding: utf-8`,
which real sites send.
"""

import math
import re
import zlib
from io import BytesIO

import brotli
import zstandard

from mole.compression import BARE_GZIP
from mole.errors import PageError
from mole_fetcher.http.exchange import TooLarge

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
_MOST_LAYERS = 3
_MOST_MEMBERS = 10_000
_SLICE = 4 * 1024  # which inflates to 4 MiB at most
_GZIP = b"\x1f\x8b"
_TEXT_TYPE = re.compile(r"\s*(text/|[^;]*(xml|json))", re.IGNORECASE)
_PLAIN_START = re.compile(rb"(\xef\xbb\xbf)?\s*[<\[{][\t-\r -~]{4}")


def decompress(data: bytes, content_encoding: str, content_type: str, limit: int) -> bytes:
    """The bytes count for more than the label: servers name the wrong method, or one too many, or none."""
    if not content_encoding and not data.startswith(_GZIP) and len(data) <= limit:
        return data
    labels = content_encoding.lower().replace(" ", "").split(",")[::-1][:_MOST_LAYERS]
    for label in labels:
        if data.startswith(_GZIP) and (
            label in ACCEPT_ENCODING.split(", ") or _TEXT_TYPE.match(content_type)
        ):
            label = "gzip"
        try:
            data = _undo(data, label, limit + 1) if data else data
        except (zlib.error, brotli.error, zstandard.ZstdError, EOFError):
            if not _PLAIN_START.match(data):
                reason = f"the body is not valid {label}, as Content-Encoding says"
                raise PageError(reason, retry=True) from None
        if len(data) > limit:
            raise TooLarge(limit)
    return data


def _undo(data: bytes, label: str, most: int) -> bytes:
    if label in ("gzip", "x-gzip") and data.startswith(_GZIP):
        try:
            return _inflate(data, 31, most)
        except EOFError:
            if not data.startswith(BARE_GZIP):
                raise
            return _inflate(data[10:], -15, most, may_trail=7)  # whole, but for the checksum after it
    if label == "deflate":  # with zlib's header by the standard, and often without
        return _inflate(data, 15 if data[0] & 15 == 8 and int.from_bytes(data[:2]) % 31 == 0 else -15, most)
    if label == "br":
        decompressor = brotli.Decompressor()
        plain: bytes = decompressor.process(data, output_buffer_limit=most)
        if len(plain) < most and not decompressor.is_finished():
            raise EOFError
        return plain
    if label == "zstd":
        return zstandard.ZstdDecompressor().stream_reader(BytesIO(data), read_across_frames=True).read(most)
    return data


def _inflate(data: bytes, window_bits: int, most: int, may_trail: float = math.inf) -> bytes:
    pieces: list[bytes] = []
    size = place = 0
    for _ in range(_MOST_MEMBERS):  # gzip may have several
        inflater = zlib.decompressobj(window_bits)
        # In slices, since zlib copies all the input that a member leaves unused.
        while not inflater.eof:
            if not (packed := data[place : place + _SLICE]):
                raise EOFError
            pieces.append(inflater.decompress(packed, most - size))
            if (size := size + len(pieces[-1])) >= most:
                raise TooLarge(most - 1)
            place += len(packed) - len(inflater.unused_data)
        if len(data) - place > may_trail:
            raise EOFError
        if not data.startswith(_GZIP, place):
            return b"".join(pieces)
    raise PageError(f"the body is more than {_MOST_MEMBERS:,} gzip files in a row")
