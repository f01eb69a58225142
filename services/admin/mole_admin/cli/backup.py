"""Commands that copy all that Mole holds to a file, and back."""

import signal
import sys
from collections import deque
from contextlib import ExitStack, closing
from pathlib import Path
from typing import IO, TYPE_CHECKING, TextIO

import click

from mole.errors import BadInput, MoleError
from mole.units import count_of, format_time
from mole_admin.cli.shared import load_settings, open_database, open_storage

if TYPE_CHECKING:
    from mole.backup.contents import Totals


@click.command()
@click.argument("name", metavar="FILE")
def backup(name: str) -> None:
    """Write all that Mole holds to one file, or to stdout with -.

    Mole may be running. The file holds the sources' credentials.
    """
    from mole.backup.dump import back_up
    from mole.backup.files import new_backup_file
    from mole.backup.format import BackupWriter
    from mole.database.restores import has_crawled
    from mole.database.sources import source_names
    from mole_admin.progress import progress_line

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it leaves no partial file
    with ExitStack() as opened:
        storage = opened.enter_context(open_storage())
        if is_piped := name == "-":
            file, name = _piped(sys.stdout, "mole backup - > FILE"), "stdout"
        else:
            with storage.database.transaction(read_only=True) as connection:
                is_empty = not (source_names(connection) or has_crawled(connection))
            file = opened.enter_context(new_backup_file(Path(name), is_empty=is_empty))
        with progress_line() as progress:
            totals = back_up(storage, BackupWriter(file, name), progress)
    click.echo(f"Backed up {_described(totals)} to {name}.", err=is_piped or name == "/dev/stdout")


@click.command()
@click.argument("name", metavar="FILE")
@click.option("--check", is_flag=True, help="Only say whether the file is whole.")
def restore(name: str, check: bool) -> None:
    """Fill an empty Mole from a backup, or from stdin with -.

    The backup may be of either size. The index is built anew, with no fetch.
    """
    from mole.backup import restore as restoring
    from mole.backup.contents import Tally
    from mole.backup.format import BackupReader, naming_file
    from mole.storage.index_repair import repair_index
    from mole.storage.storage import Storage, alone_with_the_index
    from mole_admin.progress import progress_line

    with ExitStack() as opened:
        if name == "-":
            file, name = _piped(sys.stdin, "mole restore - < FILE"), "stdin"
        else:
            with naming_file(name, BadInput):
                file = opened.enter_context(Path(name).open("rb"))
        reader = BackupReader(file, name)
        if check:
            with progress_line() as progress:
                deque(Tally("Checking", reader.header.rows, progress).counting(reader), maxlen=0)
            click.echo(f"{name} is a whole backup, as of {format_time(reader.header.made_at)}.")
            return
        open_database()  # for its warning, if this may be the wrong one
        storage = opened.enter_context(closing(Storage.of(load_settings())))
        opened.enter_context(alone_with_the_index(storage))
        with progress_line() as progress:
            totals = restoring.restore(storage, reader, progress)
        click.echo(f"Restored {_described(totals)}, as of {format_time(reader.header.made_at)}.")
        try:
            with progress_line() as progress:
                found = repair_index(storage, progress)
        except MoleError as error:
            advice = "A running Mole finishes it, and so does `mole verify --repair`."
            raise MoleError(f"the index is not complete: {str(error).rstrip('.')}. {advice}") from None
    if found.refused:
        raise MoleError(f"the index has refused {count_of(found.refused, 'document')}: {found.refusal}")
    click.echo(f"The index matches the archive: {count_of(found.compared, 'document')}.")


def _piped(stream: TextIO, usage: str) -> IO[bytes]:
    if not stream or stream.isatty():
        raise BadInput(f"a backup cannot pass through a terminal. Write `{usage}`, and give Compose -T.")
    return stream.buffer


def _described(totals: "Totals") -> str:
    return (
        f"{count_of(totals.sources, 'source')}, {count_of(totals.documents, 'document')},"
        f" {count_of(totals.versions, 'earlier version')} and {count_of(totals.responses, 'response')}"
    )
