from contextlib import closing

import pytest

from mole.archive.archive import Archive
from mole.documents import Document
from mole.errors import NotFound
from mole.index import Address, Write
from mole.messages import Body, Part
from mole.settings import Settings
from mole_admin.documents.formats import as_markdown, paragraphs_as_markdown
from mole_admin.documents.versions import kept_bodies, read_version, split_body


def test_a_document_from_before_the_archive_says_why_it_has_no_response(tmp_path):
    document = Document(id="ab" * 16, first_seen="2024-03-05T06:30:00Z")
    with closing(Archive(Settings(home=tmp_path))) as archive:
        archive.adopt([Write(Address(document.id, document.first_seen), 1, document)])
        with pytest.raises(NotFound, match=r"before an upgrade.*keep_pages"):
            kept_bodies(archive, read_version(archive, document))


def test_captured_responses_come_apart_again():
    parts = Part("http://a.test/1", "application/json", 2), Part("http://a.test/2", "text/plain", 3)
    assert list(split_body(Body("http://a.test/1", b"{}two", parts=parts).compressed())) == [
        ("http://a.test/1", "application/json", b"{}"),
        ("http://a.test/2", "text/plain", b"two"),
    ]


def test_crawled_text_stays_text_in_markdown():
    document = Document(id="a", title="<img src=x>", text="# snake_case\n1. ![a](b)\n\n- 3.5")
    assert as_markdown(document, paragraphs_as_markdown(document.text)).startswith("# \\<img src=x>\n")
    assert as_markdown(document, paragraphs_as_markdown(document.text)).endswith(
        "\\# snake_case  \n1\\. !\\[a\\](b)\n\n\\- 3.5"
    )
