"""An article that is in the page but is not shown: in JSON-LD, a script's data, <noscript> or <template>.

It is used only if the page shows no text, or only the opening of that very text.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from html import escape

from turbohtml import Document

from mole_processor.article.embedded.hidden_markup import (
    ONE_NOTICE,
    hides_text,
    is_a_notice,
    with_hidden_markup_shown,
)
from mole_processor.article.embedded.script_data import scripts_of, scripts_with, values_in
from mole_processor.article.embedded.stories import Story, stories_in
from mole_processor.article.found import Article, find_article
from mole_processor.article.layout import Layout, size_of
from mole_processor.article.letters import letters_of
from mole_processor.article.metadata import Metadata
from mole_processor.article.title import Title
from mole_processor.content.html_text import html_title_of
from mole_processor.content.html_tree import parse_html
from mole_processor.error_pages.similarity import are_similar_titles
from mole_processor.error_pages.wording import asks_for_consent, asks_for_scripts

# Sizes of text.
_HARDLY_ANY, _SHORTEST_UNNAMED, _LONGEST_OPENING = 80, 200, 1200
_MUCH_LONGER = 1.3
_COMPARED = 30  # letters at the start of a paragraph
_LONGEST_WORDS = 15  # on average
_MOST_STORIES, _FEW_TOKENS = 8, 3000
_LAST_PART = re.compile(r"(?: [-–—] |[|｜])[^|｜–—-]*$")


def embedded_article(tree: Document, metadata: Metadata, shown: Article, url: str) -> Article | None:
    return _Search(tree, metadata, shown, url).best()


class _Search:
    def __init__(self, tree: Document, metadata: Metadata, shown: Article, url: str) -> None:
        self._tree, self._metadata, self._shown, self._url = tree, metadata, shown, url
        self._size, self._title = size_of(shown.text), shown.title.text or ""
        is_a_sentence = shown.title.line is not None and re.search(r"[^.][.。]$", shown.text[-2:])
        self._is_missing = is_a_notice(shown.text) or (self._size <= _HARDLY_ANY and not is_a_sentence)

    def best(self) -> Article | None:
        found = list(self._in_json_ld())
        if self._size <= _LONGEST_OPENING:  # so an ordinary page pays for none of this
            found = [*self._in_markup(), *found] or list(self._in_scripts())
        longest = max((len(each.text) for each in found), default=0)
        # Markup comes first, since it has the structure that plain text in JSON has lost.
        return next((each for each in found if len(each.text) * _MUCH_LONGER >= longest > 0), None)

    def _in_markup(self) -> Iterator[Article]:
        layout, lines = self._shown.layout, self._shown.lines
        box = None if self._is_missing else layout.lines[lines[-1]].box
        for _ in range(2):  # the rest of a text stands near its opening
            box = box.parent if box and box.parent and box.parent.parent else box
        if not hides_text(box.element if box else self._tree):
            return
        article = find_article(with_hidden_markup_shown(self._tree), self._metadata, self._url)
        lines = [each for each in article.lines if article.layout.lines[each].text != article.title.text]
        article = article._replace(lines=lines, text=article.layout.text(lines))  # both may have the headline
        if self._may_replace(article, is_named=False) and not asks_for_scripts(article.text[:200].lower()):
            yield article

    def _in_json_ld(self) -> Iterator[Article]:
        bodies = self._metadata.with_a_body(int(len(self._shown.text) * _MUCH_LONGER))
        things = [{"title": each.get("name")} | each for each in bodies]
        stories = stories_in(things)
        is_alone = len(things) == 1 and not any(each.is_elsewhere(self._url) for each in stories)
        own = [each for each in stories if is_alone or self._is_own(each)]
        # Other data has short texts of every sort, but this one is declared to be the body.
        return (
            map(self._as_an_article, own)
            if self._is_missing and is_alone
            else self._fitting(own, is_named=True)
        )

    def _in_scripts(self) -> Iterator[Article]:
        scripts = scripts_of(self._tree)
        if not self._is_missing:  # a shop's page may have megabytes of data, so it must hold what is shown
            scripts = scripts_with(scripts, [self._shown.text, *([self._title] if self._is_brief else [])])
        try:
            stories = stories_in(values_in(scripts) if self._is_missing else values_in(scripts, _FEW_TOKENS))
        except RecursionError:
            return
        if own := list(filter(self._is_own, stories)):
            yield from self._fitting(own, is_named=True)
            return
        # With no opening to know it by, one that nothing names must be the only one.
        stories = list(filter(self._may_be_own, stories))
        pages = [each for each in stories if each.is_a_whole_page]
        bodies = (
            each for each in stories if not each.is_a_whole_page and size_of(each.html) >= _SHORTEST_UNNAMED
        )
        names = {each.title or letters_of(each.html)[-_COMPARED:] for each in bodies}
        yield from self._fitting(pages if self._is_missing and len(names) > 1 else stories, is_named=False)

    def _fitting(self, stories: list[Story], *, is_named: bool) -> Iterator[Article]:
        longest = sorted(stories, key=lambda each: -len(each.html))[:_MOST_STORIES]
        return (
            each for each in map(self._as_an_article, longest) if self._may_replace(each, is_named=is_named)
        )

    def _is_own(self, story: Story) -> bool:
        if story.is_at(self._url):
            return True
        # Stories of a series differ by a word or a number, so a likeness is not enough.
        return letters_of(story.title) in self._names and not (
            story.is_listed and story.is_elsewhere(self._url)
        )

    @cached_property
    def _names(self) -> set[str]:
        """Not the title in JSON-LD, which may be of a story that the page only lists."""
        html_title = html_title_of(self._tree)
        names = [
            html_title,
            _LAST_PART.sub("", html_title),
            *self._metadata.tags("og:title", "twitter:title"),
        ]
        if self._shown.title.line is not None or letters_of(self._title) in letters_of(html_title):
            names.append(self._title)
        return set(map(letters_of, names)) - {""}

    def _may_be_own(self, story: Story) -> bool:
        if story.is_listed or story.is_elsewhere(self._url):
            return False
        return not (story.title and self._has_a_headline) or are_similar_titles(story.title, self._title)

    @cached_property
    def _has_a_headline(self) -> bool:
        """A shell may have only the site's name."""
        return self._shown.title.line is not None or size_of(self._title) > _COMPARED

    @property
    def _is_brief(self) -> bool:
        return self._size <= ONE_NOTICE

    def _as_an_article(self, story: Story) -> Article:
        if story.is_a_whole_page:
            title = f"<title>{escape(self._title)}</title>"
            return find_article(parse_html(title + story.html), self._metadata, self._url)
        about = f'<a rel=author>{escape(story.author)}</a> <time datetime="{escape(story.date)}"></time>'
        layout = Layout(parse_html(f"<div>{about}.</div><div>{story.html}</div>"))
        is_titled = self._shown.title.line is not None or are_similar_titles(story.title, self._title)
        title = self._title if is_titled else story.title or self._title
        lines = [number for number, line in enumerate(layout.lines) if number and line.text != title]
        return Article(layout, Title(title or None, None), lines, layout.text(lines))

    def _may_replace(self, article: Article, *, is_named: bool) -> bool:
        size = size_of(article.text)
        if size < max(self._size * _MUCH_LONGER, _HARDLY_ANY) and not self._is_missing:
            return False
        if article.text.isascii() and size > _LONGEST_WORDS * len(article.text.split()):  # a program's data
            return False
        if size <= 3 * ONE_NOTICE and not is_named and asks_for_consent(article.text.lower()):
            return False
        if self._is_missing:
            return size >= (_HARDLY_ANY if is_named else _SHORTEST_UNNAMED)
        # A page may show only a summary, or a call to subscribe.
        return self._opens(article.text) or (is_named and self._is_brief and size >= 2 * self._size)

    def _opens(self, text: str) -> bool:
        """Whether the page shows its first paragraph, and not its last."""
        shown = letters_of(self._shown.text)
        paragraphs = [
            letters for line in text.splitlines() if size_of(letters := letters_of(line)) > _COMPARED
        ]
        return (
            bool(paragraphs)
            and paragraphs[0][:_COMPARED] in shown
            and paragraphs[-1][-_COMPARED:] not in shown
        )
