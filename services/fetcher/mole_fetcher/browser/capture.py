"""The responses that `capture` asks for."""

import re

from mole.errors import PageError
from mole_fetcher.browser.protocol import Event, ProtocolError, Session, fulfil, read_body, response_header
from mole_fetcher.http.exchange import TooLarge
from mole_fetcher.outcomes import describe_status

_MOST_NAMED = 5


class Capture:
    def __init__(self, pattern: str, limit: int) -> None:
        self._pattern = pattern
        self._limit = limit
        self._places: dict[str, int] = {}  # in the order in which the page asked
        self._kept: dict[bytes, tuple[int, str]] = {}
        self._size = 0
        self._others: dict[str, None] = {}
        self._trouble: str | None = None
        self._awaited: dict[str, str] = {}  # by request, its place
        self._answering: set[str] = set()

    def __len__(self) -> int:
        return len(self._kept)

    @property
    def is_under_way(self) -> bool:
        """Once some place has answered, one that never has may be a long poll, and is not waited for."""
        return any(place in self._answering or not self._kept for place in self._awaited.values())

    def wants(self, paused: Event) -> bool:
        request = paused["request"]
        if request["method"] == "OPTIONS" or paused["resourceType"] == "EventSource":
            return False
        if wanted := bool(re.search(self._pattern, request["url"])):
            self._places[paused["requestId"]] = len(self._places)
            self._awaited[paused.get("networkId", "")] = _place(paused)
        elif paused["resourceType"] in ("XHR", "Fetch") and len(self._others) < _MOST_NAMED:
            self._others[_place(paused)] = None
        return wanted

    def request_ended(self, name: str | None) -> None:
        """None stands for all."""
        self._awaited = {each: place for each, place in self._awaited.items() if name not in (each, None)}

    async def take(self, session: Session, paused: Event) -> None:
        """Keeps a response, and passes it on to the page. Raises TooLarge if it alone is too much."""
        status = paused.get("responseStatusCode", 0)
        content_type = response_header(paused, "content-type")
        try:
            if not 200 <= status < 300 or content_type.startswith("text/event-stream"):
                if not 200 <= status < 400:
                    how = f"answered {describe_status(status)}" if status else "could not be reached"
                    self._trouble = f"{_place(paused)} {how}"
                await session.answer("Fetch.continueRequest", paused)
                return
            try:
                body = await read_body(session, paused, self._limit, used=self._size)
            except (TooLarge, ProtocolError):
                await session.answer("Fetch.failRequest", paused, errorReason="Failed")
                raise
            if body and body not in self._kept:
                self._kept[body] = self._places.get(paused["requestId"], len(self._places)), content_type
                self._size += len(body)
                self._answering.add(_place(paused))
            await fulfil(session, paused, paused["responseHeaders"], body)
        finally:
            self._awaited.pop(paused.get("networkId", ""), None)

    def responses(self) -> list[tuple[str, bytes]]:
        """Each one's type and content. Raises PageError if there is none."""
        if not self._kept:
            others = ", ".join(self._others) or "no data"
            why = f": {self._trouble}" if self._trouble else f". The page asked for {others}"
            raise PageError(f'"capture" ("{self._pattern}") gave no response{why}', retry=True)
        in_order = sorted(self._kept.items(), key=lambda kept: kept[1])
        return [(content_type, body) for body, (_, content_type) in in_order]


def _place(paused: Event) -> str:
    """Without the query, which may hold a session."""
    return str(paused["request"]["url"]).partition("?")[0]
