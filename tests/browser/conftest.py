import pytest

from tests.support.browsing import Browser


@pytest.fixture(scope="module")
def browser():
    with Browser() as browser:
        yield browser


@pytest.fixture(autouse=True)
def no_fault_is_logged(caplog):
    yield
    assert [record for record in caplog.get_records("call") if record.levelname == "ERROR"] == []
