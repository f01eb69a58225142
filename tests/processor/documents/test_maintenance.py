"""Moving and merging where there is no cold node, no privilege or no time. See also test_two_nodes.py."""

import json
import time
from contextlib import closing
from unittest.mock import Mock

import pytest
import urllib3

from mole.index import open_index, tiers
from mole.index.search_server import SearchServer
from mole.settings import Settings
from tests.support.indexing import store, write
from tests.support.origin import Reply
from tests.support.pages import story_site

OLD = ["mole-documents-2020-01", "mole-documents-2020-02"]


def answer(body, status=200, delay=0):
    return Reply(json.dumps(body), status, {"Content-Type": "application/json"}, delay)


@pytest.fixture
def server(new_origin):
    """A mock with two old indices that need a merge."""
    segment = {"num_docs": 1, "deleted_docs": 0, "search": True}
    shards = {"shards": {"0": [{"segments": {"_0": segment, "_1": segment}}]}}
    mock = new_origin()
    mock.pages = {
        "/_nodes/_all/process": answer({"nodes": {"n": {"roles": ["data"]}}}),
        "/_index_template/mole-documents": answer({}),
        "/mole-documents/_refresh": answer({}),
        "/mole-documents/_settings": answer({name: {"settings": {}} for name in OLD}),
        "/mole-documents/_segments": answer({"indices": dict.fromkeys(OLD, shards)}),
        "/_tasks": answer({"tasks": {}}),
        **{f"/_cluster/health/{name}": answer({"timed_out": False}) for name in OLD},
        **{f"/{name}/_forcemerge": answer({"_shards": {}}) for name in OLD},
    }
    return mock


def merged_by_a_pass(server):
    with closing(open_index(Settings(index_url=server.url))) as index:
        index.maintain(time.time())
    return [seen.path.split("/")[1] for seen in server.take_requests() if "_forcemerge" in seen.path]


def test_a_long_merge_is_left_to_the_server_and_no_other_is_started_beside_it(server, monkeypatch, caplog):
    assert merged_by_a_pass(server) == OLD
    monkeypatch.setattr(tiers, "_WAIT_FOR_MERGES", 0)
    server.pages[f"/{OLD[0]}/_forcemerge"] = answer({}, delay=600)
    assert merged_by_a_pass(server) == OLD[:1]
    server.pages["/_tasks"] = answer({"tasks": {"n:1": {"description": f"Force-merge indices [{OLD[0]}]"}}})
    assert merged_by_a_pass(server) == []
    assert "not moved or merged" not in caplog.text


def test_an_index_that_is_still_moving_is_not_merged(server):
    server.pages[f"/_cluster/health/{OLD[0]}"] = answer({"timed_out": True}, 408)
    assert merged_by_a_pass(server) == OLD[1:]


@pytest.mark.cluster
def test_a_missing_privilege_is_one_log_line_and_the_writes_go_on(
    embedded, origin, new_origin, index_url, namespace
):
    def refusing_to_list_nodes(seen):
        if seen.path.startswith("/_nodes"):
            return answer({"error": {"type": "security_exception"}}, 403)
        headers = {"Content-Type": seen.headers["Content-Type"] or "application/json"}
        passed = urllib3.request(seen.method, index_url + seen.path, body=seen.body or None, headers=headers)
        return answer(passed.json(), passed.status)

    server = new_origin()
    server.pages = Mock(get=lambda _path: refusing_to_list_nodes)
    embedded.apply({"name": "s", "url": story_site(origin, 2)})
    result = embedded("run", "--once", MOLE_INDEX_URL=server.url, MOLE_NAMESPACE=namespace)
    [line] = result.stderr.splitlines()
    assert "not moved or merged" in line and "security_exception" in line
    assert "2 new documents" in result.stdout


@pytest.mark.cluster
def test_without_cold_nodes_an_old_index_is_merged_where_it_is(index_url, namespace):
    settings = Settings(index_url=index_url, namespace=namespace)
    with closing(open_index(settings)) as index, closing(SearchServer(index_url)) as server:
        index.maintain(time.time())  # there is no index yet
        for name in "ab":
            store(index, write(name))
        index.maintain(time.time())
        index.refresh()
        totals = server.request("GET", f"/{namespace}-documents/_stats")["_all"]["primaries"]
        assert (totals["docs"]["count"], totals["segments"]["count"]) == (2, 1)
        assert server.request("GET", f"/_cluster/health/{namespace}-documents")["status"] == "green"
        store(index, write("a", version=2))
