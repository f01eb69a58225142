from contextlib import closing

import pytest

from mole.settings import Settings
from tests.support.world import World


@pytest.fixture
def world(request, size, tmp_path):
    url = request.getfixturevalue("database_url") if size == "cluster" else None
    with closing(World(Settings(home=tmp_path, database_url=url))) as world:
        yield world
