"""An article's title without the site's name, and the line of the page that shows it."""

import re
from itertools import chain
from typing import NamedTuple

from mole.text import one_line
from mole_processor.article.layout import Layout, Line, size_of
from mole_processor.article.letters import letters_of
from mole_processor.article.metadata import Metadata
from mole_processor.article.roles import Role

_WIDE = r"[^\0-\u2e7f]"  # scripts that put no spaces around a separator
_SEPARATOR = re.compile(
    rf" [-–—·•»«:/~]{{1,2}} | ?[|｜丨] ?|(?<={_WIDE})(?:_+|-+|—+(?=\S{{2,8}}$))|(?:_+|-+)(?={_WIDE})"
)
_MARK = re.compile(r"[:：.!?|｜–—]| - ")
_MOST_PARTS = 9
_LONGEST_TITLE = 500
_LONGEST_SITE_NAME = 30
_WEIGHT_OF_TAG = {"h1": 2.5, None: 1}  # and 2 for other headings
_TITLE_CLASS = re.compile(
    r"(?:^|\s)(?:(?:article|news|post|entry)[-_]?)?(?:title|headline)(?:\s|$)", re.IGNORECASE
)
_SHORTEST_STYLED_TITLE = 20
_LEAST_SCORE = 0.5
_TITLE_TAGS = ("og:title", "twitter:title", "dc.title", "articletitle", "citation_title")


class Title(NamedTuple):
    text: str | None
    line: int | None


def find_title(metadata: Metadata, html_title: str, layout: Layout, host: str) -> Title:
    lines = layout.lines
    names = (*metadata.site_names, *layout.home_links, host.removeprefix("www."), *host.split(".")[:-1])
    sites = {"", *map(letters_of, names)}
    stated = dict.fromkeys((*metadata.linked("headline")[:1], *metadata.tags(*_TITLE_TAGS)[:1], html_title))
    titles = [
        title
        for each in stated
        if letters_of(title := _without_site(each[:_LONGEST_TITLE], sites)) not in sites
    ]
    if (shown := _line_that_shows(titles, lines, sites)) is not None:
        heading = _heading(lines[shown], titles)
        # The first may be worded otherwise, but one that is nothing like the heading is no title.
        is_reworded = letters_of(heading) not in letters_of(titles[0]) and _is_like(heading, titles[0])
        return Title(_without_last_parts(titles[0], html_title) if is_reworded else heading, shown)
    headings = chain(
        (number for number, line in enumerate(lines) if line.heading == "h1" and not line.linked),
        (number for number, line in enumerate(lines) if _is_styled_as_a_title(line)),
    )
    shown = next((number for number in headings if letters_of(lines[number].text) not in sites), None)
    title = titles[0] if titles else html_title
    if shown is not None and (not titles or (title == html_title and _says_more(lines[shown], title))):
        return Title(_heading(lines[shown], titles), shown)
    return Title(_without_last_parts(title, html_title) or None, shown)


def _heading(line: Line, titles: list[str]) -> str:
    """Only styles may part a kicker from the headline after it, where a stated title has a mark."""
    element = line.box.element.closest("h1, h2") or line.box.element
    parts = [text for node in element if (text := one_line(node.text))] if len(element) <= _MOST_PARTS else []
    if len(parts) < 2:
        return line.text
    whole = letters_of("".join(parts))
    if stated := next((title for title in titles if letters_of(title) == whole), None):
        is_parted = any(
            letters_of(stated[: mark.start()]) == letters_of(parts[0]) for mark in _MARK.finditer(stated)
        )
        return stated if is_parted else line.text
    kicker, headline = parts[0], line.text.removeprefix(parts[0])
    is_glued = len(kicker) > 2 and kicker[-1].isalnum() and headline[:1].isupper() and " " in headline
    return f"{kicker}: {headline}" if is_glued and headline != line.text else line.text


def _is_styled_as_a_title(line: Line) -> bool:
    box = line.box
    fits = not line.linked and line.size >= _SHORTEST_STYLED_TITLE and box.role < Role.BOILERPLATE
    return fits and bool(_TITLE_CLASS.search(box.classes))


def _says_more(heading: Line, html_title: str) -> bool:
    """Some sites have the same few words in the <title> of every page."""
    longest_part = max(_SEPARATOR.split(html_title), key=len)
    return heading.size > size_of(longest_part) and not _is_like(heading.text, html_title)


def _line_that_shows(titles: list[str], lines: list[Line], sites: set[str]) -> int | None:
    keys = {letters_of(title): title for title in titles}
    longest = max(map(len, titles), default=0) + 10
    best, best_score = None, _LEAST_SCORE
    for number, line in enumerate(lines):
        if len(line.text) > longest or (line.linked == line.size and not line.heading):
            continue
        if (key := letters_of(line.text)) in sites:
            continue
        if fits := [_fit(key, whole, title) for whole, title in keys.items() if key in whole]:
            score = max(fits) * _WEIGHT_OF_TAG.get(line.heading, 2)
            if any(box.role >= Role.BOILERPLATE for box in line.box.lineage()):
                score *= 0.9  # a bar that repeats the headline
            if score > best_score:
                best, best_score = number, score
            if score == _WEIGHT_OF_TAG["h1"]:  # none can be better
                break
    return best


def _fit(key: str, whole: str, title: str) -> float:
    """How well a line that is part of a title stands for it. The site's name tends to be last, or short."""
    share = len(key) / len(whole)
    parts = list(map(letters_of, _SEPARATOR.split(title)))
    if key.startswith(parts[0]) and (len(parts) > 1 or share > 0.4):
        return share + 0.3 * (1 - share)
    return share * 0.4 + 0.2 if share > 0.6 or key == max(parts, key=len) else 0


def _without_site(title: str, sites: set[str]) -> str:
    marks = list(_SEPARATOR.finditer(title))
    for mark in marks:
        if letters_of(title[mark.end() :]) in sites:
            return title[: mark.start()]
    for mark in marks:
        if letters_of(title[: mark.start()]) in sites:
            return title[mark.end() :]
    return title


def _without_last_parts(title: str, html_title: str) -> str:
    """A <title>'s short last parts are taken for the site and the section."""
    for mark in reversed(list(_SEPARATOR.finditer(title))) if title in html_title else ():
        rest, part = title[: mark.start()], title[mark.end() :]
        if size_of(part) > min(_LONGEST_SITE_NAME, size_of(rest)):
            break
        title = rest
    return title


def _is_like(one: str, other: str) -> bool:
    words, others = set(one.lower().split()), set(other.lower().split())
    return len(words & others) >= max(2, 0.15 * (len(words) + len(others)))
