"""A processor loses the archive or the index, or dies between them, and nobody steps in."""

import signal
import time
from contextlib import closing, contextmanager

import psycopg2
import pytest

from tests.pipeline.test_rebuilding import delete_index
from tests.support.command import wait_until
from tests.support.namespaces import run_sql
from tests.support.relay import relay_to


@pytest.mark.cluster
@pytest.mark.parametrize("how", ["cut off", pytest.param("frozen", marks=pytest.mark.full_form)])
def test_a_processor_that_is_lost_with_the_archives_lock_holds_up_no_other(cluster, crawl, how):
    with relay_to(cluster, "DATABASE") as relay:
        victim = start_with_one_processor(cluster, MOLE_DATABASE_URL=relay.url)
        crawl.run_partway()
        with a_writer_in_mid_copy(cluster):
            relay.cut() if how == "cut off" else victim.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: cluster.flagged() == ["processor"])
        cause = "cannot reach PostgreSQL at" if how == "cut off" else "none is running"
        assert cause in cluster.stage("processor")["problem"]
        crawl.assert_nothing_has_failed()
        assert crawl.repeats == 0

        cluster.start("processor")
        stored = len(cluster.documents())
        wait_until(lambda: len(cluster.documents()) > stored, within=45, every=1)
        crawl.wait_until_stored()  # with the pages that the first one had taken
        relay.restore()
        victim.process.send_signal(signal.SIGCONT)
        wait_until(lambda: "going on" in victim.log)
        crawl.assert_ends_well()


@pytest.mark.cluster
@pytest.mark.full_form
def test_all_processors_cut_off_from_the_archive_for_longer_than_a_lease(cluster, crawl, timing):
    with relay_to(cluster, "DATABASE") as relay:
        start_with_one_processor(cluster, MOLE_DATABASE_URL=relay.url)
        cluster.start("processor", MOLE_DATABASE_URL=relay.url)
        cluster.wait_for_workers(fetchers=1, processors=2)
        crawl.run_partway()
        relay.cut()
        time.sleep(timing.past_a_lease)
        wait_until(lambda: cluster.flagged() == ["processor"])
        assert "cannot reach PostgreSQL at" in cluster.stage("processor")["problem"]
        crawl.assert_nothing_has_failed()
        relay.restore()
        crawl.assert_ends_well()
        assert crawl.repeats == 0


@pytest.mark.cluster
def test_a_processor_killed_between_the_archives_write_and_the_indexs(cluster, crawl):
    with relay_to(cluster, "INDEX") as relay:
        victim = start_with_one_processor(cluster, MOLE_INDEX_URL=relay.url)
        crawl.run_partway()
        with a_writer_in_mid_copy(cluster):
            relay.cut()
            kept = count_responses(cluster)
        wait_until(lambda: count_responses(cluster) > kept)
        victim.kill()
    cluster.start("processor")
    crawl.assert_ends_well()


@pytest.mark.parametrize(
    "size",
    [
        pytest.param("embedded", marks=pytest.mark.full_form),
        pytest.param("cluster", marks=pytest.mark.cluster),
    ],
)
def test_the_index_is_deleted(mole, size, new_crawl, timing):
    crawl = new_crawl(mole)
    services = mole.start_cluster(fetchers=1, processors=2) if size == "cluster" else [mole.start("run")]
    crawl.run_partway()
    wait_until(lambda: any(source["documents"] for source in mole.status()["sources"]))
    delete_index(mole)
    wait_until(lambda: any("in step again" in service.log for service in services), timing.to_recover)
    crawl.assert_ends_well()
    assert crawl.repeats == 0


def start_with_one_processor(cluster, **its_settings):
    cluster.start("scheduler"), cluster.start("fetcher")
    processor = cluster.start("processor", **its_settings)
    cluster.wait_for_workers(fetchers=1, processors=1)
    return processor


@contextmanager
def a_writer_in_mid_copy(cluster):
    """Holds a processor back where it has the archive's lock, and is about to send its responses."""
    url = cluster.environment["MOLE_DATABASE_URL"]
    waiting = (
        "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
        " AND query LIKE 'COPY archive_responses%'"
    )
    with closing(psycopg2.connect(url)) as connection:
        connection.cursor().execute("LOCK archive_responses IN SHARE MODE")
        wait_until(lambda: run_sql(url, waiting))
        yield


def count_responses(cluster):
    return run_sql(cluster.environment["MOLE_DATABASE_URL"], "SELECT count(*) FROM archive_responses")[0][0]
