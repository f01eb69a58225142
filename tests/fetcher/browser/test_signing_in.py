"""A source's session: opening it, sharing it, and losing it."""

import pytest

from mole.messages import Returned
from tests.support.browsing import Browser, order_for, source_of, text_of
from tests.support.fetching import PLACEHOLDER, SECRET
from tests.support.origin import redirect
from tests.support.scripted import page, serve_login, sign_in


@pytest.fixture
def members(origin):
    sessions = serve_login(
        origin, SECRET, {"/home": f"<p>Your password is {SECRET}", "/story": "<p>Members' story"}
    )
    pages = {"list": {"actions": [*sign_in(PLACEHOLDER), {"wait": "p"}]}, "story": {}}
    return source_of(origin.url + "/home", pages=pages), sessions


def test_every_poll_signs_in_afresh_and_other_pages_share_its_session(browser, origin, members):
    source, sessions = members
    for _ in range(2):
        assert f"Your password is {PLACEHOLDER}" in text_of(browser.fetch(order_for(source)))
    assert "Members' story" in text_of(browser.fetch(order_for(source, origin.url + "/story", "story")))
    assert "Members' story" in text_of(browser.fetch(order_for(source, origin.url + "/story", page=2)))
    assert len(sessions) == 2


def test_a_fetcher_that_has_not_signed_in_does_so_once_and_hands_its_orders_back(browser, origin, members):
    source, sessions = members
    orders = [order_for(source, origin.url + "/story", "story") for _ in range(3)]
    assert [type(outcome) for outcome in browser.fetch_all(*orders)] == [Returned] * 3
    assert "/story" not in origin.paths() and len(sessions) == 1
    assert "Members' story" in text_of(browser.fetch(orders[0]))


def test_a_session_outlasts_a_browser_that_is_replaced_after_every_page(origin, members):
    source, _ = members
    with Browser(MOLE_BROWSER_PAGES="1") as browser:
        browser.fetch(order_for(source))
        assert "Members' story" in text_of(browser.fetch(order_for(source, origin.url + "/story", "story")))


def test_a_token_in_storage_signs_other_pages_in_too(origin):
    keep = "localStorage.token = sessionStorage.token = this.value.length"
    origin.pages["/"] = page(body=f"<input oninput='{keep}'>")
    origin.pages["/story"] = page("document.write(`[${localStorage.token} ${sessionStorage.token}]`)")
    pages = {"list": {"actions": [{"fill": "input", "with": PLACEHOLDER}]}, "story": {}}
    source = source_of(origin.url + "/", pages=pages)
    with Browser(MOLE_BROWSER_PAGES="1") as browser:
        browser.fetch(order_for(source))
        story = browser.fetch(order_for(source, origin.url + "/story", "story"))
    assert f"[{len(SECRET)} {len(SECRET)}]" in text_of(story)


def test_a_wrong_password_fails_the_pages_that_need_it(browser, origin):
    serve_login(origin, "another", {"/home": ""})
    source = source_of(origin.url + "/login", pages={"list": {"actions": sign_in(PLACEHOLDER)}, "story": {}})
    failure = browser.fetch(order_for(source, origin.url + "/home", "story"))
    step = 'step 3 (click: "button") failed: it led to HTTP 401 Unauthorized'
    assert failure.retry and failure.reason == f"signing in at {source.url} failed: {step}"


def test_a_sign_in_that_shows_no_members_page_has_failed_and_is_not_tried_again_at_once(browser, origin):
    origin.pages["/login"] = (
        "<form method=post><input name=user><input name=password type=password><button>Go</button>"
    )
    pages = {"list": {"actions": [*sign_in(PLACEHOLDER), {"wait": "li"}]}, "story": {}}
    source = source_of(origin.url + "/login", pages=pages)
    first, second = (browser.fetch(order_for(source, origin.url + "/story", "story", 15)) for _ in range(2))
    assert 'step 4 (wait: "li") failed' in first.reason and second.reason == first.reason
    assert "still asks for a password" in first.reason
    assert second.retry and second.retry_after > 0 and origin.paths() == ["/login"] * 2


@pytest.mark.parametrize(
    "sent_away",
    [
        redirect("/login?next=/story"),
        page("location = '/login'"),
        page("history.pushState(0, '', '/login?next=1')", "<input name=user>"),
        "<input name=password type=password>",
    ],
    ids=["redirect", "script", "route", "in place"],
)
def test_a_session_that_the_site_has_ended_is_opened_again(browser, origin, members, sent_away):
    source, sessions = members
    browser.fetch(order_for(source))
    story, origin.pages["/story"] = origin.pages["/story"], sent_away
    order = order_for(source, origin.url + "/story", "story")
    assert (failure := browser.fetch(order)).retry and "its sign-in form" in failure.reason
    origin.pages["/story"] = story
    assert isinstance(browser.fetch(order), Returned) and len(sessions) == 2
    assert "Members' story" in text_of(browser.fetch(order))


def test_another_page_of_the_first_kind_uses_the_polls_session(browser, origin, members):
    source, sessions = members
    browser.fetch(order_for(source))
    assert "Members' story" in text_of(browser.fetch(order_for(source, origin.url + "/story")))
    assert len(sessions) == 1
