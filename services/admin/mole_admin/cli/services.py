"""Commands that run the pipeline, whole or one service at a time."""

import logging
import secrets
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import click

from mole.errors import BadInput, MoleError, Outage
from mole.runtime.allocator import collect_seldom
from mole.runtime.logs import tell
from mole.units import format_time
from mole_admin.cli.shared import PORT, console_port_option, load_settings, open_storage

if TYPE_CHECKING:
    from mole.settings import Settings
    from mole.spec.model import Backend
    from mole_admin.run.runner import Role
    from mole_admin.web.listening import Listener

log = logging.getLogger(__name__)

_host_option = click.option(
    "--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="The address to listen on."
)
_make_token_option = click.option(
    "--make-token", is_flag=True, help="If MOLE_TOKEN is not set, make a token and log it."
)
_port_option = click.option(
    "--port", type=PORT, metavar="PORT", help="Serve /healthz, /livez and /metrics on this port."
)


@click.command()
@click.option("--once", is_flag=True, help="Poll each active source, finish what that finds, and exit.")
@console_port_option
@_host_option
@_make_token_option
def run(once: bool, port: int | None, host: str, make_token: bool) -> None:
    """Run the whole pipeline and the console, until Ctrl-C.

    With --once there is no console, unless --port is given.
    """
    collect_seldom()
    from msgspec.structs import astuple

    from mole.missing_backends import describe_missing_backends
    from mole_admin.run.pipeline import describe_summary, run_pipeline

    has_console = port or not once
    settings, listener = _open_console(host, port, make_token) if has_console else (load_settings(), None)
    summary, interrupted = run_pipeline(settings, once=once, console=listener)
    tell(describe_summary(summary), logging.INFO, is_output=True)
    for name, problem in summary.failed_sources.items():
        tell(f"{name} failed: {problem}")
    for sentence in describe_missing_backends(summary.missing_backends):
        tell(sentence)
    for site, until in list(summary.backing_off.items())[:10]:
        tell(f"{site} is left alone until {format_time(until)}, after its errors or at its request.")
    if interrupted:
        if summary.pending:
            tell("Stopped early. The next run goes on from here.")
    elif summary.failed_sources and not summary.healthy_sources:
        raise MoleError("every source failed.")
    elif not (summary.polled or summary.retrying or summary.missing_backends or any(astuple(summary.totals))):
        tell("There is no active source to poll. See `mole add`, `mole resume` or `mole submit`.")


@click.command()
@console_port_option
@_host_option
@_make_token_option
def console(port: int | None, host: str, make_token: bool) -> None:
    """Run the console and the HTTP API alone."""
    import asyncio

    from mole_admin.run.console import run_console

    settings, listener = _open_console(host, port, make_token)
    with suppress(Outage), open_storage():  # which finishes an upgrade. Each page tells of an outage
        pass
    asyncio.run(run_console(listener, settings))


def _open_console(host: str, port: int | None, make_token: bool) -> tuple["Settings", "Listener"]:
    from mole_admin.web.listening import listen

    settings, listener = load_settings(), listen(host, port)
    if make_token and not settings.token:
        settings = replace(settings, token=secrets.token_hex(16))
        (always := log.getChild("token")).setLevel(logging.WARNING)  # or nobody could sign in
        always.warning(
            "MOLE_TOKEN is not set. To sign in, open %s and enter this token, good until a restart: %s",
            listener.url,
            settings.token,
        )
    if not (settings.token or settings.read_token or listener.is_loopback):
        listener.socket.close()
        raise BadInput(
            f"--host {host} lets other machines reach the console, so it needs a token."
            " Set MOLE_TOKEN, or add --make-token."
        )
    return settings, listener


@click.command()
@_port_option
@_host_option
def scheduler(port: int | None, host: str) -> None:
    """Run a cluster's scheduler. A second one stands by."""
    _run_alone("scheduler", host, port)


@click.command()
@click.option(
    "--backend",
    multiple=True,
    metavar="http,browser,app",
    help="The queues to take tasks from.  [default: all that it can serve]",
)
@_port_option
@_host_option
def fetcher(backend: tuple[str, ...], port: int | None, host: str) -> None:
    """Run one of a cluster's fetchers."""
    from mole.spec.model import OWN_BACKENDS
    from mole.spec.node import Node

    words = ",".join(backend).replace(",", " ").split()
    named = [Node(word, "--backend").choice(OWN_BACKENDS) for word in words]
    _run_alone("fetcher", host, port, [name for name in OWN_BACKENDS if name in named])


@click.command()
@_port_option
@_host_option
def processor(port: int | None, host: str) -> None:
    """Run one of a cluster's processors."""
    _run_alone("processor", host, port)


@click.command()
@_port_option
@_host_option
def notifier(port: int | None, host: str) -> None:
    """Run a cluster's notifier, which delivers alerts. A second one stands by."""
    _run_alone("notifier", host, port)


def _run_alone(role: "Role", host: str, port: int | None, backends: Collection["Backend"] = ()) -> None:
    collect_seldom()
    import asyncio

    from mole.spec.model import OWN_BACKENDS
    from mole_admin.run.runner import Runner

    settings = load_settings()
    if not settings.broker_url and role != "notifier":
        raise BadInput(
            f"a {role} on its own needs MOLE_BROKER_URL, to reach the other services."
            " To run them all in one process, use `mole run`."
        )
    needs = {"MOLE_DATABASE_URL": settings.database_url, "MOLE_INDEX_URL": settings.index_url}
    if role == "processor" and (unset := [name for name, url in needs.items() if not url]):
        raise BadInput(
            f"a processor on its own needs {' and '.join(unset)}, or it would keep its documents to itself."
            " Give it the same database and search server as the rest of the cluster."
        )
    if backends:
        from mole_fetcher.backends import require_backends

        asyncio.run(require_backends(backends, settings))
    log.info("starting a %s in the namespace %s", role, settings.namespace)
    if role in ("scheduler", "notifier") and not settings.database_url:
        log.warning(
            "MOLE_DATABASE_URL is not set, so it uses the database in %s, and will not stand by"
            " for a %s that has another",
            settings.home,
            role,
        )
    runner = Runner(settings, [role], backends=backends or OWN_BACKENDS)
    if not port:
        asyncio.run(runner.run())
        return
    from mole_admin.web.listening import listen
    from mole_admin.web.monitoring import Monitor
    from mole_admin.web.server import serve

    routes = Monitor(lambda: runner.problem).routes()
    asyncio.run(runner.run(partial(serve, listen(host, port), settings, routes)))
