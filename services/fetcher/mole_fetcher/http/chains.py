"""Sending a request to a site whose chain of certificates may be incomplete."""

from typing import TYPE_CHECKING

from mole.errors import PageError
from mole.runtime.expiring import Expiring
from mole.settings import Settings
from mole.urls import Origin
from mole_fetcher.http.client import HttpClient
from mole_fetcher.http.exchange import BadCertificate, HttpResponse, Request

if TYPE_CHECKING:
    from mole_fetcher.http.intermediates import Intermediates


class ChainCompletingClient:
    """A handshake that fails makes no request, so the site still sees one at most."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client = HttpClient(settings)
        self._chains: Expiring[Origin, str] = Expiring(86_400, most=2000)
        self._intermediates: Intermediates | None = None

    def close(self) -> None:
        self._client.close()
        if self._intermediates:
            self._intermediates.close()

    async def send(self, request: Request) -> tuple[HttpResponse, bytes]:
        if chain := self._chains.get(request.target):
            request.chain = chain
            try:
                return await self._client.send(request)
            except BadCertificate:  # it may have a new one, from another authority
                self._chains.forget(request.target)
                request.chain = None
        try:
            return await self._client.send(request)
        except BadCertificate as error:
            if not error.lacks_issuer:
                raise
        request.chain = await self._complete(request)
        self._chains.put(request.target, request.chain)
        return await self._client.send(request)

    async def _complete(self, request: Request) -> str:
        from mole_fetcher.http.intermediates import Intermediates  # slow to import, and seldom needed

        self._intermediates = self._intermediates or Intermediates(self._settings)
        try:
            return await self._intermediates.chain_for(request)
        except PageError as error:
            raise PageError(f"its certificate cannot be verified: {error}", retry=True) from None
