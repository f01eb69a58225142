"""Carrying out an order over HTTP."""

import logging
import os
from collections.abc import Mapping
from functools import lru_cache

from msgspec import structs

from mole.errors import PageError
from mole.messages import Order, RedirectChain, Redirected
from mole.runtime import open_files
from mole.settings import Settings
from mole.spec.model import unpack_source
from mole_fetcher import outcomes
from mole_fetcher.http.chains import ChainCompletingClient
from mole_fetcher.http.compression import ACCEPT_ENCODING
from mole_fetcher.http.exchange import Malformed
from mole_fetcher.http.request import request_for
from mole_fetcher.http.response import interpret
from mole_fetcher.outcomes import Outcome
from mole_fetcher.secrets import Secrets

log = logging.getLogger(__name__)

# A request may hold four: to resolve, to connect and for its body. The rest is for everything else.
_FILES_FOR_A_SLOT = 8


class HttpBackend:
    def __init__(self, settings: Settings, environment: Mapping[str, str] = os.environ) -> None:
        self._settings = settings
        self._client = ChainCompletingClient(settings)
        self._secrets = lru_cache(1024)(lambda rules: Secrets(unpack_source(rules), environment))
        self._slots = max(1, min(settings.fetch_slots, open_files.limit() // _FILES_FOR_A_SLOT))
        if self._slots < settings.fetch_slots:
            log.info("at most %d requests are made at once, for %s", self._slots, open_files.describe_limit())
        ignored = [name for name in environment if name.lower() in ("http_proxy", "https_proxy", "all_proxy")]
        if ignored and not settings.proxy:
            log.warning("%s is ignored. To fetch through a proxy, set MOLE_PROXY.", ignored[0])

    async def count_slots(self) -> int:
        return self._slots

    async def aclose(self) -> None:
        self._client.close()

    async def fetch(self, order: Order) -> Outcome:
        job = order.job
        secrets = self._secrets(job.rules)
        try:
            request = request_for(order, secrets, self._settings, {"Accept-Encoding": ACCEPT_ENCODING})
            response, body = await self._client.send(request)
            return interpret(order, response, body, secrets, self._settings)
        except Malformed:
            # Asking again is another request, so like a redirect it goes through the scheduler.
            redirects = order.redirects or RedirectChain(order.url, 0)
            return Redirected(job.task, job.lease, structs.replace(redirects, lenient=True))
        except PageError as error:
            return outcomes.failure(order, error, secrets)
