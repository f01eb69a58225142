"""Which of a page's links are its files, and what they are offered as."""

import pytest
from msgspec import structs

from mole.archive.versions import Change, Reading, apply_change
from mole.errors import PageError
from mole.index import Address
from mole.rows import Row, pack_row, unpack_row
from mole.settings import Settings
from mole.spec.model import AUTO_CRAWL, AUTO_START
from mole_processor.documents.merging import ready_to_write
from mole_processor.extraction import extract
from mole_processor.files.signed_links import signed_anew
from mole_processor.workers.protocol import Limits
from tests.support.pages import article
from tests.support.reading import documents, job_and_body, read

LIMITS = Limits.of(Settings())


def page(within="", after=""):
    return article("ferry").replace("</article>", f"{within}</article>{after}")


@pytest.mark.parametrize(
    ("within", "after", "paths"),
    [
        ("<p>The council has published <a href=/a.pdf#page=2>its report</a> on the matter.", "", ["/a.pdf"]),
        (
            "<ul><li><a href=/a.DOCX>One</a><li><a href=/b.xlsx?v=1>Two</a></ul>",
            "",
            ["/a.DOCX", "/b.xlsx?v=1"],
        ),
        ("", "<div class=downloads><a href=/download?id=7>Plan (PDF, 2 MB)</a></div>", ["/download?id=7"]),
        ("<p><a href=/media/7>Minutes (PDF, 120 KB)</a>", "", ["/media/7"]),
        ("<p><a href=/media/7 type=application/pdf>Minutes</a>", "", ["/media/7"]),
        (
            "<embed src=/a.pdf><iframe src=/b.pdf#zoom=80></iframe><iframe src=/map></iframe>",
            "",
            ["/a.pdf", "/b.pdf"],
        ),
        ("", "<footer><a href=/terms.pdf>Terms</a></footer>", []),
        ("", "<div class=comments><p>See <a href=/mine.pdf>my own paper</a> on this.</div>", []),
        ("<p>It is described on <a href=/wiki/File:Plan.pdf>a page about the file</a>.", "", []),
    ],
)
def test_an_articles_own_files_are_its_enclosures(within, after, paths):
    [document] = documents(page(within, after))
    assert document.enclosures == [f"https://example.com{path}" for path in paths]


@pytest.mark.parametrize(
    ("label", "title"),
    [
        ("Annex 1 (lots 2 and 3)", "Annex 1 (lots 2 and 3)"),
        ("Price schedule [PDF, 1.2 MB]", "Price schedule"),
        ("Price schedule.pdf (20kB)", "Price schedule"),
        ("Download (PDF)", None),
        ("scan_0012.pdf", None),
        ("<img src=icon.png>", None),
    ],
)
def test_a_link_gives_the_title_if_it_names_the_file(label, title):
    _, result = read(page(f"<p><a href=/a.pdf>{label}</a>"), attachments=True)
    [offer] = result.offers
    assert unpack_row(offer.row).fields.get("title") == title


def test_none_is_offered_unless_the_source_asks():
    _, result = read(page("<p><a href=/a.pdf>Annex</a>"))
    assert result.document.enclosures and not result.offers


def test_a_watched_page_does_not_offer_a_file_again_for_a_new_signature():
    def poll(links, stored):
        job, body = job_and_body(page(links), read_as="page", attachments=True)
        job = structs.replace(job, kind=AUTO_START, sources=("s",))
        return ready_to_write(job, extract(job, body, LIMITS), stored, 0)

    first = poll("<a href=/a.pdf?sig=1>Annex</a>", None)
    second = poll("<a href=/a.pdf?sig=2>Annex</a><p><a href=/b.pdf?sig=2>Map</a>", first.document)
    assert [[offer.url for offer in each.offers] for each in (first, second)] == [
        ["https://example.com/a.pdf?sig=1"],
        ["https://example.com/b.pdf?sig=2"],
    ]


@pytest.mark.parametrize(("content_type", "says_why"), [("application/pdf", True), ("audio/mpeg", False)])
def test_bytes_that_were_meant_to_be_a_document_say_why_they_have_no_text(content_type, says_why):
    job, body = job_and_body(bytes(range(256)), content_type=content_type)
    document = extract(structs.replace(job, row=pack_row(Row({"title": "Minutes"}))), body, LIMITS).document
    assert document.title == "Minutes" and ("damaged" in document.fields.get("no_text", "")) == says_why


def test_a_crawl_takes_a_download_link_only_to_a_file_that_it_reads():
    job, body = job_and_body(page("<a download href=/a.pdf>One</a><a download href=/all>Two</a>"), crawl={})
    offers = extract(structs.replace(job, kind=AUTO_CRAWL), body, LIMITS).offers
    assert [offer.url for offer in offers] == ["https://example.com/", "https://example.com/a.pdf"]


@pytest.mark.parametrize(
    ("old", "new", "is_the_same"),
    [
        ("a.pdf?Expires=1700000000&sig=x", "a.pdf?Expires=1700000600&sig=y", True),
        ("a.pdf;jsessionid=A1", "a.pdf;jsessionid=B2", True),
        ("get?id=7&token=8f3a9c21", "get?id=7&token=77be01ff", True),
        ("get?id=7&session_id=8f3a9c21", "get?id=7&session_id=77be01ff", True),
        ("get?file=7&r=4821", "get?file=7&r=977", True),
        ("get?id=7", "get?id=8", False),
        ("get?fileId=8f3a9c21", "get?fileId=77be01ff", False),
        ("get.aspx?name=a.pdf", "get.aspx?name=b.pdf", False),
    ],
)
def test_a_signature_is_told_from_what_names_the_file(old, new, is_the_same):
    old, new = (f"https://example.com/{each}" for each in (old, new))
    assert signed_anew([new], [old]) == ({new: old} if is_the_same else {})
    assert not signed_anew([old, new], [old])


@pytest.mark.parametrize(("earlier", "version"), [(None, 1), (Reading(1), 2)])
def test_a_link_to_a_file_is_a_change_unless_the_first_release_stored_the_page(earlier, version):
    [document] = documents(page("<p><a href=/a.pdf>Annex</a>"))
    address, now = Address(document.id, document.first_seen), "2024-01-01T00:00:00Z"
    first = apply_change(None, Change(address, 1, structs.replace(document, enclosures=[]), earlier), now)
    again = apply_change(first.record, Change(address, 2, document, Reading(2)), now).document
    assert (again.version, again.enclosures) == (version, document.enclosures)


@pytest.mark.parametrize(
    ("name", "content_type"), [("a.txt", "text/plain"), ("get", "application/octet-stream")]
)
def test_a_brief_text_file_need_not_repeat_its_row(name, content_type):
    def fetch(name, content_type):
        job, body = job_and_body(text, content_type=content_type)
        url, row = f"https://example.com/{name}", pack_row(Row({"title": "Bridge repair notice"}))
        return extract(structs.replace(job, url=url, row=row), structs.replace(body, url=url), LIMITS)

    text = "Bids must reach the town hall by the end of March."
    assert fetch(name, content_type).document.text == text
    with pytest.raises(PageError, match="nothing in common"):
        fetch("a.pdf", "text/plain")
