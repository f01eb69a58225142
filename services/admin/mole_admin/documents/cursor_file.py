"""The file in which `mole export --cursor` keeps its position and its selection."""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from mole.errors import BadInput

Marker = tuple[int, int]  # the number of a kept response, and a hash that tells which one that was


class _Saved(msgspec.Struct):
    mole_cursor: int
    source: list[str] | str | None = None
    where: list[str] = []
    query: str | msgspec.UnsetType = msgspec.UNSET
    responses: list[Marker] | msgspec.UnsetType = msgspec.UNSET  # the position of a WARC export

    @property
    def sources(self) -> list[str]:
        return [self.source] if isinstance(self.source, str) else self.source or []


class CursorFile:
    def __init__(
        self, path: Path, sources: Iterable[str] = (), conditions: Iterable[str] = (), query: str = ""
    ) -> None:
        """A file that is missing or empty starts at the beginning."""
        self._path, self._sources, self._where = path.resolve(), sorted(set(sources)), sorted(conditions)
        self._query = query.strip() or msgspec.UNSET
        try:
            if self._path.exists() and not self._path.is_file():
                raise BadInput(f"--cursor: {path} is not a regular file.")
            data = self._path.read_bytes().strip() if self._path.exists() else b""
            saved = (
                msgspec.json.decode(data, type=_Saved)
                if data
                else _Saved(0, self._sources, self._where, self._query)
            )
            self.markers = saved.responses or []
            if not all(0 <= each < 2**63 for each in [saved.mole_cursor, *dict(self.markers)]):
                raise ValueError
            if (saved.sources, saved.where, saved.query) != (self._sources, self._where, self._query):
                was = " and ".join(f"--source {name}" for name in saved.sources) or "no --source"
                if saved.where or self._where:
                    was += "".join(f" and --where '{each}'" for each in saved.where) or " and no --where"
                if saved.query or self._query:
                    was += f" and --query '{saved.query}'" if saved.query else " and no --query"
                raise BadInput(f"--cursor: {path} was made with {was}. Use another file for each selection.")
            self.save(saved.mole_cursor)  # so that a file that cannot be written fails before any output
        except (ValueError, msgspec.DecodeError):
            raise BadInput(f"--cursor: {path} is not a cursor. Name a new file, and Mole makes it.") from None
        except OSError as error:
            raise BadInput(f"--cursor: {path}: {error.strerror}.") from None

    def save_markers(self, markers: list[Marker]) -> None:
        self.markers = markers
        self.save(self.position)

    def save(self, position: int) -> None:
        saved = _Saved(position, self._sources, self._where, self._query, self.markers or msgspec.UNSET)
        fresh = self._path.with_name(f".{self._path.name}.new")
        with fresh.open("wb") as file:
            file.write(msgspec.json.encode(saved) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        fresh.replace(self._path)
        self.position = position
