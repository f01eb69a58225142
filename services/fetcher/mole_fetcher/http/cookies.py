"""The cookies that one chain of redirects has set. They end with the chain."""

import warnings
from collections.abc import Iterable, Iterator
from email.message import Message
from http.cookiejar import CookieJar, DefaultCookiePolicy
from types import SimpleNamespace
from typing import Any
from urllib.request import Request


def cookie_header(cookies: Iterable[tuple[str, str]], url: str) -> str | None:
    request = Request(url)
    _jar_of(cookies).add_cookie_header(request)
    return request.get_header("Cookie")


def cookies_for_a_browser(cookies: Iterable[tuple[str, str]]) -> Iterator[dict[str, Any]]:
    """As Chromium's Network.setCookie takes them."""
    for setter, set_cookie in cookies:
        for cookie in _jar_of([(setter, set_cookie)]):
            scope = {"url": setter, "path": cookie.path, "secure": cookie.secure}
            domain = {"domain": cookie.domain} if cookie.domain_specified else {}
            yield {"name": cookie.name, "value": cookie.value or ""} | scope | domain


def as_set_cookie(browsers: Iterable[dict[str, Any]], host: str) -> Iterator[str]:
    """Those of a browser's cookies that this host can have set."""
    for cookie in browsers:
        domain = cookie["domain"]
        is_shared = domain.startswith(".") and f".{host}".endswith(domain)
        if is_shared or domain == host:
            scope = f"; Domain={domain}" * is_shared + "; Secure" * cookie["secure"]
            yield f"{cookie['name']}={cookie['value']}; Path={cookie['path']}{scope}"


def _jar_of(cookies: Iterable[tuple[str, str]]) -> CookieJar:
    # By default, a cookie that names no domain would go to subdomains too.
    jar = CookieJar(DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain))
    with warnings.catch_warnings(action="ignore"):  # it prints a traceback for a cookie that it cannot read
        for setter, set_cookie in cookies:
            (headers := Message())["Set-Cookie"] = set_cookie
            response: Any = SimpleNamespace(info=lambda headers=headers: headers)
            jar.extract_cookies(response, Request(setter))
    return jar
