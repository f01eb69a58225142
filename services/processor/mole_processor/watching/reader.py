"""A watched page to its document. No I/O."""

from mole.documents import Fields
from mole.errors import PageError
from mole.messages import Body
from mole.requests.page_request import poll_key
from mole.rows import CUT_MARK, cut_long_text
from mole.units import format_time
from mole.url_variants import bare_host, bare_path, has_fallen_to_the_front_page
from mole_processor.article import read_main_text
from mole_processor.article.layout import size_of
from mole_processor.content.content import Content
from mole_processor.documents.merging import build_document
from mole_processor.error_pages import wording
from mole_processor.error_pages.challenge_and_login import (
    LOGIN_WALL,
    block_page_by_title,
    refuse_block_page,
    title_parts,
)
from mole_processor.files.reader import read_file
from mole_processor.rules.rule_run import RuleRun, script_hint
from mole_processor.watching.comparison import ELSEWHERE
from mole_processor.watching.page_text import PageText, is_html, text_of_data, text_of_html
from mole_processor.workers.protocol import ErrorPage, Extracted, PageSignature

_ONE_NOTICE, _BRIEF, _SHORT = 200, 350, 1000  # in letters
_LINES_OF_A_NOTICE = 2


def read_watched(page: Content, body: Body, run: RuleRun) -> Extracted:
    if page.is_binary and not page.file_format:
        raise PageError(f"it is not text ({page.content_type or 'no content type'})")
    job, source, asked = run.job, run.source, run.job.url or page.url
    if has_fallen_to_the_front_page(asked, page.url):
        raise ErrorPage("that is the site's front page")
    if page.file_format:
        file = read_file(page, run)
        found = PageText(file["text"], file.get("title", ""))
    elif is_html(page):
        found = text_of_html(page)
        for form in page.tree.select("form[hidden], form[style*=none]"):  # for password managers
            form.extract()
        refuse_block_page(page.tree, page.text, found.text)
        if not found.text or _is_a_call_for_scripts(found.text):
            raise ErrorPage(f"the page has no text{script_hint(source, job.kind)}")
    elif not (found := text_of_data(page)).text:
        raise ErrorPage("it is empty")
    if not (job.has_document or page.file_format):  # otherwise the stored text is better evidence
        _refuse_an_error_page(found)
    values = {
        # Not where it has led, which may hold a session's id.
        "url": source.url if job.key == poll_key(source) else asked,
        "title": found.title,
        "text": found.text,
        "language": None if page.file_format else page.context.language(),
        "enclosures": list(found.files),
    }
    fields: Fields = cut_long_text({name: each for name, each in values.items() if each}, run.limits.max_text)
    cut = f"only the first {run.limits.max_text:,} bytes of its text are watched (MOLE_MAX_TEXT)"
    return Extracted(
        build_document(job, fields, format_time(body.fetched_at) if body.fetched_at else None),
        signature=PageSignature(found.headline, "", None, suspicion=_suspicion(page, found, asked)),
        warnings=(cut,) if CUT_MARK in fields else (),
    )


def _is_a_call_for_scripts(text: str) -> bool:
    lines = [line for line in text.lower().splitlines() if line]
    return all(wording.asks_for_scripts(line) or line.strip(".… ") == "loading" for line in lines)


def _titled_errors(found: PageText) -> list[wording.Wording]:
    parts = title_parts(found.title) + title_parts(found.headline)
    return [each for each in wording.ERRORS if each.is_the_title(parts)]


def _refuse_an_error_page(found: PageText) -> None:
    """A status page or a page of maintenance windows says such things too, among others."""
    text, size, titled = found.text.lower(), size_of(found.text), _titled_errors(found)
    is_a_notice = size <= _ONE_NOTICE and len(list(filter(None, text.splitlines()))) <= _LINES_OF_A_NOTICE
    for each in wording.ERRORS if size <= _SHORT else ():
        is_titled, is_worded = each in titled, each.stands_in(text)
        one_is_enough = not each.may_be_news and (
            (is_titled and size <= _BRIEF) or (is_worded and is_a_notice)
        )
        if one_is_enough or (is_titled and is_worded):
            raise ErrorPage(each.reason)
    is_about_cookies = wording.ABOUT_COOKIES.search(found.title.lower())
    if size <= _SHORT and not is_about_cookies and _is_mostly_about_consent(text):
        raise ErrorPage(wording.CONSENT)


def _is_mostly_about_consent(text: str) -> bool:
    """A small page may have a cookie banner that nothing marks as one. Its own lines tend to hold numbers."""
    return wording.asks_for_consent(text) and not any(map(str.isdigit, text))


def _suspicion(page: Content, found: PageText, asked: str) -> str | None:
    """What it may be. That counts only if it has a new title or headline, and the stored text is gone."""
    if titled := _titled_errors(found):
        return titled[0].reason
    if page.file_format or not is_html(page):
        return None
    if reason := block_page_by_title(found.title) or block_page_by_title(found.headline):
        return reason
    if size_of(found.text) > _SHORT and size_of(read_main_text(page.tree)) > _BRIEF:
        return None
    if found.has_password_field:
        return LOGIN_WALL
    has_moved = (bare_host(asked), bare_path(asked)) != (bare_host(page.url), bare_path(page.url))
    is_brief = size_of(found.text) <= _BRIEF
    return ELSEWHERE if has_moved and is_brief else None
