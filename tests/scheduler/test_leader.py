import random

import pytest

from mole.messages import Done, Offer
from mole_scheduler.leader import Leader


@pytest.mark.parametrize("size", [pytest.param("cluster", marks=pytest.mark.cluster)])
def test_a_report_that_the_database_refuses_fails_its_task_alone(world):
    for name in "good", "bad":
        world.subscribe(name, f"http://{name}.test/", robots=False)
    leader = Leader(world.settings, once=True, shared_broker=True)
    assert leader.take_lock()
    links = {"good": "http://good.test/page", "bad": f"http://{random.Random(1).randbytes(4000).hex()}/"}
    reports = [
        Done(job.task, job.lease, offers=(Offer(job.key[::-1], "page", links[job.sources[0]]),))
        for job in (order.job for order in leader.turn([], dispatch=True, problem=None).orders)
    ]
    assert [order.url for order in leader.turn(reports, dispatch=True, problem=None).orders] == [
        links["good"]
    ]
    assert "could not be saved" in leader.summary().failed_sources["bad"]
    leader.leave()
