"""Bulk requests in sizes that the search server takes, and what its response means for each document."""

import re
from collections import deque
from collections.abc import Iterable
from typing import Any

import msgspec

from mole.errors import Outage
from mole.index import Refusal
from mole.index.search_server import Rejected, SearchServer, describe

_LARGEST_REQUEST = 5 * 2**20
_WAIT_FOR_SHARDS = 20  # the server's own minute would outlast the request, and its reason would be lost
# A 429 means "busy", unless its figures show that the request would not fit into an idle server either.
_SIZE_AND_LIMIT = (
    re.compile(r"operation_bytes=(\d+).*?max_\w+_bytes=(\d+)"),  # indexing_pressure.memory.limit
    re.compile(r"operation of size \[(\d+)\].*?limit of \[(\d+)\]"),  # Elasticsearch's max_operation_size
)
_NOT_THE_DOCUMENTS_FAULT = ("index_closed_exception", "validation_exception")

_encode = msgspec.json.Encoder().encode


class BulkSender:
    def __init__(self, server: SearchServer) -> None:
        self._server = server
        self._largest = _LARGEST_REQUEST  # lowered for good by a request that is too large
        self._size = _LARGEST_REQUEST  # lowered while the server is busy
        self.lost_contact = False

    def send(self, lines: Iterable[dict[str, Any]]) -> list[Refusal | None]:
        """One result for each action in the lines. It raises Outage only if it has none to give."""
        actions = _encode_actions(lines)
        unsent = deque(range(len(actions)))
        results: dict[int, Refusal | None] = {}
        self.lost_contact = False
        while unsent:
            part = self._take(unsent, actions)
            try:
                results |= self._send_part(part)
            except Outage as outage:
                self.lost_contact = not (isinstance(outage, Rejected) and outage.status == 429)
                if self.lost_contact and not results:
                    raise
                self._size = max(1, sum(map(len, part.values())) // 2)
                return [results.get(place, Refusal(str(outage), False)) for place in range(len(actions))]
            unsent.extendleft(place for place in reversed(part) if place not in results)
        return [results[place] for place in range(len(actions))]

    def _take(self, unsent: deque[int], actions: list[bytes]) -> dict[int, bytes]:
        part: dict[int, bytes] = {}
        room = self._size
        while unsent and (not part or len(actions[unsent[0]]) <= room):
            place = unsent.popleft()
            part[place] = actions[place]
            room -= len(actions[place])
        return part

    def _send_part(self, part: dict[int, bytes]) -> dict[int, Refusal | None]:
        """Leaves out of its results those that must go again, in smaller requests."""
        body = b"".join(part.values())
        results: dict[int, Refusal | None] = {}
        too_large = None
        try:
            response = self._server.request("POST", f"/_bulk?timeout={_WAIT_FOR_SHARDS}s", body)
        except Rejected as rejected:
            if not _is_too_large(rejected.status, str(rejected)):
                raise
            too_large = (
                "HTTP 413 (see its http.max_content_length)" if rejected.status == 413 else rejected.reason
            )
        else:
            for place, item in zip(part, response["items"], strict=True):
                [(action, result)] = item.items()
                # The node that holds the shard may have a lower limit than the one that was asked.
                if "error" in result and _is_too_large(result["status"], describe(result["error"])):
                    too_large = describe(result["error"])
                else:
                    results[place] = self._refusal(action, result)
        # One look at the disks serves all that were refused for one reason.
        if refusal := next((each for each in results.values() if each and not each.lasting), None):
            explained = refusal._replace(reason=self._server.with_cause(refusal.reason))
            results |= {place: explained for place, each in results.items() if each and not each.lasting}
        if not too_large:
            self._size = min(self._size * 2, self._largest)
        elif len(part) > 1:
            self._size = self._largest = len(body) // 2
        else:
            reason = f"a document of {len(body):,} bytes is too large for {self._server.name}: {too_large}"
            return dict.fromkeys(part, Refusal(reason, True))
        return results

    def _refusal(self, action: str, result: dict[str, Any]) -> Refusal | None:
        status = result["status"]
        if status < 300 or status == 409 or (status == 404 and action == "delete"):
            return None
        # Only a 400 can be the document's fault. A full disk, a block or a full queue is an outage.
        error = result.get("error", {})
        lasting = status == 400 and error.get("type") not in _NOT_THE_DOCUMENTS_FAULT
        return Refusal(f"{self._server.name} refused a document: {describe(error)}", lasting)


def _encode_actions(lines: Iterable[dict[str, Any]]) -> list[bytes]:
    """Each action with its document, which is the next line for all but a delete."""
    rest = iter(lines)
    return [
        _encode(line) + b"\n" + (b"" if "delete" in line else _encode(next(rest)) + b"\n") for line in rest
    ]


def _is_too_large(status: int, reason: str) -> bool:
    figures = filter(None, (pattern.search(reason) for pattern in _SIZE_AND_LIMIT))
    return status == 413 or (status == 429 and any(int(found[1]) > int(found[2]) for found in figures))
