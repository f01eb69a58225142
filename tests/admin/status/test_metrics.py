import time

import pytest

from tests.support.command import wait_until
from tests.support.console import Client
from tests.support.pages import story_site
from tests.support.programs import free_port

ROLES = "scheduler", "fetcher", "processor"


@pytest.mark.cluster
def test_each_service_counts_its_own_work_behind_the_token(cluster, origin):
    ports = {role: free_port() for role in ROLES}
    for role, port in ports.items():
        cluster.start(role, "--port", str(port), MOLE_TOKEN="t0ken")
    console = Client.of(cluster.start("console"))
    cluster.apply({"name": 'a "b"', "url": story_site(origin, 3)})
    wait_until(lambda: console.metrics()["mole_source_documents", 'a "b"'] == 3)

    found = {}
    for role, port in ports.items():
        Client(url := f"http://127.0.0.1:{port}").html("/metrics", 401)
        assert Client(url).html("/healthz") == "ok\n"
        found[role] = Client(url, "t0ken").metrics()
        assert found[role][("mole_healthy",)] == 1 and found[role][("process_cpu_seconds_total",)] > 0
        assert {name.split("_")[1] for name, *_ in found[role]} & set(ROLES) == {role}
    assert found["scheduler"][("mole_scheduler_leading",)] == 1
    assert console.metrics()["mole_source_flagged", 'a "b"'] == 0
    assert found["fetcher"][("mole_fetcher_request_seconds_count",)] == len(origin.requests) == 5
    assert found["fetcher"][("mole_fetcher_bytes_total",)] == sum(map(len, origin.pages.values()))
    assert found["processor"]["mole_processor_pages_total", "done"] == 4
    wait_until(lambda: console.metrics()["mole_stage_workers", "fetcher"] == 1)


def test_a_sources_last_new_item_has_its_time_which_a_quiet_poll_leaves_alone(embedded, origin):
    embedded.apply({"name": "s", "url": story_site(origin, 2)}, {"name": "empty"})
    before = time.time()
    embedded("run", "--once")
    after = time.time()
    embedded("run", "--once")
    metrics = Client.of(embedded.start("console")).metrics()
    assert before < metrics["mole_source_last_new_item_timestamp_seconds", "s"] < after
    assert ("mole_source_last_new_item_timestamp_seconds", "empty") not in metrics


def test_a_service_that_waits_for_a_server_is_alive_but_not_ready(embedded):
    away, port = f"amqp://127.0.0.1:{free_port()}", free_port()
    service = embedded.start("fetcher", "--port", str(port), MOLE_BROKER_URL=away, MOLE_TOKEN="t")
    wait_until(lambda: "RabbitMQ" in service.log)
    client = Client(f"http://127.0.0.1:{port}")
    assert (client.html("/livez"), client.html("/healthz", 503)) == ("ok\n", "unavailable\n")
