"""Passwords and keys that are written into a URL. They are taken out of it, and treated as secrets."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

PREFIX = "MOLE_SECRET_URL_"
USER, PASSWORD = f"{PREFIX}LOGIN_USER", f"{PREFIX}LOGIN_PASSWORD"
PROXY_USER, PROXY_PASSWORD = f"{PREFIX}PROXY_USER", f"{PREFIX}PROXY_PASSWORD"

_OWN_PLACEHOLDER = re.compile(rf"\$\{{({PREFIX}\w+)\}}")
_LOGIN = re.compile(r"\A(\w+://)([^/?#]*)@")
_PARAMETER = re.compile(r"(?<=[?&;])([A-Za-z_](?:[\w.\[\]-]|%5[BbDd])*)=([^&#]+)", re.ASCII)
_NAMES_A_SECRET = re.compile(
    r"(?!(?:.*_)?(?:(?:next|prev|start)_?)?(?:page|next|continuation|cursor|sync|pagination)_?token$)"
    r"(?:.*(?:token|secret|password|passwd|passphrase|passcode|signature|credentials?|authorization)"
    r"|.*(?:api|app|access|auth|private|secret|feed|rss|user|client|license|subscription|service|pass|ws)_?key"
    r"|auth_?code|pwd|jwt|hmac)"
)
# Sites also use these for a keyword, a row's number or a switch.
_MAY_NAME_A_SECRET = re.compile(r"(?!sort|order|group|search|page)(?:.*_)?(?:key|auth|sig|pass|pw|appid)")
_MAY_BE_A_SECRET = re.compile(r"(?![A-Za-z]+(?:\+[A-Za-z]+)+$)[!-~]{6,}")


def split_login(url: str) -> tuple[str, str | None]:
    """The URL without its `user:password@`, and that login as it was written."""
    found = _LOGIN.match(url) if "@" in url else None
    return (found[1] + url[found.end() :], found[2] or None) if found else (url, None)


def with_login(url: str, login: str | None) -> str:
    return url.replace("://", f"://{login}@", 1) if login else url


def hide_login(login: str, names: tuple[str, str]) -> tuple[str, dict[str, str]]:
    """It with placeholders, and their values. A part that names a secret stays as it is."""
    parts = dict(zip(names, login.split(":", 1), strict=False))
    if "${" in [*parts.values()][-1]:
        return login, {}
    values = {name: part for name, part in parts.items() if part and "${" not in part}
    return ":".join(f"${{{name}}}" if name in values else part for name, part in parts.items()), values


def hide_keys(url: str) -> tuple[str, dict[str, str]]:
    """The URL with a placeholder for each key in its query, and their values as they were written."""
    values: dict[str, str] = {}

    def hide(pair: re.Match[str]) -> str:
        parameter, value = re.sub(r"\W", "_", unquote(pair[1]).lower()).rstrip("_"), pair[2]
        is_secret = _NAMES_A_SECRET.fullmatch(parameter) or (
            _MAY_NAME_A_SECRET.fullmatch(parameter) and _MAY_BE_A_SECRET.fullmatch(unquote(value))
        )
        if not is_secret or "${" in value:
            return pair[0]
        name = PREFIX + parameter.upper()
        while values.setdefault(name, value) != value:
            name += "_"
        return f"{pair[1]}=${{{name}}}"

    address, mark, query = url.partition("?")
    return address + _PARAMETER.sub(hide, mark + query), values


def parameter_of(name: str) -> str | None:
    """The query parameter whose value has this name, in capitals and with `_` for any punctuation."""
    is_a_login = name in (USER, PASSWORD, PROXY_USER, PROXY_PASSWORD)
    return None if is_a_login else name.removeprefix(PREFIX).rstrip("_")


def put_back(text: str, values: Mapping[str, str]) -> str:
    return _OWN_PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)


def printable_url(text: str) -> str:
    """Whatever was given for a URL, valid or not, with no password or key."""
    # Up to the last "@", since what makes it invalid may be a slash in its password.
    text = re.sub(r"\A(\W*(?:\w+:)*/+)?(?:[^/?#]*|[^/?#]*:(?!\d+/).*)@", r"\1", text, count=1)
    return hide_keys(text)[0]


def without_password(url: str) -> str:
    """What tells two subscriptions apart. With no login a key does, since it may choose the feed."""
    bare, login = split_login(url)
    return with_login(hide_keys(bare)[0], login.partition(":")[0]) if login else bare
