"""Carrying out an order over HTTP: what to send, and what the answer means."""

import logging
import os
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from functools import lru_cache, partial
from http import HTTPStatus
from urllib.parse import quote_from_bytes

from msgspec import structs

from mole.challenges import CHALLENGE, has_challenge_marker
from mole.errors import PageError, Refused
from mole.keys import fingerprint
from mole.messages import Body, Failed, Hop, Order, Page, Redirected, RobotsRead, Unchanged, Validators
from mole.page_request import PageRequest
from mole.settings import Settings
from mole.spec.model import ROBOTS, Source, unpack_source
from mole.text import printable
from mole.urls import SECRET, Origin, origin_of, resolve
from mole_fetcher.compression import ACCEPT_ENCODING
from mole_fetcher.cookies import cookie_header
from mole_fetcher.exchange import Answer, Malformed, Request, TimedOut
from mole_fetcher.http_client import HttpClient
from mole_fetcher.secrets import Secrets, is_trusted

log = logging.getLogger(__name__)

Outcome = Page | Redirected | Unchanged | RobotsRead | Failed

_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_MOST_ROBOTS_BYTES = 512 * 1024  # RFC 9309 asks for at least 500 KiB
_MOST_COOKIES = 50
_ASCII = bytes(range(128))
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class HttpBackend:
    def __init__(self, settings: Settings, environment: Mapping[str, str] = os.environ) -> None:
        self._settings = settings
        self._client = HttpClient(settings)
        self._secrets = lru_cache(1024)(lambda rules: Secrets(unpack_source(rules), environment))
        ignored = [name for name in environment if name.lower() in ("http_proxy", "https_proxy", "all_proxy")]
        if ignored and not settings.proxy:
            log.warning("%s is ignored. To fetch through a proxy, set MOLE_PROXY.", ignored[0])

    def close(self) -> None:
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
            return Failed(
                job.task,
                job.lease,
                secrets.mask_text(str(error)),
                error.retry,
                timed_out=isinstance(error, TimedOut),
                unending=isinstance(error, TimedOut) and error.unending,
                refused=isinstance(error, Refused),
            )

    def _request(self, order: Order, source: Source, secrets: Secrets) -> Request:
        target = origin_of(order.url)
        trusted = is_trusted(target, source)
        asked = PageRequest(source, order.job.kind, order.job.variables, order.job.walk)
        headers = {"User-Agent": self._settings.user_agent, "Accept-Encoding": ACCEPT_ENCODING}
        for name, template in asked.headers.items():
            if trusted or not (name in ("Authorization", "Cookie") or SECRET.search(template)):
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
        proxy = source.proxy and secrets.expand(source.proxy, in_url=not SECRET.fullmatch(source.proxy))
        return Request(
            secrets.expand(order.url, in_url=True) if trusted else order.url,
            target,
            origin_of(source.url) if source.url else None,
            headers,
            proxy or self._settings.proxy,
            finish_by=min(order.finish_by, time.time() + self._settings.fetch_timeout),
            lenient=bool(order.hop and order.hop.lenient),
            method=method,
            body=None if method == "GET" else body or b"",
        )

    def _interpret(self, order: Order, answer: Answer, body: bytes, secrets: Secrets) -> Outcome:
        job, status = order.job, answer.status
        if status in _REDIRECTS and (location := answer.header("location")):
            return self._redirect(order, location, answer, secrets)
        if status == 304 and (known := _validators_for(order)):
            return Unchanged(job.task, job.lease, known)
        if job.kind == ROBOTS and status < 500 and status != 429:
            text = body[:_MOST_ROBOTS_BYTES].decode(errors="replace") if status < 300 else ""
            return RobotsRead(job.task, job.lease, secrets.mask_text(printable(text.replace("\r", "\n"))))
        if status in (404, 410) and job.walk and job.walk.page > 1:
            return Page(job, Body(order.url, b"", fetched_at=time.time()))  # an empty page ends the walk
        if not 200 <= status < 300:
            reason = f"HTTP {status} {_PHRASES.get(status, '')}".strip()
            if answer.header("cf-mitigated") or has_challenge_marker(body.decode("latin-1")):
                reason += f": {CHALLENGE}"
            retry = status >= 500 or status in (408, 425, 429)
            return Failed(job.task, job.lease, reason, retry, status, _seconds(answer.header("retry-after")))

        def header(name: str) -> str | None:
            value = answer.header(name)
            return secrets.mask_text(value) if value and value.isprintable() and len(value) < 1024 else None

        content, echoed = secrets.mask(body)
        validators = Validators(
            fingerprint(order.url), header("etag"), header("last-modified"), fingerprint(content)
        )
        if order.validators and order.validators.body_hash == validators.body_hash:
            return Unchanged(job.task, job.lease, validators)
        return Page(
            job, Body(order.url, content, header("content-type") or "", time.time(), validators, echoed)
        )

    def _redirect(self, order: Order, location: str, answer: Answer, secrets: Secrets) -> Outcome:
        job, hop = order.job, order.hop or Hop(order.url, 0)
        if hop.count >= self._settings.max_redirects:
            if job.kind == ROBOTS:
                return RobotsRead(job.task, job.lease, "")  # RFC 9309 counts it as missing
            raise PageError(f"more than {self._settings.max_redirects} redirects (MOLE_MAX_REDIRECTS)")
        masked, echoed = secrets.mask(location.encode("latin-1"))
        # Servers send raw bytes here, in any encoding, and expect the same bytes back.
        href = quote_from_bytes(masked, safe=_ASCII)
        if not (url := resolve(href, order.url, echoed)):
            raise PageError(f'it redirects to "{href[:200]}", which is not an http or https URL')
        set_now = [secrets.mask_text(value) for value in answer.headers.get("set-cookie", ())]
        cookies = (*hop.cookies, *((order.url, value) for value in set_now if len(value) <= 4096))
        as_get = hop.as_get or answer.status not in (307, 308)
        return Redirected(
            job.task, job.lease, Hop(url, hop.count + 1, cookies[-_MOST_COOKIES:], as_get=as_get)
        )


def _withhold(target: Origin, secret: str) -> str:
    raise Refused(f'its body holds {secret}, which {target.url} may not get. To allow it, add it to "hosts"')


def _validators_for(order: Order) -> Validators | None:
    known = order.validators
    return known if known and known.url_hash == fingerprint(order.url) else None


def _seconds(retry_after: str | None) -> float:
    if retry_after and re.fullmatch(r"[0-9]{1,9}", retry_after):
        return int(retry_after)
    try:
        return parsedate_to_datetime(retry_after or "").timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0
