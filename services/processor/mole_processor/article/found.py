"""The headline and the main text of one tree."""

from typing import NamedTuple

from turbohtml import Document

from mole.urls import origin_of
from mole_processor.article.layout import Layout
from mole_processor.article.main_text import main_lines
from mole_processor.article.metadata import Metadata
from mole_processor.article.page_type import declared_type
from mole_processor.article.title import Title, find_title
from mole_processor.content.html_text import html_title_of


class Article(NamedTuple):
    layout: Layout
    title: Title
    lines: list[int]
    text: str


def find_article(tree: Document, metadata: Metadata, url: str) -> Article:
    layout = Layout(tree, declared_type(tree, metadata, url))
    title = find_title(metadata, html_title_of(tree), layout, origin_of(url).host)
    lines = main_lines(layout, title.line)
    return Article(layout, title, lines, layout.text(lines))
