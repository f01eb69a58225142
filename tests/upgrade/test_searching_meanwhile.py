"""While the first mapping's indices are rebuilt, the alias has every document once, at every moment."""

from contextlib import closing

import pytest

from mole.errors import Outage
from mole.index import Filter, Write
from mole.index.facets import FACETS, Counting
from mole.index.query_parser import parse_query
from mole.index.search_server import SearchServer
from mole.settings import Settings
from mole.storage.index_repair import finish_upgrade
from mole.storage.storage import Storage
from mole_admin.documents.search import Search, find_in_a_whole_index
from tests.support.indexing import store, write

pytestmark = pytest.mark.parametrize("size", [pytest.param("cluster", marks=pytest.mark.cluster)])


@pytest.fixture
def storage(mole, release):
    with closing(Storage.of(Settings.from_environment(mole.environment))) as storage:
        yield storage


@pytest.fixture
def as_kibana(storage):
    """The ids behind the alias."""
    path, request = f"/{storage.settings.namespace}-documents", SearchServer.request

    def ids():
        request(server, "POST", f"{path}/_refresh")
        found = request(
            server, "GET", f"{path}/_search?size=5000&_source=false&allow_partial_search_results=false"
        )
        return sorted(hit["_id"] for hit in found["hits"]["hits"])

    with closing(SearchServer(storage.settings.index_url)) as server:
        yield ids


def test_after_each_request_of_the_upgrade_all_documents_are_found(storage, as_kibana, monkeypatch):
    before, request, looks = as_kibana(), SearchServer.request, []

    def and_then_look(server, method, path, *more, **options):
        answer = request(server, method, path, *more, **options)
        if method != "GET":
            looks.append(path)
            assert as_kibana() == before, path
        return answer

    with monkeypatch.context() as patch:
        patch.setattr(SearchServer, "request", and_then_look)
        finish_upgrade(storage, lambda _: None)
    assert before and any("_clone" in path for path in looks)
    contents = storage.index.contents()
    assert not (contents.is_outdated or contents.has_stand_ins)
    assert storage.index.count_hits(Filter(), Counting(FACETS)).total == len(before)


def test_one_that_has_stopped_halfway_shows_new_documents_and_no_deleted_ones(mole, storage, as_kibana):
    def stop(text):
        if text.startswith("Rebuilding"):
            raise KeyboardInterrupt

    before = as_kibana()
    with pytest.raises(KeyboardInterrupt):
        finish_upgrade(storage, stop)
    search = Search(Filter(query=parse_query("shop3")), 5, counting=Counting(FACETS))
    results = find_in_a_whole_index(storage, search)
    assert results.documents and list(results.counts.by) == ["source", "site", "day"]
    with pytest.raises(Outage, match="once it has been rebuilt"):
        find_in_a_whole_index(storage, Search(Filter(query=parse_query("-tag:sale")), 5))

    gone = storage.archive.records([bytes.fromhex(before[0])]).popitem()[1]
    new = write("new", first_seen=f"{gone.first_seen[:7]}-28T00:00:00Z")
    store(storage.index, new, Write(gone.address, gone.revision + 1, None))
    assert as_kibana() == [*before[1:], "new"]
    mole("verify", "--repair")
    assert as_kibana() == before and not storage.index.contents().has_stand_ins
