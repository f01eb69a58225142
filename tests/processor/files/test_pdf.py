"""A PDF's text, title and date."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from mole.errors import PageError
from mole.settings import Settings
from mole_processor.workers.protocol import Limits
from tests.support.files import column, pdf
from tests.support.reading import documents

PROSE = "The council met on Monday and agreed that the\nold bridge will close for repairs in May."


def text_of(*pages, **properties):
    return documents(pdf(*pages, **properties))[0].text


def test_lines_are_joined_and_paragraphs_are_kept():
    indented = column("The work is to last for a year, and will cost", x=90, y=736)
    page = [*column(PROSE), *indented, *column("Riverside more than it had planned.\n\nNext item", y=724)]
    assert text_of(page).split("\n\n") == [
        PROSE.replace("\n", " "),
        "The work is to last for a year, and will cost Riverside more than it had planned.",
        "Next item",
    ]


@pytest.mark.parametrize(
    ("lines", "joined"),
    [
        (
            "They discussed the procure-\nment of a new ferry.",
            "They discussed the procurement of a new ferry.",
        ),
        ("The follow-up needs no follow-\nup of its own.", "The follow-up needs no follow-up of its own."),
        ("It was an Anglo-\nSaxon custom.", "It was an Anglo-Saxon custom."),
        ("The ﬁnal oﬃce", "The final office"),
        (
            "市政府今天宣布河湾大桥将于明年春天正式通\n车，居民出行更方便。",
            "市政府今天宣布河湾大桥将于明年春天正式通车，居民出行更方便。",
        ),
        ("Agenda\n1. Ferries\n2. Bridges", "Agenda\n1. Ferries\n2. Bridges"),
        ("Repairs to the bridge 1,200\nRepairs to the tunnel 3,400",) * 2,
    ],
)
def test_line_ends(lines, joined):
    assert text_of(lines) == joined


def test_a_sentence_goes_on_in_the_next_column_and_overleaf():
    left, right = (
        column("The harbour board has\nagreed to deepen the"),
        column("channel before the\nstorms and", x=320),
    )
    assert text_of([*left, *right, (300, 40, 10, "1")], "floods of winter.") == (
        "The harbour board has agreed to deepen the channel before the storms and floods of winter."
    )


@pytest.mark.parametrize(
    ("from_the_left", "read"),
    [
        ("מועצת העיר אישרה"[::-1], "מועצת העיר אישרה"),
        ("جسور"[::-1] + " 2024 " + "قرار عام"[::-1], "قرار عام 2024 جسور"),
        ("The greeting " + "שלום עולם"[::-1] + " is well known", "The greeting שלום עולם is well known"),
    ],
)
def test_right_to_left_text_is_in_the_order_of_reading(from_the_left, read):
    assert text_of(from_the_left) == read


@pytest.mark.parametrize(
    ("stated", "title"),
    [
        ("Minutes of May", "Minutes of May"),
        *((junk, "Bridge repairs") for junk in ("", "Microsoft Word - x.doc", "untitled", r"C:\a\b", "a_1")),
    ],
)
def test_a_junk_title_loses_to_the_heading(stated, title):
    page = [(72, 780, 10, "Town of Riverside"), (72, 750, 18, "Bridge repairs"), *column(PROSE, y=700)]
    assert documents(pdf(page, Title=stated))[0].title == title


def test_its_date_and_author():
    [stated] = documents(pdf(PROSE, CreationDate="D:20240305093000+01'00'", Author="Town of Riverside"))
    assert (stated.published_at, stated.author) == ("2024-03-05T08:30:00Z", "Town of Riverside")
    [junk] = documents(pdf(PROSE, CreationDate="D:19700101000000Z", Author="Windows User"))
    assert (junk.published_at, junk.author) == (None, None)


@pytest.mark.parametrize("before", [b"", b"\xef\xbb\xbf\r\n", b"<br><b>Warning</b>: headers were sent<br>\n"])
@pytest.mark.parametrize("content_type", ["text/html", "text/plain", "application/octet-stream"])
def test_it_is_known_by_its_content(before, content_type):
    assert documents(before + pdf("Ferry times"), content_type=content_type)[0].text == "Ferry times"


def test_a_page_that_quotes_the_first_line_of_a_pdf_is_a_page():
    assert (
        "starts with"
        in documents("<h1>Formats</h1><p>Each such file starts with %PDF-1.7 and so on.")[0].text
    )


def test_an_owners_password_does_not_stop_it():
    assert text_of("Ferry times", password="") == "Ferry times"


@pytest.mark.parametrize(
    ("content", "reason"),
    [(pdf("Ferry", password="key"), "encrypted"), (pdf("", ""), "a scan"), (pdf("Ferry")[:300], "damaged")],
    ids=["encrypted", "scan", "damaged"],
)
def test_it_says_why_it_has_no_text(content, reason):
    with pytest.raises(PageError, match=reason):
        documents(content)


def test_a_thousand_pages_are_read_and_cut_at_the_limit():
    content = pdf(*(f"This is sheet {n}." for n in range(1000)))
    assert documents(content)[0].text.endswith("This is sheet 999.")
    [cut] = documents(content, limits=structs.replace(Limits.of(Settings()), max_text=2000))
    assert (len(cut.text), cut.fields) == (2000, {"truncated": True})


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 600),
            st.integers(0, 40),
            st.integers(0, 20),
            st.text("aB1 -.(שָ市\xad𝒜", max_size=6),
        )
    )
)
def test_lines_in_any_place_give_text_or_a_reason(lines):
    with suppress(PageError):
        text = text_of(lines)
        assert text.replace("\n", "").isprintable()
