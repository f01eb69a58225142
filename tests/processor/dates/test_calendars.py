"""Dates in the Buddhist, Persian, Japanese and Minguo calendars."""

from datetime import date, datetime, timedelta

import pytest
from msgspec import structs

from mole.settings import Settings
from mole.spec.model import AUTO_START
from mole_admin.trial.trial import documents_of
from mole_processor.dates import parse_date
from mole_processor.extraction import extract
from mole_processor.workers.protocol import Limits
from tests.support.reading import documents, job_and_body

RULE = {"fields": {"title": "h1", "day": {"select": "p", "type": "date"}}}


@pytest.mark.parametrize(
    "text",
    [
        *("7 กุมภาพันธ์ 2566", "๗ กุมภาพันธ์ ๒๕๖๖", "วันอังคารที่ 7 กุมภาพันธ์ พ.ศ. 2566", "7 ก.พ. 66", "7ก.พ.2566"),
        *("7 กุมภาพันธ์ 2023", "7 ก.พ. 23", "7 กุมภาพันธ์ ค.ศ. 2023", "กุมภาพันธ์ 7, 2566", "07 กพ 2566", "7-ก.พ.-66"),
        *("วันที่ ๗ เดือน กุมภาพันธ์ พุทธศักราช ๒๕๖๖", "2566-02-07", "7.2.2566", "7 February B.E. 2566"),
        *("۱۸ بهمن ۱۴۰۱", "سه‌شنبه، ۱۸ بهمن‌ماه ۱۴۰۱", "18 بهمن 1401", "١٨ بهمن ١٤٠١", "بهمن ۱۸, ۱۴۰۱"),
        *("۱۴۰۱/۱۱/۱۸", "1401/11/18", "18/11/1401", "۱۸ دلو ۱۴۰۱", "18 Bahman 1401", "۱۸ بهمن ۰۱"),
        *("۱۴۰۱ بهمن ۱۸", "۷ فوریه ۲۰۲۳", "تاریخ انتشار: ۱۸ بهمن ۱۴۰۱ ه.ش"),
        *(
            "令和5年2月7日",
            "令和５年２月７日（火曜日）",
            "令和五年二月七日",
            "令和 5年 2月 7日",
            "R5.2.7",
            "R05/02/07",
        ),
        *(
            "令和5年(2023年)2月7日",
            "2023（令和5）年2月7日",
            "2023年（令和5年）2月7日",
            "㋿5年2月7日",
            "令5.2.7",
        ),
        *(
            "民國112年2月7日",
            "中華民國 112 年 02 月 07 日",
            "112年2月7日",
            "112/02/07",
            "112-02-07",
            "112.2.7",
        ),
        *("中華民國一一二年二月七日", "民国一百一十二年二月七日", "發布日期：112-02-07"),
    ],
)
def test_one_day_in_every_calendar(text):
    assert parse_date(text) == "2023-02-07T00:00:00Z"


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("Thu, 29 Feb 2567 09:00:00 +0700", "2024-02-29T02:00"),
        ("2567-02-29T09:00:00+07:00", "2024-02-29T02:00"),
        ("7 มี.ค. 2566 เวลา 14.30 น.", "2023-03-07T14:30"),
        ("7 มี.ค. 66 14:30", "2023-03-07T14:30"),
        ("۳۰ اسفند ۱۴۰۳ - ۱۴:۳۰", "2025-03-20T14:30"),
        ("۱ دي ۱۳۹۹ ساعت ۲:۳۰ ب.ظ", "2020-12-21T14:30"),
        ("۱۴:۳۰ - ۱۴۰۲/۰۶/۳۱", "2023-09-22T14:30"),
        ("令和元年5月1日 午後2時30分", "2019-05-01T14:30"),
        ("平成31年4月30日", "2019-04-30T00:00"),
        ("H9.4.1", "1997-04-01T00:00"),
        ("昭和64年1月7日", "1989-01-07T00:00"),
        ("民國99年12月25日", "2010-12-25T00:00"),
        ("112/02/07 14:30", "2023-02-07T14:30"),
    ],
)
def test_times_leap_days_and_other_eras(text, time):
    assert parse_date(text) == f"{time}:00Z"


def test_the_persian_calendar_has_each_day_once():
    written = (f"{y}/{m}/{d}" for y in range(1395, 1409) for m in range(1, 13) for d in range(1, 32))
    days = [time[:10] for time in map(parse_date, written) if time]
    assert days == [str(date(2016, 3, 20) + timedelta(n)) for n in range(len(days))]
    assert days[-1] == "2030-03-20"


def test_a_thai_day_with_no_year():
    now = datetime.fromisoformat("2023-06-01T00:00:00Z").timestamp()
    assert parse_date("7 ก.พ.", now=now) == "2023-02-07T00:00:00Z"


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("21 July 1403", "1403-07-21"),
        ("1403-07-21", "1403-07-21"),
        ("23年2月7日", "2023-02-07"),
        ("Case 112/3/5, filed 7 February 2023", "2023-02-07"),
        ("2567 views, 7 February 2023", "2023-02-07"),
        *((text, None) for text in ("۳۰ اسفند ۱۴۰۲", "1445/10/09", "114.12.10.5", "120.0.6", "令和5年度")),
    ],
)
def test_what_only_looks_like_another_calendar(text, day):
    assert parse_date(text) == (day and f"{day}T00:00:00Z")


@pytest.mark.parametrize(
    ("language", "text", "day"),
    [
        ("th", "07/02/66", "2023-02-07"),
        ("th", "07/02/2566", "2023-02-07"),
        ("th", "07/02/23", "2023-02-07"),
        ("fr", "07/02/86", "1986-02-07"),
        ("fa-IR", "1401-11-18", "2023-02-07"),
        ("fa-IR", "2023-02-07", "2023-02-07"),
        ("en", "۱۴۰۱-۱۱-۱۸", "2023-02-07"),
        ("zh-TW", "1120207", "2023-02-07"),
        ("ja", "R5.2.7", "2023-02-07"),
        *(("en", text, None) for text in ("R5.2.7", "112.2.7", "1120207")),
    ],
)
def test_the_language_explains_bare_numbers(language, text, day):
    [found] = documents(f"<html lang={language}><h1>Notice</h1><p>{text}", RULE)
    assert found.fields.get("day") == (day and f"{day}T00:00:00Z")


@pytest.mark.parametrize(
    ("language", "form"),
    [
        ("th", "{} ก.พ. 2566"),
        ("fa", "۱۴۰۱/۱۱/{1}"),
        ("fa", "{1} بهمن ۱۴۰۱"),
        ("ja", "R5.2.{}"),
        ("ja", "令和5年2月{}日"),
        ("zh-TW", "112-02-0{}"),
        ("th", "0{}/02/66"),
    ],
)
def test_lists_articles_and_feeds(language, form):
    dates = {f"2023-02-0{day}T00:00:00Z": form.format(day, day + 11) for day in range(9, 3, -1)}
    rows = "".join(
        f"<tr><td><a href=/notice/{n}>Tender number {n} for the works on the quay</a><td>{each}"
        for n, each in enumerate(dates.values())
    )
    job, body = job_and_body(f"<html lang={language}><table>{rows}")
    job = structs.replace(job, kind=AUTO_START)
    listed = [each for each, _ in documents_of(job, extract(job, body, Limits.of(Settings())))]
    assert [each.published_at for each in listed] == list(dates)
    time, written = dates.popitem()
    story = "<p>The harbour board met again, and agreed after a long evening to dredge the basin.</p>" * 3
    [article] = documents(f"<html lang={language}><h1>The basin</h1><div>{written}</div>{story}")
    item = f"<item><link>https://example.com/1</link><pubDate>{written}</pubDate></item>"
    [entry] = documents(f"<rss><channel><language>{language}</language>{item}</channel></rss>")
    assert article.published_at == entry.published_at == time
