"""The `mole` command, and the one place where errors become messages and exit codes."""

import io
import logging
import sys

import click

from mole import __version__
from mole.errors import BadInput, MoleError
from mole.runtime import open_files
from mole.runtime.logs import set_up_logging, tell
from mole_admin.cli import (
    alerts,
    backup,
    delete,
    demo,
    export,
    kibana,
    mcp,
    repair,
    search,
    services,
    sources,
    status,
    storage,
    suggest,
    tasks,
    trials,
    versions,
)

_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="mole")
def mole() -> None:
    """Mole watches the sources that you choose, fetches each new item once, and makes it searchable."""


for module in (
    demo,
    sources,
    trials,
    suggest,
    services,
    tasks,
    search,
    export,
    delete,
    versions,
    alerts,
    mcp,
    status,
    repair,
    storage,
    backup,
    kibana,
):
    for command in vars(module).values():
        if isinstance(command, click.Command):
            mole.add_command(command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    open_files.raise_limit()
    try:
        set_up_logging()
        if any("\udc80" <= character <= "\udcff" for character in "".join(sys.argv[1:])):
            raise BadInput("an argument is not valid UTF-8.")
        mole(prog_name="mole")
    except MoleError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:  # such as a full disk behind stdout
        _fail(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error), 1)


def _fail(message: str, code: int) -> None:
    tell(f"mole: {message}", logging.ERROR)
    sys.exit(code)
