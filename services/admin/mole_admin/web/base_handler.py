"""The handler that every route builds on: it checks access, and turns errors into responses."""

import logging
import re
from functools import cached_property
from http import HTTPStatus
from types import TracebackType
from typing import Any

from tornado.httputil import HTTPServerRequest
from tornado.routing import Matcher
from tornado.web import HTTPError, RequestHandler, decode_signed_value, stream_request_body

from mole.errors import BadInput, Conflict, MoleError, NotFound, Outage
from mole.text import printable
from mole.units import format_size
from mole_admin.web.access import Access, Role

log = logging.getLogger(__name__)

SESSION_DAYS = 30
MOST_BODY = 16 * 2**20
_STATUS = ((NotFound, 404), (Conflict, 409), (BadInput, 400), (Outage, 503))
_HEADERS = {
    "Server": "Mole",
    "Content-Type": "text/plain; charset=utf-8",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_TORNADO_REFUSALS = {
    403: "the request came from another site, or from a form that has expired. Load the page again.",
    404: "there is nothing at this address.",
    405: "this address does not take that method.",
}


class Denied(MoleError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def status_of(error: MoleError) -> int:
    if isinstance(error, Denied):
        return error.status
    return next((status for kind, status in _STATUS if isinstance(error, kind)), 500)


class BaseHandler(RequestHandler):
    is_public = False  # it needs no token
    # The methods that MOLE_READ_TOKEN may use. They change nothing, fetch nothing and show no secret.
    readable: tuple[str, ...] = ()

    @property
    def access(self) -> Access:
        access: Access = self.settings["access"]
        return access

    @property
    def session_cookie(self) -> str:
        # A browser shares its cookies among a host's ports, where consoles may have different tokens.
        port = self.request.host.rpartition(":")[2]
        return f"mole_session_{port if port.isdecimal() else ''}"

    @property
    def role_by_token(self) -> Role | None:
        scheme, _, token = self.request.headers.get("Authorization", "").partition(" ")
        return self.access.role_of(token if scheme.lower() == "bearer" else "")

    @cached_property
    def role(self) -> Role | None:
        name = self.session_cookie
        by_cookie = (
            role
            for role, secret in self.access.session_secrets.items()
            if decode_signed_value(secret, name, self.get_cookie(name), SESSION_DAYS, min_version=2)
        )
        return self.role_by_token or next(by_cookie, None)

    @property
    def is_signed_in(self) -> bool:
        return self.role is not None

    @property
    def may_write(self) -> bool:
        return self.role == "write"

    def set_default_headers(self) -> None:
        for name, value in _HEADERS.items():
            self.set_header(name, value)

    def compute_etag(self) -> None:
        """Nothing here is cached."""

    def decode_argument(self, value: bytes, name: str | None = None) -> str:
        return printable(value.decode(errors="replace"))

    def prepare(self) -> None:
        if not self.access.answers_to(host := self.request.host_name):
            raise Denied(
                403, f'Mole does not answer to "{host[:100]}". To allow it, add it to MOLE_HOST_NAMES.'
            )
        if self.is_public or self.may_write:
            return
        if not self.is_signed_in:
            raise Denied(401, 'this needs the token, in the header "Authorization: Bearer TOKEN".')
        if ("GET" if self.request.method == "HEAD" else self.request.method) not in self.readable:
            raise Denied(403, "this token may only search and read. This needs MOLE_TOKEN.")

    def query_value(self, name: str) -> str:
        """A parameter of the query, or nothing."""
        return self.get_query_argument(name, "")

    def query_number(self, name: str, default: int, least: int = 0, most: int = 2**63 - 1) -> int:
        text = self.query_value(name) or str(default)
        if not (text.isascii() and text.isdecimal() and len(text) < 20 and least <= int(text) <= most):
            raise BadInput(f'"{name}" must be a whole number from {least:,} to {most:,}, not "{text[:40]}".')
        return int(text)

    def write_problem(self, message: str) -> None:
        self.finish(f"{message}\n")

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        error = kwargs["exc_info"][1] if "exc_info" in kwargs else None
        if isinstance(error, MoleError):
            status_code, message = status_of(error), printable(str(error))
        elif isinstance(error, HTTPError):
            message = (
                _TORNADO_REFUSALS.get(status_code) or error.get_message() or HTTPStatus(status_code).phrase
            )
        else:
            message = "a fault in Mole. Its log has the details."
        self.set_status(status_code)
        if status_code == 401:
            self.set_header("WWW-Authenticate", 'Bearer realm="Mole"')
        self.write_problem(message)

    def log_exception(
        self, typ: type[BaseException] | None, value: BaseException | None, tb: TracebackType | None
    ) -> None:
        if not isinstance(value, MoleError | HTTPError):
            log.error("a fault in Mole, while answering %s", self.request.path, exc_info=value)


def declares_more_than(size: int, request: HTTPServerRequest) -> bool:
    length = request.headers.get("Content-Length", "")
    return bool(re.fullmatch("[0-9]+", length)) and float(length) > size


class IsTooLarge(Matcher):
    def match(self, request: HTTPServerRequest) -> dict[str, Any] | None:
        return {} if declares_more_than(MOST_BODY, request) else None


@stream_request_body  # so that it answers before the body is read. Tornado would send a bare 400
class TooLarge(BaseHandler):
    def prepare(self) -> None:
        BaseHandler.prepare(self)
        raise Denied(413, f"the body is larger than {format_size(MOST_BODY)}. Send it in parts.")

    def set_default_headers(self) -> None:
        super().set_default_headers()
        self.set_header("Connection", "close")


class Unknown(BaseHandler):
    readable = ("GET",)

    def prepare(self) -> None:
        BaseHandler.prepare(self)  # and no subclass's checks, which would hide the 404
        raise HTTPError(404)
