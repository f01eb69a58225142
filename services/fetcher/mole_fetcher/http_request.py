"""What to send for an order, whoever sends it. No I/O."""

import time
from collections.abc import Mapping
from functools import partial

from mole.errors import Refused
from mole.keys import fingerprint
from mole.messages import Order, Validators
from mole.page_request import PageRequest
from mole.settings import Settings
from mole.spec.model import ROBOTS, unpack_source
from mole.urls import Origin, origin_of
from mole_fetcher.cookies import cookie_header
from mole_fetcher.exchange import Request
from mole_fetcher.secrets import Secrets, is_trusted, needs_trust, withheld


def request_for(
    order: Order, secrets: Secrets, settings: Settings, own_headers: Mapping[str, str]
) -> Request:
    """The source's headers override `own_headers`."""
    source = unpack_source(order.job.rules)
    target = origin_of(order.url)
    trusted = is_trusted(target, source)
    asked = PageRequest(source, order.job.kind, order.job.variables, order.job.walk)
    headers = {"User-Agent": settings.user_agent, **own_headers}
    # Only its outside workers may know the source's secrets, and robots.txt does not go through them.
    may_lack_secrets = order.job.kind == ROBOTS and "external" in source.backends
    for name, template in asked.headers.items():
        if trusted or not needs_trust(name, template):
            try:
                headers[name] = asked.header(name, secrets.expand)
            except Refused:
                if not may_lack_secrets:
                    raise
    method, body = "GET" if order.hop and order.hop.as_get else asked.method, None
    if asked.has_body and method == "GET":
        headers.pop("Content-Type", None)
    elif asked.has_body:
        body, headers["Content-Type"] = asked.body(secrets.expand if trusted else partial(_withhold, target))
    if order.hop and (cookies := cookie_header(order.hop.cookies, order.url)):
        headers["Cookie"] = "; ".join(filter(None, (headers.get("Cookie"), cookies)))
    # To any other method, a server answers a matching ETag with an error.
    if (known := validators_for(order) if method == "GET" else None) and known.etag:
        headers["If-None-Match"] = known.etag
    if known and known.last_modified:
        headers["If-Modified-Since"] = known.last_modified
    return Request(
        secrets.expand(order.url, in_url=True) if trusted else order.url,
        target,
        source.home,
        headers,
        secrets.proxy() or settings.proxy,
        finish_by=min(order.finish_by, time.time() + settings.fetch_timeout),
        lenient=bool(order.hop and order.hop.lenient),
        method=method,
        body=None if method == "GET" else body or b"",
    )


def validators_for(order: Order) -> Validators | None:
    known = order.validators
    return known if known and known.url_hash == fingerprint(order.url) else None


def _withhold(target: Origin, secret: str) -> str:
    raise Refused(f"its body holds {withheld(secret, target.url)}")
