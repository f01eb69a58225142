"""The ways to carry out an order: plain HTTP, a browser, and an app."""

from collections.abc import Callable, Iterable
from contextlib import aclosing
from typing import Protocol

from mole.errors import Unavailable
from mole.messages import Order
from mole.settings import Settings
from mole.spec.model import Backend
from mole_fetcher.app.backend import AppBackend
from mole_fetcher.browser.backend import BrowserBackend
from mole_fetcher.http.backend import HttpBackend
from mole_fetcher.outcomes import Outcome


class FetchBackend(Protocol):
    """It starts no outside program before its first order."""

    async def count_slots(self) -> int:
        """How many orders it can take at once. Raises Unavailable, with what to install. Asked often."""

    async def fetch(self, order: Order) -> Outcome:
        """Ends by the order's `finish_by`. Raises Unavailable if no fault of the task prevents a start."""

    async def aclose(self) -> None:
        """Leaves no process or file behind."""


def open_backend(name: Backend, settings: Settings) -> FetchBackend:
    kinds: dict[Backend, Callable[[Settings], FetchBackend]] = {
        "http": HttpBackend,
        "browser": BrowserBackend,
        "app": AppBackend,
    }
    return kinds[name](settings)


async def require_backends(names: Iterable[Backend], settings: Settings) -> None:
    for name in names:
        if name != "http":
            try:
                async with aclosing(open_backend(name, settings)) as backend:
                    await backend.count_slots()
            except Unavailable as error:
                raise Unavailable(f"--backend {name}: {error}") from None
