"""The titles that a page's links give to their files. No I/O."""

from mole.text import one_line
from mole_processor.content.content import Content
from mole_processor.files.properties import title_from_link
from mole_processor.lists.fields.wording import is_an_action

_LONGEST_LABEL = 300


def link_titles(page: Content) -> dict[str, str]:
    """By URL, the first link's words that name the file, unlike "Download"."""
    titles: dict[str, str] = {}
    for link in page.tree.select("a[href]") if page.has_tree else ():
        label = one_line(link.text)
        if len(label) <= _LONGEST_LABEL and not is_an_action(label) and (title := title_from_link(label)):
            titles.setdefault((page.context.url(link.attr("href")) or "").partition("#")[0], title)
    return titles
