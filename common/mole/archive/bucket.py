"""The bucket of MOLE_ARCHIVE_URL: whose it is, and the contents of responses in it.

An object has a random name, is there before its row is committed, and belongs to that row alone.
"""

import re
import secrets
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from mole.archive.state import ArchiveState
from mole.errors import Conflict
from mole.settings import BucketUrl

if TYPE_CHECKING:
    from mole.archive.s3 import S3

_MARKER = "installation"
_FOLDER = "responses/"
_is_a_response = re.compile(_FOLDER + "[0-9a-f]{32}").fullmatch


class Bucket:
    """With no `url`, it only refuses an archive that has one."""

    def __init__(self, url: BucketUrl | None) -> None:
        self.url = url
        self._owner: int | None = None

    @cached_property
    def _s3(self) -> "S3":
        from mole.archive.s3 import S3

        assert self.url
        return S3(self.url)

    def close(self) -> None:
        if "_s3" in vars(self):
            self._s3.close()

    def check_setting(self, state: ArchiveState) -> None:
        if state.bucket and state.bucket != str(self.url):
            raise Conflict(
                f"this Mole keeps its responses in {state.bucket}"
                f"{f', and not in {self.url}' if self.url else ''}. Set MOLE_ARCHIVE_URL={state.bucket}."
            )

    def claim(self, state: ArchiveState) -> None:
        """Raises Conflict unless it is this Mole's, or nobody's so far."""
        self.check_setting(state)
        if self.url and self._owner != state.installation:
            self._check_marker(state)
            self._owner = state.installation

    def get(self, state: ArchiveState, name: str) -> bytes | None:
        self.check_setting(state)
        if (content := self._s3.get(name)) is None:
            self._check_marker(state)  # the wrong server must not pass for expiry
        return content

    def put(self, state: ArchiveState, names: Sequence[str], contents: Sequence[bytes]) -> None:
        self.claim(state)
        self._s3.put_all(list(zip(names, contents, strict=True)))

    def delete(self, state: ArchiveState, names: Sequence[str]) -> None:
        self.claim(state)
        self._s3.delete_all(names)

    def names_after(self, state: ArchiveState, position: str) -> tuple[list[str], str]:
        """Some names, and the next position, which is empty at the end."""
        self.claim(state)
        names, has_more = self._s3.names_after(_FOLDER, position)
        return list(filter(_is_a_response, names)), names[-1] if has_more else ""

    def _check_marker(self, state: ArchiveState) -> None:
        own, marker = str(state.installation).encode(), self._s3.get(_MARKER)
        if marker is None and state.bucket:
            raise Conflict(
                f"{self._s3.name} is not the one that has this Mole's responses. Check AWS_ENDPOINT_URL."
                f" If they are lost, go on by storing the text {state.installation} as {self.url}/{_MARKER}."
            )
        if marker is None:
            self._s3.put_if_absent(_MARKER, own)
            marker = self._s3.get(_MARKER) or b""
        if marker.strip() != own:
            raise Conflict(
                f"{self._s3.name} belongs to another Mole. Check MOLE_DATABASE_URL and MOLE_HOME, or give"
                " this one its own prefix in MOLE_ARCHIVE_URL. If the other is gone, empty the prefix."
            )


class Uploads:
    """The objects for one write. They are uploaded outside its transaction, so that no writer waits."""

    def __init__(self, bucket: Bucket) -> None:
        self._bucket = bucket
        self._sweeps = 0
        self._uploaded: list[tuple[bytes, str]] = []
        self._free: dict[bytes, list[str]] = {}
        self.names: list[str] = []  # all that may be in the bucket
        self.missing: list[bytes] = []

    def upload(self, state: ArchiveState, contents: Sequence[bytes]) -> None:
        self._forget_if_swept(state)
        self.names += (names := new_names(len(contents)))
        self._bucket.put(state, names, contents)
        self._uploaded += zip(contents, names, strict=True)

    def begin(self, state: ArchiveState) -> None:
        """Once the transaction has the lock."""
        self._forget_if_swept(state)
        self._free, self.missing = defaultdict(list), []
        for content, name in self._uploaded:
            self._free[content].append(name)

    def take(self, content: bytes) -> str | None:
        """After None, the transaction must be rolled back."""
        if self._free[content]:
            return self._free[content].pop()
        self.missing.append(content)
        return None

    @property
    def are_all_taken(self) -> bool:
        return len(self.names) == len(self._uploaded) and not any(self._free.values())

    def _forget_if_swept(self, state: ArchiveState) -> None:
        # A sweep cannot tell an upload that still waits for its row from one that was left behind.
        if state.sweeps != self._sweeps:
            self._sweeps, self._uploaded = state.sweeps, []


def new_names(count: int) -> list[str]:
    return [_FOLDER + secrets.token_hex(16) for _ in range(count)]
