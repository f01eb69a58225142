from contextlib import closing

import pytest

from tests.support.alerting import Alerting


@pytest.fixture
def alerting(world):
    with closing(Alerting(world)) as alerting:
        yield alerting
