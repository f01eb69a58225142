"""What an HTTP answer means for its order, whoever received it. No I/O."""

import codecs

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
    order: Order, answer: HttpResponse, body: bytes, secrets: Secrets, settings: Settings
) -> Outcome:
    job, status = order.job, answer.status
    if redirect := outcomes.redirect(order, answer, secrets, settings.max_redirects):
        return redirect
    if status == 304 and (known := validators_for(order)):
        return Unchanged(
            job.task, job.lease, known, max_age(answer), outcomes.cookies_after(order, answer, secrets)
        )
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
