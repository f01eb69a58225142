import random
from typing import NamedTuple

import pytest

from tests.faults.crawl import Crawl


class Timing(NamedTuple):
    settings: dict
    past_a_lease: float
    a_minute: float
    to_recover: float


# Mole takes a worker for gone after 12 s of silence, so the short form's outages outlast that too.
SHORT = Timing({"MOLE_LEASE": "6s", "MOLE_FETCH_TIMEOUT": "4s"}, past_a_lease=15, a_minute=15, to_recover=120)
FULL = Timing({}, past_a_lease=150, a_minute=60, to_recover=400)


def pytest_collection_modifyitems(config, items):
    if config.getoption("--full-faults"):
        for item in items:
            item.add_marker(pytest.mark.timeout(900))
        # Last, since every worker idles while such a test waits for the longest one that is running.
        items.sort(key=lambda item: bool(item.get_closest_marker("alone")))
    else:
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full_form")])
        items[:] = [item for item in items if not item.get_closest_marker("full_form")]


@pytest.fixture
def timing(request):
    return FULL if request.config.getoption("--full-faults") else SHORT


@pytest.fixture
def chance(request):
    return random.Random(f"{request.config.getoption('--fault-seed')} {request.node.name}")


@pytest.fixture
def new_crawl(new_origin, timing, chance):
    def make(mole, **size):
        mole.environment |= timing.settings
        return Crawl(mole, [new_origin() for _ in range(3)], chance, timing.to_recover, **size)

    return make


@pytest.fixture
def crawl(cluster, new_crawl):
    return new_crawl(cluster)
