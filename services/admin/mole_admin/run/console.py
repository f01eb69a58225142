"""The console on its own, which is one of the cluster's fetchers while outside workers poll it."""

import asyncio
import math
from contextlib import suppress

from mole.runtime.concurrency import stop_signal, until_first_ends
from mole.runtime.outage_retry import OutageRetry
from mole.settings import Settings
from mole_admin.console.app import serve_console
from mole_admin.run.runner import SHUTDOWN_WITHIN
from mole_admin.web.listening import Listener
from mole_fetcher.external.backend import ExternalBackend
from mole_fetcher.service import Fetcher


async def run_console(listener: Listener, settings: Settings) -> None:
    stop, external = stop_signal(), ExternalBackend(settings) if settings.broker_url else None
    await until_first_ends(
        _serve_as_fetcher(external, settings, stop) if external else stop.wait(),
        serve_console(listener, settings, external=external),
    )


async def _serve_as_fetcher(external: ExternalBackend, settings: Settings, stop: asyncio.Event) -> None:
    from mole.broker.rabbitmq import RabbitBroker

    async def leave_when_due(fetcher: Fetcher) -> None:
        await until_first_ends(stop.wait(), external.presence.until_absent())
        with suppress(TimeoutError):
            async with asyncio.timeout(SHUTDOWN_WITHIN):
                await fetcher.drain()

    assert settings.broker_url
    broker = RabbitBroker(settings.broker_url, settings, OutageRetry(math.inf))
    while True:
        await until_first_ends(stop.wait(), external.presence.until_present())
        if stop.is_set():
            return
        fetcher = Fetcher(settings, broker, (), external)
        try:
            await until_first_ends(broker.run(), fetcher.run(), leave_when_due(fetcher))
        finally:
            await fetcher.close()
