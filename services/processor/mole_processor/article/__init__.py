"""Reading a page as an article, with no rules.

`layout` turns the page into lines and the boxes that hold them, and `roles` marks the boilerplate.
`prose` finds the box with the most prose. `main_text` extends it while it gains prose in the same style.
"""

import re
from functools import cache

from msgspec import structs
from turbohtml import Document

from mole.documents import Fields
from mole_processor.article.author import find_author
from mole_processor.article.byline import Byline, find_bylines
from mole_processor.article.embedded import embedded_article
from mole_processor.article.file_links import file_links
from mole_processor.article.found import find_article
from mole_processor.article.layout import Layout
from mole_processor.article.main_text import lines_of_the_story
from mole_processor.article.metadata import Metadata
from mole_processor.article.published import date_candidates, publication_date
from mole_processor.content.html_text import html_to_text
from mole_processor.content.html_tree import language_of
from mole_processor.language import detect_language, stated_language
from mole_processor.normalizing.page_context import PageContext

_ICON = re.compile(r"avatar|icon|logo|emoji|spacer|pixel", re.IGNORECASE)


def read_article(tree: Document, context: PageContext, url: str) -> Fields:
    """What can be found."""
    metadata = Metadata(tree)
    shown = find_article(tree, metadata, url)
    embedded = embedded_article(tree, metadata, shown, url)
    layout, title, lines, text = embedded or shown

    @cache  # most pages declare all, and need none
    def bylines() -> list[Byline]:
        articles = filter(None, (shown, embedded))
        return [line for each in articles for line in find_bylines(each.layout, each.title.line, each.lines)]

    images = (
        *metadata.tags("og:image", "og:image:url", "twitter:image", "twitter:image:src"),
        *metadata.linked("image", "url"),
        *metadata.tags("image"),
    )
    summaries = metadata.tags("og:description", "description", "twitter:description")
    language = _language(tree, metadata)
    # A page that names no language is read for one only if a date depends on it.
    in_its_language = structs.replace(
        context, language=lambda: language or context.language() or detect_language(text)
    )
    fields = {
        "title": title.text,
        "text": text,
        "summary": next(iter(summaries or map(_without_markup, metadata.linked("description"))), None),
        "author": find_author(metadata, bylines),
        "published_at": publication_date(date_candidates(tree, metadata, bylines, url), in_its_language),
        "language": language,
        "image": next(filter(None, map(context.url, images)), None)
        or _first_image(layout, title.line, lines, context),
        "enclosures": file_links(layout, title.line, lines, context),
    }
    return {name: value for name, value in fields.items() if value}


def read_main_text(tree: Document) -> str:
    """Its prose alone, by which a notice or a wall is told from a page with content."""
    layout = Layout(tree)
    return layout.text(lines_of_the_story(layout))


def _without_markup(description: str) -> str:
    """A job's description is HTML. Another may only name a tag."""
    return html_to_text(description) if "</" in description or "<br" in description else description


def _language(tree: Document, metadata: Metadata) -> str | None:
    return stated_language(
        language_of(tree),
        *metadata.linked("inLanguage", "alternateName"),
        *metadata.tags("content-language", "og:locale", "language", "dc.language", "inlanguage"),
    )


def _first_image(layout: Layout, headline: int | None, text: list[int], context: PageContext) -> str | None:
    """Of those between the headline and the text's end, the first that is not an icon."""
    if not text:
        return None
    start = text[0] if headline is None or headline > text[0] else headline + 1
    for line, image in layout.images:
        if start <= line <= text[-1]:
            sides = (image.attr("width") or "", image.attr("height") or "")
            is_icon = any(side.isdecimal() and len(side) < 3 for side in sides) or _ICON.search(
                f"{image.attr('class')} {image.attr('src')}"
            )
            url = context.url(image.attr("data-src") or image.attr("data-original") or image.attr("src"))
            if url and not is_icon:
                return url
    return None
