"""A request's body: what the rules give as text or as a mapping, filled in and encoded."""

import json
import re
from collections.abc import Iterator
from hashlib import blake2b
from html import escape
from typing import Any
from urllib.parse import quote_plus, urlencode

from mole.requests.templates import TemplateValues, as_text, fill, fill_value

FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)


def default_content_type(body: Any) -> str:
    if not isinstance(body, str) or body.lstrip().startswith(("{", "[")):
        return "application/json"
    return "application/xml" if body.lstrip().startswith("<") else FORM


def is_form(content_type: str) -> bool:
    return content_type.lower().startswith((FORM, MULTIPART))


def charset_of(content_type: str) -> str:
    return found[1] if (found := _CHARSET.search(content_type)) else "utf-8"


def templates_in(body: Any) -> Iterator[str]:
    if isinstance(body, str):
        yield body
    elif isinstance(body, dict | list):
        for part in body.values() if isinstance(body, dict) else body:
            yield from templates_in(part)


def fill_body(body: Any, blanks: TemplateValues, content_type: str) -> Any:
    if not isinstance(body, str):
        return _fill_parts(body, blanks)
    kind = content_type.lower()

    def encode(value: Any, found: re.Match[str]) -> str:
        text = as_text(value)
        if kind.startswith(FORM):
            return quote_plus(text, encoding=charset_of(kind), errors="xmlcharrefreplace")
        if "xml" in kind:
            return escape(text)
        within_quotes = re.sub(r"\\.", "", body[: found.start()]).count('"') % 2
        return json.dumps(text)[1:-1] if within_quotes else json.dumps(value)

    return fill(body, blanks, encode)


def merge_bodies(first: Any, further: Any) -> Any:
    if not (isinstance(first, dict) and isinstance(further, dict)):
        return further
    return first | {name: merge_bodies(first.get(name), value) for name, value in further.items()}


def encode_body(body: Any, content_type: str) -> tuple[bytes, str]:
    """The bytes of a filled body, and the Content-Type to send with them."""
    charset = charset_of(content_type)
    if isinstance(body, str):
        text = body
    elif not is_form(content_type):
        text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
    elif content_type.lower().startswith(FORM):
        text = urlencode(_pairs(body), encoding=charset, errors="xmlcharrefreplace")
    else:
        text, content_type = _multipart(body)
    return text.encode(charset, "xmlcharrefreplace"), content_type


def _multipart(form: dict[str, Any]) -> tuple[str, str]:
    """As text, since urllib3 writes only UTF-8 and the form's names may need another charset too."""
    from urllib3 import encode_multipart_formdata  # here, since most processes never need it

    # No value can hold a hash of itself, and so end its part. A random one would differ for each request.
    boundary = blake2b(repr(form).encode(), digest_size=16).hexdigest()
    fields = [(name, value.encode(errors="xmlcharrefreplace")) for name, value in _pairs(form)]
    data, content_type = encode_multipart_formdata(fields, boundary)
    return data.decode(), content_type


def _fill_parts(part: Any, blanks: TemplateValues) -> Any:
    if isinstance(part, dict):
        return {name: _fill_parts(value, blanks) for name, value in part.items()}
    if isinstance(part, list):
        return [_fill_parts(value, blanks) for value in part]
    return fill_value(part, blanks) if isinstance(part, str) else part


def _pairs(form: dict[str, Any]) -> list[tuple[str, str]]:
    return [
        (name, "" if value is None else as_text(value))
        for name, values in form.items()
        for value in (values if isinstance(values, list) else [values])
    ]
