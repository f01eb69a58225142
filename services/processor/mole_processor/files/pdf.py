"""A PDF's lines and properties, through PDFium. It gives the lines in the order in which they were drawn."""

import math
import re
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double

from pypdfium2 import PdfDocument, PdfiumError, PdfTextPage, raw

from mole.text import one_line
from mole_processor.files.formats import FileText, NoText, pdf_start
from mole_processor.files.line_ends import BROKEN_WORD, with_whole_words
from mole_processor.files.paragraphs import Line, heading_of, text_of
from mole_processor.files.right_to_left import RIGHT_TO_LEFT, Glyph, in_reading_order

_LINE = re.compile(rf"[^\s{BROKEN_WORD}](?:[^\r\n{BROKEN_WORD}]*[^\s{BROKEN_WORD}])?{BROKEN_WORD}?")
# Ligatures, Arabic letters in their joined shapes, and radicals in place of Chinese characters.
_GLYPH_FORMS = re.compile("[\u2e80-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]+")
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")  # glyphs whose font names no letter
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?(?:(Z)|([+-]\d\d)'?(\d\d)?)?)?")
_LOCKED = raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY


def read_pdf(content: bytes, max_text: int) -> FileText:
    """It reads no further pages once it has more than `max_text` bytes."""
    try:
        document = PdfDocument(content[pdf_start(content) :])
    except PdfiumError as error:
        is_locked = error.err_code in _LOCKED
        raise NoText(
            "it is a PDF that is encrypted, and needs a password"
            if is_locked
            else "it is a PDF that is damaged or cut short"
        ) from None
    with closing(document):
        pages, size, lacks = [], 0, "it is a PDF with no text, such as a scan"
        for number in range(len(document)):
            try:
                with closing(document[number]) as page:
                    lines = list(_lines(page.get_textpage(), number + 1))
            except PdfiumError:
                lacks = "it is a PDF that is damaged or cut short"
                continue
            pages += [lines] if lines else []
            # Less what joining the lines may take away.
            if (size := size + sum(len(line.text.encode()) - 3 for line in lines)) > max_text:
                break
        if not pages:
            raise NoText(lacks)
        title, author, created = (_property(document, name) for name in ("Title", "Author", "CreationDate"))
    text, heading = with_whole_words(text_of(pages)), with_whole_words(heading_of(pages[0]))
    return FileText(text, heading, title, author, _iso_date(created))


def _lines(page: PdfTextPage, number: int) -> Iterator[Line]:
    """Without the page's number, which would stand within a sentence that goes on overleaf."""
    text = page.get_text_range(errors="replace")
    # PDFium counts in UTF-16.
    is_wide = len(text.encode("utf-16-le")) > 2 * len(text)
    found = list(_LINE.finditer(text))
    for line in found:
        words, is_at_an_edge = _letters(line[0]), line in (found[0], found[-1])
        if not words.strip(BROKEN_WORD) or (is_at_an_edge and words.strip("-–— ") == str(number)):
            continue
        ends = (line.start(), line.end() - 1)
        first, last = (
            raw.FPDFText_GetCharIndexFromTextIndex(
                page, len(text[:place].encode("utf-16-le")) // 2 if is_wide else place
            )
            for place in ends
        )
        yield _placed(page, words, max(first, 0), max(first, last, 0))


def _letters(text: str) -> str:
    if not text.isascii():
        text = _GLYPH_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)
    return one_line(_UNMAPPED.sub("", text))


def _placed(page: PdfTextPage, text: str, first: int, last: int) -> Line:
    """Along its own direction, since a page may be turned."""
    middle, matrix = (first + last) // 2, raw.FS_MATRIX()
    while middle > first and raw.FPDFText_IsGenerated(page, middle):  # a space that PDFium has added
        middle -= 1
    raw.FPDFText_GetMatrix(page, middle, matrix)
    size = abs(raw.FPDFText_GetFontSize(page, middle)) * math.hypot(matrix.c, matrix.d) or 1
    angle = math.atan2(matrix.b, matrix.a)
    cos, sin = math.cos(angle), math.sin(angle)

    def origin(index: int) -> tuple[float, float]:
        x, y = c_double(), c_double()
        raw.FPDFText_GetCharOrigin(page, index, x, y)
        return x.value * cos + y.value * sin, y.value * cos - x.value * sin

    baseline = origin(middle)[1]
    if RIGHT_TO_LEFT.search(text) and abs(angle) < 0.1:
        glyphs = list(_glyphs(page, first, last))
        left, right = min(each.left for each in glyphs), max(each.right for each in glyphs)
        text = _letters(in_reading_order(glyphs, size)) or text
        ends = (-right, -left) if RIGHT_TO_LEFT.search(text[:3] + text[-3:]) else (left, right)
        return Line(text, *ends, baseline, size)
    start, end = sorted((origin(first)[0], origin(last)[0]))
    return Line(text, start, end + size / 2, baseline, size)


def _glyphs(page: PdfTextPage, first: int, last: int) -> Iterator[Glyph]:
    for index in range(first, last + 1):
        left, _, right, _ = page.get_charbox(index, loose=True)
        yield Glyph(chr(min(raw.FPDFText_GetUnicode(page, index), sys.maxunicode)), left, right)


def _property(document: PdfDocument, name: str) -> str:
    try:
        return str(document.get_metadata_value(name))
    except UnicodeDecodeError:
        return ""


def _iso_date(written: str) -> str:
    if not (found := _DATE.match(written)):
        return ""
    year, month, day, hour, minute, second, utc, zone_hours, zone_minutes = found.groups()
    zone = f"{zone_hours}:{zone_minutes or '00'}" if zone_hours else utc or ""
    return f"{year}-{month}-{day}" + (f"T{hour}:{minute}:{second or '00'}{zone}" if hour else "")
