import pytest

from tests.support.fetching import fetch, order
from tests.support.origin import Reply


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Cache-Control": 'Public, Max-Age="600"', "Age": "100"}, 500),
        ({"Cache-Control": "s-maxage=600"}, None),
        ({"Cache-Control": "max-age=600, no-cache"}, 0),
        ({"Cache-Control": 'no-cache="Set-Cookie", max-age=600'}, 600),
        ({"Cache-Control": "max-age=soon"}, None),
        ({}, None),
    ],
)
def test_cache_control(origin, headers, seconds):
    origin.pages["/"] = Reply("text", headers=headers)
    assert fetch(order(f"{origin.url}/")).body.max_age == seconds


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("1.5", 1.5),
        ("Sun, 06 Nov 1994 08:51:00 GMT", 60),
        ("Sun Nov  6 08:52:00 1994", 120),
        ("-5", 0),
        ("later", 0),
    ],
)
def test_retry_after_goes_by_the_servers_own_clock(origin, value, seconds):
    head = f"HTTP/1.1 429 x\r\nDate: Sun, 06 Nov 1994 08:50:00 GMT\r\nRetry-After: {value}\r\n\r\n"
    origin.pages["/"] = Reply(raw=head.encode())
    assert fetch(order(f"{origin.url}/")).retry_after == seconds
