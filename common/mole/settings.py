"""Every setting and its default. The field `max_body` is read from `MOLE_MAX_BODY`, and so on."""

import base64
import ipaddress
import logging
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, NamedTuple, get_args
from urllib.parse import urlsplit

import platformdirs

from mole import __version__
from mole.errors import BadInput, naming
from mole.runtime.logs import LOG_SETTINGS
from mole.units import parse_duration, parse_size
from mole.urls import split_urls, without_credentials

log = logging.getLogger(__name__)

PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")
_MOST_SHARDS = 256  # the hits that tie, one from each, must fit into a page
_BLOCKABLE = ("image", "font", "media")


class AllowedNetworks(NamedTuple):
    networks: tuple[ipaddress.IPv4Network | ipaddress.IPv6Network, ...] = ()
    endpoints: frozenset[tuple[str, int]] = frozenset()


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class BucketUrl(NamedTuple):
    bucket: str
    prefix: str = ""

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.prefix}".rstrip("/")


_APP_LISTEN = Address("127.0.0.1", 8080)


def parse_server_url(text: str, schemes: tuple[str, ...]) -> str:
    try:
        parts = urlsplit(text)
        # libpq takes a URL with no host to mean its Unix socket.
        has_host = parts.hostname or parts.scheme.startswith("postgres")
        valid = parts.scheme in schemes and "://" in text and has_host and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        shown = without_credentials(text).rpartition("@")[2]
        raise BadInput(f'"{shown}" is not a URL of the form {schemes[0]}://USER:PASSWORD@HOST:PORT.')
    return text


def _folder(text: str) -> Path:
    return Path(text).expanduser().absolute()


def _database_url(text: str) -> str:
    if re.match(r"sqlite:///[^:?]", text):
        return text
    return parse_server_url(text, ("postgresql", "postgres", "postgresql+psycopg2"))


def _node_urls(text: str) -> str:
    return ",".join(parse_server_url(url, ("http", "https")) for url in split_urls(text.rstrip(",")))


def _bucket_url(text: str) -> BucketUrl:
    parts = re.fullmatch(r"s3://([a-z0-9][a-z0-9._-]{1,61}[a-z0-9])((?:/(?!\.\.?(?:/|$))[\w.=+-]+)*)/?", text)
    if not parts or len(text.encode()) > 900:  # the message must not repeat it, since it may hold a key
        raise BadInput(
            "it must be like s3://bucket/prefix, with the bucket's name in lower case, and a prefix of"
            ' letters, digits and "._-/". The server goes in AWS_ENDPOINT_URL, and the keys in'
            " AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    return BucketUrl(parts[1], parts[2].lstrip("/"))


def _allowed_networks(text: str) -> AllowedNetworks:
    networks, endpoints = [], set()
    for part in filter(None, map(str.strip, text.split(","))):
        endpoint = re.fullmatch(r"([\w.-]+|\[[0-9a-f:.]+\]):([0-9]{1,5})", part.lower())
        if endpoint and int(endpoint[2]) < 65536:
            endpoints.add((endpoint[1], int(endpoint[2])))
            continue
        try:
            networks.append(ipaddress.ip_network(part, strict=False))
        except ValueError:
            raise BadInput(f'"{part}" is neither a network (10.0.0.0/8) nor a host:port.') from None
    return AllowedNetworks(tuple(networks), frozenset(endpoints))


def _matching(pattern: str, expected: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise BadInput(f"{text!r} must be {expected}.")
        return text

    return read


def _token(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", text):  # the message must not repeat it
        raise BadInput("it must be printable ASCII with no spaces, since it goes into a header.")
    return text


def _api_key(text: str) -> str:
    """Elasticsearch wants `ID:KEY` in Base64. A key in any other form is for the server to judge."""
    if re.fullmatch(r"[\w-]+:[\w-]+", text, re.ASCII):
        return base64.b64encode(text.encode()).decode()
    if not re.fullmatch(r"[\w.~+/-]+=*", text, re.ASCII):  # the message must not repeat it
        raise BadInput(
            "it must be the key's `encoded` value, or ID:KEY, with no spaces, quotes or line breaks."
        )
    return text


def _host_names(text: str) -> tuple[str, ...]:
    read = _matching(r"[A-Za-z0-9_.-]+", "a host name with no scheme or port, such as mole.example.com")
    return tuple(map(read, text.replace(",", " ").split()))


def _flag(text: str) -> bool:
    word = _matching("true|yes|on|1|false|no|off|0", "true or false")(text.lower())
    return word in ("true", "yes", "on", "1")


def _blocked(text: str) -> frozenset[str]:
    read = _matching(f"(?:{'|'.join(_BLOCKABLE)})s?|none", f'among {", ".join(_BLOCKABLE)}, or "none"')
    words = map(read, text.lower().replace(",", " ").split())
    return frozenset(word.removesuffix("s") for word in words if word != "none")


def _app_listen(text: str) -> Address:
    """The address or the port may be left out."""
    parts = re.fullmatch(r"(localhost|[0-9]+\.[0-9.]+|\[.+\])?(?:(?:^|:)([0-9]{1,5}))?", text)
    if parts and 0 < (port := int(parts[2] or _APP_LISTEN.port)) < 65536:
        host = _APP_LISTEN.host if parts[1] in (None, "localhost") else parts[1].strip("[]")
        with suppress(ValueError):
            return Address(str(ipaddress.ip_address(host)), port)
    raise BadInput(f"{text!r} must be an IP address and a port, such as 0.0.0.0:8080.")


def _whole_number(text: str) -> int:
    return int(_matching(r"[0-9]{1,9}", "a whole number")(text))


def _shards(text: str) -> int:
    if not 1 <= (count := _whole_number(text)) <= _MOST_SHARDS:
        raise BadInput(f'"{text}" must be from 1 to {_MOST_SHARDS}.')
    return count


def _positive(parse: Callable[[str], float]) -> Callable[[str], float]:
    def read(text: str) -> float:
        if (value := parse(text)) <= 0:
            raise BadInput(f'"{text}" must be more than zero.')
        return value

    return read


def _server_url(*schemes: str) -> Callable[[str], str]:
    return partial(parse_server_url, schemes=schemes)


_namespace = _matching(r"[a-z0-9][a-z0-9_-]{0,99}", 'lower-case letters, digits, "_" and "-"')
_one_line = _matching(r"[ -~]+", "printable ASCII on one line")
_Count = Annotated[int, _positive(_whole_number)]
_Size = Annotated[int, _positive(parse_size)]
_Duration = Annotated[float, _positive(parse_duration)]


@dataclass(frozen=True)
class Settings:
    """Each field's annotation holds the function that reads its variable."""

    home: Annotated[Path, _folder] = field(default_factory=lambda: platformdirs.user_data_path("mole"))
    database_url: Annotated[str | None, _database_url] = field(default=None, repr=False)
    broker_url: Annotated[str | None, _server_url("amqp", "amqps")] = field(default=None, repr=False)
    index_url: Annotated[str | None, _node_urls] = field(default=None, repr=False)
    index_api_key: Annotated[str | None, _api_key] = field(default=None, repr=False)
    index_shards: Annotated[int, _shards] = 1
    archive_url: Annotated[BucketUrl | None, _bucket_url] = None
    namespace: Annotated[str, _namespace] = "mole"
    user_agent: Annotated[str, _one_line] = f"Mole/{__version__} (directed crawler)"
    proxy: Annotated[str | None, _server_url(*PROXY_SCHEMES)] = field(default=None, repr=False)
    allow_networks: Annotated[AllowedNetworks, _allowed_networks] = field(default_factory=AllowedNetworks)
    token: Annotated[str | None, _token] = field(default=None, repr=False)
    read_token: Annotated[str | None, _token] = field(default=None, repr=False)
    host_names: Annotated[tuple[str, ...], _host_names] = ()
    refresh_interval: _Duration = 30
    cold_after: Annotated[float, parse_duration] = 30 * 86_400
    max_body: _Size = 50 * 2**20  # the largest legal sitemap
    fetch_timeout: _Duration = 60
    connect_timeout: _Duration = 10
    max_redirects: Annotated[int, _whole_number] = 10
    extract_timeout: _Duration = 30  # a feed of 50,000 entries takes about 10
    extract_memory: _Size = 512 * 2**20
    max_offers: _Count = 50_000
    max_text: _Size = 10**6
    max_message: _Size = 16 * 2**20
    window: _Count = 512
    window_bytes: _Size = 64 * 2**20
    lease: _Duration = 120
    chromium: Annotated[str | None, os.path.expanduser] = None
    previewer: Annotated[Path | None, Path] = None
    browser_tabs: _Count = 4
    browser_pages: _Count = 500
    browser_memory: _Size = 2**30
    browser_sandbox: Annotated[bool, _flag] = True
    browser_block: Annotated[frozenset[str], _blocked] = frozenset(_BLOCKABLE)
    app_listen: Annotated[Address, _app_listen] = _APP_LISTEN

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> "Settings":
        values = {}
        for setting in fields(cls):
            variable = f"MOLE_{setting.name.upper()}"
            # Empty means unset, as Compose passes a variable that `.env` leaves out.
            if text := environment.get(variable, "").strip():
                with naming(variable):
                    values[setting.name] = get_args(setting.type)[1](text)
        if "token" in values and values["token"] == values.get("read_token"):
            raise BadInput("MOLE_READ_TOKEN must differ from MOLE_TOKEN, or its holder could change things.")
        known = [*(f"MOLE_{setting.name.upper()}" for setting in fields(cls)), *LOG_SETTINGS]
        for variable in environment:
            if variable.startswith("MOLE_") and variable not in known:
                for meant in get_close_matches(variable, known, n=1, cutoff=0.88):
                    log.warning("%s is not a setting, and is ignored. Did you mean %s?", variable, meant)
        return cls(**values)

    @property
    def fetch_slots(self) -> int:
        """The share of the window that may be fetching, which is also what one fetcher can carry."""
        return max(1, self.window // 2)

    @cached_property
    def start_within(self) -> float:
        return min(15, self.lease / 4)

    @cached_property
    def fetch_lease(self) -> float:
        """Long enough that a lost request cannot still be running when its slot is given away."""
        return self.start_within + self.fetch_timeout + min(5, self.lease / 4)
