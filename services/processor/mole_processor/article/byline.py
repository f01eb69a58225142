"""Who wrote an article and when: as the page declares it, or else from the lines around its headline."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from selectolax.lexbor import LexborHTMLParser

from mole_processor.article.declared import Declared
from mole_processor.article.layout import Layout, Line, Mark
from mole_processor.article.roles import Role
from mole_processor.context import Context
from mole_processor.dates import parse_date

_DATE_TAGS = (
    *("article:published_time", "datepublished", "og:published_time", "og:article:published_time"),
    *("article:published", "article.published", "published_time", "published_at", "publication_date"),
    *("pubdate", "pub_date", "publishdate", "publish-date", "publish_date", "og:release_date"),
    *("citation_publication_date", "citation_date", "dc.date.issued", "dcterms.issued", "dcterms.created"),
    *("parsely-pub-date", "sailthru.date", "dc.date", "dcterms.date", "date"),
)
_AUTHOR_TAGS = (
    *("author", "article:author", "og:article:author", "citation_author", "dc.creator", "dcterms.creator"),
    *("parsely-author", "sailthru.author", "byl"),
)
_DAY_IN_URL = re.compile(r"/((?:19|20)\d\d)[/-]([01]?\d|[a-z]{3})[/-]([0-3]?\d)(?=[/-]|$)")
_UPDATE = re.compile(
    r"\W*(?:last )?(?:updated|modified|edited|aktualisiert|mis à jour|actualizado|更新)", re.IGNORECASE
)
_PUBLISHED = re.compile(r"(?:\bpublished|发布(?:时间|日期))\W*", re.IGNORECASE)
_LEADING_BY = re.compile(
    r"^(?:(?:written|posted|published|words|story) )?(?:by|von|par|por|door):? ", re.IGNORECASE
)
_LABELLED = re.compile(
    r"(?:作者|记者|撰文|\b(?:Author|Autor|Auteur)) ?[:：] ?([^\s:：|/]+(?: [A-Z]\w+){0,2})"
    r"(?![^\s:：|/]*[:：])"
)
_AFTER_A_NAME = re.compile(
    r" ?[|•·/(@—–]| - |,? (?:on|in|am|le|el|updated|published|posted|follow)\b|,? (?:\w+\.? )?\d{1,2}"
    r"(?:st|nd|rd|th)?,? \d{4}| ?\d",
    re.IGNORECASE,
)
_NOT_A_NAME = re.compile(
    r"^(?:https?:|www\.|\W|\d*$|(?:by|author|null|none|unknown|未知)\W*$)|\w@\w", re.IGNORECASE
)
_MOST_AUTHORS = 30
_BEFORE, _AFTER, _AT_THE_END, _LONGEST_LABEL_BOX = 3, 12, 4, 4  # lines
_LONGEST_LINE, _LONGEST_NAME, _LONGEST_VAGUE_DATE = 120, 60, 25


class Byline:
    def __init__(
        self,
        tree: LexborHTMLParser,
        declared: Declared,
        layout: Layout,
        headline: int | None,
        text: list[int],
    ) -> None:
        self._tree, self._declared, self._layout = tree, declared, layout
        top = headline + 1 if headline is not None else max(0, text[0] - _BEFORE) if text else 0
        story = (number for number in text if number >= top and layout.lines[number].size > _LONGEST_NAME)
        last = min(top + _AFTER, next(story, top + _AFTER) + 2)
        end = text[-1] if text else last
        near = chain(range(top, last), range(top - 1, top - _BEFORE - 1, -1), range(end, end + _AT_THE_END))
        self._near = [
            number
            for number in dict.fromkeys(near)
            if 0 <= number < len(layout.lines) and not _is_in_a_comment(layout.lines[number], headline)
        ]
        self._headline = headline

    def published_at(self, context: Context, url: str) -> str | None:
        return next(filter(None, map(context.date, self._dates(url))), None)

    def author(self) -> str | None:
        """The site's own name counts only if nothing else is named."""
        declared = (self._declared.linked("author"), *map(self._declared.tags, _AUTHOR_TAGS))
        the_site = None
        for stated in chain(declared, self._shown_authors()):
            names = (_LEADING_BY.sub("", name) for name in stated)
            author = ", ".join(dict.fromkeys(name for name in names if not _NOT_A_NAME.search(name)))
            if author in self._declared.site_names:
                the_site = the_site or author
            elif author:
                return author
        return the_site

    def _dates(self, url: str) -> Iterator[str]:
        """The likeliest first."""
        yield from self._declared.linked("datePublished")
        for name in _DATE_TAGS:
            yield from self._declared.tags(name)[:1]
        for number in filter(self._is_a_label, self._near):
            if label := _PUBLISHED.search(self._layout.lines[number].text):
                yield from _marks_on(self._layout.times, number)[:1] if not label.start() else ()
                # In a table, the date is in the next cell.
                following = "".join(line.text for line in self._layout.lines[number + 1 : number + 2])
                if parse_date(stated_date := label.string[label.end() :] or following[:_LONGEST_NAME]):
                    yield stated_date
        vague, updates = [], []
        for number in self._near:
            line = self._layout.lines[number]
            found = _marks_on(self._layout.times, number)
            if self._is_a_label(number) and parse_date(line.text):
                found.append(line.text)
            elif self._is_a_label(number) and (
                len(line.text) <= _LONGEST_VAGUE_DATE or _has_role(line, Role.ABOUT)
            ):
                vague.append(line.text)  # it may hold one with no year, or a relative one
            if _UPDATE.match(line.text):
                updates += found
            else:
                yield from found
        if stated := self._tree.css_first("[itemprop~=datePublished], time[pubdate]"):
            yield stated.attributes.get("datetime") or stated.attributes.get("content") or stated.text()
        if day := _DAY_IN_URL.search(url):
            yield "-".join(day.groups())
        yield from (*self._declared.linked("dateCreated"), *vague, *updates)

    def _shown_authors(self) -> Iterator[list[str]]:
        only_styled = []
        for number in self._near:
            line = self._layout.lines[number]
            if marked := _marks_on(self._layout.authors, number):
                yield _names(marked[:_MOST_AUTHORS])
            if not self._is_a_label(number) or _UPDATE.match(line.text):
                continue
            if labelled := _LABELLED.search(line.text):
                yield [labelled[1]]
            elif _LEADING_BY.match(line.text) or (_has_role(line, Role.ABOUT) and " by " in line.text):
                yield _names([line.text])
            elif _has_role(line, Role.BYLINE):
                only_styled.append(_names([line.text]))
        yield from only_styled

    def _is_a_label(self, number: int) -> bool:
        """A short line that is no sentence. The dates and names in a sentence are the story's own."""
        line = self._layout.lines[number]
        text = line.text
        is_sentence = "。" in text or (
            text.endswith((".", "?", "!")) and not text.endswith(".m.") and text.count(" ") > 6
        )
        is_teaser = line.linked == line.size and line.size > 40
        return (
            number != self._headline
            and len(text) <= _LONGEST_LINE
            and not (is_sentence or is_teaser or _has_role(line, Role.CAPTION))
        )


def _marks_on(marks: list[Mark], line: int) -> list[str]:
    return [mark.value for mark in marks if mark.line == line]


def _is_in_a_comment(line: Line, headline: int | None) -> bool:
    return any(box.role is Role.COMMENTS and not box.holds(headline) for box in line.box.lineage())


def _has_role(line: Line, role: Role) -> bool:
    # Blogs give a whole post a class such as "author-ann".
    boxes = (line.box, line.box.parent)
    return any(box and box.role is role and box.end - box.start <= _LONGEST_LABEL_BOX for box in boxes)


def _names(texts: Iterable[str]) -> list[str]:
    """From texts such as "Posted by Ann Lee on 5 March". One that starts in lower case may be a sentence."""
    names: list[str] = []
    for text in texts:
        after_by = re.split(r"\b[Bb]y:? ", _LEADING_BY.sub("", text), maxsplit=1)[-1]
        name = _AFTER_A_NAME.split(after_by, 1)[0].strip(" ,")
        is_name = 1 < len(name) <= _LONGEST_NAME and not (name[0].islower() and " " in name)
        if is_name and not _NOT_A_NAME.search(name) and not any(name in each for each in names):
            names.append(name)
    return names
