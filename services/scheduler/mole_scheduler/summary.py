"""What a run has done, and what it leaves to do."""

from msgspec import Struct

from mole.missing_backends import MissingBackend
from mole_scheduler.frontier import Frontier, Progress
from mole_scheduler.stores.stats import Totals


class Summary(Struct):
    totals: Totals
    polled: int = 0
    pending: int = 0
    retrying: int = 0
    failed_sources: dict[str, str] = {}
    healthy_sources: int = 0
    missing_backends: list[MissingBackend] = []
    backing_off: dict[str, float] = {}  # each such site, and the time of its next request


def summarize(frontier: Frontier | None, progress: Progress, now: float) -> Summary:
    polled = set(progress.polled)
    summary = Summary(progress.totals, len(polled))
    if frontier:
        stores, missing = frontier.parts.stores, frontier.parts.missing_backends
        blocked, failed = missing.blocked_polls(), summary.failed_sources
        for stats in map(stores.stats.get, stores.sources.active_names()):
            summary.pending += stats.pending
            summary.retrying += stats.retrying
            if stats.name not in polled:
                continue
            if backend := blocked.get(stats.name):
                failed[stats.name] = f'its poll could not go out without "fetch: {backend}"'
            elif stats.poll_error:
                failed[stats.name] = stats.poll_error
            else:
                summary.healthy_sources += 1
        failed |= stores.sources.broken
        for name in polled:
            if reason := stores.stats.get(name).history.polls.gone:
                failed[name] = f"{reason}, so it is paused"
        summary.missing_backends, summary.backing_off = missing.current, frontier.sites_backing_off(now)
    return summary
