"""What every page shares: its frame, its forms' XSRF token, its notices, and signing in."""

import re
import time
from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from typing import Any

from tornado.web import HTTPError, create_signed_value

from mole.units import count_of
from mole_admin.console import markup
from mole_admin.console.handler import ConsoleHandler
from mole_admin.web import base_handler
from mole_admin.web.base_handler import SESSION_DAYS


def hash_source(inline: str) -> str:
    """How a Content-Security-Policy names an inline style or script."""
    return f"'sha256-{b64encode(sha256(inline.encode()).digest()).decode()}'"


COOKIE_OPTIONS: dict[str, Any] = {"httponly": True, "samesite": "Lax"}

_STATIC = Path(__file__).with_name("static")
_ASSETS = {path.name: path for path in _STATIC.iterdir()}
# Within each page, since the page for signing in has no token to fetch it with.
_STYLE = (_STATIC / "console.css").read_text(encoding="utf-8")
_POLICY = (
    f"default-src 'none'; style-src 'self' {hash_source(_STYLE)};"
    " script-src 'self'; connect-src 'self'; frame-src 'self'; img-src data:; form-action 'self';"
    " base-uri 'none'; frame-ancestors 'none'"
)
_NOTICE = "mole_notice"
_LONGEST_NOTICE = 2500  # bytes, of which a cookie holds 4,096 after Base64


class Page(ConsoleHandler):
    section = ""  # the entry of the menu that it belongs to
    assets: tuple[str, ...] = ()  # the stylesheets and scripts in static/ that it needs besides the frame's

    def set_default_headers(self) -> None:
        super().set_default_headers()
        self.set_header("Content-Type", "text/html; charset=utf-8")
        self.set_header("Content-Security-Policy", _POLICY)

    def prepare(self) -> None:
        super().prepare()
        if self.request.method not in ("GET", "HEAD"):
            self.check_xsrf_cookie()

    def head(self, *arguments: str) -> Any:
        return self.get(*arguments)

    def get_template_namespace(self) -> dict[str, Any]:
        helpers = {name: getattr(markup, name) for name in markup.__all__}
        frame = {"style": _STYLE, "now": time.time(), "notice": self._take_notice(), "count_of": count_of}
        return super().get_template_namespace() | helpers | frame

    def form_value(self, name: str) -> str:
        """A field of the form, or nothing."""
        return self.get_body_argument(name, "")

    def redirect_to(self, path: str, notice: str = "") -> None:
        """Only within the console, whatever a form has named."""
        if notice:
            self.set_signed_cookie(_NOTICE, notice.encode()[:_LONGEST_NOTICE], None, **COOKIE_OPTIONS)
        self.redirect(path if re.fullmatch(r"/(?![/\\])[!-~]*", path) else "/", status=303)

    def write_problem(self, message: str) -> None:
        if self.get_status() == 401:
            self.render(
                "sign_in.html", back=self.request.uri if self.request.method == "GET" else "/", problem=""
            )
        else:
            self.render("problem.html", problem=message)

    def _take_notice(self) -> str:
        if self.get_cookie(_NOTICE) is None or "X-Mole-Part" in self.request.headers:
            return ""
        self.clear_cookie(_NOTICE, **COOKIE_OPTIONS)
        return (self.get_signed_cookie(_NOTICE, max_age_days=0.001) or b"").decode(errors="ignore")


class SignIn(Page):
    readable = ("GET",)

    def prepare(self) -> None:
        self.is_public = self.request.method == "POST"
        super().prepare()

    def get(self) -> None:
        self.redirect_to("/")

    def post(self) -> None:
        if not (role := self.access.role_of(self.form_value("token"))):
            self.set_status(401)
            self.render("sign_in.html", back=self.form_value("back"), problem="That is not the token.")
            return
        is_https = self.request.headers.get("Origin", "").startswith("https:")  # by way of a proxy
        if secret := self.access.session_secrets.get(role):
            name = self.session_cookie
            value = create_signed_value(secret, name, "in")
            self.set_cookie(name, value, expires_days=SESSION_DAYS, secure=is_https, **COOKIE_OPTIONS)
        self.redirect_to(self.form_value("back"))


class SignOut(Page):
    readable = ("POST",)

    def post(self) -> None:
        self.clear_cookie(self.session_cookie, **COOKIE_OPTIONS)
        self.redirect_to("/")


class Static(ConsoleHandler):
    readable = ("GET",)

    def get(self, name: str) -> None:
        if not (path := _ASSETS.get(name)):
            raise HTTPError(404)
        self.set_header(
            "Content-Type", f"text/{'css' if path.suffix == '.css' else 'javascript'}; charset=utf-8"
        )
        self.write(path.read_bytes())


class Unknown(base_handler.Unknown, Page):
    pass
