import re

import pytest

from tests.common.secrets.test_url_credentials import request, source_at

HTML, RSS, XML, JSON = "text/html", "application/rss+xml", "application/xml", "application/json"
ROWS = {"each": "items", "fields": {"title": "name"}}


def accept(kind=None, **keys):
    return request(source_at("https://a.test/", **keys), kind=kind).headers["Accept"]


def negotiated(header, offered):
    """As a server chooses: by quality, and then by its own order."""
    quality = {name: float(q or 1) for name, q in re.findall(r"([^\s,;]+)(?:;q=([\d.]+))?", header)}
    return max(offered, key=lambda name: quality.get(name, quality["*/*"]))


@pytest.mark.parametrize("keys", [{}, {"pages": {"list": ROWS}}])
def test_it_names_pages_and_feeds(keys):
    assert all(name in accept(**keys) for name in (HTML, XML, RSS, "application/atom+xml"))


@pytest.mark.parametrize(
    ("keys", "offered", "chosen"),
    [
        ({}, [HTML, RSS], RSS),
        ({}, [HTML, XML], XML),
        ({}, [JSON, HTML], JSON),
        ({}, [HTML, JSON], HTML),
        ({"kind": "auto:article"}, [JSON, XML, HTML], HTML),
        ({"pages": {"list": ROWS}}, [JSON, HTML], JSON),
        ({"pages": {"list": ROWS}}, [HTML, JSON], HTML),
        ({"pages": {"list": ROWS | {"format": "json"}}}, [HTML, JSON], JSON),
    ],
)
def test_a_server_that_negotiates_sends_what_the_kind_reads(keys, offered, chosen):
    assert negotiated(accept(**keys), offered) == chosen


def test_the_sources_own_header_wins():
    assert accept(headers={"accept": "text/csv"}) == "text/csv"
