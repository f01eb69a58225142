"""Commands that run the pipeline, whole or one service at a time."""

import logging
from typing import TYPE_CHECKING

import click

from mole.errors import BadInput, MoleError
from mole_admin.cli.shared import load_settings

if TYPE_CHECKING:
    from mole_admin.runner import Role

log = logging.getLogger(__name__)

port_option = click.option(
    "--port", type=click.IntRange(1, 65535), metavar="PORT", help="Serve /healthz on this port of 127.0.0.1."
)


@click.command()
@click.option("--once", is_flag=True, help="Poll each active source, finish what that finds, and exit.")
def run(once: bool) -> None:
    """Run the whole pipeline, until Ctrl-C."""
    from msgspec.structs import astuple

    from mole_admin.crawl import crawl, describe

    summary, interrupted = crawl(load_settings(), once=once)
    click.echo(describe(summary))
    for name, problem in summary.failed_sources.items():
        click.echo(f"{name} failed: {problem}", err=True)
    if interrupted:
        if summary.pending:
            click.echo("Stopped early. The next run goes on from here.", err=True)
    elif summary.failed_sources and not summary.healthy_sources:
        raise MoleError("every source failed.")
    elif not (summary.polled or summary.retrying or any(astuple(summary.totals))):
        click.echo(
            "There is no active source to poll. Add one with `mole add`, or use `mole submit`.", err=True
        )


@click.command()
@port_option
def scheduler(port: int | None) -> None:
    """Run a cluster's scheduler. A second one stands by."""
    _run_alone("scheduler", port)


@click.command()
@port_option
def fetcher(port: int | None) -> None:
    """Run one of a cluster's fetchers."""
    _run_alone("fetcher", port)


@click.command()
@port_option
def processor(port: int | None) -> None:
    """Run one of a cluster's processors."""
    _run_alone("processor", port)


def _run_alone(role: "Role", port: int | None) -> None:
    import asyncio

    from mole_admin.runner import Runner

    settings = load_settings()
    if not settings.broker_url:
        raise BadInput(
            f"a {role} on its own needs MOLE_BROKER_URL, to reach the other services."
            " To run them all in one process, use `mole run`."
        )
    log.info("starting a %s in the namespace %s", role, settings.namespace)
    if role == "processor" and not settings.index_url:
        log.warning("MOLE_INDEX_URL is not set, so documents go to the index in %s", settings.home)
    runner = Runner(settings, [role])
    if port:
        from mole_admin.health import serve_health

        asyncio.run(runner.run(lambda: serve_health(port, lambda: runner.problem)))
    else:
        asyncio.run(runner.run())
