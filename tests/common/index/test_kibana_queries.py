"""The true counts, for queries in the forms that Kibana's KQL compiles to."""

from collections import Counter
from contextlib import closing

import pytest

from mole.documents import Document
from mole.index import Filter, open_index
from mole.index.conditions import parse_conditions
from mole.index.custom_fields import MOST_INNER_NAMES, MOST_NAMES
from mole.index.search_server import SearchServer
from mole.settings import Settings
from tests.support.indexing import APRIL, MARCH, store, write

pytestmark = pytest.mark.cluster


@pytest.fixture
def new_index(index_url, namespace):
    return lambda **more: closing(open_index(Settings(index_url=index_url, namespace=namespace, **more)))


@pytest.fixture
def server(index_url):
    with closing(SearchServer(index_url)) as server:
        yield server


@pytest.fixture
def search(server, namespace):
    path = f"/{namespace}-documents/_search?allow_partial_search_results=false&track_total_hits=true"
    return lambda **body: server.request("POST", path, body)


@pytest.fixture
def count(search):
    return lambda query: search(query=query, size=0)["hits"]["total"]["value"]


def either(clause):
    return {"bool": {"should": [clause], "minimum_should_match": 1}}


def item(n):
    day = f"2024-02-{1 + n % 4:02}T00:00:00Z"
    fields = {"price": n + 0.5 * (n % 2), "brand": ["Acme", "Borealis Ltd"][n % 2], "ends": day}
    return write(
        f"{n:02}" * 16,
        first_seen=[MARCH, APRIL][n % 3 == 0],
        sources=(f"s{n % 2}",),
        url=f"https://example.com/{n}",
        site=f"site{n % 3}.example",
        title=f"Title {n % 5}",
        text=f"text{n % 2}",
        summary=f"summary{n % 3}",
        author=f"Ann Lee{n % 4}",
        language=["en", "zh"][n % 2],
        tags=[f"tag{n % 3}", "all"],
        image=f"https://example.com/{n % 2}.png",
        enclosures=[f"https://example.com/{n % 5}.pdf"],
        attached_to=f"d{n % 2}",
        fields=fields | {"in stock": n % 3 == 0, "size": {"width": n % 7}},
        published_at=day,
        fetched_at=day,
        changed_at=day,
    )


def values(document, path):
    first, *rest = path.split(".")
    value = getattr(document, first)
    for name in rest:
        value = value[name]
    return value if isinstance(value, list) else [value]


def test_each_field_can_be_filtered_and_those_that_people_chart_can_be_charted_and_sorted(
    new_index, search, count
):
    writes = [item(n) for n in range(30)]
    documents = [each.document for each in writes]
    for n, document in enumerate(documents):
        document.version = 1 + n % 3
    with new_index() as index:
        store(index, *writes)
    assert count(either({"range": {"fields.price": {"gt": "10"}}})) == 19
    assert count({"bool": {"must_not": either({"match": {"fields.brand": "Acme"}})}}) == 15
    assert count(either({"match": {"fields.brand.words": "borealis"}})) == 15
    custom = [f"fields.{name}" for name in ("price", "brand", "ends", "in stock", "size.width")]
    filtered_only = {"id", "url", "title", "text", "summary", "image", "enclosures", "attached_to"}
    for path in {*Document.__struct_fields__, *custom} - {"fields"}:
        true = Counter(value for document in documents for value in values(document, path))
        value = values(documents[7], path)[0]
        assert count({"match_phrase": {path: value}}) == true[value], path
        assert count({"exists": {"field": path}}) == len(documents), path
        if path in filtered_only:  # Discover shows these, and not `_source`
            [hit] = search(query={"match": {"id": documents[7].id}}, fields=[path])["hits"]["hits"]
            assert hit["fields"][path] == [value]
        else:
            found = search(aggs={"by": {"terms": {"field": path, "size": 50}}}, sort=[{path: "desc"}], size=1)
            buckets = found["aggregations"]["by"]["buckets"]
            assert sorted(each["doc_count"] for each in buckets) == sorted(true.values()), path
            assert max(true) in values(documents[int(found["hits"]["hits"][0]["_id"][:2])], path), path


def test_unquoted_text_means_its_words_in_any_script(new_index, count):
    texts = ["北京市 5G网络", "上海，北方", "北 海 covid 20", "ｶﾞｲﾄﾞ COVID-19 café", "ราคาข้าว"]
    with new_index() as index:
        store(index, *(write(f"d{n}", text=text) for n, text in enumerate(texts)))
    wanted = {
        "北海": 0,
        "海北": 0,
        "北京": 1,
        "北": 3,
        "北京 上海": 2,
        "上海，北方": 1,
        "5g网络": 1,
        "5g北": 0,
    }
    for words, true in (wanted | {"ガイド": 1, "covid-19": 1, "Cafe,": 1, "ข้าว": 1, "ข่าว": 0}).items():
        for query in (
            {"multi_match": {"type": "best_fields", "query": words, "lenient": True}},
            either({"match": {"text": words}}),
            {"query_string": {"query": words, "analyze_wildcard": True}},
        ):
            assert count(query) == true, query


def test_no_phrase_runs_from_one_value_into_the_next(new_index, count):
    places = ["河北", "海南"]
    with new_index() as index:
        store(index, write("a", author="Ann Lee", tags=places, fields={"to": places, "by": "sea"}))
    for words, true in {"北海": 0, "海南": 1}.items():
        for field in "tags.words", "fields.to.words":
            assert count({"match": {field: words}}) == true, (field, words)
    for words, true in {"北海": 0, "海南": 1, "ann lee": 1, "lee 河北": 0, "sea": 1, "海南 sea": 0}.items():
        assert count({"multi_match": {"type": "phrase", "query": words, "lenient": True}}) == true, words


def test_a_clash_of_types_loses_no_document_and_the_first_type_holds_in_every_month(
    new_index, server, namespace, count
):
    odd = [{"price": "ask", "code": 7}, {"price": {"from": 1}, "code": [{"a": 1}, "x"]}, {"price.max": 50}]
    writes = [write("first", fields={"price": 20, "code": "a", "ends": "2024-13-45T00:00:00Z"})]
    writes += [
        write(f"d{n}", first_seen=APRIL, fields=each) for n, each in enumerate([*odd, {"price": [30, "?"]}])
    ]
    with new_index() as one, new_index() as other:
        store(other, write("early", fields={"n": 1}))
        store(one, writes[0])
        store(other, *writes[1:])
        assert one.read([each.address for each in writes]) == [each.document for each in writes]
    types = server.request("GET", f"/{namespace}-documents/_field_caps?fields=fields.price,fields.code")
    assert [list(types["fields"][f"fields.{name}"]) for name in ("price", "code")] == [
        ["double"],
        ["keyword"],
    ]
    assert (count({"range": {"fields.price": {"gt": 10}}}), count({"match": {"fields.code": 7}})) == (2, 1)


def test_fields_are_mapped_again_in_an_index_that_was_deleted(new_index, server, namespace, count):
    with new_index() as index:
        store(index, write("a", fields={"price": 20}))
        server.request("DELETE", f"/{namespace}-documents-2024-03")
        store(index, write("b", fields={"price": 20}))
    assert count({"range": {"fields.price": {"gt": 10}}}) == 1


@pytest.mark.parametrize("other", ["ask", MARCH, True, {"from": 1}])
def test_a_condition_finds_a_number_where_the_field_has_since_got_another_type(
    new_index, server, namespace, other
):
    with new_index() as one, new_index() as another:
        store(one, write("gone", fields={"price": 20}))
        server.request("DELETE", f"/{namespace}-documents-2024-03")
        store(another, write("other", fields={"price": other}))
        store(one, write("dear", fields={"price": 2024}), write("cheap", fields={"price": 9}))
        hits = one.search(Filter(conditions=parse_conditions(["price>10"])), 10)
    assert [hit.id for hit in hits] == ["dear"]


def test_text_is_not_taken_for_a_number_where_the_field_has_since_become_one(new_index, server, namespace):
    with new_index() as one, new_index() as another:
        store(one, write("gone", fields={"price": "ask"}))
        server.request("DELETE", f"/{namespace}-documents-2024-03")
        store(another, write("number", fields={"price": 20}))
        store(one, write("text", fields={"price": "30"}))
        hits = one.search(Filter(conditions=parse_conditions(["price>10"])), 10)
        assert ([hit.id for hit in hits], one.count()) == (["number"], 2)


def test_minus_zero_is_zero(new_index, count):
    writes = [write(f"d{n}", fields={"n": each, "in": {"n": [each]}}) for n, each in enumerate([-0.0, 0, -1])]
    with new_index() as index:
        store(index, *writes)
        assert index.read([each.address for each in writes]) == [each.document for each in writes]
    for field in "fields.n", "fields.in.n":
        assert (count({"match": {field: "0"}}), count({"range": {field: {"lt": "0"}}})) == (2, 1), field


def test_ranges_lists_and_wildcards_give_true_counts(new_index, count):
    with new_index() as index:
        store(index, *map(item, range(30)))
    days = {"gte": "2024-02-02T00:00:00.000Z", "lt": "2024-02-04", "time_zone": "UTC"}
    for field in "published_at", "fetched_at", "changed_at", "fields.ends":
        assert count({"range": {field: days}}) == 15, field
    assert count({"range": {"fields.price": {"gt": "1.5", "lte": "4"}}}) == 3
    assert count({"terms": {"fields.price": [3.5, -1, 0]}}) == 2
    for field, pattern, true in ("author", r"Ann\ Lee*", 30), ("author", "*Lee1", 8), ("id", "0*", 10):
        assert count({"query_string": {"fields": [field], "query": pattern}}) == true, pattern


def test_no_number_of_fields_explodes_the_mapping(new_index, server, namespace, count):
    writes = [
        write("keys", fields={"by day": {f"k{n}": "x" for n in range(2000)}}),
        write("later", fields={"price": 1}),
        write("names", fields={f"f{n}": n for n in range(2000)}),
    ]
    with new_index() as index:
        store(index, *writes)
        assert index.read([each.address for each in writes]) == [each.document for each in writes]
    mapped = server.request("GET", f"/{namespace}-documents/_field_caps?fields=fields.*")["fields"]
    assert (
        sum(not name.endswith("words") for name in mapped.keys() - {"fields"})
        == MOST_NAMES + MOST_INNER_NAMES
    )
    assert count({"match": {"fields.price": 1}}) == 1


def test_with_several_shards_each_document_is_read_once(new_index, server, namespace, monkeypatch):
    monkeypatch.setattr("mole.index.elasticsearch._PAGE", 7)
    ids = sorted(f"d{n}" for n in range(60))
    with new_index(index_shards=3) as index:
        store(index, *map(write, ids))
        assert sorted(each.id for each in index.scan(Filter())) == ids
        entries, after = [], ""
        while (page := index.entries(after))[0]:
            entries, after = entries + page[0], page[1]
        assert sorted(each.address.id for each in entries) == ids
    assert server.request("GET", f"/{namespace}-documents/_count")["_shards"]["total"] == 3
