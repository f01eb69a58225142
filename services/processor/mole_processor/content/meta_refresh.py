"""Pages that only send a browser on to another: a meta refresh, or a Refresh header."""

import re

from mole.errors import too_many_redirects
from mole.messages import Body, RedirectChain
from mole.urls import canonical
from mole_processor.article import read_main_text
from mole_processor.article.layout import size_of
from mole_processor.content.content import Content

_REFRESH = re.compile(r"""(?is)(\d{1,9})[\d.]*+\s*+[;,]\s*+(?:url\s*+=\s*+)?(['"]?)(.+?)\2?""")
_LONGEST, _LONGEST_DELAY = 8192, 30
_MOST_TEXT = 300  # of a page that a reader is not meant to stay on


def refresh_of(page: Content, body: Body, most: int) -> RedirectChain | None:
    """Where the chain of redirects goes on, if it does."""
    if page.is_binary or page.format != "html" or (page.is_plain_text and not body.refresh):
        return None
    # In the tree, which is wanted anyway. A search of the text would take half as long as parsing it.
    tags = page.tree.select("meta[http-equiv=refresh i][content]")
    stated = [(tag.attr("content"), tag.matches("noscript > *")) for tag in tags]
    for content, needs_no_scripts in [(body.refresh, False), *stated]:
        found = _REFRESH.fullmatch((content or "").strip()[:_LONGEST])
        if not (found and (url := page.context.url(found[3]))) or int(found[1]) > _LONGEST_DELAY:
            continue
        is_at_once = int(found[1]) == 0 and not needs_no_scripts
        if canonical(url) != canonical(page.url) and (is_at_once or _is_bare(page.unparsed())):
            redirects = body.redirects or RedirectChain(page.url, 0)
            if redirects.count >= most:
                raise too_many_redirects(most)
            return RedirectChain(
                url, redirects.count + 1, redirects.cookies, as_get=True, moved_to=redirects.moved_to
            )
    return None


def _is_bare(page: Content) -> bool:
    return len(page.tree.select("a[href]")) < 10 and size_of(read_main_text(page.tree)) <= _MOST_TEXT
