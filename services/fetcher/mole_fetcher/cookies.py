"""The cookies that one chain of redirects has set. They end with the chain."""

import warnings
from collections.abc import Iterable
from email.message import Message
from http.cookiejar import CookieJar
from typing import Any
from urllib.request import Request


class _Response:
    """As much of a response as a cookie jar asks for."""

    def __init__(self, set_cookie: str) -> None:
        self._headers = Message()
        self._headers["Set-Cookie"] = set_cookie

    def info(self) -> Message:
        return self._headers


def cookie_header(cookies: Iterable[tuple[str, str]], url: str) -> str | None:
    jar = CookieJar()
    request = Request(url)
    with warnings.catch_warnings(
        action="ignore"
    ):  # the jar prints a traceback for a cookie that it cannot read
        for setter, set_cookie in cookies:
            response: Any = _Response(set_cookie)
            jar.extract_cookies(response, Request(setter))
    jar.add_cookie_header(request)
    return request.get_header("Cookie")
