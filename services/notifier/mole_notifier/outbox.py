"""Choosing what each destination is sent next, and recording how that went."""

import logging
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from mole.alerts.credentials import written_out
from mole.alerts.destination_state import DestinationState
from mole.alerts.event_contents import with_contents
from mole.alerts.events import Event
from mole.alerts.model import Alert
from mole.archive.archive import Archive
from mole.database.alert_events import destinations_behind, events_between, released_up_to
from mole.database.alerts import destinations_of, save_destinations
from mole.database.engine import Connection, Session
from mole.runtime import metrics
from mole.settings import Settings
from mole.units import count_of
from mole_notifier.delivery import DeliveryFailed, send

log = logging.getLogger(__name__)

_MOST_EVENTS, _MOST_IN_A_DIGEST = 100, 1000
_MOST_TO_ONE_URL = 4  # at once, since many alerts may share one
# Only so many start at once. One that takes longer no longer counts, so it holds up no other.
_MOST_STARTING, _STARTS_WITHIN = 32, 0.5

_DELIVERIES = metrics.Counter("mole_notifier_deliveries", "Attempts to deliver, by outcome.", ["outcome"])
_DELIVERED = metrics.Counter("mole_notifier_delivered_events", "Events that a destination has taken.")

Line = tuple[str, str]  # an alert's name, and one of its destinations


class Delivery(NamedTuple):
    alert: Alert
    destination: str
    after: int
    up_to: int
    events: list[Event]
    numbers: list[int]  # of those events
    receipts: list[int]

    def attempt(self, settings: Settings) -> "Outcome":
        """Blocks. Any thread may call it."""
        try:
            if self.events:
                send(self.alert, self.destination, self.events, settings, self.receipts)
        except DeliveryFailed as failure:
            return Outcome(self, failure)
        except Exception as error:  # whose words may hold a secret
            return Outcome(self, DeliveryFailed(f"a fault in Mole: {type(error).__name__}"))
        return Outcome(self, None)


class Outcome(NamedTuple):
    delivery: Delivery
    failure: DeliveryFailed | None


class Outbox:
    """A destination has one delivery at a time, which keeps its events in order."""

    def __init__(self) -> None:
        self._under_way: dict[Line, tuple[str, float]] = {}  # with its URL, and when it started
        self._tried: set[Line] = set()  # a restart may have been to mend one, so it is tried at once
        self._given_up: set[Line] | None = None

    def try_each_once_more(self) -> None:
        """For the end of a single run."""
        self._given_up = self._given_up or set()

    def take(
        self, session: Session, archive: Archive, alerts: Mapping[str, Alert], now: float
    ) -> list[Delivery]:
        with session.transaction(read_only=True) as connection:
            chosen = self._choose(destinations_behind(connection), alerts, now)
            released = released_up_to(connection, {each.alert for each in chosen}) if chosen else {}
            batches = []
            for state in chosen:
                most = _MOST_IN_A_DIGEST if alerts[state.alert].digest else _MOST_EVENTS
                up_to = state.batch_end(released.get(state.alert, 0), most)
                batches.append((up_to, events_between(connection, state.alert, state.delivered, up_to)))
        deliveries = []
        for state, (up_to, stored) in zip(chosen, batches, strict=True):
            events = list(with_contents(archive, list(stored.values())))
            number_of = {event.id: number for number, event in stored.items()}
            numbers = [number_of[event.id] for event in events]
            alert = alerts[state.alert]
            deliveries.append(
                Delivery(alert, state.destination, state.delivered, up_to, events, numbers, state.receipts)
            )
        for each in deliveries:
            self._under_way[each.alert.name, each.destination] = _url(each.alert, each.destination), now
        return deliveries

    def _choose(
        self, behind: Collection[DestinationState], alerts: Mapping[str, Alert], now: float
    ) -> list[DestinationState]:
        by_url = Counter(url for url, _ in self._under_way.values())
        room = _MOST_STARTING - sum(0 <= now - at < _STARTS_WITHIN for _, at in self._under_way.values())
        chosen: list[DestinationState] = []
        for state in sorted(behind, key=lambda each: (each.failures, each.delivered_at or 0)):
            line, alert = (state.alert, state.destination), alerts.get(state.alert)
            if len(chosen) >= room:
                break
            if not (alert and state.destination in alert.to):  # it has been edited just now
                continue
            if line in self._under_way or line in (self._given_up or ()):
                continue
            url = _url(alert, state.destination)
            if (state.is_due(now) or line not in self._tried) and by_url[url] < _MOST_TO_ONE_URL:
                by_url[url] += 1
                chosen.append(state)
        return chosen

    def record(self, connection: Connection, outcomes: Collection[Outcome], now: float) -> None:
        stored = destinations_of(connection, {each.delivery.alert.name for each in outcomes})
        states, changed = {(each.alert, each.destination): each for each in stored}, []
        for delivery, failure in outcomes:
            state = states.get((delivery.alert.name, delivery.destination))
            if state and state.delivered == delivery.after:  # or it was edited, or another took over
                self._log(state, delivery, failure)
                _apply(state, delivery, failure, now)
                changed.append(state)
        save_destinations(connection, *changed)

    def _log(self, state: DestinationState, delivery: Delivery, failure: DeliveryFailed | None) -> None:
        """What is new, to this process."""
        line = state.alert, state.destination
        if not failure:
            if state.failures and delivery.events:
                log.info("alert %s: %s takes its events again", *line)
        elif str(failure) != state.error or line not in self._tried:
            what = count_of(len(delivery.events) - failure.sent, "event")
            log.warning("alert %s: %s did not take %s, kept for another try: %s", *line, what, failure)

    def end(self, outcome: Outcome) -> None:
        """Once it has been recorded."""
        line = outcome.delivery.alert.name, outcome.delivery.destination
        self._under_way.pop(line, None)
        self._tried.add(line)
        if outcome.failure and self._given_up is not None:
            self._given_up.add(line)
        _DELIVERIES.labels("failed" if outcome.failure else "delivered").inc()
        _DELIVERED.inc(outcome.failure.sent if outcome.failure else len(outcome.delivery.events))


def _url(alert: Alert, destination: str) -> str:
    return written_out(destination, alert.credentials)


def _apply(state: DestinationState, delivery: Delivery, failure: DeliveryFailed | None, now: float) -> None:
    count = len(delivery.events)
    if not failure:
        state.succeeded(delivery.up_to, count, now)
        return
    if failure.sent:
        state.succeeded(delivery.numbers[failure.sent - 1], failure.sent, now)
    state.failed(
        delivery.up_to, count - failure.sent, str(failure), failure.retry_after, now, failure.receipts
    )
