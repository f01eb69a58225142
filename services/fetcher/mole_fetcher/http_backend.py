"""Carrying out an order over HTTP: what to send, and what the answer means."""

import codecs
import logging
import os
import time
from collections.abc import Mapping
from functools import lru_cache, partial

from msgspec import structs

from mole.errors import PageError, Refused
from mole.keys import fingerprint
from mole.messages import Hop, Order, Redirected, RobotsRead, Unchanged, Validators
from mole.page_request import PageRequest
from mole.settings import Settings
from mole.spec.model import ROBOTS, Source, unpack_source
from mole.text import printable
from mole.urls import Origin, origin_of
from mole_fetcher import outcomes
from mole_fetcher.compression import ACCEPT_ENCODING
from mole_fetcher.cookies import cookie_header
from mole_fetcher.exchange import Answer, Malformed, Request
from mole_fetcher.header_times import max_age
from mole_fetcher.http_client import HttpClient
from mole_fetcher.outcomes import Outcome, Response
from mole_fetcher.secrets import Secrets, is_trusted, needs_trust, withheld

log = logging.getLogger(__name__)

_MOST_ROBOTS_BYTES = 512 * 1024  # RFC 9309 asks for at least 500 KiB


class HttpBackend:
    def __init__(self, settings: Settings, environment: Mapping[str, str] = os.environ) -> None:
        self._settings = settings
        self._client = HttpClient(settings)
        self._secrets = lru_cache(1024)(lambda rules: Secrets(unpack_source(rules), environment))
        ignored = [name for name in environment if name.lower() in ("http_proxy", "https_proxy", "all_proxy")]
        if ignored and not settings.proxy:
            log.warning("%s is ignored. To fetch through a proxy, set MOLE_PROXY.", ignored[0])

    async def count_slots(self) -> int:
        return self._settings.fetch_slots

    async def aclose(self) -> None:
        self._client.close()

    async def fetch(self, order: Order) -> Outcome:
        job = order.job
        secrets = self._secrets(job.rules)
        try:
            answer, body = await self._client.send(self._request(order, unpack_source(job.rules), secrets))
            return self._interpret(order, answer, body, secrets)
        except Malformed:
            # Asking again is another request, so like a redirect it goes through the scheduler.
            return Redirected(
                job.task, job.lease, structs.replace(order.hop or Hop(order.url, 0), lenient=True)
            )
        except PageError as error:
            return outcomes.failure(order, error, secrets)

    def _request(self, order: Order, source: Source, secrets: Secrets) -> Request:
        target = origin_of(order.url)
        trusted = is_trusted(target, source)
        asked = PageRequest(source, order.job.kind, order.job.variables, order.job.walk)
        headers = {"User-Agent": self._settings.user_agent, "Accept-Encoding": ACCEPT_ENCODING}
        for name, template in asked.headers.items():
            if trusted or not needs_trust(name, template):
                headers[name] = asked.header(name, secrets.expand)
        method, body = "GET" if order.hop and order.hop.as_get else asked.method, None
        if asked.has_body and method == "GET":
            headers.pop("Content-Type", None)
        elif asked.has_body:
            body, headers["Content-Type"] = asked.body(
                secrets.expand if trusted else partial(_withhold, target)
            )
        if order.hop and (cookies := cookie_header(order.hop.cookies, order.url)):
            headers["Cookie"] = "; ".join(filter(None, (headers.get("Cookie"), cookies)))
        # To any other method, a server answers a matching ETag with an error.
        if (known := _validators_for(order) if method == "GET" else None) and known.etag:
            headers["If-None-Match"] = known.etag
        if known and known.last_modified:
            headers["If-Modified-Since"] = known.last_modified
        return Request(
            secrets.expand(order.url, in_url=True) if trusted else order.url,
            target,
            source.home,
            headers,
            secrets.proxy() or self._settings.proxy,
            finish_by=min(order.finish_by, time.time() + self._settings.fetch_timeout),
            lenient=bool(order.hop and order.hop.lenient),
            method=method,
            body=None if method == "GET" else body or b"",
        )

    def _interpret(self, order: Order, answer: Answer, body: bytes, secrets: Secrets) -> Outcome:
        job, status = order.job, answer.status
        if redirect := outcomes.redirect(order, answer, secrets, self._settings.max_redirects):
            return redirect
        if status == 304 and (known := _validators_for(order)):
            return Unchanged(job.task, job.lease, known, max_age(answer))
        if job.kind == ROBOTS and status < 500 and status != 429:
            text = _robots_text(body) if status < 300 else ""
            return RobotsRead(job.task, job.lease, secrets.mask_text(printable(text.replace("\r", "\n"))))
        if not 200 <= status < 300:
            return outcomes.bad_status(order, answer, body)

        def header(name: str) -> str | None:
            value = answer.header(name)
            return secrets.mask_text(value) if value and value.isprintable() and len(value) < 1024 else None

        response = Response(order.url, header("content-type") or "", body)
        return outcomes.page(order, response, secrets, header("etag"), header("last-modified"), answer=answer)


def _robots_text(body: bytes) -> str:
    if len(body) > _MOST_ROBOTS_BYTES:  # half a rule would cover more than the whole one
        body = body[: max(body.rfind(end, 0, _MOST_ROBOTS_BYTES) for end in (b"\n", b"\r")) + 1]
    is_utf16 = body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return body.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")


def _withhold(target: Origin, secret: str) -> str:
    raise Refused(f"its body holds {withheld(secret, target.url)}")


def _validators_for(order: Order) -> Validators | None:
    known = order.validators
    return known if known and known.url_hash == fingerprint(order.url) else None
