from contextlib import suppress

import ada_url
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mole.errors import BadInput
from mole.keys import task_key
from mole.urls import SECRET, canonical, origin_of, parse_source_url, resolve

BASE = "https://example.com/a/b?x=1"


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("../c d", "https://example.com/c%20d"),
        ("//EXAMPLE.org:443", "https://example.org/"),
        (" \n/新闻\t", "https://example.com/%E6%96%B0%E9%97%BB"),
        ("javascript:go()", None),
        ("file:///etc/hostname", None),
        ("http://[bad", None),
        pytest.param("http://" + "long." * 60, None, id="a host longer than DNS allows"),
    ],
)
def test_links_resolve_as_in_a_browser(href, expected):
    assert resolve(href, BASE) == expected


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("/p?b=2&a=1", "/p?a=1&utm_source=x&b=2&fbclid=y#part", True),
        ("/%7euser/%c3%a9", "/~user/%C3%A9?", True),
        ("/p?a=1&a=2", "/p?a=2&a=1", False),
        ("/#/item/1", "/#/item/2", False),
        ("/#!1", "/#!2", False),
        ("/a%2Fb", "/a/b", False),
        ("/p?gclid_like=1", "/p", False),
    ],
)
def test_which_urls_are_the_same_request(one, other, same):
    assert (canonical(resolve(one, BASE)) == canonical(resolve(other, BASE))) is same


@pytest.mark.parametrize(
    "href",
    [
        "?k=${MOLE_SECRET_A}",
        "/${MOLE_SECRET_A}",
        "?k=$%7BMOLE_SECRET_A%7D",
        "?k=${MOLE_\nSECRET_A}",
        "?k=$\t{MOLE_SECRET_A}",
    ],
)
def test_a_crawled_link_cannot_ask_for_a_secret(href):
    assert not SECRET.search(resolve(href, "https://example.com/feed?key=${MOLE_SECRET_A}"))


def test_placeholders_that_mole_itself_wrote_survive():
    base = parse_source_url("https://example.com/${MOLE_SECRET_A}/feed")
    assert resolve("p?k=${MOLE_SECRET_B}", base, ["MOLE_SECRET_B"]) == (
        "https://example.com/${MOLE_SECRET_A}/p?k=${MOLE_SECRET_B}"
    )


@pytest.mark.parametrize(
    "text",
    [
        "example.com",
        "ftp://example.com",
        "http://",
        "http://a b/",
        "http://x:99999/",
        "http://${MOLE_SECRET_A}/",
    ],
)
def test_a_malformed_source_url_is_refused(text):
    with pytest.raises(BadInput):
        parse_source_url(text)


def test_sites_are_host_and_port():
    assert origin_of("http://user:pw@[::1]:81/x") == ("http", "[::1]", 81, "[::1]:81")
    assert origin_of("https://[::1]/") == ("https", "[::1]", 443, "[::1]")
    assert origin_of("http://a/") == ("http", "a", 80, "a")


def test_keys_never_change_because_they_are_stored_as_ids():
    assert (
        task_key("", "auto:article", "https://example.com/?b=1&a=2").hex()
        == "d73523ba35abb378858e494bdaeb3e86"
    )


@given(st.text(st.sampled_from("/?#&=%.:@[]$ab1F é{}\\")) | st.text())
def test_any_link_gives_a_usable_url_or_none(href):
    if url := resolve(href, BASE):
        assert url.startswith(origin_of(url).scheme) and url.isascii()
        assert canonical(url) == canonical(resolve(url, "about:blank"))


@given(st.text(), st.sampled_from(["", "http://", "https://example.com/", "https://example.com/?a=%"]))
def test_canonicalising_any_text_is_stable_or_refuses_it(text, start):
    with suppress(BadInput):
        once = canonical(parse_source_url(start + text))
        assert canonical(once) == once


@settings(max_examples=500, derandomize=True)
@given(
    st.sampled_from([BASE, "http://EXAMPLE.com:80", "https://example.com:8443/a#b"]),
    st.sampled_from(["", "/", "https://example.com", "https://example.com/", "http://example.com/"]),
    st.lists(st.sampled_from([*"/./?#'\\ =&+-_aZ1é", "..", "%2e", ":8443"]), max_size=6).map("".join),
)
def test_a_plain_link_is_resolved_as_the_parser_would(base, start, rest):
    try:
        expected = ada_url.join_url(base, start + rest)
    except ValueError:
        expected = ""
    assert resolve(start + rest, base) == (expected if expected.startswith("http") else None)
