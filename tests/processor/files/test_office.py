"""Office, OpenDocument and plain text files."""

import struct
from io import BytesIO
from zipfile import ZipFile

import pytest
from office_oxide import PptxWriter, XlsxWriter

from mole.errors import PageError
from mole_processor.files.properties import choose_title
from tests.support.files import docx, open_document, zipped
from tests.support.reading import documents

OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504)


def test_a_word_file():
    cells = "".join(f"<w:tc><w:p><w:r><w:t>{each}</w:t></w:r></w:p></w:tc>" for each in ("Steel", "40"))
    table = f"<w:tbl><w:tr>{cells}</w:tr><w:tr>{cells}</w:tr></w:tbl>"
    [document] = documents(
        docx("Tender 12", "Bids close in May.", body=table, created="2024-03-05T08:00:00Z")
    )
    assert document.text == "Tender 12\n\nBids close in May.\n\nSteel\t40\nSteel\t40"
    assert (document.title, document.published_at) == ("Tender 12", "2024-03-05T08:00:00Z")
    assert documents(docx("Tender 12", title="Steel for the bridge"))[0].title == "Steel for the bridge"


def test_a_workbook():
    sheet = (writer := XlsxWriter()).add_sheet("Bids")
    for place, value in enumerate(("Firm", "Price", "Acme", 1200)):
        writer.set_cell(sheet, *divmod(place, 2), value)
    assert documents(writer.to_bytes())[0].text == "Bids\n\nFirm\tPrice\nAcme\t1200"


def edited(content, changes):
    """Each change is a function of a member's text."""
    with ZipFile(BytesIO(content)) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    return zipped(members | {name: change(members.get(name)) for name, change in changes.items()})


def test_cells_read_as_a_spreadsheet_shows_them():
    (writer := XlsxWriter()).add_sheet("Ferries")
    styles = (
        '<numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts>'
        '<cellXfs><xf numFmtId="0"/><xf numFmtId="20"/><xf numFmtId="164"/></cellXfs>'
    )
    cells = '<c t="inlineStr" r="A{0}"><is><t>North\npier</t></is></c><c r="B{0}" s="1"><v>0.375</v></c>'
    cells += '<c r="C{0}" s="2"><v>1067</v></c><c r="D{0}"><v>0.375</v></c>'
    rows = "".join(f'<row r="{n}">{cells.format(n)}</row>' for n in (1, 2))
    space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    changes = {
        "xl/styles.xml": lambda _: f"<styleSheet {space}>{styles}</styleSheet>",
        "xl/worksheets/sheet1.xml": lambda _: f"<worksheet {space}><sheetData>{rows}</sheetData></worksheet>",
    }
    [document] = documents(edited(writer.to_bytes(), changes))
    assert document.text == "Ferries\n" + "\nNorth pier\t09:00\t01067\t0.375" * 2


@pytest.mark.parametrize("header", ["Town Hall, Corn Street", "Tender 12"])
def test_a_page_header_is_not_the_title(header):
    schemas = "http://schemas.openxmlformats.org"
    relationships = f"{schemas}/officeDocument/2006/relationships"
    section = f'<w:sectPr><w:headerReference xmlns:r="{relationships}" w:type="default" r:id="h"/></w:sectPr>'
    changes = {
        "word/header1.xml": lambda _: (
            f'<w:hdr xmlns:w="{schemas}/wordprocessingml/2006/main">'
            f"<w:p><w:r><w:t>{header}</w:t></w:r></w:p></w:hdr>"
        ),
        "word/_rels/document.xml.rels": lambda _: (
            f'<Relationships xmlns="{schemas}/package/2006/relationships">'
            f'<Relationship Id="h" Type="{relationships}/header" Target="header1.xml"/></Relationships>'
        ),
    }
    [document] = documents(edited(docx("Tender 12", "Bids close in May.", body=section), changes))
    assert document.text.startswith(f"{header}\n\nTender 12") and document.title == "Tender 12"


def test_slides():
    writer = PptxWriter()
    for title in "Budget", "Outlook":
        writer.set_slide_title(slide := writer.add_slide(), title)
        writer.add_slide_text(slide, "It rises.")
    assert documents(writer.to_bytes())[0].text == "Budget\n\nIt rises.\n\nOutlook\n\nIt rises."


@pytest.mark.parametrize(
    ("sort", "body", "text"),
    [
        (
            "text",
            "<text:tracked-changes><text:p>Deleted</text:p></text:tracked-changes><text:h>Ruling</text:h>"
            "<text:p>The<text:s/>ap<text:span>peal</text:span><text:note><text:note-citation>1"
            "</text:note-citation><text:note-body><text:p>Of May.</text:p></text:note-body></text:note>"
            " fails.</text:p>",
            "Ruling\n\nThe appeal fails.\n\nOf May.",
        ),
        (
            "spreadsheet",
            "<table:table><table:table-row><table:table-cell table:number-columns-repeated='2'><text:p>7"
            "</text:p></table:table-cell><table:table-cell table:number-columns-repeated='999999999'/>"
            "</table:table-row></table:table>",
            "7\t7",
        ),
        ("presentation", "<draw:page><draw:frame><text:p>Budget</text:p></draw:frame></draw:page>", "Budget"),
    ],
    ids=["text", "sheet", "slides"],
)
def test_open_document(sort, body, text):
    assert documents(open_document(sort, body))[0].text == text


@pytest.mark.parametrize("content_type", ["text/plain", "application/octet-stream", "text/html", ""])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_plain_text_has_its_sentences_joined_and_its_other_lines_kept(content_type, line_end):
    text = "Notice\r\n\r\nThe ferry will not sail on Monday because of main-\r\n"
    text += "tenance, and a bus will take its place for\r\nthe day.\r\n\r\na < b\r\nc,d"
    [document] = documents(text.replace("\r\n", line_end), content_type=content_type)
    sentence = (
        "The ferry will not sail on Monday because of maintenance, and a bus will take its place for the day."
    )
    assert (document.title, document.text) == ("Notice", f"Notice\n\n{sentence}\n\na < b\nc,d")


@pytest.mark.parametrize(
    "address", ["files/Annual_report%202024.PDF?v=2", "get?name=Annual%20report%202024.xlsx"]
)
def test_the_last_resort_for_a_title_is_the_files_name(address):
    assert choose_title("Book1", "", f"https://example.com/{address}") == "Annual report 2024"


def with_sizes(content, size):
    """Its directory understates the size of each member."""
    head, *entries = content.split(b"PK\x01\x02")
    return b"PK\x01\x02".join([head, *(each[:20] + struct.pack("<I", size) + each[24:] for each in entries)])


BAD_FILES = {
    "bomb": (lambda: zipped({"word/document.xml": bytes(51 * 2**20)}), r"when unzipped \(MOLE_MAX_BODY\)"),
    "understated": (lambda: with_sizes(docx("word " * 10**5), 100), "damaged"),
    "cut short": (lambda: docx("Tender")[:-60], "damaged"),
    "broken XML": (lambda: open_document("text", "<text:p>"), "damaged"),
    "empty": (docx, "with no text"),
    "encrypted": (lambda: OLE + "EncryptedPackage\0".encode("utf-16-le"), "encrypted"),
    "locked": (
        lambda: open_document("text", "", **{"META-INF/manifest.xml": "<encryption-data/>"}),
        "encrypted",
    ),
    "old and damaged": (lambda: OLE + "WordDocument\0".encode("utf-16-le"), "damaged"),
    "RTF": (lambda: rb"{\rtf1 Tender}", "RTF"),
    "archive": (lambda: zipped({"a.png": "x"}), "not text"),
}


@pytest.mark.parametrize(("make", "reason"), BAD_FILES.values(), ids=BAD_FILES)
def test_it_says_why_it_has_no_text(make, reason):
    with pytest.raises(PageError, match=reason):
        documents(make())
