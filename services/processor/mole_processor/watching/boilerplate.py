"""Taking a page's menus, banners, adverts and teasers out of its tree.

An article's reader keeps what looks like prose. This keeps whatever does not show that it is boilerplate,
and one word in a class seldom shows that: a "menu" may be a restaurant's, and a "popular" box a price plan.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache

from turbohtml import Element

from mole.text import one_line
from mole_processor.content.html_tree import only_elements, parent_of

_NEVER_SHOWN = "script, style, template, noscript, svg, iframe, noembed, noframes, textarea, datalist"
_MAIN = "main, [role=main]"
_SECTIONS = f"{_MAIN}, article, section, li, td, blockquote, figure, details"
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_ROLES = {
    **dict.fromkeys(("navigation", "menu", "menubar", "search"), "nav"),
    **{"banner": "header", "contentinfo": "footer", "complementary": "aside"},
    **dict.fromkeys(("dialog", "alertdialog"), "dialog"),
}
_PAGE_EDGE = re.compile(
    r"(?i)(?:^| )(?:(?:site|global|main|top|page(?=.?footer))[-_]?)?(header|masthead|footer|colophon)(?: |$)"
)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words in classes and ids.
_ADVERT = _words(
    "ad ads adv advert adverts advertisement advertising adsbygoogle adslot adbox adunit dfp sponsored"
    " taboola outbrain werbung"
)
_TEASERS = _words("related relatedposts recommendations recirc trending upsell upsells crosssell")
_ROTATING = re.compile(r"(?i)rotat(?:ing|or)|random.?(?:quote|tip|fact)|qotd|of.?the.?day")
_CONSENT = _words("cookie cookies cookiebanner cookiebar cookieconsent consent gdpr onetrust cmp")
_IF_LINKS = _words(
    "nav navbar navigation menu megamenu submenu topnav breadcrumb breadcrumbs pagination pager share"
    " sharing social"
)
_TEASERS_IF_LINKS = _words("popular recommend recommended similar suggested random")
_SIDEBAR = _words("sidebar aside")
_POPUP = _words("popup modal")
# A class with one of these, such as "has-ads", does not say what its element is.
_OF_A_STATE = _words("has with without no non not is tag category free price hide job")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# A generated part of a name may spell "ad" by chance.
_HASH = re.compile(r"[^\W_]*\d[A-Za-z][^\W_]*|[^\W_]*\d{5}|__(?=\w*[A-Z])\w{5}\b")

_TEASER_HEADING = re.compile(
    r"(?i)(?:(?:related|similar|recommended|suggested|popular|trending|random|sponsored)"
    r"(?: (?:articles?|posts?|stories|products?|items?|content|links?|news|reads?|reading|pages?|now|today"
    r"|searches|videos|for you))?|most (?:read|viewed|shared)|you (?:may|might) (?:also )?(?:like|enjoy)"
    r"|(?:customers|people|others) (?:who .{1,30})?also \w+|recently viewed.{0,10}|advertisements?"
    r"|(?:quote|tip|fact) of the day|ähnliche (?:artikel|produkte|beiträge)|meistgelesen|anzeige"
    r"|das könnte .{1,30}|(?:articles|produits) similaires|à lire aussi|\w+ relacionad[oa]s"
    r"|相关(?:文章|推荐|阅读|新闻)|猜你喜欢|热门(?:文章|推荐)|関連記事|おすすめ記事)\W*"
)
_ASKS_FOR_CONSENT = re.compile(
    r"(?is)(?=.*(?:cookie|consent|privacy|datenschutz)).*?(?:\buses?\b|accept|agree|consent|akzept|verwend|nutz"
    r"|utili[sz]|acept|accett|settings|preferences|同意|使用)"
)
_PRICE = re.compile(
    r"[$€£¥₹₽₩] ?\d|\d ?(?:[$€£¥₹₽₩元円]|(?:USD|EUR|GBP|CHF|kr|zł)\b)|\b(?:USD|EUR|GBP|CHF) ?\d"
)
_FACT = re.compile(rf"{_PRICE.pattern}|(?i:\bprice\b|\bstock\b|sold out)|\d:\d\d ?[-–] ?\d")
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_LONGEST_HEADING, _LITTLE_TEXT, _MUCH_TEXT = 60, 150, 1000  # in letters
_WORDS_OF_A_PANEL, _MANY = 12, 3


def remove_boilerplate(body: Element, title: str) -> None:
    for element in body.select(_NEVER_SHOWN):
        element.extract()
    _remove(body, _Page(body, title).is_of_the_site)
    page = _Page(body, title)  # boxes are weighed against what is left
    _remove(body, page.is_a_side_box)
    for heading in body.select("h2, h3, h4, h5, h6"):
        for element in page.teasers_under(heading):
            element.extract()


def _remove(body: Element, is_unwanted: Callable[[Element], bool]) -> None:
    waiting = list(only_elements(body))
    while waiting:
        if is_unwanted(element := waiting.pop()):
            element.extract()
        else:
            waiting += only_elements(element)


class _Page:
    def __init__(self, body: Element, title: str) -> None:
        self._size, self._main = _size_of(body), body.select_one(_MAIN)
        headlines = body.select("h1")
        inner = (each for each in headlines if not each.closest("header, nav, footer, aside, dialog"))
        self._headline = next(inner, None) or next(iter(headlines), None)
        self._kept = {each for own in (self._main, self._headline) if own for each in (own, *own.ancestors)}
        # On a page of "Job ads" or "Trending repositories", those words mark the content.
        self._subject = _words_in(f"{title} {self._headline.text[:200] if self._headline else ''}")
        self._alike: defaultdict[tuple[str, str], list[Element]] = defaultdict(list)
        for element in body.select("[class], header, footer"):
            self._alike[_kind_of(element)].append(element)
        self._is_the_list: dict[tuple[str, str], bool] = {}

    def is_of_the_site(self, element: Element) -> bool:
        """A menu, the header, the footer, a cookie banner or a pop-up."""
        part, words = _part_of(element), self._words_of(element)
        if element in self._kept:
            if part == "header" and not element.select_one(_MAIN) and self._is_page_edge(element):
                _remove_bare_links(element)
            return False
        is_a_popup = part == "dialog" or bool(words & _POPUP)
        if (is_a_popup or words & _CONSENT) and _ASKS_FOR_CONSENT.match(element.text[:_MUCH_TEXT]):
            return True
        if is_a_popup:  # it may hold a product's details
            return _size_of(element) < _LITTLE_TEXT or bool(element.select_one("input"))
        if part == "nav":
            return not (element.closest(_MAIN) and self._is_most_of_the_page(element))
        is_an_edge = part in ("header", "footer") or _PAGE_EDGE.search(_names_of(element))
        return bool(is_an_edge and self._is_page_edge(element)) or _is_hidden_note(element)

    def is_a_side_box(self, element: Element) -> bool:
        """An advert, teasers, or links that nothing but their class calls a menu."""
        words = self._words_of(element)
        is_one = (
            words & _ADVERT
            or (words & _TEASERS and _may_be_teasers(element))
            or (words and _ROTATING.search(_names_of(element)) and not _PRICE.search(element.text))
            or (words & _IF_LINKS and _linked_share(element) > 0.7 and not _PRICE.search(element.text))
            or (words & _TEASERS_IF_LINKS and _linked_share(element) > 0.5)
            or ((_part_of(element) == "aside" or words & _SIDEBAR) and self._is_beside_the_point(element))
        )
        return bool(is_one) and element not in self._kept and not self._is_most_of_the_page(element)

    def teasers_under(self, heading: Element) -> list[Element]:
        """The box of a heading such as "You may also like", or else the links that follow it."""
        text = one_line(heading.text)
        if len(text) > _LONGEST_HEADING or not _TEASER_HEADING.fullmatch(text):
            return []
        top = heading
        while (box := parent_of(top)) and _size_of(box) == _size_of(heading):
            top = box
        if not box or self._subject & _words_in(text) & (_TEASERS | _TEASERS_IF_LINKS):
            return []
        is_its_box = one_line(box.text).startswith(text) and len(box.select(heading.tag)) == 1
        if is_its_box and box not in self._kept and box.tag != "body" and not self._is_most_of_the_page(box):
            # "Recommended" also heads a price plan, or a program's requirements.
            is_plain = " " in text or not text.isascii() or text.lower().startswith(("advert", "sponsor"))
            return [box] if (_may_be_teasers(box) if is_plain else _linked_share(box) > 0.4) else []
        after = next((each for each in top.next_siblings if isinstance(each, Element)), None)
        return [top, after] if after and after not in self._kept and _linked_share(after) > 0.5 else []

    def _words_of(self, element: Element) -> frozenset[str]:
        is_named_for_its_data = element.tag in ("tr", "td", "th", "code")
        return _words_in("" if is_named_for_its_data else _names_of(element)) - self._subject

    def _is_page_edge(self, element: Element) -> bool:
        """Cards and sections have headers and footers too."""
        parent = parent_of(element)
        if not parent or parent.tag == "body":
            return not self._is_most_of_the_page(element)
        if parent.closest(_SECTIONS) or self._is_one_of_several(element):
            return False
        is_a_card = _PRICE.search(element.text) and not element.select_one("nav")
        return not (is_a_card or self._is_most_of_the_page(element))

    def _is_one_of_several(self, element: Element) -> bool:
        return sum(each.closest(_SECTIONS) is None for each in self._alike[_kind_of(element)][:10]) > 1

    def _is_beside_the_point(self, sidebar: Element) -> bool:
        """A sidebar may hold the price, the opening hours or a warning."""
        if _FACT.search(sidebar.text) or sidebar.select_one("table, dl"):
            return False
        is_within = sidebar.closest(f"{_MAIN}, article")
        if _linked_share(sidebar) > 0.5:
            return not (is_within and sidebar.select_one(_HEADINGS))
        return bool(self._main) and not is_within

    def _is_most_of_the_page(self, element: Element) -> bool:
        """Alone, or with others like it, as classified ads are."""
        if _size_of(element) > max(_MUCH_TEXT, self._size / 2):
            return True
        if (kind := _kind_of(element)) not in self._is_the_list:
            alike = self._alike[kind] if kind[1] else []
            size = sum(map(_size_of, alike))
            self._is_the_list[kind] = len(alike) >= _MANY and size > max(2 * _LITTLE_TEXT, self._size / 2)
        return self._is_the_list[kind]


def _may_be_teasers(box: Element) -> bool:
    return _size_of(box) < 2 * _LITTLE_TEXT or _linked_share(box) > 0.2


def _remove_bare_links(header: Element) -> None:
    """The menu beside a headline."""
    for link in header.select("a[href]"):
        if not (link.closest(f"p, {_HEADINGS}") or link.select_one(_HEADINGS) or _PRICE.search(link.text)):
            link.extract()


def _is_hidden_note(element: Element) -> bool:
    """Such as "Sold out", which is news once it shows. A longer text is a closed tab or an answer."""
    if "hidden" not in element.attrs and not _HIDING_STYLE.search(element.attr("style") or ""):
        return False
    is_a_panel = element.attr("role") in ("tabpanel", "region") or element.select_one("li, tr, dd")
    return not is_a_panel and len(element.text.split()) < _WORDS_OF_A_PANEL


@lru_cache(maxsize=4096)
def _words_in(names: str) -> frozenset[str]:
    each_name = ({word.lower() for word in _WORD.findall(name)} for name in _HASH.sub("", names).split())
    return frozenset(word for words in each_name if words.isdisjoint(_OF_A_STATE) for word in words)


def _names_of(element: Element) -> str:
    return f"{element.attr('class') or ''} {element.attr('id') or ''}"


def _part_of(element: Element) -> str:
    return _ROLES.get(element.attr("role") or "", element.tag)


def _kind_of(element: Element) -> tuple[str, str]:
    return element.tag, (element.attr("class") or "").partition(" ")[0]


def _size_of(element: Element) -> int:
    return sum(map(len, element.text.split()))


def _linked_share(element: Element) -> float:
    """Of its text, apart from headings."""
    titles = [each for each in element.select(_HEADINGS) if not (each.select_one("a") or each.closest("a"))]
    size = _size_of(element) - sum(map(_size_of, titles))
    return sum(map(_size_of, element.select("a[href]"))) / size if size > 0 else 0
