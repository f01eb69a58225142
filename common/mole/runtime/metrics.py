"""Prometheus metrics. Each service defines its own, so a process shows only those of what it runs."""

from functools import cache

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from mole.messages import AnyReport, Done, Failed, Fetched, Redirected, Returned, RobotsRead, Unchanged

__all__ = ["OUTCOMES", "Counter", "Gauge", "Histogram", "by_outcome"]

OUTCOMES = {
    Fetched: "fetched",
    Unchanged: "unchanged",
    Redirected: "redirected",
    RobotsRead: "robots",
    Returned: "returned",
    Failed: "failed",
    Done: "done",
}

disable_created_metrics()  # type: ignore[no-untyped-call]  # they would double the series


@cache
def by_outcome(counter: Counter, outcome: type[AnyReport]) -> Counter:
    return counter.labels(OUTCOMES[outcome])
