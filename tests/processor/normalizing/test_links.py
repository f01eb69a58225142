"""Links are asked for as a browser would ask, and without a visit's session id."""

import json

import pytest

from mole_processor.normalizing.session_ids import without_sessions
from tests.support.reading import documents, read

SITE = "https://example.com"
TOKEN = "5c" * 16
ROWS = {"each": "li", "fields": {"url": "a", "title": "a"}, "detail": "other"}
FOLLOW = {"follow": {"select": "a", "as": "other"}}
TEMPLATE = {"follow": {"select": "a::attr(href)", "template": "${value}", "as": "other"}}


def listing(*links, charset="utf-8"):
    items = "".join(
        f'<li><a href="{link}">The headline of story number {n}</a>' for n, link in enumerate(links)
    )
    return f"<meta charset={charset}><ul>{items}</ul>"


def asked_for(content, kind, **keys):
    return [offer.url.removeprefix(SITE) for offer in read(content, kind, **keys)[1].offers]


@pytest.mark.parametrize("kind", [ROWS, FOLLOW, TEMPLATE])
@pytest.mark.parametrize(
    ("charset", "link", "sent"),
    [
        ("windows-1251", "/мир?q=мир#мир", "/%D0%BC%D0%B8%D1%80?q=%EC%E8%F0#%D0%BC%D0%B8%D1%80"),
        ("shift_jis", "/a?q=表示", "/a?q=%95\\%8E%A6"),
        ("iso-8859-1", "/a?q=&eacute;&euro;", "/a?q=%E9%80"),
        ("iso-8859-1", "/a?q=é&#28207;%C3%A9", "/a?q=%E9%26%2328207%3B%C3%A9"),
        ("utf-16", "/a?q=é", "/a?q=%C3%A9"),
        ("utf-8", "/a?q=é", "/a?q=%C3%A9"),
    ],
)
def test_only_the_query_is_in_the_pages_encoding(kind, charset, link, sent):
    assert asked_for(listing(link, charset=charset).encode(charset), kind) == [sent]


def test_links_in_json_are_utf_8():
    content = json.dumps([{"u": "/a?q=é"}], ensure_ascii=False).encode("latin-1")
    assert asked_for(content, {"follow": {"select": "[].u"}}, encoding="latin-1") == ["/a?q=%C3%A9"]


@pytest.mark.parametrize(
    "kind", [ROWS, FOLLOW, TEMPLATE, ROWS | {"detail": {"as": "other", "template": "${url}"}}]
)
@pytest.mark.parametrize("link", ["/s?n={n}&sid={token}", "/s;jsessionid={token}.a?n={n}"])
def test_rules_drop_a_session_id(kind, link):
    page = listing(*(link.format(n=n, token=TOKEN) for n in (1, 2)))
    assert asked_for(page, kind) == ["/s?n=1", "/s?n=2"]


def test_a_sitemap_drops_a_session_id():
    urls = "".join(f"<url><loc>{SITE}/{n}?PHPSESSID={TOKEN}</loc></url>" for n in (1, 2))
    assert asked_for(f"<urlset>{urls}</urlset>", None) == ["/1", "/2"]


def test_a_session_id_that_a_template_asks_for_stays():
    kind = {"follow": {"select": "b", "template": "/s?jsessionid=${value}", "as": "other"}}
    assert asked_for(f"<b>{TOKEN}</b>", kind) == [f"/s?jsessionid={TOKEN}"]


def test_the_next_page_keeps_its_session_but_is_not_new_for_it():
    def following(link):
        return read(f"{listing('/s')}<a rel=next href='{link}'>", ROWS | {"next": "[rel=next]"})[1].next

    assert following(f"/two;jsessionid={TOKEN}").url == f"{SITE}/two;jsessionid={TOKEN}"
    assert following(f"/dir/page;jsessionid={TOKEN}") is None


def test_a_token_that_names_the_item_stays():
    talks = [f"{SITE}/talk?sessionId={digit * 32}" for digit in "ab"]
    stories = [f"{SITE}/{view}?sid={digit * 24}" for digit in "ab" for view in ("read", "comments")]
    for links in talks, stories, [f"{SITE}/read.php?sid={TOKEN}"]:
        assert without_sessions(links) == links
    assert len(documents(listing(*talks), ROWS)) == 2


def test_a_token_beside_the_items_own_name_goes_from_a_single_link():
    assert without_sessions([f"{SITE}/view.php?t=7&sid={TOKEN}"]) == [f"{SITE}/view.php?t=7"]
    assert without_sessions([f"{SITE}/harbour-news?s={TOKEN}"]) == [f"{SITE}/harbour-news"]
