"""Carrying out an order."""

from mole.errors import Unavailable
from mole.messages import Order
from mole.settings import Settings
from mole_fetcher.outcomes import Outcome


class AppBackend:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    async def count_slots(self) -> int:
        raise Unavailable("this version of Mole does not have it")

    async def fetch(self, order: Order) -> Outcome:
        raise Unavailable("this version of Mole does not have it")

    async def aclose(self) -> None:
        """It holds nothing."""
