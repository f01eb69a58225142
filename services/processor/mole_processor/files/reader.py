"""A file to the fields of its document. No I/O."""

from mole.documents import Fields
from mole_processor.content.content import Content
from mole_processor.files.formats import FileText, NoText
from mole_processor.files.properties import believable_author, choose_title
from mole_processor.rules.rule_run import RuleRun


def read_file(page: Content, run: RuleRun) -> Fields:
    """Raises NoText."""
    found = _read(page, run)
    if not found.text:
        raise NoText("it is an Office file with no text")
    fields = {
        "title": choose_title(found.title, found.heading, page.url),
        "text": found.text,
        "author": believable_author(found.author),
        "published_at": page.context.date(found.created) if found.created[:4] > "1980" else None,
    }
    # The fetcher cannot see into a compressed file.
    mask = run.source.masker.mask
    return {name: mask(value.encode())[0].decode() for name, value in fields.items() if value}


def _read(page: Content, run: RuleRun) -> FileText:
    if page.file_format == "pdf":
        from mole_processor.files.pdf import read_pdf

        return read_pdf(page.content, run.limits.max_text)
    if page.file_format == "zip":
        from mole_processor.files.zipped import read_zipped

        return read_zipped(page.content, run.limits.max_body)
    if page.file_format == "ole":
        from mole_processor.files.office import read_old_office

        return read_old_office(page.content)
    if page.file_format == "rtf":
        raise NoText("it is an RTF file, which Mole does not read")
    raise NoText("it is a file that is damaged, or of a sort that Mole does not read")
