"""Error pages that only their wording gives away, and real pages that sound like them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from mole.errors import PageError
from mole.rows import Row, pack_row
from mole.settings import Settings
from mole_processor.error_pages.similarity import are_similar_titles, share_phrases
from mole_processor.extraction import extract
from mole_processor.workers.protocol import Limits
from tests.support.reading import job_and_body


def read(title, text, kind=None, /, **row):
    job, body = job_and_body(f"<title>{title}</title><main><h1>{title}</h1><p>{text}</p></main>", kind)
    job = structs.replace(job, row=pack_row(Row(row, from_feed=True)) if row else None)
    return extract(job, body, Limits.of(Settings()))


ERRORS = [
    ("Oops! That page can't be found", "Perhaps a search will help.", "soft 404"),
    ("Valley Times", "The page you requested could not be found.", "soft 404"),
    ("Jobs", "This job has expired.", "soft 404"),
    ("Fehler 404", "Die gewünschte Seite wurde leider nicht gefunden.", "soft 404"),
    ("提示", "您访问的页面不存在或已被删除。", "soft 404"),
    ("Valley Times", "Error establishing a database connection", "error of the server"),
    ("Shop", "SQLSTATE[HY000] [1040] Too many connections", "error of the server"),
    ("Valley Times", "Our website is currently undergoing scheduled maintenance.", "maintenance"),
    ("Site en maintenance", "Merci de revenir plus tard.", "maintenance"),
    ("Avant de continuer", "Nous et nos partenaires utilisons des cookies. Acceptez-vous ?", "consent"),
]
READERS = [None, {"fields": {"title": "h1", "text": "main"}}, {"fields": {"title": "h1", "price": ".price"}}]


@pytest.mark.parametrize("kind", READERS, ids=["article", "text", "product"])
@pytest.mark.parametrize(("title", "text", "reason"), ERRORS)
def test_it_is_a_failed_fetch_that_is_tried_again(title, text, reason, kind):
    with pytest.raises(PageError, match=reason) as caught:
        read(title, text, kind)
    assert caught.value.retry


@pytest.mark.parametrize(("title", "text", "reason"), ERRORS[:-1])
def test_a_list_that_gives_one_has_failed_and_is_not_just_empty(title, text, reason):
    with pytest.raises(PageError, match=reason):
        read(title, text, {"each": "li", "fields": {"title": "a"}})


def test_a_headline_does_not_save_a_page_that_only_says_it_is_gone():
    with pytest.raises(PageError, match="soft 404"):
        read("Weir to be rebuilt", "This story is no longer available.", title="Weir to be rebuilt")


@pytest.mark.parametrize(
    ("title", "text", "row"),
    [
        (
            "Scheduled maintenance",
            "The site is down for maintenance on Friday.",
            {"title": "Scheduled maintenance"},
        ),
        (
            "Incident 7",
            "Users saw an internal server error.",
            {"summary": "Users saw an internal server error."},
        ),
        ("Pool closed", "The pool is closed for maintenance until May.", {}),
        ("Why 404s matter", "Readers leave when told that this page does not exist. " * 9, {}),
        ("Ginger cookies", "We agree that our partners bake the best cookies.", {"title": "Ginger cookies"}),
        ("Gone", "A poem about the tide, which has gone out.", {"title": "Gone"}),
    ],
)
def test_an_item_that_is_about_such_things_is_kept(title, text, row):
    assert read(title, text, **row).document.text == text.strip()


def test_a_call_for_scripts_is_no_text():
    page = read("Clip", "You need to enable JavaScript to run this app.", summary="A ramp.")
    assert page.document.text == "A ramp."


def test_texts_are_compared_in_scripts_with_no_spaces():
    assert share_phrases("港口大桥今天重新开放", "市政府表示，港口大桥今天重新开放，车辆可以通行。")
    assert not share_phrases("港口大桥今天重新开放", "系统正在升级，请稍后再试。")
    assert are_similar_titles("港口大桥重新开放", "港口大桥重新开放_河湾网")


@given(st.text(), st.text())
def test_a_text_is_like_itself_and_sharing_is_mutual(one, other):
    assert share_phrases(one, one) and are_similar_titles(one, one)
    assert share_phrases(one, other) == share_phrases(other, one)


def test_wording_that_nearly_matches_again_and_again_takes_no_backtracking():
    text = "the page you" + "r" * 900
    assert read("error " * 33 + "x", text).document.text == text


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Page not found", "Our use of your data is set out at length. " * 99),
        ("", "Fatal error: Uncaught Error " * 150),
    ],
    ids=["a dialog is taken for its text", "a stack trace"],
)
def test_an_error_page_may_be_long(title, text):
    with pytest.raises(PageError, match="the page only"):
        read(title, text, title="Weir to be rebuilt")


def test_a_post_about_an_outage_may_quote_the_error():
    text = "For an hour, readers saw an internal server error."
    assert read("Outage on Monday", text, title="Outage on Monday").document.text == text
