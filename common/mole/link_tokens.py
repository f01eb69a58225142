"""Telling a token in a link's query, such as a signature, from a parameter that names the item."""

import re
from urllib.parse import parse_qsl, urlsplit

_SHORT_NUMBER_OR_DATE = re.compile(r"\d{0,9}|(?:19|20)\d\d\D?[01]\d\D?[0-3]\d.*|\d{1,4}(?:\W\d{1,4})+")
_MOMENT = re.compile(r"\d{4}-?\d\d-?\d\dT\d\d:?\d\d:?\d\d")
_TOKEN_NAME = re.compile(r"(?:^|[-_])(?:sig|signature|nonce|expires)$|token$", re.IGNORECASE)
_RANDOM = re.compile(r"[0-9a-fA-F]{8}|[A-Za-z]\d+[A-Za-z]+\d|\d[A-Za-z]+\d+[A-Za-z]|[a-z][A-Z]{2}[a-z\d]")
_SHORTEST_RANDOM, _MOST_READ = 6, 200


def parameters_of(url: str) -> dict[str, str]:
    """The values of a name that repeats are joined."""
    values: dict[str, list[str]] = {}
    for name, value in parse_qsl(urlsplit(url).query, keep_blank_values=True):
        values.setdefault(name, []).append(value)
    return {name: " ".join(each) for name, each in values.items()}


def without_query(url: str) -> str:
    return urlsplit(url)._replace(query="").geturl()


def opaque_parameters(url: str) -> set[str]:
    """A time counts only beside another, as a signature's expiry does."""
    values = {name: value[:_MOST_READ] for name, value in parameters_of(url).items()}
    names = {name for name, value in values.items() if _is_opaque(name, value)}
    return names and names | {name for name, value in values.items() if _MOMENT.match(value)}


def without_parameters(url: str, names: set[str]) -> str:
    """For comparing links, not for fetching them."""
    return (
        f"{without_query(url)} {sorted(each for each in parameters_of(url).items() if each[0] not in names)}"
    )


def _is_opaque(name: str, value: str) -> bool:
    if _SHORT_NUMBER_OR_DATE.fullmatch(value):
        return False
    return bool(_TOKEN_NAME.search(name) or (len(value) >= _SHORTEST_RANDOM and _RANDOM.search(value)))
