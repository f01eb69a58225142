"""Detecting an error page by its wording, by where it was redirected, and against its row. No I/O."""

import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote, unquote

from turbohtml import Document

from mole.documents import Fields
from mole.keys import content_hash, url_hash
from mole.messages import SAME_FOR_OTHER_URLS, Digest
from mole.spec.model import Value
from mole.url_variants import bare_host, bare_path, has_fallen_to_the_front_page, split_address
from mole_processor.article import read_main_text
from mole_processor.article.layout import size_of
from mole_processor.content.content import Content
from mole_processor.content.html_tree import own_texts
from mole_processor.documents.multi_page import PageFields
from mole_processor.error_pages import wording
from mole_processor.error_pages.challenge_and_login import title_parts
from mole_processor.error_pages.similarity import are_similar_titles, keywords_of, share_phrases, words_of
from mole_processor.rules.rule_run import RuleRun
from mole_processor.workers.protocol import ErrorPage, PageSignature

# Sizes of text, in letters.
_ONE_NOTICE, _BRIEF, _FEW_PARAGRAPHS, _SHORT, _LONGEST_CONSENT = 200, 350, 700, 1000, 3000
_LONGEST_VALUE = 60
_LEAST_KEYWORDS = 3
_DIGITS = re.compile(r"\d+")
_ON_ANY_PAGE = frozenset({"title", "text", "summary", "url", "image", "language"})  # such as `h1` and `main`
_PART_OF_ANY_PAGE = re.compile(r"(?i)/*(?:[a-z]+\d?|.*(?:content|main|body|container|wrap|page).*)")
_OF_THIS_REQUEST = re.compile(
    r"\b\d\d?:\d\d(?::\d\d)?\b|\d{8,}|\b(?=[0-9a-f-]{12})(?=[\w-]*\d)(?=[\w-]*[a-f])[0-9a-f-]{12,}\b"
)


@dataclass
class ErrorPageCheck:
    page: Content
    run: RuleRun
    title: str
    text: str
    others: Fields  # what else was read from the page
    may_differ_from_its_row: bool  # a rule's text need not repeat what the list said
    is_proved_by_its_rules: bool
    tree: Document | None

    @classmethod
    def of(cls, page: Content, run: RuleRun, fields: PageFields, html_title: str) -> "ErrorPageCheck | None":
        """None where the rules show that it is the real page, and there is nothing to protect."""
        kind, (by_rules, guessed) = run.kind, fields
        matched = by_rules.keys() - {name for name, rule in kind.fields.items() if not rule.reads_the_page}
        is_html = not page.is_binary and (page.wrapping or page).format == "html"
        has_only_a_title = matched == {"title"} and len(kind.fields) > 1  # as in an API's "problem details"
        if not (is_html or has_only_a_title):
            return None
        is_required = any(kind.fields[name].required for name in matched)
        is_a_value = "text" in matched and _is_a_value(kind.fields["text"], by_rules["text"])
        is_proved = len(by_rules) == len(kind.fields) and bool(matched - _ON_ANY_PAGE or is_a_value)
        if is_required or (is_proved and (is_a_value or not run.job.has_document)):
            return None
        found = guessed | by_rules
        title, text = found.pop("title", html_title), found.pop("text", "")
        if not text and kind.format != "article" and len(matched - _ON_ANY_PAGE) <= len(kind.fields) / 2:
            text = "" if is_proved or not is_html else read_main_text(page.tree)
        is_by_rules = bool(matched - {"title"})
        may_differ = is_by_rules and not ("title" in matched and matched <= _ON_ANY_PAGE)
        may_differ = may_differ or _is_a_text_file(page)
        found.pop("url", None)
        return cls(page, run, title, text, found, may_differ, is_proved, page.tree if is_html else None)

    def refuse_an_error_page(self) -> None:
        if self.is_proved_by_its_rules:
            return
        reason = self._by_its_address()
        if reason or ((reason := self._by_its_wording()) and not self._repeats_its_row):
            raise ErrorPage(reason, self._digest() if self.text else None)
        if not self._is_unlike_its_row() or (digest := self._digest()).title == self.run.job.site_title:
            return
        ids = set(words_of(unquote(self._asked)))
        words = [word for word in words_of(self._lasting_text) if not (word.isdigit() or word in ids)]
        digest.outline = _hash(" ".join(words), None)
        reason = f'the page ("{self.title[:80]}") has nothing in common with what its list says of the item'
        raise ErrorPage(reason, digest)

    def is_only_a_call_for_scripts(self) -> bool:
        return self._size <= _BRIEF and wording.asks_for_scripts(self.text.lower())

    def signature(self, canonical: str | None, links: int | None) -> PageSignature:
        """`links` is a hash of those that it offers. Raises PageError if it is a known error page."""
        digest = self._digest(canonical, links) if self.text else None
        known = self.run.job.error_pages
        needs_outline = self._is_brief and (known or self.run.job.has_document)
        outline = _hash(_DIGITS.sub("", self._lasting_text), links) if needs_outline else None
        if digest and (outline in known or digest.text in known or (digest.limit and digest.whole in known)):
            raise ErrorPage(SAME_FOR_OTHER_URLS)
        if not self.run.job.has_document:
            return PageSignature("", "", digest)
        is_unknown = self._is_brief and not (self._is_named or self._has_a_date)
        worded = (each for each in wording.ERRORS if self._is_brief and each.stands_in(self.text.lower()))
        reasons = (each.reason for each in worded if not self._is_about(each))
        suspicion = next(reasons, None) or (None if self._has_its_title else self._by_consent(is_own=False))
        return PageSignature(self.title, self.text, digest, is_unknown, suspicion, outline)

    @property
    def _row(self) -> Fields:
        return self.run.row.fields

    @property
    def _asked(self) -> str:
        return self.run.job.page_url or self.page.url

    @cached_property
    def _size(self) -> int:
        return size_of(self.text)

    @property
    def _is_brief(self) -> bool:
        return self._size <= _BRIEF or (self._size <= _FEW_PARAGRAPHS and self.text.count("\n\n") < 3)

    @property
    def _has_a_date(self) -> bool:
        return "published_at" in self.others

    @cached_property
    def _row_text(self) -> str:
        return str(self._row.get("summary") or self._row.get("text") or "")[:_SHORT]

    @cached_property
    def _has_its_title(self) -> bool:
        """That of its row, or the words in its URL."""
        known = self._row.get("title")
        if self.is_proved_by_its_rules or (known and are_similar_titles(known, self.title)):
            return True
        words = set(words_of(self.title))
        return len(words & set(words_of(unquote(bare_path(self._asked))))) >= max(2, 0.6 * len(words))

    @cached_property
    def _is_named(self) -> bool:
        """Whether it shows that it is the item."""
        return self._has_its_title or self._repeats_its_row

    @cached_property
    def _has_moved(self) -> bool:
        return self._asked != self.page.url and bare_path(self._asked) != bare_path(self.page.url)

    def _is_about(self, error: wording.Wording) -> bool:
        """Whether the item itself is."""
        title, text = str(self._row.get("title", "")).lower(), self._row_text.lower()
        return error.stands_in(f"{title}\n{text}") or (self._has_its_title and error.is_the_topic(title))

    def _by_its_address(self) -> str | None:
        if self._asked == self.page.url or self.run.is_crawled:  # a crawl wants the pages that it is sent to
            return None
        if has_fallen_to_the_front_page(self._asked, self.page.url) and not self._has_its_title:
            return "that is the site's front page"
        asked, url = self._asked, self.page.url
        is_above = bare_host(asked) == bare_host(url) and bare_path(asked).startswith(f"{bare_path(url)}/")
        is_a_section = is_above and not (split_address(url)[1] or self._has_its_title or self._has_a_date)
        if is_a_section and len(keywords_of(self._row.get("title", ""))) >= _LEAST_KEYWORDS:
            return "that is a section of the site, with another title"
        return None

    def _is_unlike_its_row(self) -> bool:
        is_open_to_doubt = self._is_brief or (self._has_moved and self._size <= _LONGEST_CONSENT)
        if not (self._row and self.text and is_open_to_doubt):
            return False
        if self.may_differ_from_its_row or self._has_a_date or self._is_named:
            return False
        shown = keywords_of(f"{self.title} {self.text} {self.others.get('summary', '')}")
        of_title, of_text = keywords_of(self._row.get("title", "")), keywords_of(self._row_text)
        is_related = any(known and len(known & shown) >= len(known) / 4 for known in (of_title, of_text))
        return not (is_related or len(of_title | of_text) < _LEAST_KEYWORDS or self._shows_its_headline())

    def _shows_its_headline(self) -> bool:
        """In any element but a link, since an error page may list the latest items."""
        if not (self.tree and (headline := self._row.get("title"))):
            return False
        nodes = self.tree.select("body *:not(a, a *, script, style)")
        name = unquote(bare_path(self._asked)).rpartition("/")[2]  # which it may quote, too
        texts = (unquote("".join(own_texts(node))) for node in nodes)
        return any(are_similar_titles(headline, text) and f"/{name}" not in text for text in texts)

    def _by_its_wording(self) -> str | None:
        parts = [] if self._has_its_title else title_parts(self.title)
        titled = [each for each in wording.ERRORS if parts and each.is_the_title(parts)]
        if self._size > _LONGEST_CONSENT and self.title and not titled:
            return None
        text, is_own = self.text[:_LONGEST_CONSENT].lower(), self._has_its_title or self._has_a_date
        for each in wording.ERRORS:
            if each in titled:  # the text may be anything, such as teasers or a dialog
                is_one = each.stands_in(text) or "title" in self._row or (self._is_brief and not is_own)
            elif is_own:
                is_one = self._size <= _ONE_NOTICE and not each.may_be_news and each.stands_in(text)
            else:  # a stack trace has no title
                is_one = (self._size <= _BRIEF or not self.title) and each.stands_in(text[:_BRIEF])
            if is_one and not self._is_about(each):
                return each.reason
        return self._by_consent(is_own=is_own)

    def _by_consent(self, *, is_own: bool) -> str | None:
        longest = _SHORT if is_own else _LONGEST_CONSENT
        if self._size <= longest and wording.asks_for_consent(self.text.lower()):
            subject = f"{self._asked} {self._row.get('title', '')} {self.title if is_own else ''}"
            return None if wording.ABOUT_COOKIES.search(subject.lower()) else wording.CONSENT
        return None

    @cached_property
    def _repeats_its_row(self) -> bool:
        return bool(self._row_text) and share_phrases(self._row_text, self.text)

    def _digest(self, canonical: str | None = None, links: int | None = None) -> Digest:
        title = _hash(self.title, self.others if self.may_differ_from_its_row else None)
        if self._is_named:
            return self._as_a_copy(Digest(_hash(self._lasting_text, links), title), canonical)
        is_shaped = self._has_a_date or ("<article" in self.page.text and "\n\n" in self.text)
        # One article may stand at several URLs. That is less likely for a notice, or for rows that differ.
        limit = (3 if is_shaped else 2) if self._is_brief or self._row else (5 if is_shaped else 3)
        if self._has_moved and not (is_shaped or self.run.is_crawled):
            return Digest(_hash(self._target, self.title), title, limit)  # its text may change at each visit
        is_unproven = self._size <= _BRIEF and not (is_shaped or self.may_differ_from_its_row)
        digest = Digest(_hash(self._lasting_text, links), title, limit, is_unproven=is_unproven)
        is_a_variant = bool(canonical) and bare_path(canonical or "") in bare_path(self._asked)
        may_be_a_copy = is_a_variant or not canonical or not self._row
        return self._as_a_copy(digest, canonical) if may_be_a_copy else digest

    def _as_a_copy(self, digest: Digest, canonical: str | None) -> Digest:
        own = url_hash(self.page.url)
        digest.canonical = url_hash(canonical) if canonical else own
        digest.is_canonical = digest.canonical == own
        return digest

    @property
    def _target(self) -> str:
        """Without a query that tells the way back."""
        path, query = split_address(self.page.url)
        return bare_host(self.page.url) + path + ("" if bare_path(self._asked) in unquote(query) else query)

    @cached_property
    def _lasting_text(self) -> str:
        """Error pages like to quote the URL, the time and a request's id."""
        if self._size > _LONGEST_CONSENT:
            return self.text
        text, (path, query) = self.text, split_address(self._asked)
        for echo in path + query, unquote(path + query), quote(path, safe=""), path:
            text = text.replace(echo, "") if len(echo) > 1 else text
        return _OF_THIS_REQUEST.sub("", text)


def _is_a_value(rule: Value, text: str) -> bool:
    """A few words from a place of their own, such as "Withdrawn", which many items may well share."""
    if len(text) > _LONGEST_VALUE or _PART_OF_ANY_PAGE.fullmatch(str(rule)):
        return False
    return not any(each.stands_in(text.lower()) for each in wording.ERRORS)


def refuse_in_place_of_a_list(page: Content, html_title: str, *, has_offers: bool) -> None:
    """Past a list's first page, "not found" is how some sites say that it has ended."""
    parts = title_parts(html_title)
    errors = [each for each in wording.ERRORS if page.context.page == 1 or each is not wording.GONE]
    titled = [each for each in errors if each.is_the_title(parts)]
    if (titled or not has_offers) and size_of(text := read_main_text(page.tree).lower()) <= _BRIEF:
        for each in errors:
            if each.stands_in(text) or (each in titled and not has_offers):
                raise ErrorPage(each.reason)


def _hash(text: str, more: object) -> int:
    return content_hash(f"{text}\0{more}".encode(errors="replace"))


def _is_a_text_file(page: Content) -> bool:
    """It has no title to match its row's. A server's own messages are plain text too, but never downloads."""
    is_a_download = page.content_type.startswith(("application/", "text/csv", "text/markdown"))
    return (is_a_download or bare_path(page.url).lower().endswith(".txt")) and page.is_plain_text
