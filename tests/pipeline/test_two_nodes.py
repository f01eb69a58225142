"""A real cluster of one hot and one cold node, whose write queue and size limits are tiny."""

import logging
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from mole.documents import Document
from mole.index import Address, Write, open_index
from mole.index.search_server import SearchServer
from mole.settings import Settings
from tests.support.command import Mole, wait_until
from tests.support.indexing import keep
from tests.support.namespaces import scratch_indices
from tests.support.outcome import assert_each_stored_once
from tests.support.pages import article, entry, rss, story_site
from tests.support.programs import Unavailable
from tests.support.servers import opensearch_cluster

# With `--dist loadgroup`, one worker takes them all, and so the nodes start once.
pytestmark = [pytest.mark.cluster, pytest.mark.xdist_group("two-nodes")]

HOT = {
    "node.attr.temp": "hot",
    "thread_pool.write.size": 1,
    "thread_pool.write.queue_size": 1,
    "http.max_content_length": "1mb",
    "indexing_pressure.memory.limit": "500kb",
}
COLD = {"node.attr.temp": "cold", "indexing_pressure.memory.limit": "150kb"}
DAY = 86_400


@pytest.fixture(scope="module")
def nodes():
    with tempfile.TemporaryDirectory(prefix="mole-nodes-") as scratch, ExitStack() as stack:
        Path(scratch).chmod(0o755)
        try:
            started = stack.enter_context(opensearch_cluster(Path(scratch), hot=HOT, cold=COLD))
        except Unavailable as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(str(error))
        yield started


@pytest.fixture
def url(nodes, namespace):
    with scratch_indices(nodes["hot"].url, namespace) as url:
        yield url


@pytest.fixture
def ask(url):
    with closing(SearchServer(url)) as server:
        yield server.request


@pytest.fixture
def index(url, namespace):
    with closing(open_index(Settings(index_url=url, namespace=namespace))) as index:
        yield index


@pytest.fixture
def mole(url, namespace, tmp_path):
    with Mole(tmp_path, MOLE_HOME=tmp_path / "home", MOLE_INDEX_URL=url, MOLE_NAMESPACE=namespace) as mole:
        yield mole


def month(days_ago=0):
    return time.strftime("%Y-%m", time.gmtime(time.time() - days_ago * DAY))


def write(name, month, size=0):
    first_seen = f"{month}-01T00:00:00Z"
    return Write(
        Address(name, first_seen), 1, Document(id=name, first_seen=first_seen, text="ab " * (size // 3))
    )


def store_in_segments(index, month, names):
    for name in names:
        assert index.write([write(name, month)]) == [None]
        index.refresh()


def holders(ask, name):
    """The node of each copy, or its state if it is not at rest on one."""
    state = ask("GET", f"/_cluster/state/nodes,routing_table/{name}")
    names = {node: about["name"] for node, about in state["nodes"].items()}
    [copies] = state["routing_table"]["indices"][name]["shards"].values()
    return [names.get(copy["node"]) if copy["state"] == "STARTED" else copy["state"] for copy in copies]


def statistics(ask, name):
    ask("POST", f"/{name}/_refresh")
    return ask("GET", f"/{name}/_stats")["_all"]["primaries"]


def segments(ask, name):
    return statistics(ask, name)["segments"]["count"]


def test_an_old_index_moves_and_refetching_one_of_its_items_leaves_one_document(
    mole, origin, ask, namespace, faketime
):
    old, young = (f"{namespace}-documents-{month(days)}" for days in (100, 0))
    mole.apply({"name": "s", "url": story_site(origin, 1)})
    mole(
        "run",
        "--once",
        LD_PRELOAD=str(faketime),
        FAKETIME="-100d",
        FAKETIME_DONT_FAKE_MONOTONIC="1",
        FAKETIME_FORCE_MONOTONIC_FIX="0",
    )
    origin.pages |= {"/feed": rss(entry("Story 0", "/story/0"), entry("New", "/new")), "/new": article("new")}
    mole("refetch", "s")
    mole("run", "--once", MOLE_COLD_AFTER="200d")
    assert (holders(ask, old), holders(ask, young)) == (["hot"], ["hot"])

    mole("run", "--once")
    wait_until(lambda: holders(ask, old) == ["cold"])
    origin.pages["/story/0"] = article("corrected")
    mole("refetch", "s")
    assert "belongs on" not in mole("run", "--once").stderr
    words = {f"{origin.url}/story/0": "corrected", f"{origin.url}/new": "new"}
    assert_each_stored_once(mole.documents(), words)
    hits = ask("GET", f"/{namespace}-documents/_search?q=corrected")["hits"]["hits"]
    assert [hit["_index"] for hit in hits] == [old]
    assert (holders(ask, old), holders(ask, young)) == (["cold"], ["hot"])


def test_a_running_processor_moves_and_merges_what_is_old_and_is_its_own(mole, url, ask, namespace):
    neighbour = f"{namespace}-documents-1"
    with closing(open_index(Settings(index_url=url, namespace=neighbour))) as other:
        store_in_segments(other, "2020-01", "ab")
    by_hand = f"{namespace}-documents-2020-01-copy"  # the template puts it behind the alias
    for name, its_month in zip("abcde", ["2020-01"] * 3 + [month()] * 2, strict=True):
        keep(Settings.from_environment(mole.environment), write(name * 32, its_month))
    ask("PUT", f"/{by_hand}")
    service = mole.start("run")
    old = f"{namespace}-documents-2020-01"
    wait_until(lambda: holders(ask, old) == ["cold"] and segments(ask, old) == 1)
    service.stop()
    for name in f"{namespace}-documents-{month()}", f"{neighbour}-documents-2020-01":
        assert (holders(ask, name), segments(ask, name)) == (["hot"], 2)
    assert holders(ask, by_hand) == ["hot"]


def test_indices_from_before_there_were_cold_nodes_go_to_their_tier_and_can_come_back(index, ask, namespace):
    old, young = names = [f"{namespace}-documents-{each}" for each in ("2020-01", month())]
    index.prepare()
    for name in names:
        ask("PUT", f"/{name}")
        ask("PUT", f"/{name}/_settings", {"index.routing.allocation.exclude.temp": None})
    wait_until(lambda: all(set(holders(ask, name)) == {"hot", "cold"} for name in names))
    index.maintain(time.time())
    wait_until(lambda: (holders(ask, old), holders(ask, young)) == (["cold"], ["hot"]))
    index.maintain(0)
    wait_until(lambda: holders(ask, old) == ["hot"])


def test_a_cold_index_is_merged_again_only_once_much_of_it_is_new(index, ask, namespace, caplog):
    name = f"{namespace}-documents-2020-01"

    def is_merged():
        index.maintain(time.time())
        return segments(ask, name) == 1

    assert not any(index.write([write(f"d{n}", "2020-01") for n in range(20)]))
    index.refresh()
    store_in_segments(index, "2020-01", "abc")
    wait_until(is_merged)
    store_in_segments(index, "2020-01", "d")
    with caplog.at_level(logging.INFO, "mole"):
        caplog.clear()
        assert not is_merged() and not caplog.messages
    store_in_segments(index, "2020-01", "efg")
    wait_until(is_merged)


def test_several_processors_may_move_and_merge_at_once(index, url, ask, namespace):
    def tend(_):
        with closing(open_index(Settings(index_url=url, namespace=namespace))) as own:
            own.maintain(time.time())

    def is_done():
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(tend, range(4)))
        return holders(ask, name) == ["cold"] and segments(ask, name) == 1

    name = f"{namespace}-documents-2020-01"
    store_in_segments(index, "2020-01", "abc")
    wait_until(is_done)
    assert statistics(ask, name)["docs"]["count"] == 3
    assert ask("GET", f"/_cluster/health/{name}")["status"] == "green"


def test_every_document_arrives_once_through_a_full_write_queue(mole, index, origin, ask, namespace):
    def rejected():
        pools = ask("GET", "/_nodes/hot/stats/thread_pool")["nodes"].values()
        return sum(node["thread_pool"]["write"]["rejected"] for node in pools)

    # A bulk takes one place in the queue for each shard, so Mole alone overfills it.
    name = f"{namespace}-documents-{month()}"
    index.prepare()
    ask("PUT", f"/{name}?wait_for_active_shards=all", {"settings": {"number_of_shards": 6}})
    before = rejected()
    mole.apply({"name": "s", "url": story_site(origin, 200)})
    mole("run", "--once")
    assert rejected() > before
    assert_each_stored_once(mole.documents(), {f"{origin.url}/story/{n}": f"word{n}." for n in range(200)})
    # The server would accept a stored document again, and count it.
    assert statistics(ask, name)["indexing"]["index_total"] == 200
    assert len(origin.paths()) == len(set(origin.paths()))


@pytest.mark.parametrize(
    ("tier", "too_large", "reason"),
    [
        ("hot", 1_500_000, "http.max_content_length"),
        ("hot", 700_000, "coordinating_operation_bytes"),
        ("cold", 200_000, "primary_operation_bytes"),
    ],
)
def test_a_bulk_is_split_to_fit_and_only_a_document_that_never_can_is_refused(
    index, ask, namespace, tier, too_large, reason
):
    name = f"{namespace}-documents-2020-01"
    store_in_segments(index, "2020-01", ["first"])
    index.maintain(time.time() if tier == "cold" else 0)
    wait_until(lambda: holders(ask, name) == [tier])
    before = statistics(ask, name)["indexing"]["index_total"]
    results = index.write([write(f"d{n}", "2020-01", too_large if n == 7 else 60_000) for n in range(20)])
    refusal = results.pop(7)
    assert refusal.lasting and "too large" in refusal.reason and reason in refusal.reason
    assert results == [None] * 19
    assert statistics(ask, name)["indexing"]["index_total"] - before == 19


def test_a_document_that_is_too_large_fails_its_own_task_with_the_reason(mole, origin):
    mole.apply({"name": "s", "url": story_site(origin, 3)})
    origin.pages["/story/1"] = article("very long, " * 60_000)
    mole("run", "--once")
    [source] = mole.status()["sources"]
    assert source["failed"] == 1 and "too large for the search server" in source["last_failure"]
    texts = {document["title"]: document["text"] or "" for document in mole.documents()}
    assert "word0" in texts["Story 0"] and "word2" in texts["Story 2"]
