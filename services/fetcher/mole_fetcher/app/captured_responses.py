"""The responses that one task has captured, and what to say if there are none. No I/O."""

from collections import deque

from mole.errors import PageError
from mole.text import one_line
from mole.urls import Origin, resolve
from mole_fetcher.app.mitmdump import Event, certificate_path
from mole_fetcher.http.compression import decompress
from mole_fetcher.http.exchange import TooLarge
from mole_fetcher.outcomes import Response, describe_status
from mole_fetcher.secrets import Secrets

MOST_RESPONSES = 2000
_MOST_NOTED, _MOST_SHOWN = 100, 5


class CapturedResponses:
    def __init__(self, pattern: str, home: Origin | None, secrets: Secrets, max_body: int) -> None:
        self.pattern = pattern
        self._domain = ".".join(home.host.split(".")[-2:]) if home else ""
        self._secrets = secrets
        self._max_body = max_body
        self.responses: deque[Response] = deque()
        self._size = 0
        self.dropped = 0  # for lack of room
        self._others: set[str] = set()  # URLs that did not match
        self._errors: dict[str, str] = {}  # by the URL that matched
        self._distrusted: set[str] = set()
        self._unreached: dict[str, str] = {}  # why, by site

    @property
    def has_errors(self) -> bool:
        return bool(self._errors or self._distrusted)

    def record(self, event: Event) -> None:
        """Past the limit, the oldest responses make room."""
        if event.what == "distrusted":
            self._note(self._distrusted, event.host)
        elif event.what == "ended" and self.pattern not in event.matches:
            self._note(self._others, event.url)
        elif event.what == "ended":
            try:
                self._keep(self._read(event))
            except PageError as error:
                self.dropped += isinstance(error, TooLarge)
                if len(self._errors) < _MOST_SHOWN:
                    self._errors[self._shown(event.url)] = self._shown(str(error))

    def note_unreached(self, target: Origin, error: PageError) -> None:
        if len(self._unreached) < _MOST_NOTED:
            self._unreached[target.url] = str(error)

    def inherit(self, earlier: "CapturedResponses") -> None:
        self.responses, self._size, self.dropped = earlier.responses, earlier._size, earlier.dropped

    def take(self) -> list[Response]:
        taken, self.responses, self._size = list(self.responses), deque(), 0
        return taken

    def why_empty(self) -> str:
        sentences = [
            f"{url} matched, but {self._why_unreached(url) or error}"
            for url, error in sorted(self._errors.items())
        ]
        if self._distrusted:
            sentences.append(describe_distrust(self._some(self._distrusted)))
        if self._others:
            sentences.append(f"It asked for {self._some(self._others)}")
        silence = "No request came through the proxy"
        return ". ".join(["the app got no response that can be read", *(sentences or [silence])])

    def _read(self, event: Event) -> Response:
        if event.too_large:
            raise TooLarge(self._max_body)
        if event.error:
            raise PageError(f"it failed: {event.error}")
        if not event.body:
            is_success = 200 <= event.status < 300
            raise PageError("it was empty" if is_success else f"it gave {describe_status(event.status)}")
        masked, echoed = self._secrets.mask(event.url.encode())
        if not (url := resolve(masked.decode(), "about:blank", echoed)):
            raise PageError("it is no valid URL")
        content = decompress(event.body, event.encoding, event.content_type, self._max_body)
        return Response(url, self._shown(event.content_type), content)

    def _keep(self, response: Response) -> None:
        if response in self.responses:  # the app has asked again
            return
        self.responses.append(response)
        self._size += len(response.content)
        while self._size > self._max_body or len(self.responses) > MOST_RESPONSES:
            self._size -= len(self.responses.popleft().content)
            self.dropped += 1

    def _why_unreached(self, url: str) -> str | None:
        return self._unreached.get("/".join(url.split("/")[:3]))

    def _some(self, texts: set[str]) -> str:
        """The source's own first, since the rest of the device makes requests too."""
        shown = sorted(texts, key=lambda text: (self._domain not in text, text))[:_MOST_SHOWN]
        return ", ".join(shown) + (" and more" if len(texts) > _MOST_SHOWN else "")

    def _note(self, notes: set[str], text: str) -> None:
        if len(notes) < _MOST_NOTED:
            notes.add(self._shown(text))

    def _shown(self, text: str) -> str:
        return one_line(self._secrets.mask_text(text))[:200]


def describe_distrust(hosts: str) -> str:
    return (
        f"The device refused mitmproxy's certificate for {hosts}: either the app does not trust"
        f" {certificate_path()}, or it pins its own certificates"
    )
