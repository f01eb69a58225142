"""Signs that a page is about one thing: an article, a product or a forum's thread."""

import re
from itertools import starmap
from typing import Literal

from turbohtml import Document

from mole_processor.article.metadata import Metadata
from mole_processor.lists.boxes import Link
from mole_processor.lists.choosing import Choice
from mole_processor.lists.groups import HEADLINE
from mole_processor.lists.outline import Outline
from mole_processor.lists.scoring import most

Claim = Literal["article", "product", "thread", "list"] | None

_ONE_SUBJECT = re.compile(r"Article|Posting|Report|Recipe|QAPage|Product(?:Group)?\b")
_PRODUCT, _THREAD = re.compile(r"\bProduct(?:Group)?\b"), re.compile("DiscussionForumPosting|QAPage")
_MANY = re.compile("CollectionPage|SearchResultsPage")
_MARKED = re.compile("/(?:Product|DiscussionForumPosting|QAPage)$")
_POST = re.compile(r"(?:#(?:p|post|msg)[-_]?|/post-)[0-9]+$")


def claim_of(tree: Document, rows: int) -> Claim:
    """What the page's metadata says that it is. Many sites give every page the `og:type` "article"."""
    metadata = Metadata(tree)
    types = metadata.types
    subjects = [each for each in types if _ONE_SUBJECT.search(each)]
    if len(subjects) > 2 or any(map(_MANY.search, types)):
        return "list"
    marked = [
        kind for each in tree.select("[itemtype]") if _MARKED.search(kind := each.attr("itemtype") or "")
    ]
    # A list marks each of its rows, so a mark tells nothing where there is one row.
    for kinds in (subjects, marked if rows != 1 else []):
        if len(kinds) == 1 and not any("ItemList" in each for each in types):
            if _THREAD.search(kinds[0]):
                return "thread"
            if _PRODUCT.search(kinds[0]):
                return "product"
    if subjects or metadata.tags("article:published_time") or any("QAPage" in each for each in marked):
        return "article"
    return "list" if metadata.tags("og:type")[:1] in (["website"], ["product.group"]) else None


def are_posts(tree: Document, outline: Outline, best: Choice) -> bool:
    """A thread's posts link to their own places in it. A forum's rows link to posts on other pages."""
    rows = best.main.rows
    if not best.main.is_dated or most([row.is_named and row.link.box.size >= HEADLINE for row in rows]):
        return False
    links = outline.anchors[rows[0].box.first_link : rows[-1].end_link]
    posts = {post[0]: link for link in links if (post := _POST.search(link.href))}
    # A blog's posts may have such addresses too, but its links name them.
    may_be_below = outline.target.names_one_thing and not most([row.is_named for row in rows])

    def is_here(post: str, link: Link) -> bool:
        if post.startswith("#"):
            return link.page == outline.page or bool(tree.select_one(f"{post}, a[name={post[1:]}]"))
        return may_be_below and link.page.removesuffix(post) == outline.page.rstrip("/")

    return len(posts) > 1 and all(starmap(is_here, list(posts.items())[-2:]))
