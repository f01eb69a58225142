"""An order's outcome, from any backend: a page, a redirect, or a failure and whether to retry. No I/O."""

import time
from collections.abc import Sequence
from http import HTTPStatus
from itertools import chain
from typing import NamedTuple
from urllib.parse import quote_from_bytes

from msgspec import structs

from mole.bot_challenges import CHALLENGE, has_challenge_marker
from mole.decoding import decode
from mole.errors import PageError, Refused, too_many_redirects
from mole.keys import content_hash, fingerprint
from mole.messages import (
    Body,
    Cookies,
    Done,
    Failed,
    Order,
    Page,
    Part,
    RedirectChain,
    Redirected,
    Returned,
    RobotsRead,
    Unchanged,
    Validators,
)
from mole.spec.actions import ActionFailed
from mole.spec.model import ROBOTS
from mole.urls import resolve
from mole_fetcher.http.exchange import HttpResponse, TimedOut
from mole_fetcher.http.timing_headers import max_age, retry_after
from mole_fetcher.secrets import Secrets

Outcome = Page | Redirected | Unchanged | Done | RobotsRead | Failed | Returned

_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_PERMANENT = frozenset({301, 308})
_MOST_COOKIES = 50
_LONGEST_REASON = 2000
_ASCII = bytes(range(128))
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class Response(NamedTuple):
    """Only its content may still hold a secret."""

    url: str
    content_type: str
    content: bytes
    secrets: tuple[str, ...] = ()  # those that already stand there as placeholders


def page(
    order: Order,
    response: Response,
    secrets: Secrets,
    http: HttpResponse,
    *,
    etag: str | None = None,
    modified: str | None = None,
    gzipped: bytes | None = None,
) -> Page | Unchanged:
    """`http` is read for what its headers ask of a crawler."""
    content, echoed = secrets.mask(response.content)
    validators = Validators(fingerprint(order.url), etag, modified, content_hash(content))
    tags = tuple(map(secrets.mask_text, http.headers.get("x-robots-tag", ())))
    refresh = secrets.mask_text(header) if (header := http.header("refresh")) else None
    redirects = order.redirects
    if cookies := cookies_after(order, http, secrets):
        redirects = structs.replace(redirects or RedirectChain(order.url, 0), cookies=cookies)
    body = Body(
        response.url,
        content,
        response.content_type,
        time.time(),
        validators,
        echoed,
        (),
        max_age(http),
        tags,
        redirects,
        refresh,
        gzipped=None if echoed else gzipped,
    )
    return _unless_known(order, body)


def captured(order: Order, responses: Sequence[Response], secrets: Secrets) -> Page | Unchanged:
    """One or more responses, which the processor reads in place of a page."""
    masked = [secrets.mask(response.content) for response in responses]
    content = b"".join(piece for piece, _ in masked)
    names = chain(*(names for _, names in masked), *(response.secrets for response in responses))
    echoed = tuple(dict.fromkeys(names))
    parts = tuple(
        Part(response.url, response.content_type, len(piece))
        for response, (piece, _) in zip(responses, masked, strict=True)
    )
    validators = Validators(fingerprint(order.url), None, None, content_hash(content))
    return _unless_known(order, Body(parts[0].url, content, "", time.time(), validators, echoed, parts))


def failure(order: Order, error: PageError, secrets: Secrets) -> Failed:
    return Failed(
        order.job.task,
        order.job.lease,
        secrets.mask_text(str(error))[:_LONGEST_REASON],  # only now, or a cut could leave half a secret
        error.retry,
        timed_out=isinstance(error, TimedOut),
        may_last=isinstance(error, ActionFailed) or (isinstance(error, TimedOut) and error.unending),
        refused=isinstance(error, Refused),
    )


def bad_status(order: Order, response: HttpResponse, body: bytes) -> Page | Failed:
    job, status = order.job, response.status
    if status in (404, 410) and job.page_cursor and job.page_cursor.page > 1:
        return Page(job, Body(order.url, b"", fetched_at=time.time()))  # an empty page ends pagination
    reason = describe_status(status)
    text = decode(body, response.header("content-type") or "").text
    if response.header("cf-mitigated") or has_challenge_marker(text):
        reason += f": {CHALLENGE}"
    retry = status >= 500 or status in (408, 425, 429)
    return Failed(job.task, job.lease, reason, retry, status, retry_after(response))


def describe_status(status: int) -> str:
    return f"HTTP {status} {_PHRASES.get(status, '')}".strip()


def redirect(
    order: Order, response: HttpResponse, secrets: Secrets, most: int
) -> Redirected | RobotsRead | None:
    """None unless the response is a redirect."""
    if not (response.status in _REDIRECTS and (location := response.header("location"))):
        return None
    job, redirects = order.job, order.redirects or RedirectChain(order.url, 0)
    if redirects.count >= most:
        if job.kind == ROBOTS:
            return RobotsRead(job.task, job.lease, "")  # RFC 9309 counts it as missing
        raise too_many_redirects(most)
    masked, echoed = secrets.mask(location.encode("latin-1"))
    # Servers send raw bytes here, in any encoding, and expect the same bytes back.
    href = quote_from_bytes(masked, safe=_ASCII)
    if not (url := resolve(href, order.url, echoed)):
        raise PageError(f'it redirects to "{href[:200]}", which is not an http or https URL')
    as_get = redirects.as_get or response.status not in (307, 308)
    has_moved = response.status in _PERMANENT and (not redirects.count or redirects.moved_to == redirects.url)
    moved_to = url if has_moved else redirects.moved_to
    following = RedirectChain(
        url, redirects.count + 1, cookies_after(order, response, secrets), as_get=as_get, moved_to=moved_to
    )
    return Redirected(job.task, job.lease, following)


def cookies_after(order: Order, response: HttpResponse, secrets: Secrets) -> Cookies:
    before = order.redirects.cookies if order.redirects else ()
    if not (headers := response.headers.get("set-cookie")):
        return before
    set_now = ((order.url, secrets.mask_text(value)) for value in headers if len(value) <= 4096)
    return (*before, *set_now)[-_MOST_COOKIES:]


def _unless_known(order: Order, body: Body) -> Page | Unchanged:
    if order.validators and body.validators and order.validators.body_hash == body.validators.body_hash:
        cookies = body.redirects.cookies if body.redirects else ()
        return Unchanged(order.job.task, order.job.lease, body.validators, body.max_age, cookies)
    return Page(order.job, body)
