"""What the template makes of an index on a real search server."""

import threading
from contextlib import closing

import pytest

from mole.index import Filter, open_index
from mole.index.search_server import SearchServer
from mole.settings import Settings
from tests.support.indexing import store, write

pytestmark = pytest.mark.cluster


@pytest.fixture
def ask(index_url, namespace):
    """A request to the index of March."""
    with closing(SearchServer(index_url)) as server:
        yield lambda method, path, body=None: server.request(
            method, f"/{namespace}-documents-2024-03{path}", body
        )


@pytest.fixture
def new_index(index_url, namespace):
    return lambda **others: closing(open_index(Settings(index_url=index_url, namespace=namespace, **others)))


def settings_of(ask):
    [index] = ask("GET", "/_settings?flat_settings=true").values()
    return index["settings"]


@pytest.mark.parametrize(
    "query",
    [
        lambda words: {"multi_match": {"type": "phrase", "query": words, "lenient": True}},
        lambda words: {"query_string": {"query": f'"{words}"'}},
    ],
    ids=["KQL", "Lucene"],
)
def test_a_query_that_names_no_field_searches_the_text_as_mole_does(ask, new_index, query):
    with new_index() as index:
        store(index, write("a", title="Swing bridge", text="北京市", language="en", fields={"sku": "ZX81"}))
    for words, count in {"swing bridge": 1, "北京": 1, "zx81": 1, "京北": 0, "en": 0}.items():
        assert ask("POST", "/_count", {"query": query(words)})["count"] == count, words


def test_a_changed_refresh_interval_reaches_existing_indices(ask, new_index):
    with new_index(refresh_interval=45) as index:
        store(index, write("a"))
    assert settings_of(ask)["index.refresh_interval"] == "45000ms"
    with new_index(refresh_interval=0.5) as index:
        index.prepare()
    assert settings_of(ask)["index.refresh_interval"] == "500ms"


def test_a_search_waits_for_the_shard_of_an_index_that_is_being_made(ask, new_index):
    allocation = "index.routing.allocation.enable"
    with new_index() as index:
        index.prepare()
        ask("PUT", "?wait_for_active_shards=0", {"settings": {allocation: "none"}})
        start = threading.Timer(0.5, ask, ["PUT", "/_settings", {allocation: "all"}])
        start.start()
        try:
            assert index.search(Filter(), 10) == []
        finally:
            start.join()
