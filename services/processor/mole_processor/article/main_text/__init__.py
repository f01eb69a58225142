"""A page's main text, as the numbers of its lines. There are three ways to read a page.

- `story`: an article is one run of prose. `prose` finds it, and all around it is left out.
- `thread`: a forum's page is its posts, each with its author and date.
- `sections`: any other page, such as a listing, a product or a service, is all that is not `boilerplate`.

The story is the cheapest and the most exact, so it is read first, and stands if the page is an article.
"""

from mole_processor.article.layout import Layout
from mole_processor.article.main_text.prose import Prose
from mole_processor.article.main_text.sections import Sections
from mole_processor.article.main_text.story import story_lines
from mole_processor.article.main_text.thread import is_a_post, thread_lines
from mole_processor.article.page_type import PageType
from mole_processor.article.roles import Role
from mole_processor.dates import parse_date
from mole_processor.error_pages import wording

_LONGEST_DATELINE, _MOST_ABOVE_A_STORY = 100, 8  # in letters, and in lines
_LONGEST_ERROR = 350
_FEWEST_PARAGRAPHS = 3
_FEWEST_DECLARED_PARAGRAPHS = 2
_NEARLY_ALL = 0.85  # of the sections' text
_MOST_OTHER_PROSE = 0.15  # beside a story's
_MOST_BEFORE = 0.15  # likewise, of any text above it
_MUCH_MORE = 1.5  # than all else, for a story of few paragraphs


def main_lines(layout: Layout, headline: int | None) -> list[int]:
    if not layout.lines:
        return []
    prose = Prose(layout, headline)
    if layout.page_type is PageType.THREAD and (posts := thread_lines(layout, headline, prose)):
        return posts
    story = story_lines(layout, headline, prose)
    may_be_a_thread = layout.page_type is PageType.UNKNOWN
    if story and may_be_a_thread and is_a_post(layout, max(story, key=prose.of_line.__getitem__), headline):
        return thread_lines(layout, headline, prose) or story
    if story and (_is_an_article(layout, headline, prose, story) or _is_an_error(layout, prose, story)):
        return story
    sections = Sections(layout, headline, prose)
    found = sections.lines()
    is_a_product = layout.page_type is PageType.PRODUCT
    if story and not is_a_product and _is_the_whole_page(prose, story, found, sections.in_entries):
        return story
    return found or story or (thread_lines(layout, headline, prose) if may_be_a_thread else [])


def lines_of_the_story(layout: Layout) -> list[int]:
    """Its prose alone, whatever else it lists."""
    return story_lines(layout, None, Prose(layout, None))


def _is_an_article(layout: Layout, headline: int | None, prose: Prose, story: list[int]) -> bool:
    """Whether it says so, or has a date or a byline at its head."""
    if layout.page_type in (PageType.PRODUCT, PageType.LISTING):
        return False
    if layout.page_type is PageType.ARTICLE and prose.paragraphs_in(story) >= _FEWEST_DECLARED_PARAGRAPHS:
        return True
    if (
        headline is None
        or not 0 < story[0] - headline <= _MOST_ABOVE_A_STORY
        or prose.is_in_a_teaser(story[0])
    ):
        return False
    head = range(max(0, headline - 1), story[0] + 1)
    lines = (layout.lines[number] for number in head if number != headline)
    return any(number in head[:-1] for number, _ in layout.times) or any(
        len(line.text) <= _LONGEST_DATELINE and (line.box.role is Role.BYLINE or parse_date(line.text))
        for line in lines
    )


def _is_an_error(layout: Layout, prose: Prose, story: list[int]) -> bool:
    """What such a page lists below its notice must not make it pass for a real one."""
    text = layout.text(story).lower() if prose.size_in(story) <= _LONGEST_ERROR else ""
    return bool(text) and any(each.stands_in(text) for each in wording.ERRORS)


def _is_the_whole_page(prose: Prose, story: list[int], sections: list[int], in_entries: set[int]) -> bool:
    """Whether the sections add little to it, or only teasers after it."""
    others = set(sections).difference(story)
    size = prose.size_in(story)
    if size >= _NEARLY_ALL * (size + prose.size_in(others)):
        return True
    other_prose = sum(prose.of_line[number] for number in others - in_entries)
    before = prose.size_in(number for number in others if number < story[0])
    is_substantial = prose.paragraphs_in(story) >= _FEWEST_PARAGRAPHS or (
        not other_prose and size >= _MUCH_MORE * prose.size_in(others)
    )
    return (
        is_substantial
        and other_prose <= _MOST_OTHER_PROSE * size
        and before <= _MOST_BEFORE * size
        and in_entries.isdisjoint(story)
    )
