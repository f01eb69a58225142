"""How long work may gather between turns, since a turn costs as much as some ten tasks. No I/O."""

import math
from typing import NamedTuple

_LONGEST = 0.05
_OF_AN_INTERVAL = 0.03  # a site with no burst to spare loses half of this share of its rate
_LEAST_FOR_REPORTS, _MOST_FOR_REPORTS = 0.004, 0.06
_FOR_EACH_IN_FLIGHT = 0.0015  # with few requests out, there is little to wait for
_OF_A_SLOTS_TIME = 0.25
_OUT_OF_REACH = 1000  # requests a second through one slot: such a rate only says "no limit"
_SITE_COUNTS_FOR = 2


class _RecentPeak:
    def __init__(self) -> None:
        self.value, self._at = 0.0, -math.inf

    def note(self, value: float, now: float) -> None:
        if value >= self.value or now > self._at + _SITE_COUNTS_FOR:
            self.value, self._at = value, now


class LatencyBudget:
    """What the sites that have lately been served need, to keep to their rates."""

    def __init__(self) -> None:
        self._rate, self._rate_of_a_slot = _RecentPeak(), _RecentPeak()

    def note(self, rate: float, concurrency: int, now: float) -> None:
        self._rate.note(rate, now)
        self._rate_of_a_slot.note(rate / concurrency if rate / concurrency < _OUT_OF_REACH else 0, now)

    @property
    def due_work_may_wait(self) -> float:
        return _OF_AN_INTERVAL / self._rate.value if self._rate.value else 0

    @property
    def reports_may_wait(self) -> float:
        """Only a report frees a slot."""
        return _OF_A_SLOTS_TIME / self._rate_of_a_slot.value if self._rate_of_a_slot.value else math.inf


class TurnDelay(NamedTuple):
    """After one turn."""

    started: float
    ended: float
    in_flight: int  # requests

    def until(self, latency_budget: LatencyBudget, *, for_reports: bool) -> float:
        """The earliest time for the next turn."""
        gap = min(_LONGEST, latency_budget.due_work_may_wait)
        has_a_rate_to_keep = latency_budget.reports_may_wait < math.inf
        if has_a_rate_to_keep and not for_reports:
            return self.started + gap
        # From its end, or a long turn would leave no time to gather, and the next would be a small one.
        gathered = self.ended + min(_MOST_FOR_REPORTS, self.in_flight * _FOR_EACH_IN_FLIGHT)
        at_the_latest = self.started + latency_budget.reports_may_wait
        return max(self.started + max(gap, _LEAST_FOR_REPORTS), min(gathered, at_the_latest))
