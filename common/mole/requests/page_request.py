"""What a kind asks for, besides a URL: the method, the body, and the headers that hold templates."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from mole.errors import PageError
from mole.messages import PageCursor
from mole.requests.bodies import default_content_type, encode_body, fill_body, merge_bodies
from mole.requests.templates import TemplateValues, fill_header, names_in
from mole.spec.model import Kind, Source

_NO_RULES = Kind()
_LOGIN = "{login}"  # no template can name it
_encode = msgspec.json.Encoder(enc_hook=str, order="sorted").encode


def pack_variables(names: tuple[str, ...], values: Mapping[str, Any]) -> bytes | None:
    """The crawled values that a request needs, as its task carries them."""
    return _encode({name: values[name] for name in names}) if names else None


def pack_login(login: str | None) -> bytes | None:
    """A submitted URL's `user:password`, as its task carries it: among its variables, which nothing shows."""
    return _encode({_LOGIN: login}) if login else None


def unpack_login(variables: bytes) -> str | None:
    login: str | None = msgspec.json.decode(variables).get(_LOGIN)
    return login


def poll_key(source: Source) -> bytes | None:
    return PageRequest(source, source.first_kind).key(source.url) if source.url else None


class PageRequest:
    def __init__(
        self, source: Source, kind: str, variables: bytes | None = None, page_cursor: PageCursor | None = None
    ) -> None:
        self.source, self._name = source, kind
        self._kind = source.pages.get(kind, _NO_RULES)
        self._variables, self._page_cursor = variables, page_cursor or PageCursor()
        self._further_body = self._kind.next.body if self._kind.next and self._page_cursor.page > 1 else None
        self.has_body = self._kind.body is not None or self._further_body is not None
        self.method = self._kind.method or ("POST" if self.has_body else "GET")
        self.headers = {name.title(): text for name, text in (source.headers | self._kind.headers).items()}

    def key(self, url: str) -> bytes:
        body = json.dumps(self._body(str)[0], sort_keys=True) if self.has_body else ""
        if self._variables and self._kind.actions and self._kind.actions_need:
            body = self._variables.decode()  # one URL shows different things, by what is typed there
        return self.source.page_key(self._name, url, f"{self.method} {body}".strip())

    def header(self, name: str, expand_secret: Callable[[str], str]) -> str:
        template = self.headers[name]
        if "${" not in template:
            return template
        return fill_header(name, template, self._blanks(self._variables, names_in(template), expand_secret))

    def blanks(self, expand_secret: Callable[[str], str]) -> TemplateValues:
        """For the templates in its actions."""
        return self._blanks(self._variables, self._kind.needs, expand_secret)

    def body(self, expand_secret: Callable[[str], str] = str) -> tuple[bytes, str]:
        """The bytes, and their Content-Type."""
        return encode_body(*self._body(expand_secret))

    def _body(self, expand_secret: Callable[[str], str]) -> tuple[Any, str]:
        kind, further = self._kind, self._further_body
        content_type = self.headers.get("Content-Type") or default_content_type(further or kind.body)
        body = fill_body(kind.body, self._blanks(self._variables, kind.needs, expand_secret), content_type)
        if further is not None and kind.next:
            blanks = self._blanks(self._page_cursor.variables, kind.next.needs, expand_secret)
            body = merge_bodies(body, fill_body(further, blanks, content_type))
        return body, content_type

    def _blanks(
        self, variables: bytes | None, needed: tuple[str, ...], expand_secret: Callable[[str], str]
    ) -> TemplateValues:
        values = msgspec.json.decode(variables) if variables else {}
        for name in needed:
            if name not in values:
                raise PageError(
                    f'its request needs "${{{name}}}", which it did not when it was found.'
                    " It is fetched once a page offers it again"
                )
        return TemplateValues(self._page_cursor.page, values, expand_secret)
