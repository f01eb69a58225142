"""What `mole status` says, as Prometheus metrics."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import TypeVar

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from mole.database.engine import Database
from mole.errors import MoleError
from mole_admin.status.sources import SourceStatus
from mole_admin.status.status import StageStatus, current_status

Named = TypeVar("Named", SourceStatus, StageStatus)

_OF_STAGES: dict[str, tuple[str, Callable[[StageStatus], float | None]]] = {
    "workers": ("Running workers.", lambda stage: stage.workers),
    "waiting": ("Tasks that wait on the stage.", lambda stage: stage.waiting),
    "flagged": ("1 if work is stuck at the stage.", lambda stage: bool(stage.problem)),
}
_OF_SOURCES: dict[str, tuple[str, Callable[[SourceStatus], float | None]]] = {
    "enabled": ("0 if the source is paused.", lambda source: source.enabled),
    "flagged": ("1 if the source is invalid, fails or has drifted.", lambda source: bool(source.problem)),
    "documents": ("Documents of the source.", lambda source: source.documents),
    "pending": ("Tasks that have not ended.", lambda source: source.pending),
    "retrying": ("Tasks that wait for another attempt.", lambda source: source.retrying),
    "failed": ("Tasks that were set aside.", lambda source: source.failed),
    "polled_timestamp_seconds": (
        "When the source was last polled.",
        lambda source: datetime.fromisoformat(source.polled_at).timestamp() if source.polled_at else None,
    ),
}


def status_metrics(database: Database) -> Iterator[Metric]:
    """In an outage the process's own metrics are still wanted, so that is a metric and no error."""
    try:
        status, health = current_status(database)
    except MoleError:
        status, health = None, []
    yield GaugeMetricFamily("mole_database_up", "1 if the database could be read.", int(status is not None))
    if not status:
        return
    for name, problem in {"archive": status.archive_problem, "index": status.index_problem}.items():
        yield GaugeMetricFamily(
            f"mole_{name}_flagged", f"1 if the {name} is missing or incomplete.", int(bool(problem))
        )
    yield from _gauges("stage", _OF_STAGES, status.stages)
    yield from _gauges("source", _OF_SOURCES, status.sources)
    newest = GaugeMetricFamily(
        "mole_source_last_new_item_timestamp_seconds",
        "When the source last gave a new item.",
        labels=["source"],
    )
    for each in health:
        if at := each.history.last_new_item_at:
            newest.add_metric([each.status.name], at)
    yield newest
    alarms = GaugeMetricFamily(
        "mole_drift_alarm",
        "1 for each rule that has stopped matching.",
        labels=("source", "rule", "sample_url"),
    )
    for source in status.sources:
        for rule, url in {(alarm.rule, alarm.sample_url) for alarm in source.alarms}:
            alarms.add_metric((source.name, rule, url), 1)
    yield alarms


def _gauges(
    label: str, readers: dict[str, tuple[str, Callable[[Named], float | None]]], items: Iterable[Named]
) -> Iterator[Metric]:
    for name, (meaning, read) in readers.items():
        gauge = GaugeMetricFamily(f"mole_{label}_{name}", meaning, labels=[label])
        for item in items:
            if (value := read(item)) is not None:
                gauge.add_metric([item.name], value)
        yield gauge
