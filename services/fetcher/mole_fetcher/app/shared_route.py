"""The route of the listener, which several sources share."""

from collections.abc import Collection

from mole.settings import Settings
from mole.urls import Origin
from mole_fetcher.app.order import AppOrder
from mole_fetcher.network.upstream import Route


class SharedRoute(Route):
    """A request goes the way of the source whose site it is for, or else of one that has a proxy."""

    def __init__(self, settings: Settings, orders: Collection[AppOrder]) -> None:
        """`orders` may change while it is in use."""
        super().__init__(settings, None, None)
        self._orders = orders

    def to(self, target: Origin) -> Route:
        for order in self._orders:
            if order.home and order.home.site == target.site:
                return Route(self._settings, order.home, order.proxy)
        own = (each.proxy for each in self._orders if each.proxy != self._settings.proxy)
        return Route(self._settings, None, next(own, self._settings.proxy))
