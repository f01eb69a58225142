"""What becomes of each request that a page makes: which headers it gets, or why it is stopped. No I/O."""

from base64 import b64decode

from mole.errors import Refused
from mole.messages import Job
from mole.requests.page_request import PageRequest
from mole.spec.model import Source
from mole.urls import origin_of, resolve
from mole_fetcher.browser.protocol import Event
from mole_fetcher.secrets import (
    Secrets,
    authorization_for,
    is_trusted,
    needs_trust,
    submitted_login,
    withheld,
)


class RequestPolicy:
    def __init__(self, source: Source, asked: PageRequest, secrets: Secrets, job: Job) -> None:
        """Raises Refused if a header's secret is not set."""
        self._source, self._job = source, job
        self._secrets = secrets
        self._trusted = {name: asked.header(name, secrets.expand) for name in asked.headers}
        if authorization := authorization_for(secrets.login()):
            self._trusted.setdefault("Authorization", authorization)
        self._open = {
            name: self._trusted[name] for name, text in asked.headers.items() if not needs_trust(name, text)
        }
        self.user_agent = self._open.get("User-Agent")

    def headers(self, paused: Event, page: str) -> dict[str, str] | None:
        """None changes nothing. Raises Refused if the page would hand a secret to an untrusted host."""
        request = paused["request"]
        if not (url := resolve(request["url"][:4000], "about:blank")):
            return None
        target, own = origin_of(url), {name.title(): value for name, value in request["headers"].items()}
        is_own = is_trusted(target, self._source)
        # Elsewhere, a header of ours would make Chromium ask the server's leave first, and be refused.
        added = dict(self._trusted if is_own else self._open if target == origin_of(page) else {})
        if authorization := authorization_for(submitted_login(self._job, target)):
            added["Authorization"] = authorization
        if "Cookie" in added and "Cookie" in own:
            added["Cookie"] = _with_cookies(own["Cookie"], added["Cookie"])
        # To its own hosts too, since after a redirect the Referer can no longer be changed.
        if self._secret_in(own.get("Referer", "").encode()) and "redirectedRequestId" not in paused:
            added["Referer"] = f"{origin_of(page).url}/"
        if not is_own:
            texts = (text.encode(errors="replace") for text in (request["url"], *(own | added).values()))
            sent = b"".join(b64decode(each.get("bytes", "")) for each in request.get("postDataEntries", ()))
            if name := self._secret_in(b"\n".join([*texts, sent])):
                raise Refused(f"the page would send {withheld(f'${{{name}}}', target.url)}")
        return own | added if added and request["method"] != "OPTIONS" else None

    def _secret_in(self, data: bytes) -> str | None:
        return next(iter(self._secrets.mask(data)[1]), None)


def _with_cookies(browsers: str, sources: str) -> str:
    """What the site has set since wins."""
    pairs = (pair.strip() for pair in f"{sources};{browsers}".split(";"))
    return "; ".join({pair.partition("=")[0]: pair for pair in pairs if pair}.values())
