"""Where a tab's main frame may go, and when the order ends before there is a page to read."""

import re

from mole.decoding import is_binary
from mole.errors import PageError, too_many_redirects
from mole.settings import Settings
from mole.urls import Origin, origin_of, resolve
from mole_fetcher.browser.protocol import Event, Session, fulfil, header_entries, read_body, response_header

_FILE = re.compile(r"(?i)^attachment|\.(?:pdf|docx?|xlsx?|pptx?|od[tsp])\b")
_PAGE_TYPE = re.compile(r"\s*(?:text/html|application/xhtml\+xml|$)", re.IGNORECASE)


class DirectResponse(Exception):
    """A redirect, an error or a file in place of a page. It is read as it would be over plain HTTP."""

    def __init__(self, url: str, status: int, headers: list[Event], body: bytes = b"") -> None:
        self.url, self.status, self.headers, self.body = url, status, headers, body


class Navigation:
    def __init__(
        self, settings: Settings, url: str, encoding: str | None, *, follows_redirects: bool
    ) -> None:
        self._settings = settings
        self._encoding = encoding
        self.headers: list[Event] = []  # that the page came with
        self._follows_redirects = follows_redirects
        self._loads = 0
        self._failure: PageError | None = None  # the guard proxy's, which says more than Chromium can
        self._has_page = False
        self.url = url  # the latest that was asked for
        self.request: str | None = None  # until it has been answered
        self.acting = False

    def action_begins(self) -> None:
        self.acting, self._loads = True, 0

    def note_failure(self, target: Origin, error: PageError) -> None:
        own = origin_of(self.url)
        if (target.host, target.port) == (own.host, own.port):
            self._failure = error

    def explain(self, net_error: str) -> PageError:
        advice = ". Its certificate is not valid" if "ERR_CERT" in net_error else ""
        advice += ": to trust its issuer, set SSL_CERT_FILE" if "CERT_AUTHORITY" in net_error else ""
        return self._failure or PageError(f"the browser could not load it ({net_error}){advice}", retry=True)

    def check_request(self, paused: Event) -> None:
        if not (url := resolve(paused["request"]["url"], "about:blank")):
            raise PageError("it sends the browser to what is not an http or https URL")
        self._loads += 1
        most = self._settings.max_redirects
        if self._loads > most + 1:
            if url == self.url:
                raise PageError(f"it reloaded itself more than {most} times (MOLE_MAX_REDIRECTS)")
            raise too_many_redirects(most)
        is_elsewhere = self._loads > 1 and url != self.url  # a reload may need what the tab holds
        if is_elsewhere and self._hands_back and paused["request"]["method"] == "GET":
            location = paused["request"]["url"] + paused["request"].get("urlFragment", "")
            raise DirectResponse(self.url, 302, header_entries([("location", location)]))
        self.url, self.request, self._failure = url, paused.get("networkId"), None

    async def take_response(self, session: Session, paused: Event) -> None:
        status = paused.get("responseStatusCode", 0)
        headers, content_type = paused.get("responseHeaders", []), response_header(paused, "content-type")
        is_redirect = 300 <= status < 400 and bool(response_header(paused, "location"))
        if status >= 300 and (self._hands_back or not is_redirect):
            raise DirectResponse(self.url, status, headers)
        if 200 <= status < 300:
            is_file = _FILE.search(response_header(paused, "content-disposition"))
            is_page = status == 200 and _PAGE_TYPE.match(content_type) and not is_file
            limit, is_first, self._has_page = self._settings.max_body, not self._has_page, True
            self.headers = headers
            if is_first and not is_page:
                raise DirectResponse(self.url, status, headers, await read_body(session, paused, limit))
            if is_page and (self._encoding or content_type.strip().lower() == "text/html"):
                body = await read_body(session, paused, limit)
                if is_first and is_binary(body):  # a script that sends a file may name no type for it
                    raise DirectResponse(self.url, status, headers, body)
                encoding = self._encoding or _utf8_if_unnamed(body)
                await fulfil(session, paused, _labelled(headers, encoding), body)
                return
        await session.answer("Fetch.continueRequest", paused)

    @property
    def _hands_back(self) -> bool:
        """A redirect is another page load, which the scheduler must allow, unless the actions led to it."""
        return not (self.acting or self._follows_redirects)


def _utf8_if_unnamed(body: bytes) -> str | None:
    """Chromium guesses at other encodings, but never at that one."""
    try:
        return None if "charset" in body.decode()[:1024].lower() else "utf-8"
    except UnicodeDecodeError:
        return None


def _labelled(headers: list[Event], encoding: str | None) -> list[Event]:
    if not encoding:
        return headers
    others = [each for each in headers if each["name"].lower() != "content-type"]
    return others + header_entries([("Content-Type", f"text/html; charset={encoding}")])
