"""A release's data has tasks in every state, and a backup may be the first command to open it."""

from collections import defaultdict
from pathlib import Path

import pytest

from mole.backup.format import BackupReader
from tests.upgrade import dumps


def rows_in(path):
    found = defaultdict(list)
    with path.open("rb") as file:
        for chunk in BackupReader(file, path.name):
            found[chunk.table] += chunk.rows
    # The inbox is numbered anew, and tells the scheduler of the restore.
    found["inbox"] = [row[1:] for row in found["inbox"] if row[1] not in ("reload", "restored")]
    return {table: rows if table == "inbox" else sorted(rows, key=repr) for table, rows in found.items()}


@pytest.mark.cluster
def test_every_row_comes_back_the_same_from_postgresql(embedded, database_url):
    release, folder = Path(__file__).parent / "releases/0.1.0/embedded", embedded.folder
    dumps.restore(embedded, release)
    embedded("backup", "there")
    there = {"MOLE_HOME": str(folder / "other"), "MOLE_DATABASE_URL": database_url}
    embedded("restore", "there", **there), embedded("backup", "back", **there)
    before, after = rows_in(folder / "there"), rows_in(folder / "back")
    assert len(before["archive_documents"]) == len((release / "export.jsonl").read_text().splitlines())
    assert before["inbox"] and before["seen_filters"] and before == after
