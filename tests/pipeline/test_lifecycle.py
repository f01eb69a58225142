"""Starting, stopping, standing by, and servers that are not there."""

import signal
import socket

import psutil
import pytest
import urllib3

from tests.support.command import wait_until
from tests.support.namespaces import run_sql
from tests.support.origin import Reply
from tests.support.pages import story_site
from tests.support.programs import free_port

SERVERS = {
    "MOLE_DATABASE_URL": (
        "postgresql://me:hunter2@127.0.0.1:{}/db",
        "scheduler",
        "PostgreSQL at 127.0.0.1:{}",
    ),
    "MOLE_BROKER_URL": ("amqp://me:hunter2@127.0.0.1:{}/", "fetcher", "RabbitMQ at 127.0.0.1:{}"),
    "MOLE_INDEX_URL": ("http://me:hunter2@127.0.0.1:{}", "processor", "search server at http://127.0.0.1:{}"),
}


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "sigterm"])
def test_a_signal_ends_a_crawl_cleanly_and_the_next_run_finishes_it(mole, origin, how):
    mole.apply({"name": "s", "url": story_site(origin, 60), "rate": 30, "burst": 1})
    story, origin.pages["/story/0"] = origin.pages["/story/0"], Reply(delay=120)
    service = mole.start("run")
    wait_until(lambda: len(origin.requests) > 15)
    children = psutil.Process(service.process.pid).children()
    service.stop(how)
    assert children and not any(child.is_running() for child in children)
    origin.pages["/story/0"] = story
    mole("run", "--once")
    assert ["whole story" in each["text"] for each in mole.documents()] == [True] * 60
    assert origin.paths().count("/story/1") == 1


def test_a_second_scheduler_waits_and_takes_over_but_a_single_run_gives_up(mole, origin):
    first = mole.start("run")
    wait_until(lambda: "the scheduler is running" in first.log)
    second = mole.start("run")
    wait_until(lambda: "waiting: another scheduler" in second.log)
    assert "another scheduler" in mole("run", "--once", code=1).stderr
    first.kill()
    mole.apply({"name": "s", "url": story_site(origin, 3)})
    wait_until(lambda: len(mole.documents()) == 3)
    second.stop()


@pytest.mark.cluster
def test_a_scheduler_that_loses_its_connection_takes_the_lock_again(cluster, origin):
    cluster.start_cluster(fetchers=1, processors=1)
    cluster.apply({"name": "s", "url": story_site(origin, 60), "rate": 30, "burst": 1})
    wait_until(lambda: len(origin.requests) > 10)
    holder = """SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
                WHERE datname = current_database() AND locktype = 'advisory'"""
    assert run_sql(cluster.environment["MOLE_DATABASE_URL"], holder) == [(True,)]
    wait_until(lambda: len(cluster.documents()) == 60, within=120)
    assert len(origin.requests) == 62


@pytest.mark.cluster
def test_status_flags_the_stage_that_work_waits_on_and_no_other(cluster, origin):
    cluster("status", "--check")
    cluster.apply({"name": "s", "url": story_site(origin, 3)})
    for role in "scheduler", "fetcher", "processor":
        wait_until(lambda role=role: cluster.flagged() == [role])
        assert f"`mole {role}`" in cluster("status", "--check", code=1).stdout
        service = cluster.start(role)
    wait_until(lambda: len(cluster.documents()) == 3)
    cluster.wait_for_workers(1, 1)  # it is saved once a second, and may still be from before the processor
    service.stop()
    wait_until(lambda: cluster.stage("processor")["workers"] == 0)
    assert cluster.flagged() == []


@pytest.mark.parametrize("variable", SERVERS)
def test_a_command_names_the_server_that_it_cannot_reach(embedded, closed_port, variable):
    url, _, name = (text.format(closed_port) for text in SERVERS[variable])
    [line] = embedded("run", "--once", code=1, **{variable: url}).stderr.splitlines()
    assert name in line and "refused" in line and "hunter2" not in line


@pytest.mark.cluster
@pytest.mark.parametrize("variable", SERVERS)
def test_a_service_waits_for_its_server_and_names_it(cluster, closed_port, variable):
    url, role, name = (text.format(closed_port) for text in SERVERS[variable])
    port = free_port()
    service = cluster.start(role, "--port", str(port), **{variable: url})
    wait_until(lambda: "waiting: cannot reach" in service.log and name in service.log)
    assert service.process.poll() is None and "hunter2" not in service.log
    status, reason = health(port)
    assert status == 503 and name in reason and "hunter2" not in reason
    service.stop()


@pytest.mark.cluster
def test_a_standby_is_healthy_and_a_port_that_is_taken_is_named(cluster):
    cluster.start_cluster(fetchers=0, processors=0)
    standby = cluster.start("scheduler", "--port", str(port := free_port()))
    wait_until(lambda: "waiting: another scheduler" in standby.log)
    assert health(port) == (200, "ok\n")
    assert f"127.0.0.1:{port}: Address already in use" in cluster("fetcher", "--port", port, code=1).stderr


def health(port):
    answer = urllib3.request("GET", f"http://127.0.0.1:{port}/healthz", retries=False)
    return answer.status, answer.data.decode()


@pytest.mark.parametrize("variable", SERVERS)
def test_a_signal_ends_the_wait_for_a_server_that_never_answers(embedded, variable):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = SERVERS[variable][0].format(silent.getsockname()[1])
        service = embedded.start("run", "--once", **{variable: url})
        with silent.accept()[0]:
            service.stop()


@pytest.mark.slow
def test_pages_that_outlast_their_lease_in_a_busy_processor_are_fetched_once(embedded, origin):
    origin.pages = {f"/{n}": "<p>" + "a" * 64 for n in range(24)}
    origin.pages["/"] = "".join(f'<a href="{path}"></a>' for path in origin.pages)
    endless = {"fields": {"x": {"select": "p", "regex": "(a+)+b"}}}
    pages = {"list": {"follow": {"select": "a::attr(href)", "as": "slow"}}, "slow": endless}
    embedded.apply({"name": "s", "url": origin.url, "pages": pages})
    result = embedded("run", "--once", MOLE_LEASE="4s", MOLE_EXTRACT_TIMEOUT="0.3s")
    assert "26 requests" in result.stdout and "24 failed" in result.stdout
