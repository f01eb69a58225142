"""A service dies, stops or is cut off in mid-crawl, and nobody steps in."""

import signal
import time

import pytest

from tests.support.command import wait_until
from tests.support.namespaces import queue_depths
from tests.support.relay import relay_to

pytestmark = pytest.mark.cluster


def test_a_killed_fetcher(cluster, crawl):
    scheduler, victim, *_ = cluster.start_cluster(fetchers=2, processors=1)
    crawl.run_partway()
    kill_with_work_in_hand(victim)
    crawl.assert_ends_well()
    assert "the fetcher that took it never reported" in scheduler.log


def test_a_killed_processor(cluster, crawl):
    *_, victim = cluster.start_cluster(fetchers=1, processors=2)
    crawl.run_partway()
    victim.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: cluster.stage("processor")["waiting"] > 15)  # the other one keeps up with its share
    victim.kill()
    crawl.assert_ends_well()


def test_a_killed_scheduler_with_a_standby(cluster, crawl):
    victim, *_ = cluster.start_cluster(fetchers=2, processors=1)
    standby = start_standby(cluster)
    crawl.run_partway()
    kill_with_work_in_hand(victim)
    crawl.assert_ends_well()
    assert "the scheduler is running" in standby.log


def test_a_fetcher_and_then_the_scheduler_cut_off_for_longer_than_a_lease(cluster, new_crawl, timing):
    crawl = new_crawl(cluster, stories=100)
    with (
        relay_to(cluster, "BROKER") as fetchers,
        relay_to(cluster, "BROKER") as to_broker,
        relay_to(cluster, "DATABASE") as to_database,
    ):
        cluster.start("scheduler", MOLE_BROKER_URL=to_broker.url, MOLE_DATABASE_URL=to_database.url)
        cluster.start("fetcher", MOLE_BROKER_URL=fetchers.url)
        cluster.start("processor")
        cluster.wait_for_workers(fetchers=1, processors=1)
        crawl.run_partway()
        for relays, stage in ([fetchers], "fetcher"), ([to_broker, to_database], "scheduler"):
            crawl.go_on(20)
            for relay in relays:
                relay.cut()
            time.sleep(timing.past_a_lease)
            wait_until(lambda stage=stage: cluster.flagged() == [stage])
            for relay in relays:
                relay.restore()
        crawl.assert_ends_well()


def test_a_standby_takes_over_from_a_scheduler_that_is_cut_off_and_keeps_the_lock_when_it_returns(
    cluster, new_crawl
):
    crawl = new_crawl(cluster, stories=100)
    with relay_to(cluster, "BROKER") as to_broker, relay_to(cluster, "DATABASE") as to_database:
        first = cluster.start("scheduler", MOLE_BROKER_URL=to_broker.url, MOLE_DATABASE_URL=to_database.url)
        for role in "fetcher", "processor":
            cluster.start(role)
        cluster.wait_for_workers(fetchers=1, processors=1)
        standby = start_standby(cluster)
        crawl.run_partway()
        to_broker.cut()
        to_database.cut()
        wait_until(lambda: "the scheduler is running" in standby.log)
        crawl.go_on(20)
        to_broker.restore()
        to_database.restore()
        wait_until(lambda: "waiting: another scheduler" in first.log)
        crawl.assert_ends_well()


@pytest.mark.parametrize("how", [pytest.param("ended", marks=pytest.mark.full_form), "frozen"])
def test_all_fetchers_stopped_for_a_minute_and_started_together(cluster, crawl, timing, how):
    _, *fetchers, _ = cluster.start_cluster(fetchers=3, processors=1)
    crawl.run_partway()
    for fetcher in fetchers:
        fetcher.process.send_signal(signal.SIGTERM if how == "ended" else signal.SIGSTOP)
    time.sleep(timing.a_minute)
    assert crawl.unfinished
    for fetcher in fetchers:
        if how == "ended":
            assert fetcher.process.poll() == 0
            cluster.start("fetcher")
        else:
            fetcher.process.send_signal(signal.SIGCONT)
    crawl.assert_ends_well()


@pytest.mark.parametrize("stage", ["fetcher", "processor"])
def test_with_a_stage_missing_the_queues_stay_bounded_and_status_names_it(cluster, crawl, timing, stage):
    window = 16
    cluster.environment["MOLE_WINDOW"] = str(window)
    _, fetcher, processor = cluster.start_cluster(fetchers=1, processors=1)
    crawl.run_partway()
    {"fetcher": fetcher, "processor": processor}[stage].stop()
    requests, deepest, until = crawl.requests, 0, time.monotonic() + timing.past_a_lease
    while time.monotonic() < until:
        depths = queue_depths(cluster.environment["MOLE_BROKER_URL"], cluster.environment["MOLE_NAMESPACE"])
        deepest = max(deepest, *depths.values())
        time.sleep(0.5)
    assert 0 < deepest <= window
    assert crawl.requests - requests <= 2 * window  # redirects take no room once they are answered
    assert cluster.flagged() == [stage]
    assert f"! {stage}: none is running" in cluster("status", "--check", code=1).stdout
    cluster.start(stage)
    crawl.assert_ends_well()


def kill_with_work_in_hand(service):
    service.process.send_signal(signal.SIGSTOP)
    time.sleep(0.5)  # the broker goes on handing it messages
    service.kill()


def start_standby(cluster):
    standby = cluster.start("scheduler")
    wait_until(lambda: "waiting: another scheduler" in standby.log)
    return standby
