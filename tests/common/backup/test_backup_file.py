"""A backup is read whole, or refused."""

import io

import pytest

from mole.archive import tables as archive
from mole.backup import format
from mole.backup.contents import ARCHIVE_TABLES, DATABASE_TABLES, LEFT_OUT, RESPONSES
from mole.backup.format import BackupReader, BackupWriter, Rows
from mole.database import tables as database
from mole.errors import BadInput

ROWS = [Rows("robots", ["origin", "text"], [("a", "b"), ("c", None)]), Rows("aliases", ["key"], [(b"\0",)])]


def written():
    writer = BackupWriter(file := io.BytesIO(), "file")
    writer.start({}, now=0)
    for rows in ROWS:
        writer.add(rows)
    writer.finish()
    return file.getvalue()


def read(data):
    return list(BackupReader(io.BytesIO(data), "file"))


def test_every_table_is_either_backed_up_or_left_out_on_purpose():
    listed = [table.name for table in (*DATABASE_TABLES, *ARCHIVE_TABLES, RESPONSES, *LEFT_OUT)]
    assert sorted(listed) == sorted([*database.metadata.tables, *archive.metadata.tables])


def test_a_file_that_is_cut_anywhere_is_refused():
    data = written()
    assert read(data) == ROWS
    for length in range(1, len(data)):
        with pytest.raises(BadInput, match="cut short"):
            read(data[:length])
    with pytest.raises(BadInput, match="damaged"):
        read(data + b"\n")


def test_a_wrong_byte_anywhere_is_refused_and_gives_no_wrong_row():
    data = written()
    for place in range(len(data)):
        wrong = data[:place] + bytes([data[place] ^ 0xFF]) + data[place + 1 :]
        with pytest.raises(BadInput):
            for rows in BackupReader(io.BytesIO(wrong), "file"):
                assert rows in ROWS


@pytest.mark.parametrize(("name", "value"), [("FORMAT", 99), ("HEAD", "9999"), ("ARCHIVE_FORMAT", 99)])
def test_a_newer_backup_is_refused(monkeypatch, name, value):
    with monkeypatch.context() as patch:
        patch.setattr(format, name, value)
        data = written()
    with pytest.raises(BadInput, match="newer Mole"):
        read(data)
