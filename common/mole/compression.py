"""Bodies are compressed once, by the fetcher. The same bytes then travel, wait and are kept."""

import threading

import zstandard
from msgspec import structs

from mole.messages import Body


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


def compressed(body: Body) -> Body:
    if body.plain_size is not None:
        return body
    return structs.replace(body, content=compress(body.content), plain_size=len(body.content))


def decompressed(body: Body) -> Body:
    if body.plain_size is None:
        return body
    return structs.replace(body, content=decompress(body.content), plain_size=None)
