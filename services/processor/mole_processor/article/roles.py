"""What an element is for, by its tag and the words that pages commonly use in classes and ids."""

import re
from enum import IntEnum
from functools import lru_cache

from turbohtml import Element


class Role(IntEnum):
    """Of several, the highest counts."""

    PLAIN = 0
    CONTENT = 1  # says that it is the article
    ABOUT = 2  # belongs to the article, but is not its text
    BYLINE = 3
    CAPTION = 4
    WIDGET = 5  # no part of an article, but other pages are built of these
    BOILERPLATE = 6
    COLLAPSED = 7  # until a script shows it
    HIDDEN = 8  # for screen readers or for print, or boilerplate that is collapsed
    COMMENTS = 9


_WORDS = {
    Role.CONTENT: "articlebody articlecontent articletext storybody storytext postbody bodytext",
    Role.ABOUT: "meta metadata postmeta postmetadata postinfo timestamp dateline date tags"
    " copyright disclaimer pullquote bio disclosure",
    Role.BYLINE: "byline bylines author authors autor auteur",
    Role.CAPTION: "caption captions credit credits attribution",
    Role.BOILERPLATE: "sidebar aside rail footer foot related relatedposts share shares sharing sharedaddy"
    " sharebar social promo promos promotion ad ads adv advert adverts advertisement advertising sponsor"
    " sponsored newsletter subscribe subscription signup login breadcrumb breadcrumbs crumbs cookie cookies"
    " consent gdpr popup modal overlay recommend recommended recommendations recirc popular trending nav"
    " navbar navigation menu toolbar pagination pager masthead toc navbox"
    " nocontent readmore btn button flyout topbar subnav megamenu minicart tooltip popover dialog"
    " feedback navheader navfooter",
    Role.WIDGET: "cta gallery slideshow carousel banner rating",
    Role.COLLAPSED: "hidden hide",
    Role.HIDDEN: "visuallyhidden noprint editsection headerlink rollover",
    Role.COMMENTS: "comment comments commentlist replies reply respond kommentare comentarios commentaires"
    " commenti",
}
_PHRASES = {
    Role.CONTENT: [
        f"{what} {part}"
        for what in ("article", "entry", "post", "story", "news", "blog")
        for part in ("body", "content", "text")
    ],
    Role.BOILERPLATE: ["side bar", "read more", "more stories", "most read", "sign up", "video player"],
    Role.HIDDEN: [
        "sr only",
        "visually hidden",
        "reader text",
        "reader only",
        "material icons",
        "print only",
        "visible print",
        "print block",
    ],
}
_BY_WORD = {word.encode(): role for role, words in _WORDS.items() for word in words.split()}
_BY_PHRASE = {tuple(each.encode().split()): role for role, phrases in _PHRASES.items() for each in phrases}
_TELLING = frozenset({*_BY_WORD, *(first for first, _ in _BY_PHRASE)})
# A class with one of these tells of a post's subject or of the page's state, not of what the element is.
_BESIDE_THE_POINT = frozenset(
    b"has with without no non not is tag category topic overflow enabled open xs sm md lg xl none"
    b" label".split()
)
_SOMETIMES = frozenset(b"mobile phone tablet small js child".split())  # as in "hide-on-mobile"
_CONDITIONAL = re.compile(rb"[:\[(]")  # a style, as in "print:hidden" or "top-[var(--nav)]"
_SHOWN_IF_WIDE = re.compile(rb"\b(?:sm|md|lg|xl):(?:block|flex|grid|inline|table)")
_ABOUT_THE_POST = ([b"post", b"footer"], [b"entry", b"footer"])  # where blogs put the byline
_BY_TAG = {
    **dict.fromkeys(("aside", "footer", "menu", "label"), Role.BOILERPLATE),
    **{"form": Role.WIDGET, "header": Role.ABOUT, "address": Role.BYLINE, "figcaption": Role.CAPTION},
}
_LANDMARKS = frozenset(
    {
        "navigation",
        "complementary",
        "contentinfo",
        "dialog",
        "menu",
        "search",
        "alertdialog",
        "menubar",
        "listbox",
        "tooltip",
    }
)
_NAMED_FOR_THEIR_TEXT = frozenset({"h1", "h2", "h3", "h4", "h5", "h6", "span", "section"})
_NAMED_FOR_THEIR_DATA = frozenset({"tr", "td", "th", "code"})
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_HASH = re.compile(r"__(?=\w{0,4}[A-Z\d])\w{5}\b")  # bundlers add one, which may spell "ad" by chance
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LETTERS = bytes(code if chr(code).islower() and code < 128 else 32 for code in range(256))
LONGEST_NAMES = 1000


def role_of(tag: str, element: Element, classes: str) -> Role:
    role, attributes = _BY_TAG.get(tag, Role.PLAIN), element.attrs
    if not (count := len(attributes)):
        return role
    names, is_hidden = classes, False
    if count > 1 or not names:  # most have only a class
        is_titled = tag in _NAMED_FOR_THEIR_TEXT or names == "section"
        if "id" in attributes and (not is_titled or attributes["id"] == "comments"):
            names = f"{names} {attributes['id']}"
        if (itemprop := element.attr("itemprop")) is not None:
            if itemprop == "articleBody":
                return Role.CONTENT
            names = f"{names} {itemprop}"
        if element.attr("role") in _LANDMARKS:
            role = Role.BOILERPLATE
        style = element.attr("style")
        is_hidden = "hidden" in attributes or bool(style and _HIDING_STYLE.search(style))
    named = role_named(names[:LONGEST_NAMES]) if names else Role.PLAIN
    if named > role and (tag not in _NAMED_FOR_THEIR_DATA or not Role.CONTENT < named < Role.COLLAPSED):
        role = named
    if is_hidden:
        return Role.HIDDEN if role is Role.BOILERPLATE else max(role, Role.COLLAPSED)
    return role


@lru_cache(maxsize=16_384)  # a site's pages share their classes, and each site has some fifty
def role_named(names: str) -> Role:
    plain = (names if names.islower() else _HUMP.sub("-", _HASH.sub("", names)).lower()).encode()
    if _TELLING.isdisjoint(plain.translate(_LETTERS).split()):
        return Role.PLAIN
    roles = {Role.PLAIN}
    for name in plain.split():
        words = name.translate(_LETTERS).split()
        if _TELLING.isdisjoint(words) or _CONDITIONAL.search(name) or not _BESIDE_THE_POINT.isdisjoint(words):
            continue
        # "post-body" is the article, and "post-body-share" is not.
        role = max(
            [
                _BY_PHRASE.get(tuple(words[-2:]), Role.PLAIN),
                *(_BY_WORD[word] for word in words if word in _BY_WORD),
            ]
        )
        if words[:2] in _ABOUT_THE_POST:
            roles.add(Role.ABOUT)
        elif role is Role.COLLAPSED and _SHOWN_IF_WIDE.search(plain):
            continue
        elif role is Role.COLLAPSED and not _SOMETIMES.isdisjoint(words):
            roles.add(Role.WIDGET)
        elif not (b"social" in words and b"embed" in words):  # a quoted post
            roles.add(role)
    if Role.COLLAPSED in roles and Role.BOILERPLATE in roles:
        roles.add(Role.HIDDEN)
    return Role.CONTENT if Role.CONTENT in roles and Role.COMMENTS not in roles else max(roles)
