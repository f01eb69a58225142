from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mole.documents import RelativeTime
from mole_processor.dates import parse_date

SHANGHAI = ZoneInfo("Asia/Shanghai")
NOW = datetime(2024, 3, 6, 10, 0, tzinfo=SHANGHAI).timestamp()


@pytest.mark.parametrize(
    "text",
    [
        *("Tue, 5 Mar 24 06:30 GMT", "Fri, 05 MAR 2024 01:30:00 est", "Tuesday, 05-Mar-24 06:30:00 UT"),
        *("5 March 2024 14:30:00 GMT+8", "Tue,05 Mar 2024 07:30:00 +01:00 (CET)", "05 Mar 2024 12:00 +0530"),
        *(
            "Tue Mar  5 01:30:00 EST 2024",
            "Tue Mar 05 06:30:00 +0000 2024",
            "Tue Mar 05 2024 07:30:00 GMT+0100",
        ),
        *("Posted March 5th, 2024 at 2:30 p.m.", "Mar. 5, 2024, 1:30 AM ET", "2:30pm, 5th of March 2024"),
        *("2024-03-05T01:00:00.123-05:30", "2024-03-05 06:30:00 Z", "2024-3-5t7:30+01", "20240305T063000Z"),
        *("2024-03-05T14:30:00 08:00", "2024-03-05T06:30:00+00:00Z", "2024-03-05T01:30:00−05:00"),
        *("2024/03/05 14:30", "2024.03.05. 14:30", "20240305143000", "2024-03-05T07:30 Europe/Paris"),
        *(
            "2024-03-05 14:30-16:00",
            "2024-03-05 14:30:00 CST",
            "2024-03-05 14:30 XYZ",
            "05.03.2024, 14.30 Uhr",
        ),
        *("1709620200", "1709620200000", "1709620200.25", "/Date(1709620200000+0100)/"),
        *("Di, 05 Mär 2024 07:30:00 MEZ", "mar., 5 mars 2024 à 14h30", "5 de marzo de 2024, 14:30"),
        *("5 de março de 2024 às 14:30", "5 maart 2024 om 14:30", "5 marca 2024 r., godz. 14:30"),
        *("5. března 2024 14:30", "5 марта 2024 г. в 09:30 МСК", "5. maaliskuuta 2024 klo 14.30"),
        *(
            "2024. március 5. 14:30",
            "5 Μαρτίου 2024 14:30",
            "5 Mart 2024 14:30",
            "周二, 05 3月 2024 14:30:00 +0800",
        ),
        *(
            "2024年3月5日 14:30",
            "发布时间：2024年03月05日 星期二 下午2时30分",
            "２０２４年３月５日１４：３０",
        ),
        *(
            "二〇二四年三月五日 14:30",
            "2024년 3월 5일 오후 2:30",
            "3月5日 14:30",
            "03-05 14:30",
            "5 March, 14:30",
        ),
    ],
)
def test_the_ways_to_write_one_moment(text):
    assert parse_date(text, SHANGHAI, NOW) == "2024-03-05T06:30:00Z"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-03-05", "2024-03-05T00:00:00Z"),
        ("2024-03-05T24:00:00Z", "2024-03-06T00:00:00Z"),
        ("2016-12-31T23:59:60Z", "2016-12-31T23:59:59Z"),
        ("March 5, 2024 12:05 am", "2024-03-05T00:05:00Z"),
        ("July 5, 2024 12:05 pm PT", "2024-07-05T19:05:00Z"),
        ("2024-03-05 14:30:00 CST", "2024-03-05T20:30:00Z"),
        ("2024年3月5日 14:30（北京时间）", "2024-03-05T06:30:00Z"),
        ("2024-03-05 14:30-05:00", "2024-03-05T19:30:00Z"),
        ("2024-03-05 · 3.5 min read", "2024-03-05T00:00:00Z"),
        ("2024-03-05 12点赞", "2024-03-05T00:00:00Z"),
        ("5 Μαρτίου 2024, 2:30 μ.μ.", "2024-03-05T14:30:00Z"),
        ("25/03/2024", "2024-03-25T00:00:00Z"),
        ("3/25/24 4 PM", "2024-03-25T16:00:00Z"),
        ("1er juillet 2024", "2024-07-01T00:00:00Z"),
        ("12 views, 3 Sept. 2024", "2024-09-03T00:00:00Z"),
        ("December 30", "2023-12-30T00:00:00Z"),
        ("1969-07-20T20:17:00Z", "1969-07-20T20:17:00Z"),
    ],
)
def test_other_dates(text, expected):
    assert parse_date(text, UTC, NOW) == expected


@pytest.mark.parametrize(
    "text",
    [
        *(
            "01/02/2024",
            "24-03-05",
            "2024-13-45",
            "30 February 2024",
            "soon",
            "14:30",
            "March 2024",
            "5 jui 2024",
            "1.2.3",
        ),
        *("0001-01-01T00:00:00Z", "0000-00-00 00:00:00", "Thu, 01 Jan 1970 00:00:00 +0000", "0", "3 hours"),
        *("192.168.10.20", "5 min read", "Today's weather", ""),
    ],
)
def test_what_is_no_date_or_could_be_two_is_unknown(text):
    assert parse_date(text, SHANGHAI, NOW) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(
            (each, "2024-03-05T23:00:00Z")
            for each in ("3小时前", "三小時前", "3 hours ago", "3h ago", "3時間前")
        ),
        *((each, "2024-03-05T23:00:00Z") for each in ("vor 3 Stunden", "il y a 3 heures", "3 часа назад")),
        *(
            (each, "2024-03-05T00:00:00Z")
            for each in ("昨天 08:00", "Yesterday at 8:00 AM", "gestern, 08:00")
        ),
        ("半小时前", "2024-03-06T01:30:00Z"),
        ("5 min read · an hour ago", "2024-03-06T01:00:00Z"),
        ("1 day, 2 hours ago", "2024-03-05T00:00:00Z"),
        ("2个月前", "2024-01-06T02:00:00Z"),
        ("前天", "2024-03-04T00:00:00Z"),
        ("刚刚", "2024-03-06T02:00:00Z"),
    ],
)
def test_a_relative_time_is_read_against_the_fetch_and_marked(text, expected):
    found = parse_date(text, SHANGHAI, NOW)
    assert found == expected and isinstance(found, RelativeTime)
    assert parse_date(text, SHANGHAI) is None


@given(st.integers(10**8, 10**10), st.integers(-48, 56))
def test_standard_forms_come_back_exactly(seconds, quarters):
    moment = datetime.fromtimestamp(seconds, UTC)
    local = moment.astimezone(timezone(timedelta(minutes=15 * quarters)))
    for written in (format_datetime(local), local.isoformat(), str(local)):
        assert parse_date(written, SHANGHAI) == moment.strftime("%Y-%m-%dT%H:%M:%SZ")


PIECES = st.sampled_from(
    [
        *(
            "2024",
            "9999",
            "0",
            "31",
            "12",
            "99",
            "-",
            "/",
            ".",
            ":",
            " ",
            "T",
            "+",
            "Z",
            "pm",
            "feb",
            "年",
            "月",
        ),
        *("日", "十", "前", "years ago", "昨天", "٣", "²", "a/b", "etc/..", "2024-02-29 ", "23:59", "est"),
    ]
)


@settings(max_examples=600)
@given(st.lists(PIECES | st.text(max_size=2), max_size=12).map("".join))
def test_any_text_gives_a_documents_time_or_none(text):
    found = parse_date(text, SHANGHAI, NOW)
    assert found is None or datetime.fromisoformat(found).strftime("%Y-%m-%dT%H:%M:%SZ") == found
