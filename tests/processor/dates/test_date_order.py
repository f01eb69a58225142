"""Which of a date's numbers is the day, and that a day stays that day."""

import json
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.reading import documents

ROWS = {"each": "tr", "fields": {"title": "th", "published_at": "td"}}
STORY = "<p>The harbour board met again, and agreed after a long evening to dredge the northern basin.</p>"


def table(*dates, start=""):
    return f"{start}<table>" + "".join(f"<tr><th>Row {n}<td>{each}" for n, each in enumerate(dates))


def days(content, kind=ROWS, **keys):
    return [each.published_at and each.published_at[:10] for each in documents(content, kind, **keys)]


@pytest.mark.parametrize(
    ("others", "day"),
    [
        (["11/30/2021"], "2021-03-08"),
        (["30/11/2021"], "2021-08-03"),
        (["\u200e30/11/2021"], "2021-08-03"),
        (["04/04/2021", "2021-11-30", "30 November 2021", "30.11.2021"], None),
        (["11/30/2021", "30/11/2021"], None),
        (["11/30/2021", "11/29/2021", "11/28/2021", "30/11/2021"], "2021-03-08"),
    ],
)
def test_the_other_rows_settle_a_date(others, day):
    assert days(table("03/08/2021", *others))[0] == day


@pytest.mark.parametrize(
    ("dates", "day"),
    [
        (["03.08.2021"], "2021-08-03"),
        (["03.08.2021", "11.30.2021"], "2021-03-08"),
        (["03-08-21", "11-30-21"], "2021-03-08"),
        (["03-08-21", "30-11-21"], None),  # the year may be first
    ],
)
def test_dots_and_dashes(dates, day):
    assert days(table(*dates, start="<html lang=en-US>"))[0] == day


@pytest.mark.parametrize(
    ("language", "day"),
    [
        *((each, "2021-08-03") for each in ("it", "pt-BR", "en-GB", "en_AU", "sr-Latn-RS")),
        ("en-US", "2021-03-08"),
        *((each, None) for each in ("en", "en-CA", "es-US", "ja", "zh-CN", "")),
    ],
)
def test_the_pages_language_settles_a_date(language, day):
    start = f'<html class="x" lang="{language}">'
    assert days(table("03/08/2021", start=start)) == [day]
    assert days(f"{start}<h1>Dredging</h1><p>03/08/2021</p>{STORY}", None) == [day]
    item = "<item><title>a</title><pubDate>03/08/2021</pubDate></item>"
    assert days(f"<rss><channel><language>{language}</language>{item}</channel></rss>", None) == [day]


def test_the_source_goes_before_the_column_and_that_before_the_language():
    page = table("03/08/2021", "11/30/2021", start="<html lang=nl>")
    assert days(page) == ["2021-03-08", "2021-11-30"]
    assert days(page, date_order="dmy") == ["2021-08-03", "2021-11-30"]


def test_columns_of_json_xml_and_feeds():
    both, expected = ("03/08/2021", "30/11/2021"), ["2021-08-03", "2021-11-30"]
    fields = {"fields": {"published_at": "on"}}
    assert days(json.dumps([{"on": each} for each in both]), {"each": "@"} | fields) == expected
    rows = "".join(f"<row><on>{each}</on></row>" for each in both)
    assert days(f'<?xml version="1.0"?><rows>{rows}</rows>', {"each": "//row"} | fields) == expected
    items = "".join(f"<item><guid>{each}</guid><pubDate>{each}</pubDate></item>" for each in both)
    assert days(f"<rss><channel>{items}</channel></rss>", None) == expected
    items = [{"id": each, "date_published": each} for each in both]
    assert days(json.dumps({"version": "jsonfeed", "items": items}), None) == expected


def test_a_column_goes_by_its_own_dates_before_its_neighbours():
    fields = {name: {"select": name, "type": "date", "required": True} for name in "biu"}
    page = "<p><b>03/08/2021</b><i>03/08/2021</i><u>03/08/2021</u>"
    page += "<p><b>30/11/2021</b><i>11/30/2021</i><u>01/01/2021</u>"
    first = documents(page, {"each": "p", "fields": {name: fields[name] for name in "bi"}})[0]
    assert first.fields == {"b": "2021-08-03T00:00:00Z", "i": "2021-03-08T00:00:00Z"}
    first = documents(page, {"each": "p", "fields": {name: fields[name] for name in "bu"}})[0]
    assert first.fields["u"] == "2021-08-03T00:00:00Z"


def test_a_plain_date_elsewhere_goes_before_the_language():
    page = f'<html lang=fr><meta name=date content="03/08/2021"><h1>Dredging</h1><p>8 mars 2021</p>{STORY}'
    assert days(page, None) == ["2021-03-08"]
    item = "<item><pubDate>03/08/2021</pubDate><dc:date>2021-03-08</dc:date></item>"
    assert days(f"<rss><channel><language>fr</language>{item}</channel></rss>", None) == ["2021-03-08"]


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Asia/Tokyo", "America/Adak"])
def test_a_day_is_that_day_in_any_zone_and_a_time_is_not(zone):
    kind = {"each": "tr", "fields": ROWS["fields"] | {"due": {"select": "td", "type": "date"}}}
    day, midnight = documents(table("9 July 2022", "9 July 2022 00:00"), kind, timezone=zone)
    assert day.published_at == day.fields["due"] == "2022-07-09T00:00:00Z" != midnight.published_at


@given(st.lists(st.dates(date(1990, 1, 1), date(2060, 1, 1)), min_size=1, max_size=6), st.booleans())
def test_a_column_is_never_read_the_wrong_way_round(dates, day_first):
    found = days(table(*(f"{each:%d/%m/%Y}" if day_first else f"{each:%m/%d/%Y}" for each in dates)))
    is_settled = any(each.day > 12 for each in dates)
    assert found == [str(each) if is_settled or each.day == each.month else None for each in dates]


@pytest.mark.parametrize(
    ("language", "zone", "hour"), [("zh-CN", "CST", "04"), ("en", "CST", "18"), ("en-IE", "IST", "11")]
)
def test_a_zones_name_that_several_share_goes_by_the_language(language, zone, hour):
    item = f"<item><pubDate>Sat, 09 Jul 2022 12:00:00 {zone}</pubDate></item>"
    [entry] = documents(f"<rss><channel><language>{language}</language>{item}</channel></rss>")
    assert entry.published_at == f"2022-07-09T{hour}:00:00Z"


def test_a_day_with_no_year_may_be_to_come_unless_it_is_that_of_publication():
    soon = datetime.now(UTC).date() + timedelta(40)
    soon = soon.replace(day=min(soon.day, 28))
    kind = {"each": "tr", "fields": {"published_at": "td", "due": {"select": "td", "type": "date"}}}
    [row] = documents(table(f"{soon:%d %B}"), kind)
    assert (row.fields["due"][:10], row.published_at[:4]) == (str(soon), str(soon.year - 1))
