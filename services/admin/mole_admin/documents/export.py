"""Documents as JSON lines and as CSV."""

import csv
import os
import stat
import sys
from collections.abc import Iterable
from typing import Any, TextIO

import msgspec

from mole.documents import Document


def write_json_lines(items: Iterable[Any], out: TextIO) -> None:
    for item in items:
        # Some readers split lines on these two as well.
        line = msgspec.json.encode(item).decode().replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
        out.write(line + "\n")


def write_csv(
    documents: Iterable[Document | dict[str, Any]], out: TextIO, more_columns: Iterable[str] = ()
) -> None:
    writer = csv.writer(out)
    writer.writerow([*Document.__struct_fields__, *more_columns])
    for document in documents:
        values = document.values() if isinstance(document, dict) else msgspec.structs.astuple(document)
        writer.writerow(map(_cell, values))


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value in (None, [], {}) else msgspec.json.encode(value).decode()
    # A spreadsheet would run it as a formula.
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def deliver_stdout() -> None:
    """Hands on all that was written, and if that is to a file, puts it on the disk."""
    sys.stdout.flush()
    if stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
        os.fsync(sys.stdout.fileno())
