"""Building the request for an order, whoever sends it: URL, method, headers and body. No I/O."""

import time
from collections.abc import Mapping
from functools import partial

from mole.errors import Refused
from mole.keys import fingerprint
from mole.messages import Order, Validators
from mole.requests.page_request import PageRequest, poll_key
from mole.secrets.url_credentials import split_login, with_login
from mole.settings import Settings
from mole.spec.model import ROBOTS, Kind, Source, unpack_source
from mole.urls import SECRET, Origin, origin_of
from mole_fetcher.http.cookies import cookie_header
from mole_fetcher.http.exchange import Request
from mole_fetcher.secrets import Secrets, is_trusted, needs_trust, submitted_login, withheld

_FEEDS = "application/rss+xml, application/atom+xml, application/feed+json"
# Some servers refuse a request that names no HTML or XML, and others answer with whatever comes first.
_ACCEPT_FEED = (
    f"{_FEEDS}, application/xml;q=0.9, text/xml;q=0.9, application/json;q=0.8, text/html;q=0.8, */*;q=0.7"
)
_ACCEPT_PAGE = "text/html, application/xhtml+xml, application/xml;q=0.9, */*;q=0.8"
_ACCEPT_JSON = "application/json, */*;q=0.8"
# Rules that state no format may be for any. With no preference, a server sends what it would unasked.
_ACCEPT_ANY = f"*/*, application/json, text/html, application/xhtml+xml, application/xml, {_FEEDS}"


def request_for(
    order: Order, secrets: Secrets, settings: Settings, own_headers: Mapping[str, str]
) -> Request:
    """The source's headers override `own_headers`."""
    source = unpack_source(order.job.rules)
    target = origin_of(order.url)
    trusted = is_trusted(target, source)
    asked = PageRequest(source, order.job.kind, order.job.variables, order.job.page_cursor)
    headers = {"User-Agent": settings.user_agent, "Accept": _accept(source, order.job.kind), **own_headers}
    # Only its outside workers may know the source's secrets, and robots.txt does not go through them.
    may_lack_secrets = order.job.kind == ROBOTS and "external" in source.backends
    for name, template in asked.headers.items():
        if trusted or not needs_trust(name, template):
            try:
                headers[name] = asked.header(name, secrets.expand)
            except Refused:
                if not may_lack_secrets:
                    raise
    method, body = "GET" if order.redirects and order.redirects.as_get else asked.method, None
    if asked.has_body and method == "GET":
        headers.pop("Content-Type", None)
    elif asked.has_body:
        body, headers["Content-Type"] = asked.body(secrets.expand if trusted else partial(_withhold, target))
    if order.redirects and (cookies := cookie_header(order.redirects.cookies, order.url)):
        headers["Cookie"] = "; ".join(filter(None, (headers.get("Cookie"), cookies)))
    # To any other method, a server answers a matching ETag with an error.
    if (known := validators_for(order) if method == "GET" else None) and known.etag:
        headers["If-None-Match"] = known.etag
    if known and known.last_modified:
        headers["If-Modified-Since"] = known.last_modified
    url = secrets.expand(order.url, in_url=True) if trusted else _untrusted_url(order, source, secrets)
    try:
        login = submitted_login(order.job, target) if order.backend != "external" else None
        login = login or (secrets.login() if trusted else None)
    except Refused:
        if not may_lack_secrets:
            raise
        login = None
    return Request(
        url if split_login(url)[1] else with_login(url, login),
        target,
        source.home,
        headers,
        secrets.proxy() or settings.proxy,
        finish_by=min(order.finish_by, time.time() + settings.fetch_timeout),
        lenient=bool(order.redirects and order.redirects.lenient),
        method=method,
        body=None if method == "GET" else body or b"",
    )


def _untrusted_url(order: Order, source: Source, secrets: Secrets) -> str:
    """Where the source's own URL redirects with its key, the site itself has handed that on."""
    job, url = order.job, order.url
    if not source.credentials or job.page_cursor or job.key != poll_key(source):
        return url
    if url.startswith("http:") and (source.url or "").startswith("https:"):
        return url
    return SECRET.sub(
        lambda name: secrets.expand(name[0], in_url=True) if name[1] in source.credentials else name[0], url
    )


def _accept(source: Source, name: str) -> str:
    kind = source.kind(name) or Kind()
    if kind.format == "json":
        return _ACCEPT_JSON
    if kind.is_feed or kind.format == "xml":
        return _ACCEPT_FEED
    return _ACCEPT_PAGE if kind.format else _ACCEPT_ANY


def validators_for(order: Order) -> Validators | None:
    known = order.validators
    return known if known and known.url_hash == fingerprint(order.url) else None


def _withhold(target: Origin, secret: str) -> str:
    raise Refused(f"its body holds {withheld(secret, target.url)}")
