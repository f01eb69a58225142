import tempfile
from pathlib import Path

import pytest

from tests.support.browsing import Browser, chromium


@pytest.fixture(scope="module")
def browser():
    with Browser() as browser:
        yield browser


@pytest.fixture(autouse=True)
def no_fault_is_logged(caplog):
    yield
    assert [record for record in caplog.get_records("call") if record.levelname == "ERROR"] == []


@pytest.fixture
def scratch(monkeypatch, tmp_path, server_url):  # those two must not land in it
    """A short path, since Chromium puts a socket under it."""
    chromium()
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield Path(folder)
