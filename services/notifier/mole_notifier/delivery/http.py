"""One HTTP request to a destination, past the address guard and through the proxy."""

import socket
from collections.abc import Mapping
from http.client import responses
from typing import NamedTuple

import pycurl

from mole.address_guard import refusal, refusal_by_name
from mole.certificates import ca_file
from mole.retry_after import parse_retry_after
from mole.settings import Settings
from mole.urls import Origin, origin_of, resolving_names
from mole_notifier.delivery.failure import DeliveryFailed

TIMEOUT = 30  # the most that Standard Webhooks advises
_MOST_READ = 2**20


class Response(NamedTuple):
    status: int
    headers: dict[str, str]  # by their names in lower case
    body: bytes

    def failure(self) -> DeliveryFailed | None:
        """It does not quote the body, which may echo a secret."""
        if 200 <= self.status < 300:
            return None
        reason = f"it answered {self.status} {responses.get(self.status, '')}".strip()
        if 300 <= self.status < 400:
            reason += ". Redirects are not followed, so give the URL that it leads to"
        pause = parse_retry_after(self.headers.get("retry-after"), self.headers.get("date"))
        return DeliveryFailed(reason, retry_after=pause or None)


def allowed_addresses(
    target: Origin, is_named: bool, settings: Settings, *, by_proxy: bool = False
) -> list[str]:
    """`is_named` says that the user wrote this host. There are none if only the proxy can resolve it."""
    home = target if is_named else None
    try:
        found = socket.getaddrinfo(target.host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        if not by_proxy:
            raise DeliveryFailed(f"could not resolve {target.host}") from None
        if refused := refusal_by_name(target, home, settings.allow_networks):
            raise DeliveryFailed(str(refused)) from None
        return []
    addresses = [str(address[0]) for *_, address in found]
    for address in addresses:
        if refused := refusal(address, target, home, settings.allow_networks):
            raise DeliveryFailed(str(refused))
    return addresses


def request(
    method: str,
    url: str,
    headers: Mapping[str, str],
    body: bytes | None,
    settings: Settings,
    *,
    is_named: bool = True,
    verify: bool = True,
) -> Response:
    target = origin_of(url)
    allowed = allowed_addresses(target, is_named, settings, by_proxy=bool(settings.proxy))
    addresses = ",".join(f"[{each}]" if ":" in each else each for each in allowed)
    proxy = settings.proxy if allowed else resolving_names(settings.proxy or "")
    lines: list[bytes] = []
    received = bytearray()

    def keep(chunk: bytes) -> int:
        received.extend(chunk)
        return len(chunk) if len(received) < _MOST_READ else 0

    options: dict[int, object] = {
        pycurl.URL: url,
        # An answer that is invalid only in HTTP/2 would have a message that has arrived sent again.
        pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1,
        pycurl.CUSTOMREQUEST: method,
        pycurl.HTTPHEADER: [*(f"{name}: {value}".encode() for name, value in headers.items()), b"Expect:"],
        pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
        # So that it connects to the very addresses that were judged.
        pycurl.RESOLVE: [f"{target.host}:{target.port}:{addresses}"]
        if allowed and "[" not in target.host
        else [],
        pycurl.PROXY: proxy or "",  # even when empty, or `http_proxy` would be obeyed
        pycurl.NOPROXY: "",
        pycurl.CAINFO: ca_file(),
        pycurl.PROXY_CAINFO: ca_file(),
        pycurl.SSL_VERIFYPEER: verify,
        pycurl.SSL_VERIFYHOST: 2 if verify else 0,
        pycurl.NOSIGNAL: True,
        pycurl.CONNECTTIMEOUT_MS: max(1, int(settings.connect_timeout * 1000)),
        pycurl.TIMEOUT_MS: max(1, int(min(TIMEOUT, settings.fetch_timeout) * 1000)),
        pycurl.HEADERFUNCTION: lines.append,
        pycurl.WRITEFUNCTION: keep,
    }
    if body is not None:
        options |= {pycurl.POSTFIELDSIZE: len(body), pycurl.POSTFIELDS: body}
    curl = pycurl.Curl()
    try:
        for option, value in options.items():
            curl.setopt(option, value)
        curl.perform()
    except pycurl.error as error:
        if len(received) < _MOST_READ:  # an answer that is too long still has its status
            raise DeliveryFailed(str(error.args[-1])) from None
    finally:
        status = curl.getinfo(pycurl.RESPONSE_CODE)
        curl.close()
    pairs = (line.decode("latin-1").partition(":") for line in lines)
    return Response(
        status, {name.lower(): value.strip() for name, colon, value in pairs if colon}, bytes(received)
    )
