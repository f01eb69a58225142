"""A server crashes, forgets or refuses in mid-crawl, and nobody steps in."""

import shutil
import time
from contextlib import closing

import pytest

from mole.index.search_server import SearchServer
from tests.support.command import wait_until

pytestmark = pytest.mark.cluster


@pytest.fixture
def own_server(cluster, started_servers):
    def find(setting):
        if not (server := started_servers.get(f"MOLE_{setting}_URL")):
            pytest.skip(f"MOLE_{setting}_URL names a server that is not the tests' own to crash")
        return server

    return find


@pytest.mark.parametrize("setting", ["DATABASE", "BROKER", "INDEX"])
def test_a_server_crashes_and_restarts(cluster, crawl, own_server, setting):
    server = own_server(setting)
    services = cluster.start_cluster(fetchers=2, processors=2)
    crawl.run_partway()
    server.crash()
    server.start()
    server.wait_until_ready()
    crawl.assert_ends_well()
    assert any("waiting: " in service.log for service in services), "nobody noticed"
    assert [service.process.poll() for service in services] == [None] * len(services)


def test_the_broker_is_wiped_with_pages_in_it(cluster, crawl, own_server):
    broker = own_server("BROKER")
    *_, processor = cluster.start_cluster(fetchers=2, processors=1)
    crawl.run_partway()
    processor.stop()  # or the queues would be all but empty
    crawl.go_on(20)
    broker.crash()
    shutil.rmtree(broker.folder / "data")
    broker.start()
    cluster.start("processor")
    broker.wait_until_ready()
    crawl.assert_ends_well()
    assert crawl.repeats > 0


def test_the_index_refuses_writes_for_longer_than_a_lease(cluster, crawl, timing):
    cluster.start_cluster(fetchers=2, processors=2)
    crawl.run_partway()
    settings = f"/{cluster.environment['MOLE_NAMESPACE']}-documents/_settings"
    with closing(SearchServer(cluster.environment["MOLE_INDEX_URL"])) as server:
        wait_until(lambda: server.request("GET", f"{settings}?ignore_unavailable=true"))
        server.request("PUT", settings, {"index.blocks.write": True})
        time.sleep(timing.past_a_lease)
        assert cluster.flagged() == ["processor"]
        assert "cluster_block_exception" in cluster.stage("processor")["problem"]
        crawl.assert_nothing_has_failed()
        server.request("PUT", settings, {"index.blocks.write": False})
    crawl.assert_ends_well()
    assert crawl.repeats == 0
