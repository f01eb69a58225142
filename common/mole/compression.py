"""Compression of bodies, documents and messages: with zstd, unless a server has done it with gzip."""

import threading

import zstandard
from isal import isal_zlib  # over twice as fast as zlib

BARE_GZIP = b"\x1f\x8b\x08\x00"  # a header of ten bytes, with no file name
_GZIP_FORMAT = 31


class _Codecs(threading.local):
    """Threads cannot share these, and making one costs more than using it."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_codecs = _Codecs()


def compress(data: bytes) -> bytes:
    # A copy, since zstandard's result keeps all the room that the input took.
    return bytes(memoryview(_codecs.compress(data)))


def decompress(data: bytes) -> bytes:
    return (
        isal_zlib.decompress(data, _GZIP_FORMAT) if data.startswith(BARE_GZIP) else _codecs.decompress(data)
    )


def inflated(data: bytes, limit: int) -> bytes | None:
    """What `decompress` would give. None unless it is one whole gzip file that holds nothing else."""
    if not data.startswith(BARE_GZIP):
        return None
    inflater = isal_zlib.decompressobj(_GZIP_FORMAT)
    try:
        plain = inflater.decompress(data, limit)
    except isal_zlib.error:  # type: ignore[misc]  # its stub declares an instance
        return None
    return plain if inflater.eof and not inflater.unused_data else None
