import pytest

from tests.support.command import Mole
from tests.support.console import Client


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One console with a token and no scheduler, for the tests that leave little behind."""
    folder = tmp_path_factory.mktemp("console")
    with Mole(folder, MOLE_HOME=folder / "home") as mole:
        settings = {
            "MOLE_TOKEN": "open-sesame",
            "MOLE_HOST_NAMES": "mole.example",
            "MOLE_SECRET_KEY": "hunter2x",
        }
        mole.console = mole.start("console", **settings)
        Client.of(mole.console)  # until it has started, a signal kills it
        yield mole
        mole.console.stop()


@pytest.fixture
def client(shared):
    return Client.of(shared.console, "open-sesame")


@pytest.fixture
def stranger(shared):
    return Client.of(shared.console)
