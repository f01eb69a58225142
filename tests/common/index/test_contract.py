"""What both indexes must do alike."""

import sqlite3
from contextlib import closing

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mole.errors import Outage
from mole.index import MOST_HITS, Address, Contents, Filter, Owner, Write, open_index
from mole.index.conditions import parse_conditions
from mole.index.highlighting import match_pattern
from mole.index.query_parser import parse_query
from mole.index.search_server import SearchServer
from mole.index.searched import own_summary
from mole.settings import Settings
from tests.support.indexing import APRIL, MARCH, store, write


@pytest.fixture
def index(request, size, tmp_path, namespace):
    url = request.getfixturevalue("index_url") if size == "cluster" else None
    with closing(open_index(Settings(home=tmp_path, index_url=url, namespace=namespace))) as index:
        yield index


def found(index, query, **where):
    return [document.id for document in index.search(Filter(query=parse_query(query), **where), 10)]


def meeting(index, *conditions):
    """Searching, scanning and `admits` must agree."""
    where = Filter(conditions=parse_conditions(conditions))
    ids = sorted(document.id for document in index.search(where, 100))
    assert ids == sorted(document.id for document in index.scan(where)), conditions
    assert ids == sorted(document.id for document in index.search(Filter(), 100) if where.admits(document))
    return " ".join(ids)


def test_an_index_with_nothing_in_it_reads_as_empty(index):
    assert (found(index, "x"), list(index.scan(Filter())), index.count()) == ([], [], 0)
    assert index.read([Address("a", MARCH)]) == [None]
    assert index.search(Filter(), 10) == []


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


def test_its_entries_come_with_their_revisions_from_any_month(index):
    assert index.entries("") == ([], "")
    store(index, *(writes := [write("a", 7), write("c"), write("b", first_seen=APRIL)]))
    entries, after = index.entries("")
    assert ([each[:3] for each in entries], index.count(), index.entries(after)) == (
        [each[:3] for each in writes],
        3,
        ([], after),
    )


def test_it_is_marked_as_its_owners_even_while_it_is_empty(index):
    assert index.contents() == Contents()
    index.prepare(owner := Owner(2**62 + 1, 5))
    assert index.contents() == Contents(frozenset({owner}))
    store(index, write("a"))
    index.discard_outdated()
    assert (index.contents(), index.count()) == (Contents(frozenset({owner})), 1)


def test_documents_with_no_owner_are_told_of(index):
    store(index, write("a"))
    assert index.contents() == Contents(has_other_documents=True)


@pytest.mark.cluster
def test_a_month_with_another_mapping_is_discarded_and_a_users_copy_is_left_alone(index_url, namespace):
    settings, april = Settings(index_url=index_url, namespace=namespace), f"/{namespace}-documents-2024-04"
    with closing(open_index(settings)) as index, closing(SearchServer(index_url)) as server:
        store(index, write("a"), write("b", first_seen=APRIL))
        server.request("PUT", f"{april}-copy/_doc/b?refresh=true", {"id": "b", "first_seen": APRIL})
        for name in april, f"{april}-copy":
            server.request("PUT", f"{name}/_mapping", {"_meta": {}})
        server.request("DELETE", f"{april}/_alias/{namespace}-documents")
        assert [each.address.id for each in index.entries("")[0]] == ["a", "b"]
        server.request("POST", f"{april}/_close")
        with pytest.raises(Outage, match=f"{april[1:]} .* is closed"):
            index.entries("")
        assert index.contents().is_outdated
        index.discard_outdated()
        assert not index.contents().is_outdated
        assert (index.count(), [each.address.id for each in index.entries("")[0]]) == (1, ["a"])
        assert server.request("GET", f"{april}-copy/_count")["count"] == 1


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


def test_no_phrase_runs_from_one_value_into_the_next(index):
    store(index, write("a", author="Ann Lee", tags=["new", "york"], fields={"to": ["san", "jose"], "n": 7}))
    for query in '"lee new"', '"new york"', 'tag:"new york"', '"york san"', '"san jose"', '"jose 7"':
        assert found(index, query) == [], query
    assert found(index, '"ann lee" new tag:york jose 7') == ["a"]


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


def test_cjk_is_found_beside_latin_letters_and_digits_and_in_either_width(index):
    store(
        index,
        write("ko", text="LG전자 제품이 3월에 韓國에서 나온다"),
        write("ja", title="新しいｶﾞｲﾄﾞブック", fields={"型番": "ＡＢ１２のTシャツ"}),
    )
    for query in "lg", "전자", "월", "3월", '"전자 제품이 3월"', "國에", "LG전":
        assert found(index, query) == ["ko"], query
    for query in "ガイド", "ﾌﾞｯｸ", "ｶﾞ", "いガイドブ", "ab12", "tシャツ":
        assert found(index, query) == ["ja"], query
    assert found(index, '"제품 전자"') == found(index, "ｶｲﾄ") == []


def test_a_word_is_found_within_thai_lao_khmer_and_burmese(index):
    texts = {
        "th": "วันนี้ราคาข้าวในกรุงเทพ5Gสูงขึ้น",
        "news": "อ่านข่าวเช้า",
        "lo": "ຂ້ອຍຢູ່ວຽງຈັນມື້ນີ້",
        "km": "ខ្ញុំរស់នៅភ្នំពេញ។",
        "my": "ရန်ကုန်မြို့တွင်နေသည်။",
    }
    store(index, *(write(name, text=text) for name, text in texts.items()))
    hits = {"กรุงเทพ": "th", "ข้าว": "th", "ขึ้น": "th", "5g": "th", "ข่าว": "news", "ວຽງຈັນ": "lo"}
    for query, name in (hits | {"ភ្នំពេញ": "km", "မြို့": "my"}).items():
        assert found(index, query) == [name], query
        assert match_pattern(parse_query(query)).search(texts[name]), query
    assert found(index, "เทพกรุง") == []


def test_a_summary_is_searched_and_counts_once_if_it_is_the_opening_of_the_text(index):
    text = "The ferry sails at noon. It is never late."
    teaser = write("teaser", text=text, summary="The ferry sails […]")
    store(index, teaser, write("own", text=text, summary="A timetable"), write("alone", summary="A ferry"))
    assert (found(index, "timetable"), len(found(index, "ferry"))) == (["own"], 3)
    assert own_summary(teaser.document) == ""


def test_any_text_can_be_stored(index):
    letters = "a1 .'_-ก้北京ｶﾞーガ가힣ㄱ😀\u0301\u200d\0"

    @settings(max_examples=10)
    @given(st.lists(st.text(letters, min_size=10), min_size=10, max_size=10))
    @example(["가" * 100_000, "가a" * 10_000])
    def check(texts):
        writes = [write(f"d{n}", text=text, fields={text[:99]: text}) for n, text in enumerate(texts)]
        assert index.write(writes) == [None] * len(writes)

    check()


@pytest.mark.parametrize("query", ["AND", "NEAR(and or)", 'or" "', "{or}^2 ~", "or\\", "near:and", "or + 2"])
def test_the_operators_of_the_engines_are_words(index, query):
    store(index, write("a", text="title or near and or 2"))
    assert found(index, query) == ["a"]


def test_any_text_is_a_query(index):
    store(index, write("a", text="plain 北京 words"), write("b", text="other"))
    pieces = st.text(st.characters(exclude_categories=())) | st.sampled_from('"“*\0\ud800 _北ｶー😀²\u0301')

    @settings(max_examples=60)
    @given(st.lists(pieces).map("".join))
    @example(" ".join(f"w{n}" for n in range(5000)))
    @example(" ".join(map(chr, range(0x4E00, 0x6000))))
    @example("".join(map(chr, range(0x4E00, 0x6000))))
    @example('"' + "word " * 20_000 + '"')
    @example("北京" + "😀" * 5000)
    @example("x" * 100_000)
    def check(text):
        assert found(index, text, sources=("unknown",)) == []
        assert not match_pattern(parse_query(text)).fullmatch("")

    check()
    assert found(index, "!!! " * 5000 + "plain\0 \ud800 words " * 5000) == ["a"]


def test_pages_follow_each_other_with_the_newest_first(index):
    days = [f"2024-0{3 + n % 2}-0{1 + n % 3}T00:00:00Z" for n in range(30)]
    store(index, *(write(f"d{n}", first_seen=day, text="same") for n, day in enumerate(days)))
    for where in Filter(query=parse_query("same")), Filter():
        pages = [hit for offset in range(0, 35, 7) for hit in index.search(where, 7, offset)]
        assert pages == index.search(where, 100) and len(pages) == 30
        assert index.search(where, 10, MOST_HITS - 1) == []
        assert index.search(where, 10, MOST_HITS) == []
    assert [document.first_seen for document in pages] == sorted(days, reverse=True)


def test_custom_fields_are_filtered_whatever_their_names_and_types(index):
    store(
        index,
        write("a", text="hat", fields={"price": 10.0, "sizes": [1, 50], "in stock": True, "ends": MARCH}),
        write("b", text="hat", fields={"price": 9, "a.b": "x", "site": "own", "ends": APRIL}),
        write("c", text="cap", fields={"price": "on request", "a": {"b": ["x", {"c": -2}]}, "x<y": 1}),
        write(
            "d", text="cap", fields={"price": 100, "prices": 5, "sku": 2**70, "code": "10", "ends": "soon"}
        ),
    )
    for conditions, ids in {
        ("price=10",): "a",
        ("price>=10",): "a d",
        ("fields.price > 10",): "d",
        ("price<10",): "b",
        ("price<=1e1", "price>-9.5"): "a b",
        ("price=on request",): "c",
        ("price=on",): "",
        ("sizes>10", "in stock=true"): "a",
        ("a.b=x",): "b c",
        ("a.b.c<-1.5", '"x<y"=1'): "c",
        ("fields.site=own",): "b",
        ("site=own",): "",
        (f"sku={2**70}", "code=10"): "d",
        (f"sku={2**70 + 1}",): "",
        ("ends=2024-03-05",): "a",
        ("ends>2024-03-05",): "b",
        ("ends<2024-04-01T08:00:01+08:00",): "a b",
    }.items():
        assert meeting(index, *conditions) == ids, conditions
    assert found(index, "hat", conditions=parse_conditions(["price>9"])) == ["a"]
    store(index, write("a", 2, fields={"price": 1}))
    assert (meeting(index, "price=10"), meeting(index, "price=1")) == ("", "a")


def test_numbers_are_compared_exactly_and_found_as_words(index):
    numbers = [0, -0.0, 1e-7, 0.1, 0.3, 0.1 + 0.2, -2.5, 12, 12.5, [-3, 7], [7, "x"], 2**53, 2**53 + 1, 1e300]
    store(index, *(write(f"d{n:02}", fields={"n": each}) for n, each in enumerate(numbers)))
    near = f"0.1{'0' * 30}1 0.0{'9' * 30} 1e-999 -1e-999 1e999 -1e999"
    for value in f"0 -0 1e-7 0.1 0.3 -2.5 7 12 {2**53} {2**53 + 1} 1e300 {near}".split():
        for operator in ["=", "!=", "<", "<=", ">", ">="]:
            meeting(index, f"n{operator}{value}")  # it compares the index with `Filter.admits`
    assert (meeting(index, "n=0"), meeting(index, "n<0")) == ("d00 d01", "d06 d09")
    wanted = {"12": "d07 d08", '"12.5"': "d08", "7": "d09 d10", '"3 7"': "", "1e-07": "d02", "1e+300": "d13"}
    for words, ids in (wanted | {"1e300": ""}).items():
        assert sorted(found(index, words)) == ids.split(), words


def test_standard_fields_are_filtered(index):
    store(
        index,
        write("a", site="a.example", tags=["x", "7"], author="Ann Lee", language="en", published_at=MARCH),
        write("b", site="b.example", tags=["x"], author="Ann", published_at=APRIL),
        write("c"),
    )
    for condition in "site=a.example", "tag=7", "author=Ann Lee", "language=en", "published_at<=2024-03-05":
        assert meeting(index, condition) == "a", condition
    assert meeting(index, "tags=x") == meeting(index, "published_at>=2024-03-05") == "a b"
    assert meeting(index, "tag=7.0") == meeting(index, "published_at>2024-04-01") == ""


def test_no_document_is_refused_for_its_fields(index):
    huge, deep = "é" * 60_000, "bottom"
    for _ in range(100):
        deep = {"k": [deep]}
    writes = [
        write("many", fields={f"f{n}": n for n in range(11_000)} | {"list": list(range(11_000))}),
        write("huge", fields={huge[:9000]: 1, "value": huge, "": "", "\0.": "\0", "deep": deep}),
        write("large", fields={"n": [10**400, -1e308, 5e-324], "value": huge + "!", "none": None}),
    ]
    store(index, *writes)
    assert index.read([each.address for each in writes]) == [each.document for each in writes]
    for condition, name in {
        "f10999=10999": "many",
        "list>10998": "many",
        f"value={huge}": "huge",
        f"{huge[:9000]}>0": "huge",
        "n>1e399": "large",
    }.items():
        [hit] = index.search(Filter(conditions=parse_conditions([condition])), 10)
        assert hit.id == name


def test_several_sources_give_the_documents_of_any_of_them_once(index):
    names = {"a": ("a",), "b": ("b",), "both": ("a", "b"), "other": ("c",)}
    store(index, *(write(id, sources=sources, text="x") for id, sources in names.items()))
    many = [f"s{n}" for n in range(1200)]
    store(index, write("many", first_seen=APRIL, sources=many, text="x"))
    for where, wanted in {
        Filter(("a", "b")): ["a", "b", "both"],
        Filter(("c", "unknown")): ["other"],
        Filter(("c", *many)): ["many", "other"],
        Filter(("c", *many), since=APRIL): ["many"],
    }.items():
        admitted = filter(where.admits, index.scan(Filter()))
        for hits in (
            index.search(where._replace(query=parse_query("x")), 10),
            index.search(where, 10),
            index.scan(where),
            admitted,
        ):
            assert sorted(document.id for document in hits) == wanted


def test_filters_go_by_any_source_and_by_first_seen(index):
    store(
        index,
        write("old", text="x"),
        write("shared", first_seen=APRIL, sources=("s", "t"), text="x"),
        write("similar", sources=("s2",), text="x"),
    )
    assert found(index, "x", sources=("t",)) == found(index, "x", since=APRIL) == ["shared"]
    assert "shared" not in (earlier := found(index, "x", before=APRIL)) and earlier
    assert sorted(document.id for document in index.scan(Filter(sources=("s",)))) == ["old", "shared"]


def test_a_scan_gives_each_document_once_though_some_are_rewritten_meanwhile(index):
    store(index, *(write(f"d{n}") for n in range(1201)))
    scan = index.scan(Filter())
    ids = [next(scan).id]
    store(index, write(ids[0], 2), write("d700", 2))
    ids += [document.id for document in scan]
    assert sorted(ids) == sorted(f"d{n}" for n in range(1201))


@pytest.mark.cluster
def test_the_server_gets_an_explicit_mapping_and_an_index_for_each_month(index_url, namespace):
    settings = Settings(index_url=index_url, namespace=namespace)
    with closing(open_index(settings)) as index, closing(SearchServer(index_url)) as server:
        store(index, write("a", fields={"anything": 1}), write("b", first_seen=APRIL))
        mappings = server.request("GET", f"/{namespace}-documents/_mapping")
        assert sorted(mappings) == [f"{namespace}-documents-2024-03", f"{namespace}-documents-2024-04"]
        server.request("PUT", f"/{namespace}-documents-2024-04/_settings", {"index.blocks.write": True})
        results = index.write([write("c", published_at="never"), write("d", first_seen=APRIL), write("e")])
        assert [result and result.lasting for result in results] == [True, False, None]


@pytest.mark.parametrize(
    ("version", "message"), [(1, "before 0.1.0"), (3, "before 0.1.0"), (8, "a newer Mole")]
)
def test_an_embedded_index_of_an_unknown_format_is_refused_in_one_line(embedded, version, message):
    embedded("run", "--once")
    with closing(sqlite3.connect(embedded.folder / "home/index.db")) as file:
        file.execute(f"PRAGMA user_version = {version}")
    for command in ["search", "word"], ["run", "--once"]:
        [line] = embedded(*command, code=1).stderr.splitlines()
        assert message in line
