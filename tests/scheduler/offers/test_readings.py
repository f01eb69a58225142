"""An item stays one document, with its date, however its row comes to be read."""

import pytest

from mole_processor.dates import read_date
from mole_processor.normalizing.page_context import PageContext
from tests.support.pages import article

SITE = "https://a.test"
LIST = f"{SITE}/list"
BY_CONTENT = {"list": {"each": "tr", "fields": {"title": "th", "published_at": "td"}}}


def table(*rows, start=""):
    return f"{start}<table>" + "".join(f"<tr><th>{title}<td>{day}" for title, day in rows)


def feed(*rows):
    items = (f"<item><title>{title}</title><pubDate>{day}</pubDate></item>" for title, day in rows)
    return f"<rss><channel>{''.join(items)}</channel></rss>"


def after(world, page):
    world.web[LIST] = page
    world.poll_again()
    return sorted((each.title, (each.published_at or "")[:10]) for each in world.documents())


@pytest.mark.parametrize(("page", "keys"), [(table, {"pages": BY_CONTENT}), (feed, {})])
def test_a_date_is_settled_once_and_for_all(world, page, keys):
    world.subscribe("s", LIST, **keys)
    assert after(world, page(("A", "03/08/2021"))) == [("A", "")]
    settled = [("A", "2021-03-08"), ("B", "2021-11-30")]
    assert after(world, page(("A", "03/08/2021"), ("B", "11/30/2021"))) == settled
    world.restart()
    assert after(world, page(("A", "03/08/2021"), ("C", "12/01/2021"))) == [*settled, ("C", "2021-12-01")]


def test_the_language_does_not_undo_what_the_column_has_shown(world):
    world.subscribe("s", LIST, pages=BY_CONTENT)
    first, other, start = ("A", "03/08/2021"), ("B", "11/30/2021"), "<html lang=de>"
    assert after(world, table(first, start=start)) == [("A", "2021-08-03")]
    settled = [("A", "2021-03-08"), ("B", "2021-11-30")]
    assert after(world, table(first, other, start=start)) == settled
    assert after(world, table(first, start=start)) == settled


def test_rows_that_differ_only_in_an_unsettled_date_are_two(world):
    world.subscribe("s", LIST, pages=BY_CONTENT)
    assert after(world, table(("A", "03/08/2021"), ("A", "04/08/2021"))) == [("A", "")] * 2


@pytest.mark.parametrize("day", ["td", {"select": "td", "type": "date"}])
def test_a_relative_time_that_becomes_a_date_is_the_same_item(world, day):
    world.subscribe("s", LIST, pages={"list": {"each": "tr", "fields": {"title": "th", "day": day}}})
    for written in "3 hours ago", "2 days ago", "14 November 2023":
        assert len(after(world, table(("Report", written), ("Report", "1 October 2023")))) == 2
    assert not any("ago" in each.fields["day"] for each in world.documents())


def test_each_days_report_is_an_item_of_its_own(world):
    world.subscribe("s", LIST, pages=BY_CONTENT)
    for written in "3 hours ago", "14 November", "14 November 2023", "1 hour ago", "15 November 2023":
        found = after(world, table(("Report", written)))
    assert found == [("Report", "2023-11-14"), ("Report", "2023-11-15")]


def test_an_old_row_on_a_further_page_is_not_taken_for_a_new_one(world):
    world.subscribe("s", LIST, pages={"list": BY_CONTENT["list"] | {"next": "a"}})
    world.web[f"{SITE}/2"] = table(("Report", "1 October 2023"))
    assert len(after(world, table(("Report", "3 hours ago"), start="<a href=/2></a>"))) == 2


LINK, AS_UTF_8, AS_LATIN = "/story?q=&#233;", f"{SITE}/story?q=%C3%A9", f"{SITE}/story?q=%E9"
HEAD, STORY = "<meta charset=latin1>", {"story": {"format": "article"}}
DAY = "9 July 2022"
FIELDS = {"url": "a", "title": "a", "published_at": "td"}
WITH_LINKS = {
    "rows": (
        HEAD + table((f"<a href='{LINK}'>Ferry</a>", DAY)),
        {"list": {"each": "tr", "fields": FIELDS, "detail": {"as": "story", "watch": "published_at"}}}
        | STORY,
    ),
    "follow": (f"{HEAD}<a href='{LINK}'>a</a>", {"list": {"follow": {"select": "a", "as": "story"}}} | STORY),
    "automatic": (f"{HEAD}<h2><a href='{LINK}'>The ferry runs again from May on</a></h2>", None),
    "feed": (
        f"<?xml version='1.0' encoding='latin1'?><rss>"
        f"<item><link>{LINK}</link><updated>{DAY}</updated></item></rss>",
        None,
    ),
}


@pytest.mark.parametrize("sort", WITH_LINKS)
def test_what_was_stored_by_a_literal_reading_is_neither_doubled_nor_fetched_again(world, monkeypatch, sort):
    page, pages = WITH_LINKS[sort]
    world.subscribe("s", LIST, timezone="Asia/Tokyo", **{"pages": pages} if pages else {})
    world.web |= {LIST: page, AS_UTF_8: article("ferry"), AS_LATIN: article("ferry")}
    with monkeypatch.context() as literally:
        literally.setattr(PageContext, "normalize_url", lambda self, literal, *_: literal)
        literally.setattr(
            PageContext, "date", lambda self, text, *_: read_date(text or "", self.zone, None).start
        )
        assert AS_UTF_8 in world.run()
    [before] = world.documents()
    for space in " ", "  ":
        world.web[LIST] = page + space
        assert set(world.poll_again()) == {LIST}
    assert [each.id for each in world.documents()] == [before.id]


def test_a_number_is_settled_once_and_for_all(world):
    fields = {"title": "th", "price": {"select": "td", "type": "number"}}
    world.subscribe("s", LIST, pages={"list": {"each": "tr", "fields": fields}})
    for rows in [("A", "2.750")], [("A", "2.750"), ("B", "9,90")], [("A", "2.750")]:
        after(world, table(*rows))
    assert [each.fields["price"] for each in world.documents()] == [2750, 9.9]
