"""The files that are XML in a zip archive: DOCX, XLSX, PPTX and OpenDocument."""

import zlib
from io import BytesIO
from zipfile import BadZipFile, ZipFile

from lxml import etree

from mole.units import format_size
from mole_processor.content.xml_and_json import Element, local_name
from mole_processor.files.formats import DAMAGED, ENCRYPTED, FileText, NoText
from mole_processor.files.office import OfficeFormat, office_text
from mole_processor.files.open_document import open_document_text

_FOLDERS: dict[str, OfficeFormat] = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}
_PARSER = etree.XMLParser(resolve_entities=False)
_CHUNK = 2**20
_MOST_HEADER_LINES = 60


def read_zipped(content: bytes, max_body: int) -> FileText:
    try:
        with ZipFile(BytesIO(content)) as archive:
            _check_members(archive, max_body)
            return _read(archive, content)
    except (BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError, etree.XMLSyntaxError):
        raise NoText(DAMAGED) from None


def _check_members(archive: ZipFile, max_body: int) -> None:
    members = archive.infolist()
    if any(member.flag_bits & 1 for member in members):
        raise NoText(ENCRYPTED)
    if sum(member.file_size for member in members) > max_body:
        raise NoText(f"it is larger than {format_size(max_body)} when unzipped (MOLE_MAX_BODY)")
    # A member may be larger than it says. Python stops at the stated size, and then its checksum fails.
    for member in members:
        with archive.open(member) as file:
            while file.read(_CHUNK):
                pass


def _read(archive: ZipFile, content: bytes) -> FileText:
    names = set(archive.namelist())
    if "content.xml" in names:
        if "META-INF/manifest.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise NoText(ENCRYPTED)
        root = _parse(archive, "content.xml")
        text, is_a_sheet = open_document_text(root), root.find("{*}body/{*}spreadsheet") is not None
    elif "encrypted-package" in names:
        raise NoText(ENCRYPTED)
    elif folders := sorted(_FOLDERS.keys() & {name.partition("/")[0] for name in names}):
        text, is_a_sheet = office_text(content, _FOLDERS[folders[0]]), folders[0] == "xl"
    else:
        raise NoText("it is a zip archive of a sort that Mole does not read")
    stated = {
        local_name(element): element.text or ""
        for name in sorted(names & {"meta.xml", "docProps/core.xml"})
        for element in _parse(archive, name).iter(etree.Element)
    }
    return FileText(
        text,
        "" if is_a_sheet else _first_line_of_the_body(text, archive),
        stated.get("title", ""),
        stated.get("initial-creator") or stated.get("creator", ""),
        stated.get("creation-date") or stated.get("created", ""),
    )


def _first_line_of_the_body(text: str, archive: ZipFile) -> str:
    """A Word file's text starts with its page headers, which are often a letterhead."""
    in_headers = "".join(
        word.text or ""
        for name in archive.namelist()
        if name.startswith("word/header")
        for word in _parse(archive, name).iter("{*}t")
    )
    letters, lines = "".join(in_headers.split()), text.split("\n", _MOST_HEADER_LINES)[:_MOST_HEADER_LINES]
    for line in filter(None, lines):
        if (bare := "".join(line.split())) not in letters:
            return line
        letters = letters.replace(bare, "", 1)  # a header may repeat the heading
    return lines[0]


def _parse(archive: ZipFile, name: str) -> Element:
    return etree.fromstring(archive.read(name), _PARSER)
