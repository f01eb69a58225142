"""Taking credentials out of what was stored while URLs still held them."""

import re
from collections.abc import Iterable
from typing import Any

from mole.secrets.url_credentials import split_login
from mole.spec.model import Source

_IS_A_URL = re.compile(r"https?://\S+").fullmatch
_LOGINS = re.compile(r"(?<=://)[^/?#\s]*@")


class Scrubber:
    def __init__(self, urls: Iterable[str]) -> None:
        """Takes the URLs that a source has had, as they were written."""
        sources = (Source("", url).with_credentials_hidden() for url in urls)
        self._maskers = [source.masker for source in sources if source.credentials]

    def value(self, value: Any) -> Any:
        """As it would be read today. What holds no credentials stays the same object."""
        if isinstance(value, list):
            return list(map(self.value, value))
        if isinstance(value, dict):
            return {key: self.value(item) for key, item in value.items()}
        if not isinstance(value, str):
            return value
        data = (split_login(value)[0] if _IS_A_URL(value) else value).encode()
        for masker in self._maskers:
            data = masker.mask(data)[0]
        return value if data.decode() == value else data.decode()

    def message(self, text: str | None) -> str | None:
        """Mole's own words, in which any URL may stand."""
        return text and str(self.value(_LOGINS.sub("", text)))
