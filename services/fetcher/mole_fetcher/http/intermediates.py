"""Completing the chain of a site that omits its intermediate certificate, from the URL in its own.

Anyone can write such a URL, so a certificate is taken only if its signatures lead to a trusted authority,
and only as a link to that one.
The site's own certificate is not judged here: the connection that follows does that, as any other does.
"""

import asyncio
import ssl
import time
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from weakref import WeakValueDictionary

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7
from cryptography.x509.oid import AuthorityInformationAccessOID

from mole.certificates import ca_file
from mole.errors import PageError, Refused, first_line
from mole.runtime.expiring import Expiring
from mole.settings import Settings
from mole.urls import origin_of, resolve
from mole_fetcher.http.client import HttpClient
from mole_fetcher.http.exchange import Request, TimedOut, TooLarge
from mole_fetcher.network.upstream import Route

_LARGEST_FILE = 64 * 1024
_MOST_INTERMEDIATES, _MOST_REDIRECTS = 3, 1
_NOT_TRUSTED = "its issuer is not trusted. To trust it, set SSL_CERT_FILE"
_UNREADABLE = ValueError, x509.InvalidVersion, x509.DuplicateExtension, x509.UnsupportedGeneralNameType

_Place = tuple[str, str | None]  # a URL, and the proxy that was asked for it


class Intermediates:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client = HttpClient(replace(settings, max_body=_LARGEST_FILE))
        self._files: Expiring[_Place, list[x509.Certificate]] = Expiring(86_400, most=200)
        self._failures: Expiring[_Place, str] = Expiring(60)
        self._turns: WeakValueDictionary[_Place, asyncio.Lock] = WeakValueDictionary()

    def close(self) -> None:
        self._client.close()

    async def chain_for(self, request: Request) -> str:
        """The intermediates and their root, as PEM. Raises PageError."""
        chain = [await self._certificate_of(request)]
        while len(chain) <= _MOST_INTERMEDIATES:
            if not (url := _issuer_url(chain[-1])):
                raise PageError(_NOT_TRUSTED)
            if not (issuer := _issuer_among(await self._file(url, request), chain[-1])):
                raise PageError(f"{url} does not hold its issuer's certificate")
            if not _is_an_intermediate(issuer):
                raise PageError(_NOT_TRUSTED)
            chain.append(issuer)
            if root := _issuer_among(_authorities(ca_file()), issuer):
                return "".join(each.public_bytes(Encoding.PEM).decode() for each in (*chain[1:], root))
        raise PageError(f"{_MOST_INTERMEDIATES} intermediate certificates lead to no trusted issuer")

    async def _certificate_of(self, request: Request) -> x509.Certificate:
        """From a handshake of its own, after which nothing is sent."""
        unchecked = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        unchecked.check_hostname, unchecked.verify_mode = False, ssl.CERT_NONE
        route = Route(self._settings, request.home, request.proxy)
        try:
            async with asyncio.timeout(min(request.time_left, self._settings.connect_timeout * 2)):
                _, writer = await route.connect(request.target, as_tunnel=True)
                try:
                    await writer.start_tls(unchecked, server_hostname=request.target.host.strip("[]"))
                    shown = writer.get_extra_info("ssl_object").getpeercert(binary_form=True)
                finally:
                    writer.transport.abort()
            return x509.load_der_x509_certificate(shown or b"")
        except (OSError, *_UNREADABLE) as error:
            raise PageError(f"its certificate could not be read: {first_line(error)}") from None

    async def _file(self, url: str, request: Request) -> list[x509.Certificate]:
        async with self._turns.setdefault(place := (url, request.proxy), asyncio.Lock()):
            if found := self._files.get(place):
                return found
            if not (failure := self._failures.get(place)):
                try:
                    self._files.put(place, found := _parse(await self._download(url, request)))
                    return found
                except Refused as refusal:  # which may not hold for another source
                    failure = str(refusal)
                except TimedOut:
                    self._failures.put(place, failure := "no answer in time (MOLE_CONNECT_TIMEOUT)")
                except TooLarge:
                    self._failures.put(place, failure := "that is too large for a certificate")
                except PageError as error:
                    self._failures.put(place, failure := str(error))
        raise PageError(f"it omits its intermediate certificate, which cannot be had from {url}: {failure}")

    async def _download(self, url: str, site: Request) -> bytes:
        """With none of the source's headers."""
        headers = {"User-Agent": self._settings.user_agent}
        finish_by = min(site.finish_by, time.time() + self._settings.connect_timeout)
        for _ in range(1 + _MOST_REDIRECTS):
            request = Request(url, origin_of(url), site.home, headers, site.proxy, finish_by)
            response, body = await self._client.send(request)
            if response.status == 200:
                return body
            location = response.header("location") if 300 <= response.status < 400 else None
            if not (location and (url := resolve(location, url) or "")):
                break
        raise PageError(f"HTTP {response.status}")


def _issuer_url(certificate: x509.Certificate) -> str | None:
    with suppress(x509.ExtensionNotFound, *_UNREADABLE):
        for each in certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value:
            is_the_issuer = each.access_method == AuthorityInformationAccessOID.CA_ISSUERS
            if is_the_issuer and (url := resolve(str(each.access_location.value), "about:blank")):
                return url
    return None


def _is_an_intermediate(certificate: x509.Certificate) -> bool:
    """OpenSSL takes one that names itself as its issuer for a root, whatever the case, and whoever signed."""

    def loosely(name: x509.Name) -> set[str]:
        return {"".join(str(part.value).casefold().split()) for part in name}

    try:
        may_issue = certificate.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
        return may_issue and loosely(certificate.subject) != loosely(certificate.issuer)
    except (x509.ExtensionNotFound, TypeError, *_UNREADABLE):
        return False


def _parse(content: bytes) -> list[x509.Certificate]:
    """RFC 5280, 4.2.2.1, allows DER or PKCS #7. Some authorities serve PEM."""
    with warnings.catch_warnings(action="ignore"):  # of oddities that it reads all the same
        with suppress(*_UNREADABLE):
            return [x509.load_der_x509_certificate(content)]
        with suppress(*_UNREADABLE):
            return x509.load_pem_x509_certificates(content)
        with suppress(UnsupportedAlgorithm, *_UNREADABLE):
            return pkcs7.load_der_pkcs7_certificates(content)
    raise PageError("that is not a certificate")


@cache
def _authorities(path: str) -> list[x509.Certificate]:
    """One by one, since this library refuses some old ones that OpenSSL reads."""
    found = []
    for pem in Path(path).read_bytes().split(b"-----BEGIN")[1:]:
        with suppress(PageError):
            found += _parse(b"-----BEGIN" + pem)
    return found


def _issuer_among(
    candidates: Iterable[x509.Certificate], issued: x509.Certificate
) -> x509.Certificate | None:
    for candidate in candidates:
        with suppress(InvalidSignature, UnsupportedAlgorithm, TypeError, ValueError):
            issued.verify_directly_issued_by(candidate)
            return candidate
    return None
