"""Splitting off the head of a response where libcurl is not the reader, and passing over what precedes it."""

import re
from asyncio import LimitOverrunError, StreamReader

from mole_fetcher.http.exchange import MOST_HEADER_BYTES

_STATUS = re.compile(rb"\s*(?:\xef\xbb\xbf)?HTTP/[\d.]+\s+([1-9]\d\d)\b", re.IGNORECASE)


class HeadReader:
    """Raises EOFError if the head is cut short, and LimitOverrunError if it is too large."""

    def __init__(self, reader: StreamReader) -> None:
        self._reader = reader
        self._size = 0

    async def status(self) -> tuple[int, bytes]:
        """The code, or 0 if there is none, and the line. Blank lines and interim responses are skipped."""
        while True:
            line = await self._line()
            code = int(found[1]) if (found := _STATUS.match(line)) else 0
            if code == 100 or 101 < code < 200:
                await self.headers()
            elif line.strip():
                return code, line

    async def headers(self) -> list[bytes]:
        lines = []
        while (line := await self._line()).strip():
            lines.append(line)
        return lines

    async def _line(self) -> bytes:
        self._size += len(line := await self._reader.readuntil(b"\n"))
        if self._size > MOST_HEADER_BYTES:
            raise LimitOverrunError("too many headers", 0)
        return line
