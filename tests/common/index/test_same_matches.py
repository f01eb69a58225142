"""Both indices and the alerts' matcher find the same documents, whatever is typed."""

import random
from contextlib import closing

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from mole.index import Filter
from mole.index.facets import Counting
from mole.index.matcher import Matcher
from mole.index.query import And, Not, Or, Term
from mole.index.query_parser import parse_query, with_any_word
from tests.common.index.test_contract import index  # noqa: F401
from tests.support.indexing import store, write

PLAIN = ["acme", "bridge", "invest", "investor", "the", "or", "5g"]
_OTHERS = """
    layoff Layoffs ran running children child café CAFE Straße strasse Łódź don't U.S. covid-19
    example.com snake_case 3.5 C++ AND Москва москва ёлка Ελλάδα οδός İzmir किताब كتاب Việt 😀
    北京 北海 京 北京市 上海，北京 5G网络 東京タワー ｶﾞｲﾄﾞ ガイド 서울에서 3월 ข้าว ข่าว ＡＣＭＥ
"""
_SYNTAX = 'OR AND NOT - ( ) " * “ title: text: author: tag: site: source: language: example.com en s t inv 北'
WORDS, SYNTAX = PLAIN + _OTHERS.split(), _SYNTAX.split()
KEYS = [
    "site:COM",
    "site:e*",
    "site:example",
    "site:e.ample.com",
    "source:ÉT*",
    "language:EN-gb",
    "language:gb",
]
KEYS += ["language:en", "site:" + "a." * 120 + "*", "-source:" + "é" * 250, "site:a@b<c~"]
SITES, LANGUAGES = ["example.com", "news.example.com", "example.org", None], ["en", "en-GB", "zh", None]


def corpus(words):
    choose = random.Random(1)

    def text(most):
        return " ".join(choose.choices(words, k=choose.randint(0, most)))

    return [
        write(
            f"d{n:02}",
            sources=choose.choice([("s",), ("Été",), ("s", "Été")]),
            title=text(3),
            text=text(len(words) // 2),
            summary=text(2),
            author=text(2),
            tags=[text(2), text(1)],
            fields={"note": text(2)},
            site=choose.choice(SITES),
            language=choose.choice(LANGUAGES),
        )
        for n in range(60)
    ]


pieces = st.sampled_from(WORDS) | st.sampled_from(SYNTAX) | st.text(max_size=2)
noise = st.lists(st.tuples(pieces, st.sampled_from(["", " ", " "])).map("".join), max_size=7).map("".join)
words = st.sampled_from(WORDS)
terms = st.tuples(
    st.sampled_from(["", "", "", "title:", "text:", "author:", "tag:"]),
    words
    | st.lists(words, min_size=1, max_size=2).map(lambda each: f'"{" ".join(each)}"')
    | st.builds(lambda word, length: f"{word[:length]}*", words, st.integers(1, 5)),
).map("".join) | st.sampled_from(["site:example.com", "site:news*", "source:été", "language:en"])
well_formed = st.recursive(
    terms,
    lambda inner: st.one_of(
        st.builds(form.format, inner, inner) for form in ("{} {}", "{} OR {}", "({}) -({})", "NOT {} OR {}")
    ),
    max_leaves=5,
)


def test_any_text_finds_in_the_index_what_it_finds_for_an_alert(index):  # noqa: F811
    store(index, *(writes := corpus(WORDS)))
    documents, sizes = [each.document for each in writes], set()

    @settings(max_examples=25, phases=[Phase.explicit, Phase.generate])  # shrinking would take minutes
    @given(st.lists(well_formed | noise, min_size=12, max_size=12), st.booleans())
    @example([*WORDS, *SYNTAX, "C++*", *KEYS, "(" * 500 + "acme" + " -(the OR 5g" * 500 + ")" * 1000], False)
    def check(texts, any_word):
        queries = {
            text: with_any_word(parse_query(text)) if any_word else parse_query(text) for text in texts
        }
        with closing(Matcher(queries)) as matcher:
            matches, of_the_first = matcher.match(documents), matcher.match(documents[:1])
        for text, query in queries.items():
            ids = [documents[place].id for place in matches.get(text, [])]
            assert sorted(hit.id for hit in index.search(Filter(query=query), 100)) == ids, text
            assert index.count_hits(Filter(query=query), Counting()).total == len(ids), text
            assert (text in of_the_first) == (documents[0].id in ids), text
            sizes.add(len(ids))

    check()
    assert len(sizes) > 20, "the queries must tell the documents apart"


def holds(query, words):
    """What the operators mean, with no engine."""
    match query:
        case Term(text, "prefix"):
            return any(word.startswith(text) for word in words)
        case Term(text):
            return text in words
        case Not(part):
            return not holds(part, words)
        case And(parts) | Or(parts):
            return (all if isinstance(query, And) else any)(holds(part, words) for part in parts)


trees = st.recursive(
    st.builds(Term, st.sampled_from(PLAIN), st.sampled_from(["exact", "prefix"]), st.just("text")),
    lambda inner: (
        st.builds(Not, inner)
        | st.builds(
            lambda kind, parts: kind(tuple(parts)), st.sampled_from([And, Or]), st.lists(inner, max_size=3)
        )
    ),
    max_leaves=6,
)


@settings(max_examples=30)
@given(st.lists(trees, min_size=1, max_size=20))
def test_the_matcher_follows_the_logic_of_the_operators(queries):
    with closing(Matcher(dict(enumerate(queries)))) as matcher:
        for document in (each.document for each in corpus(PLAIN)[:15]):
            wanted = [number for number, query in enumerate(queries) if holds(query, document.text.split())]
            assert list(matcher.match([document])) == wanted


def test_of_many_queries_only_those_that_may_match_are_run():
    queries = {
        n: parse_query(f'(acme{n} OR "the firm{n}x"* OR 公{chr(0x4E00 + n)}) -the') for n in range(1000)
    }
    with closing(Matcher(queries)) as matcher:
        matcher._db.set_trace_callback((statements := []).append)
        assert matcher.match([write("a", text="Acme7 and a firm").document]) == {7: [0]}
    assert sum("FROM words(" in each for each in statements) == 1


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("WeWork OR Disney", "both disney wework"),
        ("WeWork -SoftBank", "wework"),
        ("WeWork NOT SoftBank", "wework"),
        ("-WeWork", "disney"),
        ("layoff WeWork OR Disney", "disney wework"),
        ("(layoff WeWork) OR SoftBank", "both wework"),
        ("WeWork or Disney", ""),
        ('"layoff"', "disney"),
        ('"layoffs"', "wework"),
        ("invest*", "both disney"),
        ("invest", "both"),
        ("title:WeWork", "wework"),
        ("title:(Disney OR SoftBank) -site:example.com", "disney"),
        ("new", ""),
        ('(WeWork "layoffs', "wework"),
    ],
)
def test_a_query_means_what_the_manual_says(index, query, ids):  # noqa: F811
    store(
        index,
        write("wework", title="WeWork news", text="More layoffs are planned."),
        write("both", title="SoftBank", text="It invested in WeWork.", site="www.example.com"),
        write("disney", title="Disney", text="One layoff upset an investor."),
    )
    assert " ".join(sorted(hit.id for hit in index.search(Filter(query=parse_query(query)), 10))) == ids
