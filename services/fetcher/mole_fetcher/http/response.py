"""Turning an HTTP response into its order's outcome, whoever received it. No I/O."""

from mole.decoding import decode
from mole.messages import Order, RobotsRead, Unchanged
from mole.settings import Settings
from mole.spec.model import ROBOTS
from mole.text import printable
from mole_fetcher import outcomes
from mole_fetcher.http.exchange import HttpResponse
from mole_fetcher.http.request import validators_for
from mole_fetcher.http.timing_headers import max_age
from mole_fetcher.outcomes import Outcome, Response
from mole_fetcher.secrets import Secrets

_MOST_ROBOTS_BYTES = 512 * 1024  # RFC 9309 asks for at least 500 KiB


def interpret(
    order: Order, response: HttpResponse, body: bytes, secrets: Secrets, settings: Settings
) -> Outcome:
    job, status = order.job, response.status
    if redirect := outcomes.redirect(order, response, secrets, settings.max_redirects):
        return redirect
    if status == 304 and (known := validators_for(order)):
        return Unchanged(
            job.task, job.lease, known, max_age(response), outcomes.cookies_after(order, response, secrets)
        )
    if job.kind == ROBOTS and status < 500 and status != 429:
        text = _robots_text(body, response.header("content-type")) if status < 300 else ""
        return RobotsRead(job.task, job.lease, secrets.mask_text(printable(text.replace("\r", "\n"))))
    if not 200 <= status < 300:
        return outcomes.bad_status(order, response, body)

    def header(name: str) -> str | None:
        value = response.header(name)
        return secrets.mask_text(value) if value and value.isprintable() and len(value) < 1024 else None

    page = Response(order.url, header("content-type") or "", body)
    return outcomes.page(
        order,
        page,
        secrets,
        response,
        etag=header("etag"),
        modified=header("last-modified"),
        gzipped=response.gzipped,
    )


def _robots_text(body: bytes, content_type: str | None) -> str:
    if len(body) > _MOST_ROBOTS_BYTES:  # half a rule would cover more than the whole one
        body = body[: max(body.rfind(end, 0, _MOST_ROBOTS_BYTES) for end in (b"\n", b"\r")) + 1]
    return decode(body, content_type or "").text
