"""Secrets as a worker sees them: random words, which it swaps for values of its own and back.

Unlike `${MOLE_SECRET_X}`, such a word survives the encoding of a form, and no page can write it.
"""

from collections.abc import Mapping
from secrets import token_hex

from msgspec import structs

from mole.secrets.url_credentials import PREFIX, split_login
from mole.spec.model import Source
from mole_fetcher.http.exchange import Request
from mole_fetcher.secrets import ENCODED_LOGIN, Secrets, secret_names


class StandIns(Secrets):
    def __init__(self, source: Source, environment: Mapping[str, str]) -> None:
        self._real = Secrets(source, environment)
        # To a worker, a login that is written into the source's URL is one secret, in a header.
        login = f"${{{ENCODED_LOGIN}}}" if PREFIX in (source.login or "") else source.login
        source = structs.replace(source, login=login, credentials={})
        self._words = {name: f"secret{token_hex(12)}" for name in secret_names(source)}
        super().__init__(source, self._words)

    def move_login_to_a_header(self, request: Request) -> None:
        url, login = split_login(request.url)
        if login and login == self._words.get(ENCODED_LOGIN):
            request.url = url
            request.headers.setdefault("Authorization", f"Basic {login}")

    def within(self, request: Request) -> dict[str, str]:
        """The word for each secret that the request holds, by the secret's name."""
        sent = " ".join([request.url, *request.headers.values()]).encode() + (request.body or b"")
        return {name: word for name, word in self._words.items() if word.encode() in sent}

    def mask(self, data: bytes) -> tuple[bytes, tuple[str, ...]]:
        """A value that the worker has left in is masked too, if it is known here."""
        data, swapped = super().mask(data)
        data, left_in = self._real.mask(data)
        return data, tuple(dict.fromkeys(swapped + left_in))
