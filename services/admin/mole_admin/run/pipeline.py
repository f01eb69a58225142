"""The whole pipeline in one process, with its progress and its summary."""

import asyncio
from collections.abc import Callable
from functools import partial

from mole.settings import Settings
from mole.units import count_of
from mole_admin.progress import live_line
from mole_admin.run.runner import ALL_ROLES, Runner
from mole_admin.web.listening import Listener
from mole_scheduler.stores.stats import Totals
from mole_scheduler.summary import Summary


def run_pipeline(settings: Settings, *, once: bool, console: Listener | None = None) -> tuple[Summary, bool]:
    """What was done, and whether a signal cut it short."""
    external, companions = None, []
    if console:
        from mole_admin.console.app import serve_console
        from mole_fetcher.external.backend import ExternalBackend

        # A single run would end before any worker had found its port.
        external = ExternalBackend(settings, expects_workers=once)
        companions.append(partial(serve_console, console, settings, lambda: runner.problem, external))
    runner: Runner = Runner(settings, ALL_ROLES, once=once, external=external)
    with live_line() as show:
        asyncio.run(runner.run(*companions, *([partial(_show_progress, runner, show)] if show else [])))
    return runner.scheduler.summary if runner.scheduler else Summary(Totals()), runner.interrupted


def describe_summary(summary: Summary) -> str:
    polls = f"Polled {count_of(summary.polled, 'source')}" if summary.polled else "No poll was due"
    return f"{polls}: {_describe_work(summary)}."


def _describe_work(summary: Summary) -> str:
    totals = summary.totals
    parts = [count_of(totals.requests, "request"), count_of(totals.new_documents, "new document")]
    counts = {
        "updated": totals.updated_documents,
        "failed": totals.failed,
        "pending": summary.pending,
        "to be retried": summary.retrying,
    }
    parts += [f"{count:,} {label}" for label, count in counts.items() if count]
    return ", ".join(parts)


async def _show_progress(runner: Runner, show: Callable[[str], None]) -> None:
    while True:
        if runner.scheduler:
            show(_describe_work(runner.scheduler.summary))
        await asyncio.sleep(0.25)
