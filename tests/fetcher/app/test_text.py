"""Text reaches `adb shell` as text, and crawled text chooses nothing."""

import asyncio

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mole.errors import PageError, Refused
from mole.spec.model import unpack_source
from mole_fetcher.app.adb import Device
from mole_fetcher.app.steps import plan, typing_script
from mole_fetcher.secrets import Secrets
from tests.fetcher.app.phones import LAUNCH, app_order
from tests.support.fetching import ENVIRONMENT, PLACEHOLDER

TRAPS = st.sampled_from([*"'\"`\\;&|<>(){}*?#~! %s-", "%s", "$HOME", "$(am x)", "`am x`", "; am x"])
ASCII = st.lists(TRAPS | st.characters(min_codepoint=32, max_codepoint=126), min_size=1, max_size=12).map(
    "".join
)


@settings(max_examples=25)
@example("100%sure, 5% s %%s '$(am x)'")
@given(ASCII)
def test_what_is_typed_is_the_text_itself(android, text):
    android.state("typed").write_text("")
    asyncio.run(Device("phone").script(typing_script(text)))
    assert android.state("typed").read_text() == text and android.calls("am") == []


@settings(max_examples=15)
@example(["a\n}\nam x", "", "新闻"])
@given(
    st.lists(ASCII | st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")), max_size=8)
)
def test_each_word_reaches_the_devices_program_as_it_is(android, words):
    asyncio.run(Device("phone").run("dumpsys", *words))
    assert android.calls("dumpsys")[-1] == words and android.calls("am") == []


def texts(crawled, *actions):
    pages = {
        "list": {"each": "items", "fields": {"url": "link", "word": "word"}, "detail": "item"},
        "item": {"fetch": "app", "capture": "/item", "actions": list(actions), "fields": {"title": "title"}},
    }
    order = app_order({"name": "s", "url": "https://example.com/", "pages": pages}, "item", {"word": crawled})
    source = unpack_source(order.job.rules)
    return [step.text for step in plan(order, source, Secrets(source, ENVIRONMENT))]


@pytest.mark.parametrize(
    ("template", "crawled", "link"),
    [
        ("news://find?q=${word}", "新 &a=b#", "news://find?q=%E6%96%B0%20%26a%3Db%23"),
        ("news://${word}", "admin/reset", "news://admin%2Freset"),
        ("https://example.com${word}", "@other.example/", "https://example.com/@other.example/"),
        ("${word}", "https://example.org/a b", "https://example.org/a%20b"),
        ("news://in?key=" + PLACEHOLDER + "&${word}", "1", "news://in?key=s3cr3t%2Fvalue%2B1&1"),
    ],
)
def test_crawled_text_is_encoded_for_its_place_in_a_link(template, crawled, link):
    assert texts(crawled, {"open": template}) == [link]


@pytest.mark.parametrize("crawled", ["tel:123", "intent:#Intent;end", "file:///sdcard/x", "content://sms"])
def test_crawled_text_cannot_choose_a_scheme(crawled):
    with pytest.raises(PageError, match=r"step 1 \(open.* makes no http or https link"):
        texts(crawled, {"open": "${word}"})


def test_crawled_text_cannot_ask_for_a_secret():
    actions = {"open": "${word}?key=" + PLACEHOLDER}, {"fill": "q", "with": "${word}"}
    link, typed = texts(f"https://example.com/{PLACEHOLDER}", *actions)
    assert link.count("s3cr3t") == 1 and typed.endswith(PLACEHOLDER)


def test_a_secret_is_neither_sent_to_nor_typed_into_another_site():
    log_in = {"fill": "password", "with": PLACEHOLDER}
    for actions in [{"open": "${word}?key=" + PLACEHOLDER}], [{"open": "${word}"}, log_in]:
        assert "s3cr3t" in texts("https://example.com/in", *actions)[-1]
        with pytest.raises(Refused, match=r"https://example\.org may not get"):
            texts("https://example.org/in", *actions)
    assert "s3cr3t" in texts("https://example.org/in", {"open": "${word}"}, LAUNCH, log_in)[-1]


def test_a_line_break_is_typed_as_a_space_and_what_cannot_be_typed_is_refused():
    assert texts("a\r\nb", {"fill": "q", "with": "${word}"}) == ["a b"]
    with pytest.raises(PageError, match=r'step 1 \(fill: "q"\) cannot type its text: adb types only ASCII'):
        texts("café", {"fill": "q", "with": "${word}"})
