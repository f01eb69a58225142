from contextlib import closing

import pytest

from mole.duplicates import groups as module
from mole.duplicates.groups import Groups
from tests.support.stories import BRIDGE, TERMS, prose, story


def grouped(documents):
    with closing(Groups()) as groups:
        groups.add(documents)
        return [[each.id, *(copy.id for copy in each.copies)] for each in groups.read()]


def test_a_group_stands_where_its_first_document_did_and_is_led_by_the_earliest():
    late, other, undated, early = (
        story(BRIDGE, site="a.test", published_at="2024-03-05T10:00:00Z"),
        story(prose(1), published_at="2020-01-01T00:00:00Z"),
        story(BRIDGE, site="b.test", first_seen="2024-03-05T09:00:00Z"),
        story(BRIDGE, site="c.test", published_at="2024-03-05T08:00:00Z"),
    )
    assert grouped([late, other, undated, early, late]) == [[early.id, undated.id, late.id], [other.id]]


def test_a_chain_of_copies_does_not_join_two_stories():
    words = prose(1, 900).split()
    chain = [story(" ".join(words[start : start + 300]), None) for start in range(0, 601, 75)]
    found = grouped(chain)
    assert found[0] == [chain[0].id, chain[1].id]
    assert sorted(key for group in found for key in group) == sorted(each.id for each in chain)


def test_a_roundup_does_not_join_the_stories_in_it():
    parts = [prose(seed) for seed in range(3)]
    assert len(grouped([story(" ".join(parts), None), *(story(part, None) for part in parts)])) == 4


def notice(number, footer="", site="one.test"):
    return story(f"Lot {number} is now open for offers. {TERMS}{footer}", "Invitation to tender", site)


@pytest.mark.parametrize("number", [0, 59])
def test_the_copy_of_a_notice_is_found_among_all_that_share_its_template(number):
    copy = notice(number, "\nCopyright The Post", "two.test")
    found = grouped([*map(notice, range(60)), copy])
    assert len(found) == 60
    assert found[number] == [notice(number).id, copy.id]


def test_notices_with_one_template_are_not_all_compared(monkeypatch):
    compared, distance = [], module.distance
    monkeypatch.setattr(module, "distance", lambda a, b: compared.append(1) or distance(a, b))
    assert len(grouped(map(notice, range(300)))) == 300
    assert 0 < len(compared) < 300


def test_a_story_goes_on_gathering_copies_after_many_near_misses():
    original, *rows = (story(BRIDGE, fields={"price": price}) for price in range(20))
    first, last = (story(BRIDGE, site=site) for site in ("a.test", "b.test"))
    assert grouped([original, first, *rows, last])[0] == [original.id, first.id, last.id]


def test_a_copy_of_two_groups_joins_the_earlier():
    late, early = (story(BRIDGE, fields={"year": year}, published_at=f"{year}") for year in (2021, 2020))
    copy = story(BRIDGE, site="a.test", published_at="2022")
    assert grouped([late, early, copy]) == [[late.id], [early.id, copy.id]]
