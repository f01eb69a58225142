"""Every word of a query counts, however long the query is."""

import pytest

from mole.index import Filter
from mole.index.highlighting import match_pattern
from mole.index.query_parser import parse_query
from tests.common.index.test_contract import found, index  # noqa: F401
from tests.support.indexing import store, write

LATIN = [f"café{n}" for n in range(1500)]
HINDI = [f"किताबें{n}" for n in range(200)]
CHINESE = list(map(chr, range(0x4E00, 0x5400)))


def test_a_hit_has_every_word(index):  # noqa: F811
    lacking = (write(f"lacks{n}", text=" ".join(LATIN[:n] + LATIN[n + 1 :])) for n in (0, 70, 800, 1499))
    store(index, write("all", title=LATIN[-1], text=" ".join(reversed(LATIN[:-1]))), *lacking)
    assert found(index, " ".join(LATIN).replace("é", "E")) == ["all"]


@pytest.mark.parametrize(("words", "gap"), [(LATIN, " "), (HINDI, ", "), (CHINESE, "")])
def test_a_hit_has_the_whole_of_a_phrase_in_order(index, words, gap):  # noqa: F811
    texts = {"whole": words, "cut": words[:-1], "turned": words[150:] + words[:150]}
    store(index, *(write(name, text=gap.join(each)) for name, each in texts.items()))
    assert found(index, query := f'"{gap.join(words)}"') == ["whole"]
    assert match_pattern(parse_query(query)).search(gap.join(words))


def test_hits_are_paged_however_many_documents_have_only_the_first_words(index):  # noqa: F811
    opening = " ".join(LATIN[:60])
    store(index, *(write(f"d{n}", text=opening + " heron" * (n % 100 == 0)) for n in range(1100)))
    where = Filter(query=parse_query(f"{opening} heron"))
    pages = [hit.id for offset in (0, 4, 8, 12) for hit in index.search(where, 4, offset)]
    assert sorted(pages) == sorted(f"d{n}" for n in range(0, 1100, 100))
