"""Logins, lists of nodes, and what a full disk is reported as."""

import json
from contextlib import closing

import pytest
import urllib3

from mole.errors import BadInput, Outage
from mole.index import open_index
from mole.index.search_server import SearchServer
from mole.settings import Settings
from tests.common.index.test_bulk_requests import answer
from tests.support.indexing import write
from tests.support.origin import Reply
from tests.support.programs import free_port


@pytest.mark.parametrize("key", ["aWQ6a2V5", "aWQ6a2V5\n", "id:key"])
def test_an_api_key_takes_the_place_of_a_login(origin, key):
    origin.pages["/mole-documents/_refresh"] = answer(200)
    url = origin.url.replace("//", "//me:secret@")
    settings = Settings.from_environment({"MOLE_INDEX_URL": url, "MOLE_INDEX_API_KEY": key})
    with closing(open_index(settings)) as index:
        index.refresh()
    assert origin.requests[0].headers["Authorization"] == "ApiKey aWQ6a2V5"
    assert "a2V5" not in repr(settings)


def test_a_key_that_the_server_does_not_know_is_put_down_to_its_setting(origin):
    origin.pages["/"] = answer(401, error={"type": "security_exception", "reason": "unable to authenticate"})
    with closing(SearchServer(origin.url, api_key="secret")) as server, pytest.raises(Outage) as raised:
        server.request("GET", "/")
    assert "authenticate. MOLE_INDEX_API_KEY must be" in str(raised.value)
    assert "secret" not in str(raised.value)


def test_nodes_take_turns_with_one_login_and_one_that_is_down_fails_no_request(origin, new_origin):
    other = new_origin()
    origin.pages["/"] = other.pages["/"] = answer(200)
    urls = f"http://me:a,b@127.0.0.1:{free_port()}, {origin.url},{other.url}"
    with closing(SearchServer(Settings.from_environment({"MOLE_INDEX_URL": urls}).index_url)) as server:
        for _ in range(6):
            server.request("GET", "/")
    assert origin.requests and other.requests and "a,b" not in server.name and other.url in server.name
    assert {each.headers["Authorization"] for each in origin.requests + other.requests} == {"Basic bWU6YSxi"}


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("MOLE_INDEX_URL", "http://me:secret@one:9200,two:9200", '"two:9200" is not a URL'),
        ("MOLE_INDEX_URL", "http://one:9200,ftp://me:secret@two", '"ftp://two" is not a URL'),
        ("MOLE_INDEX_SHARDS", "0", "from 1 to 256"),
        *(
            ("MOLE_INDEX_API_KEY", key, "`encoded` value, or ID:KEY")
            for key in ("ApiKey secret", "secret\nmore", '"secret"', ":secret", "a:b:secret", "secreté")
        ),
    ],
)
def test_a_bad_setting_is_refused_by_name(name, value, message):
    with pytest.raises(BadInput, match=f"{name}.*{message}") as raised:
        Settings.from_environment({name: value})
    assert "secret" not in str(raised.value)


@pytest.mark.cluster
@pytest.mark.parametrize("free", [0.07, 0.5])
def test_a_shard_that_is_not_placed_is_put_down_to_a_disk_that_is_full(
    origin, index_url, namespace, monkeypatch, free
):
    """The server is real, and so is the missing shard. A relay changes the disk's figures."""

    def relay(seen):
        headers = {"Content-Type": "application/json"}
        passed = urllib3.request(seen.method, index_url + seen.path, body=seen.body or None, headers=headers)
        found = passed.json()
        for node in found["nodes"].values() if "stats/fs" in seen.path else ():
            node["fs"]["data"][0] |= {"total_in_bytes": 10**11, "available_in_bytes": int(free * 10**11)}
        return Reply(json.dumps(found), passed.status, headers)

    month = f"/{namespace}-documents-2024-03"
    for path in (
        "/_bulk",
        "/_nodes/stats/fs",
        "/_nodes/_all/process",
        f"/_index_template/{namespace}-documents",
    ):
        origin.pages[path] = relay
    monkeypatch.setattr("mole.index.bulk._WAIT_FOR_SHARDS", 1)
    with closing(SearchServer(index_url)) as server:
        unplaced = {"settings": {"index.routing.allocation.enable": "none"}}
        server.request("PUT", f"{month}?wait_for_active_shards=0", unplaced)
    with closing(open_index(Settings(index_url=origin.url, namespace=namespace))) as index:
        [refusal] = index.write([write("a")])
    assert not refusal.lasting and "primary shard is not active" in refusal.reason
    assert ("is 93% full, with 7.0 GB free. Free some space" in refusal.reason) == (free < 0.1)


def test_a_refusal_to_create_an_index_names_the_full_disk(origin):
    disk = {"path": "/data", "total_in_bytes": 10**11, "available_in_bytes": 10**9}
    origin.pages["/_nodes/stats/fs"] = answer(200, nodes={"x": {"name": "one", "fs": {"data": [disk]}}})
    origin.pages["/new"] = answer(403, error={"type": "index_create_block_exception", "reason": "blocked"})
    with (
        closing(SearchServer(origin.url)) as server,
        pytest.raises(Outage, match="one, the disk of /data is 99%"),
    ):
        server.request("PUT", "/new")
