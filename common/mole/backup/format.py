"""A backup's bytes: a label, and one zstd stream of frames. These are a header, rows, and a trailer.

A frame is MessagePack after its length. Each has checksums of its own, since zstd checks only at the end,
when damaged rows would have reached the database.
"""

import struct
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any
from zlib import crc32

import msgspec
import zstandard
from msgspec import Struct, msgpack

from mole.archive.tables import FORMAT as ARCHIVE_FORMAT
from mole.database.migrations import HEAD
from mole.errors import BadInput, MoleError

FORMAT = 1
LABEL = b"\x50\x2a\x4d\x18\x0c\0\0\0Mole backup\n"  # in a frame that `zstd` skips

_GZIP = b"\x1f\x8b"
_PREFIX = struct.Struct("!QII")  # a frame's length, and the checksums of that and of the frame
_READ_AT_ONCE = 4096  # zstd gives all that they unpack to


class Header(Struct, tag="header"):
    """Later formats keep its first three fields, by which an older Mole refuses them."""

    format: int
    revision: str  # of the database
    archive_format: int
    made_at: float = 0
    rows: dict[str, int] = {}  # in each table

    @property
    def is_newer(self) -> bool:
        return self.format > FORMAT or self.revision > HEAD or self.archive_format > ARCHIVE_FORMAT


class Rows(Struct, tag="rows"):
    table: str
    columns: list[str]
    rows: list[tuple[Any, ...]]


class Trailer(Struct, tag="trailer"):
    rows: dict[str, int]


class BackupWriter:
    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name = file, name
        self._stream = zstandard.ZstdCompressor(level=1, write_checksum=True).stream_writer(
            file, closefd=False
        )
        self._counts: Counter[str] = Counter()

    def start(self, rows: dict[str, int], now: float) -> None:
        with naming_file(self._name):
            self._file.write(LABEL)
        self._write(Header(FORMAT, HEAD, ARCHIVE_FORMAT, now, rows))
        with naming_file(self._name):
            self._stream.flush()  # so that a restore at the other end of a pipe can refuse at once

    def add(self, rows: Rows) -> None:
        self._counts[rows.table] += len(rows.rows)
        self._write(rows)

    def finish(self) -> None:
        self._write(Trailer(dict(self._counts)))
        with naming_file(self._name):
            self._stream.flush(zstandard.FLUSH_FRAME)
            self._file.flush()

    def _write(self, frame: Header | Rows | Trailer) -> None:
        data = msgpack.encode(frame)
        with naming_file(self._name):
            self._stream.write(_PREFIX.pack(len(data), crc32(len(data).to_bytes(8)), crc32(data)))
            self._stream.write(data)


class BackupReader:
    """Raises BadInput for anything but a whole backup that this release can read."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self.name = file, name
        self._stream, self._buffer = zstandard.ZstdDecompressor().decompressobj(), bytearray()
        self._check_label()
        self.header: Header = self._frame(Header)
        if self.header.is_newer:
            raise BadInput(f"{name} was made by a newer Mole. Upgrade to restore it.")

    def __iter__(self) -> Iterator[Rows]:
        """It ends only once the whole file has proved sound."""
        counts: Counter[str] = Counter()
        while isinstance(frame := self._frame(Rows | Trailer), Rows):
            counts[frame.table] += len(frame.rows)
            yield frame
        while not self._stream.eof:
            self._unpack_more()
        if counts != Counter(frame.rows) or self._buffer or self._stream.unused_data or self._read(1):
            raise self._damaged()

    def _check_label(self) -> None:
        if (start := self._read(len(LABEL))) == LABEL:
            return
        if LABEL.startswith(start):
            raise self._cut_short() if start else BadInput(f"{self.name} is empty.")
        advice = " If Compose's tar service made it, CHANGELOG.md says how to restore it."
        raise BadInput(f"{self.name} was not made by `mole backup`.{advice * start.startswith(_GZIP)}")

    def _frame(self, kind: Any) -> Any:
        length, of_length, of_data = _PREFIX.unpack(self._take(_PREFIX.size))
        if crc32(length.to_bytes(8)) != of_length or crc32(data := self._take(length)) != of_data:
            raise self._damaged()
        try:
            return msgpack.decode(data, type=kind)
        except msgspec.DecodeError:
            raise self._damaged() from None

    def _take(self, size: int) -> bytearray:
        while len(self._buffer) < size:
            self._unpack_more()
        taken, self._buffer = self._buffer, self._buffer[size:]  # which spares a large frame a copy
        del taken[size:]
        return taken

    def _unpack_more(self) -> None:
        if not (data := self._read(_READ_AT_ONCE)):
            raise self._cut_short()
        try:
            self._buffer += self._stream.decompress(data)
        except zstandard.ZstdError:
            raise self._damaged() from None

    def _read(self, size: int) -> bytes:
        with naming_file(self.name):
            return self._file.read(size)

    def _cut_short(self) -> BadInput:
        return BadInput(f"{self.name} is cut short. Nothing was restored.")

    def _damaged(self) -> BadInput:
        return BadInput(f"{self.name} is damaged. Nothing was restored.")


@contextmanager
def naming_file(name: str, kind: type[MoleError] = MoleError) -> Iterator[None]:
    """Within a transaction, the error would otherwise be taken for the database's."""
    try:
        yield
    except OSError as error:
        raise kind(f"{name}: {error.strerror or error}.") from None
