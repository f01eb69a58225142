"""Content-Encoding, undone within a limit.

libcurl could do this, but it fails a whole fetch on a label such as `Content-Encoding: utf-8`,
which real sites send.
"""

import zlib
from io import BytesIO

import brotli
import zstandard

from mole.errors import PageError
from mole.units import format_size

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
_MOST_LAYERS = 3


def too_large(limit: int) -> PageError:
    return PageError(f"the body is larger than {format_size(limit)} (MOLE_MAX_BODY)")


def decompress(data: bytes, content_encoding: str, limit: int) -> bytes:
    for label in content_encoding.lower().replace(" ", "").split(",")[::-1][:_MOST_LAYERS]:
        try:
            data = _undo(data, label, limit + 1) if data else data
        except (zlib.error, brotli.error, zstandard.ZstdError, EOFError):
            raise PageError(f"the body is not valid {label}, as Content-Encoding says", retry=True) from None
        if len(data) > limit:
            raise too_large(limit)
    return data


def _undo(data: bytes, label: str, most: int) -> bytes:
    if label in ("gzip", "x-gzip") and data.startswith(b"\x1f\x8b"):
        return _inflate(data, 31, most)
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


def _inflate(data: bytes, window_bits: int, most: int) -> bytes:
    plain = bytearray()
    while True:
        inflater = zlib.decompressobj(window_bits)
        plain += inflater.decompress(data, most - len(plain))
        if len(plain) < most and not inflater.eof:
            raise EOFError
        data = inflater.unused_data
        if len(plain) >= most or not data.startswith(b"\x1f\x8b"):  # gzip may have several members
            return bytes(plain)
