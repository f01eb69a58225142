"""Compression with zstd, for bodies, documents and messages."""

import threading

import zstandard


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
    return _codecs.decompress(data)
