"""Tasks that wait for a backend which no fetcher offers, and what to tell the user."""

from collections.abc import Collection
from typing import NamedTuple

from mole.spec.model import BACKENDS, Backend

_MOST_NAMED = 10
_GENERAL_ADVICE: dict[Backend, str] = {
    "http": "Plain pages and robots.txt need it. Start `mole fetcher --backend http`",
    "browser": (
        "It needs Chromium and `pip install 'mole-crawler[browser]'`."
        " With those, start `mole fetcher --backend browser`"
    ),
    "app": "It needs mitmproxy and adb. With those, start `mole fetcher --backend app`",
    "external": "Start a worker that asks a console for tasks, at GET /api/tasks. A single run needs --port",
}


class MissingBackend(NamedTuple):
    """A row of `missing`: one source's wait for one backend."""

    backend: Backend
    source: str
    queued: int
    lack: str | None  # why a fetcher cannot serve it, if one has said


def describe_missing_backends(missing: Collection[MissingBackend], *, is_current: bool = True) -> list[str]:
    """What is wrong and what to do, once for each backend."""
    by_backend = ([each for each in missing if each.backend == backend] for backend in BACKENDS)
    return [_describe(waits, is_current) for waits in by_backend if waits]


def explain_missing_backend(missing: MissingBackend, *, is_current: bool) -> str:
    """The end of a sentence that says who waits for it."""
    absent = "no fetcher offers" if is_current else "no fetcher offered when a scheduler last ran"
    advice = f": {missing.lack}" if missing.lack else f". {_GENERAL_ADVICE[missing.backend]}"
    return f'"fetch: {missing.backend}", which {absent}{advice}.'


def _describe(waits: list[MissingBackend], is_current: bool) -> str:
    names = sorted(each.source for each in waits)
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    sources = ", ".join(names[:_MOST_NAMED]) + more
    who_waits = f"the source {sources} waits" if len(names) == 1 else f"the sources {sources} wait"
    return f"{who_waits} for {explain_missing_backend(waits[0], is_current=is_current)}"
