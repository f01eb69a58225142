"""What both indexes must do alike."""

import sqlite3
from contextlib import closing

import pytest

from mole.documents import Document
from mole.index import Address, Filter, Write, open_index
from mole.index.query import match_pattern, parse_query, snippet
from mole.index.search_server import SearchServer
from mole.settings import Settings

MARCH, APRIL = "2024-03-05T06:30:00Z", "2024-04-01T00:00:00Z"


@pytest.fixture
def index(request, size, tmp_path, namespace):
    url = request.getfixturevalue("index_url") if size == "cluster" else None
    with closing(open_index(Settings(home=tmp_path, index_url=url, namespace=namespace))) as index:
        yield index


def write(name, version=1, first_seen=MARCH, sources=("s",), **fields):
    document = Document(id=name, source=sources[0], sources=list(sources), first_seen=first_seen, **fields)
    return Write(Address(name, first_seen), version, document)


def store(index, *writes):
    assert index.write(writes) == [None] * len(writes)
    index.refresh()


def found(index, query, **where):
    return [document.id for document in index.search(parse_query(query), Filter(**where), 10)]


def test_an_index_with_nothing_in_it_reads_as_empty(index):
    assert (found(index, "x"), list(index.scan(Filter())), index.purge("s")) == ([], [], 0)
    assert index.read([Address("a", MARCH)]) == [None]


def test_a_document_reads_back_whole_before_any_refresh(index):
    fields = {"price": 1.5, "a.b": {"": [1, "x"]}, "long": "é" * 40_000}
    one = write("a", title="T", author="é" * 40_000, tags=["t"], published_at=MARCH, fields=fields)
    other = write("b", fields={"price": "on request"})
    assert index.write([one, other]) == [None, None]
    assert index.read([one.address, Address("c", MARCH), other.address]) == [
        one.document,
        None,
        other.document,
    ]


def test_a_redelivery_doubles_nothing_and_an_older_write_never_wins(index):
    store(index, write("a", 5, text="first"), write("a", 7, text="newer"), write("a", 7, text="newer"))
    store(index, write("a", 6, text="older"), Write(Address("a", MARCH), 6, None))
    assert [document.text for document in index.scan(Filter())] == ["newer"]
    assert (found(index, "newer"), found(index, "first"), found(index, "older")) == (["a"], [], [])


def test_a_write_with_no_document_deletes(index):
    store(index, write("a", text="gone"))
    store(index, Write(Address("a", MARCH), 2, None), Write(Address("never", APRIL), 2, None))
    assert found(index, "gone") == []


def test_a_late_write_does_not_bring_a_deleted_document_back_but_a_newer_one_does(index):
    store(index, write("a", 1), Write(Address("a", MARCH), 3, None), Write(Address("b", MARCH), 3, None))
    store(index, write("a", 2), write("b", 2))
    assert list(index.scan(Filter())) == []
    store(index, write("a", 4, text="newer"), write("a", 3, text="older"))
    assert [document.text for document in index.scan(Filter())] == ["newer"]


def test_all_words_must_match_in_any_field_and_titles_rank_first(index):
    store(
        index,
        write("body", title="Town news", text="The bridge is open to traffic."),
        write("title", title="Bridge news", text="The crossing is open to walkers.", fields={"sku": "ZX81"}),
        *(write(f"other{n}", title="Some news", text="Nothing of note has happened.") for n in range(4)),
    )
    assert found(index, "BRIDGE") == ["title", "body"]
    assert found(index, "bridge walkers zx81") == ["title"]
    assert found(index, '"is open to traffic"') == ["body"]
    assert found(index, '"open is"') == found(index, "bridge nothing") == []


def test_words_are_found_without_their_accents_and_punctuation(index):
    store(index, write("a", text="The café’s owner wrote to example.com about snake_case."))
    for query in "cafe", "café's", "example", "snake":
        assert found(index, query) == ["a"], query


def test_any_run_of_cjk_is_found_and_nothing_else(index):
    store(
        index,
        write("zh", text="北京市今天发布了5G网络的新规定，明年实施。"),
        write("apart", text="京城以北的市场"),
        write("ja", text="東京タワーのライトアップ"),
        write("ko", text="서울에서 열린 회의"),
    )
    hits = {
        "北京": "zh",
        "北京市今天发布了": "zh",
        "施": "zh",
        "了5G网络": "zh",
        "5g": "zh",
        "明年 规定": "zh",
    }
    for query, name in (hits | {"タワー": "ja", "서울": "ko"}).items():
        assert found(index, query) == [name], query
    assert sorted(found(index, "市")) == ["apart", "zh"]
    assert found(index, "北京市场") == []


@pytest.mark.parametrize("query", ["AND", "title:or", "NEAR(and or)", "-or*", 'or" "', "{or}^2 ~", "or\\"])
def test_a_query_has_no_operators(index, query):
    store(index, write("a", text="title or near and or 2"))
    assert found(index, query) == ["a"]


def test_filters_and_purge_go_by_any_source_and_by_first_seen(index):
    store(
        index,
        write("old", text="x"),
        write("shared", first_seen=APRIL, sources=("s", "t"), text="x"),
        write("similar", sources=("s2",), text="x"),
    )
    assert found(index, "x", source="t") == found(index, "x", since=APRIL) == ["shared"]
    assert "shared" not in (earlier := found(index, "x", before=APRIL)) and earlier
    assert sorted(document.id for document in index.scan(Filter(source="s"))) == ["old", "shared"]
    assert index.purge("s") == 1
    assert sorted(found(index, "x")) == ["shared", "similar"]


def test_a_scan_goes_through_every_page(index):
    store(index, *(write(f"d{n}") for n in range(1201)))
    assert sorted(document.id for document in index.scan(Filter())) == sorted(f"d{n}" for n in range(1201))


@pytest.mark.cluster
def test_the_server_gets_an_explicit_mapping_and_an_index_for_each_month(index_url, namespace):
    settings = Settings(index_url=index_url, namespace=namespace)
    with closing(open_index(settings)) as index, closing(SearchServer(index_url)) as server:
        store(index, write("a", fields={"anything": 1}), write("b", first_seen=APRIL))
        mappings = server.request("GET", f"/{namespace}-documents/_mapping")
        assert sorted(mappings) == [f"{namespace}-documents-2024-03", f"{namespace}-documents-2024-04"]
        assert "anything" not in str(mappings)
        server.request("PUT", f"/{namespace}-documents-2024-04/_settings", {"index.blocks.write": True})
        results = index.write([write("c", published_at="never"), write("d", first_seen=APRIL), write("e")])
        assert [result and result.lasting for result in results] == [True, False, None]


def test_a_snippet_shows_the_whole_word_that_matched():
    document = Document(id="a", text="Concatenate. " + "filler " * 100 + "The cat sat. " + "filler " * 100)
    text = snippet(document, match_pattern(["CAT"]))
    assert text.startswith("…filler") and "The cat sat." in text and text.endswith("filler…")


def test_an_embedded_index_of_the_first_format_is_upgraded_whole(tmp_path):
    with closing(open_index(Settings(home=tmp_path))) as index:
        store(index, write("a", text="kept"))
    with closing(sqlite3.connect(tmp_path / "index.db")) as file:
        file.executescript("DROP TABLE deleted; PRAGMA user_version = 1")
    with closing(open_index(Settings(home=tmp_path))) as index:
        store(index, write("b", text="kept too"), Write(Address("c", MARCH), 1, None))
        assert sorted(found(index, "kept")) == ["a", "b"]
