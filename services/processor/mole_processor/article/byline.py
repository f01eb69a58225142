"""The lines around an article's headline and its end, where a page says who wrote it and when."""

import re
from itertools import chain
from typing import NamedTuple

from mole.text import one_line
from mole_processor.article.layout import Layout, Line
from mole_processor.article.roles import Role

_UPDATE = re.compile(
    r"\W*(?:last )?(?:updated|modified|edited|aktualisiert|mis à jour|actualizado|更新)", re.IGNORECASE
)
_CONTACT = re.compile(r"mailto:|tel:|/cdn-cgi/l/email-protection", re.IGNORECASE)
_BEFORE, _AFTER, _AT_THE_END, _LONGEST_LABEL_BOX = 3, 12, 4, 4  # lines
_SHORTEST_PARAGRAPH, _LONGEST_LABEL, _LONGEST_LINKED_LABEL = 60, 120, 40


class Byline(NamedTuple):
    label: str  # empty if the line is a sentence, whose dates and names are the story's own
    following: str
    roles: set[Role]
    is_an_update: bool
    times: list[str]
    authors: list[str]


def find_bylines(layout: Layout, headline: int | None, text: list[int]) -> list[Byline]:
    """The likeliest first."""
    lines = layout.lines
    top = headline + 1 if headline is not None else max(0, text[0] - _BEFORE) if text else 0
    story = (number for number in text if number >= top and lines[number].size > _SHORTEST_PARAGRAPH)
    last = min(top + _AFTER, next(story, top + _AFTER) + 2)
    end = text[-1] if text else last
    near = chain(range(top, last), range(top - 1, top - _BEFORE - 1, -1), range(end, end + _AT_THE_END))
    return [
        _byline(layout, number, is_headline=number == headline)
        for number in dict.fromkeys(near)
        if 0 <= number < len(lines) and not _is_in_a_comment(lines[number], headline)
    ]


def _byline(layout: Layout, number: int, *, is_headline: bool) -> Byline:
    line = layout.lines[number]
    # Only small boxes count, since blogs give a whole post a class such as "author-ann".
    roles = {
        box.role for box in (line.box, line.box.parent) if box and box.end - box.start <= _LONGEST_LABEL_BOX
    }
    label = line.text if not is_headline and Role.CAPTION not in roles and _is_a_label(line) else ""
    authors = [author for at, author in layout.authors if at == number]
    for link in (link for at, link in layout.links if at == number) if label or authors else ():
        # "Ask her a question" is no name, in whatever language. But a name may be such a link too.
        if _CONTACT.match(link.attr("href") or "") and _has_a_plain_word(text := one_line(link.text)):
            label, *authors = (each.replace(text, "|") for each in (label, *authors))
    return Byline(
        label,
        "".join(each.text for each in layout.lines[number + 1 : number + 2]),
        roles,
        bool(_UPDATE.match(line.text)),
        [time for at, time in layout.times if at == number],
        authors,
    )


def _has_a_plain_word(text: str) -> bool:
    words = text.removeprefix("By ").split()
    return any(word.islower() and (len(word) > 3 or word == words[-1]) for word in words)


def _is_a_label(line: Line) -> bool:
    text = line.text
    if len(text) > _LONGEST_LABEL or line.linked == line.size > _LONGEST_LINKED_LABEL or "。" in text:
        return False
    return not text.endswith((".", "?", "!")) or text.endswith(".m.") or text.count(" ") <= 6


def _is_in_a_comment(line: Line, headline: int | None) -> bool:
    return any(box.role is Role.COMMENTS and not box.holds(headline) for box in line.box.lineage())
