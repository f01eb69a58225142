"""The secrets in an alert: hiding those that were written out, and filling them all in to send."""

import os
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from mole.errors import BadInput
from mole.secrets.url_credentials import PREFIX, hide_keys
from mole.urls import SECRET

SIGNING_SECRET = f"{PREFIX}SIGNING_SECRET"
OWN_PLACEHOLDER = re.compile(rf"\$\{{({PREFIX}\d+|{SIGNING_SECRET})\}}")

_PARTS = re.compile(r"((?:\w+://)?)(?:([^/?]*)@)?([^/?]*)([^?]*)(?:\?(.*))?", re.DOTALL)
# A token may stand anywhere in a service's URL, so these say what is shown, and the rest is hidden.
_HOST = re.compile(r"(?:(?:[a-z0-9-]+\.)+[a-z]{2,}|localhost|\d+(?:\.\d+){3}|\[[0-9a-f:]+\])(?::\d+)?")
_WORDS = re.compile(r"[\w.-]{0,5}|[a-z]{1,14}(?:[._-](?:[a-z]{1,14}|\d{1,3})){0,4}")
_RECIPIENT = re.compile(r"#[\w-]+|[\w.+-]+@[\w.-]+\.[a-z]+|")
_OPTIONS = re.compile(r"to|from|cc|bcc|reply|name|smtp|port|mode|format|channel|verify|priority", re.I)
_SHORTEST_MASKED = 4


def split_secrets(destination: str) -> list[tuple[str, bool]]:
    """It in pieces, each with whether it is a secret that was written out."""
    pieces: list[tuple[str, bool]] = []
    for part, is_shown in _parts(destination):
        for text in filter(None, re.split(r"(\$\{\w+\})", part)):
            is_secret = not (is_shown or SECRET.fullmatch(text) or text == ":")
            if is_secret and len(pieces) > 1 and pieces[-1][0] == "/" and pieces[-2][1]:
                pieces[-2:] = [(f"{pieces[-2][0]}/{text}", True)]
            else:
                pieces.append((text, is_secret))
    return pieces


def _parts(destination: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it may be shown."""
    found = _PARTS.fullmatch(destination)
    assert found
    scheme, login, host, path, query = found.groups()
    is_web = scheme.lower() in ("http://", "https://")
    yield scheme, True
    if login is not None:
        yield from ((part, False) for part in login.partition(":"))
        yield "@", True
    yield host, is_web or bool(_HOST.fullmatch(host))
    for segment in path.split("/")[1:]:
        yield "/", True
        yield segment, bool((_WORDS if is_web else _RECIPIENT).fullmatch(segment))
    for number, pair in enumerate([] if query is None else query.split("&")):
        name, equals, value = pair.partition("=") if "=" in pair else ("", "", pair)
        yield f"{'&' if number else '?'}{name}{equals}", True
        is_plain = _WORDS.fullmatch(value) and not hide_keys(f"?{pair}")[1]
        yield value, bool(is_plain if is_web else _OPTIONS.fullmatch(name))


def server_of(destination: str) -> tuple[str, ...]:
    """What decides where its secrets go."""
    found = _PARTS.fullmatch(destination)
    assert found
    return found[1], found[3], *re.findall(r"(?i)[?&;](?:smtp|host|port)=[^&]*", unquote(destination))


def written_out(text: str, credentials: Mapping[str, str]) -> str:
    """As the user wrote it, and so not to be shown."""
    return OWN_PLACEHOLDER.sub(lambda found: credentials.get(found[1], found[0]), text)


def expand(text: str, credentials: Mapping[str, str], *, in_url: bool = True) -> str:
    """A variable may hold a whole URL or several parts of a path. In a login or a query, it is escaped."""
    text = written_out(text, credentials)

    def value(found: re.Match[str]) -> str:
        if not (held := os.environ.get(found[1], "").strip()):
            raise BadInput(f"{found[1]} is not set")
        if not held.isprintable():
            raise BadInput(f"{found[1]} holds a line break or a control character")
        before, after = text[: found.start()], text[found.end() :]
        if in_url and re.search(r"://[^/?]*\Z", before) and re.match(r"[^/?]*@", after):
            return quote(held, safe=":" if before.endswith("//") and after.startswith("@") else "")
        return quote(held, safe="") if in_url and "?" in before else held

    return SECRET.sub(value, text)


def masked(message: str, destination: str, credentials: Mapping[str, str]) -> str:
    """A library's or a server's words, without any part of the destination's secrets."""
    values = [credentials.get(name) or os.environ.get(name, "") for name in SECRET.findall(destination)]
    values += [text for text, is_secret in split_secrets(destination) if is_secret]
    parts = {part for value in values for part in (value.strip(), *re.split(r"[/:@?&=\s]", value))}
    spellings = {spelling for part in parts for spelling in (part, quote(part, safe=""), unquote(part))}
    for spelling in sorted(spellings - {"http", "https"}, key=len, reverse=True):
        if len(spelling) >= _SHORTEST_MASKED:
            # A short one within another word is chance, and masking it would both garble and betray.
            pattern = (
                re.escape(spelling) if len(spelling) >= 8 else rf"(?<![a-z]){re.escape(spelling)}(?![a-z])"
            )
            message = re.sub(pattern, "***", message, flags=re.IGNORECASE)
    return message
