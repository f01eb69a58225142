"""A source's secrets: put into its requests here, and taken out of whatever comes back."""

import html
import json
from collections.abc import Mapping
from urllib.parse import quote, quote_plus

from mole.errors import PageError
from mole.spec.model import Source
from mole.urls import SECRET, Origin, origin_of

_SHORTEST_MASKED = 6  # a shorter value would match ordinary text


def is_trusted(target: Origin, source: Source) -> bool:
    """Whether the origin may get the source's secrets."""
    home = origin_of(source.url) if source.url else None
    if home and home.scheme == "https" and target.scheme != "https":
        return False
    names = {target.host, f"{target.host}:{target.port}"}
    return (home is not None and target.site == home.site) or not names.isdisjoint(source.hosts)


class Secrets:
    def __init__(self, source: Source, environment: Mapping[str, str]) -> None:
        headers = [source.headers, *(kind.headers for kind in source.pages.values())]
        places = [
            source.url or "",
            source.proxy or "",
            *(value for each in headers for value in each.values()),
        ]
        self._values = {name: environment.get(name, "").strip() for name in SECRET.findall(" ".join(places))}
        forms = {
            form.encode(errors="surrogateescape"): name
            for name, value in self._values.items()
            if len(value) >= _SHORTEST_MASKED
            for form in _forms(value)
        }
        self._forms = sorted(forms.items(), key=lambda pair: -len(pair[0]))

    def expand(self, text: str, *, in_url: bool = False) -> str:
        def value(name: str) -> str:
            if not (found := self._values.get(name)):
                raise PageError(f"{name} is not set where the fetcher runs", retry=True)
            if not found.isprintable():
                raise PageError(f"{name} holds a line break or a control character", retry=True)
            return quote(found, safe="") if in_url else found

        return SECRET.sub(lambda match: value(match[1]), text)

    def mask(self, data: bytes) -> tuple[bytes, tuple[str, ...]]:
        """The data with placeholders where it echoed a secret, and those secrets' names."""
        echoed: dict[str, None] = {}
        for form, name in self._forms:
            if form in data:
                data, echoed[name] = data.replace(form, f"${{{name}}}".encode()), None
        return data, tuple(echoed)

    def mask_text(self, text: str) -> str:
        return self.mask(text.encode(errors="replace"))[0].decode(errors="replace")


def _forms(value: str) -> set[str]:
    if not value.isprintable():
        return {value}
    in_json = json.dumps(value)[1:-1]
    in_urls = {quote(value), quote(value, safe=""), quote_plus(value)}
    return {value, html.escape(value), in_json, in_json.replace("/", "\\/"), *in_urls}
