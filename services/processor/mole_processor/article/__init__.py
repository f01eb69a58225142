"""Reading a page as an article, with no rules."""

from selectolax.lexbor import LexborHTMLParser

from mole.documents import Fields
from mole_processor.article.main_text import main_text
from mole_processor.article.metadata import read_metadata
from mole_processor.context import Context


def read_article(tree: LexborHTMLParser, context: Context) -> Fields:
    """What can be found. This takes the tree apart, so it must be its last reader."""
    fields = read_metadata(tree, context) | {"text": main_text(tree)}
    return {name: value for name, value in fields.items() if value}
