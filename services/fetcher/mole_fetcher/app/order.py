"""An order, with what driving and listening both need to know of it."""

import time

from mole.messages import Order
from mole.requests.page_request import poll_key
from mole.settings import Settings
from mole.spec.model import Source
from mole_fetcher.app.captured_responses import CapturedResponses
from mole_fetcher.secrets import Secrets

_CLEAN_UP_TIME = 3
_LISTENS_AT_LEAST = 3600


class AppOrder:
    def __init__(self, settings: Settings, order: Order, source: Source, secrets: Secrets) -> None:
        self._settings = settings
        self.message = order
        self.name = source.name
        self.secrets = secrets
        self.kind = source.pages[order.job.kind]
        self.home = source.home
        self.proxy = secrets.proxy() or settings.proxy
        self.capture = CapturedResponses(self.kind.capture or "", self.home, secrets, settings.max_body)
        self.is_a_poll = not order.job.is_trial and order.job.key == poll_key(source)
        # A fetcher is not told that a source is paused or gone. It only gets no more polls.
        self.expires_at = time.time() + max(3 * source.interval, _LISTENS_AT_LEAST)

    def time_left(self) -> float:
        left = min(self.message.finish_by - time.time(), self._settings.fetch_timeout)
        return left - min(_CLEAN_UP_TIME, left / 10)
