import pytest

from mole.database.engine import Database
from mole.settings import Settings


@pytest.fixture
def database(request, size, tmp_path):
    url = request.getfixturevalue("database_url") if size == "cluster" else None
    return Database(Settings(home=tmp_path, database_url=url))
