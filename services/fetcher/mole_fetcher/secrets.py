"""A source's secrets: put into its requests here, and taken out of whatever comes back."""

import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import quote, unquote

import msgspec

from mole.errors import Refused
from mole.messages import Job
from mole.requests.page_request import unpack_login
from mole.secrets.masking import SecretMasker
from mole.secrets.url_credentials import PREFIX
from mole.spec.model import Source
from mole.urls import SECRET, Origin, basic_authorization, origin_of

ENCODED_LOGIN = f"{PREFIX}LOGIN"  # as Basic authentication sends it
_PARAMETER = re.compile(rf"([\w.-]+)={SECRET.pattern}", re.ASCII)


def is_trusted(target: Origin, source: Source) -> bool:
    """Whether the origin may get the source's secrets."""
    home = source.home
    if home and home.scheme == "https" and target.scheme != "https":
        return False
    names = {target.host, f"{target.host}:{target.port}"}
    return (home is not None and target.site == home.site) or not names.isdisjoint(source.hosts)


def submitted_login(job: Job, target: Origin) -> str | None:
    """The one that the page's own URL was submitted with, which serves only that origin."""
    return unpack_login(job.variables) if job.url and job.variables and target == origin_of(job.url) else None


def authorization_for(login: str | None) -> str | None:
    return login and basic_authorization(f"//{login}@host")


def needs_trust(header: str, template: str) -> bool:
    return header in ("Authorization", "Cookie") or bool(SECRET.search(template))


def withheld(secret: str, origin: str) -> str:
    return f'{secret}, which {origin} may not get. To allow it, add it to "hosts"'


def secret_names(source: Source) -> list[str]:
    return SECRET.findall(msgspec.json.encode(source).decode())


class Secrets:
    def __init__(self, source: Source, environment: Mapping[str, str]) -> None:
        self._proxy, self._login, self._credentials = source.proxy, source.login, source.credentials
        named = [name for name in secret_names(source) if name not in source.credentials]
        self._values = {name: environment.get(name, "").strip() for name in named}
        encoded = {}
        with suppress(Refused):  # its requests say which secret is missing
            if authorization := authorization_for(self.login()):
                encoded[ENCODED_LOGIN] = authorization.removeprefix("Basic ")
        written = msgspec.json.encode(source).decode()
        parameters = {name: sent_as for sent_as, name in _PARAMETER.findall(written)}
        self._masker = SecretMasker(encoded | self._values, source.credentials, parameters)

    def login(self) -> str | None:
        """The source's, as it stands in a URL."""
        return self._login and self.expand(self._login, in_url=True)

    def expand(self, text: str, *, in_url: bool = False) -> str:
        def value(name: str) -> str:
            if written := self._credentials.get(name):
                return written if in_url else unquote(written)
            if not (found := self._values.get(name)):
                raise Refused(f"{name} is not set where the fetcher runs")
            if not found.isprintable():
                raise Refused(f"{name} holds a line break or a control character")
            return quote(found, safe="") if in_url else found

        return SECRET.sub(lambda match: value(match[1]), text) if "$" in text else text

    def proxy(self) -> str | None:
        """The source's own."""
        return self._proxy and self.expand(self._proxy, in_url=not SECRET.fullmatch(self._proxy))

    def mask(self, data: bytes) -> tuple[bytes, tuple[str, ...]]:
        """The data with placeholders where it echoed a secret, and those secrets' names."""
        return self._masker.mask(data)

    def mask_text(self, text: str) -> str:
        if not self._masker and text.isascii():
            return text
        return self.mask(text.encode(errors="replace"))[0].decode(errors="replace")
