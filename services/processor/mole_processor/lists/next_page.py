"""The link to a list's next page, which has its older items."""

import re
from enum import IntEnum
from itertools import islice

from turbohtml import Document, Element, Node, Text

from mole_processor.dates.words import fold
from mole_processor.lists.found import Place
from mole_processor.lists.page_numbers import ListAddress
from mole_processor.normalizing.page_context import PageContext

_NEXT = (
    "next|nächste[rs]?|weiter|vor|vorwärts|suivante?s?|siguientes?|próxim[ao]s?|seguinte"
    "|successiv[aoi]|avanti"
    "|prossim[ao]|volgende|nästa|næste|neste|seuraava|następn[ae]|dalej|další|"
    "následující|ďalšia|következő|următoarea"
    "|înainte|sonraki|ileri|berikutnya|selanjutnya|tiếp|sau|следующая|след|далее|дальше|вперед|наступна|далі"
    "|следваща|επόμεν[ηο]|التالي|التالية|بعدی|הבא|अगला|ถัดไป|หน้าถัดไป|[下后後]一?[页頁]|次へ?|次のページへ?"
    r"|次の\d+件|다음(?: ?페이지)?"
)
_OLDER = (
    "older|earlier|ältere|plus anciens|antiguas|más antiguas|mais antigas|(?:più vecchi|meno recenti)|oudere"
    "|äldre|ældre|eldre|starsze|starší|старые|[较較更][早旧舊]的?(?:文章)?|(?:load|show|view|see) more|more"
    "|mehr laden|加载更多|もっと見る|더 ?보기"
)
_OF_A_LIST = (
    r"go to|to|the|pages?|posts|entries|articles|results|items|stories|news|topics|\d+"
    r"|seite|beiträge|einträge"
    "|pagina|entradas|postagens|articoli|berichten|sida|side|sivu|strona|wpisy|strana|oldal"
    "|sayfa|halaman|trang|страница|сторінка|записи|الصفحة"
)
_LABEL = re.compile(
    rf"(?:(?:{fold(_OF_A_LIST)}) )*(?:({fold(_NEXT)})|{fold(_OLDER)})(?: (?:{fold(_OF_A_LIST)}))*"
)
# Blogs count in time, so their "previous" entries are on the next page.
_PREVIOUS = re.compile(r"previous|prev\b|vorherige|précédent|anterior|entradas anteriores", re.IGNORECASE)
_AROUND_A_LABEL = " \n\t\xa0<>«»‹›←→⟶►▶▸❯⇒[]()|.…:-"
_ARROW, _DOUBLE_ARROW = re.compile(r"-?[>›→⟶►▶▸❯⇒〉]"), re.compile("»|>>|››")
_NAMED_NEXT = re.compile(r"(?<![a-z])(?:next|older)|(?<=[a-z])(?:Next|Older)|^nxt$|(?:page|btn)next")
_MAY_BE_NAMED_NEXT = "[class*=next i], [class*=older i], .nxt, a[id]"
_PAGER = "[class*=pag i], [id*=pag i], [aria-label*=pag i]"
_NOT_A_PAGER = "[class*=calendar i], [id*=calendar i], [class*=datepicker i], [class*=carousel i]"
_CURRENT = "[aria-current], [class*=current i], [class*=active i], [class*=selected i], .on, .cur"
_LONGEST_LABEL, _MOST_BESIDE = 40, 2
_MOST_CANDIDATES = 400


class _Sign(IntEnum):
    """The higher are the surer, and give rules that hold on every page."""

    NONE = 0
    DOUBLE_ARROW = 1  # may lead to the last page
    NUMBER = 2
    ARROW = 3
    MORE = 4
    NAME = 5
    WORD = 6
    REL = 7


def find_next_page(tree: Document, context: PageContext, url: str) -> Place | None:
    here, best, best_sign = ListAddress(url), None, _Sign.NONE
    links = [link for link in tree.select("a[href]") if here.may_lead_on(link.attr("href") or "")]
    signed = [(link, _Sign.REL) for link in tree.select("link[href]") if _is_related_as_next(link)]
    named = _named_next(tree)
    signed += [(link, sign) for link in links if (sign := _sign(link, link in named))]
    # A list's rows may be numbered, so those that are surer come first, and of numbers the last.
    for link, sign in sorted(signed, key=lambda each: each[1])[:-_MOST_CANDIDATES:-1]:
        if sign < best_sign:
            break
        target = context.url(link.attr("href"))
        if target and _leads_on(link, sign, here, ListAddress(target)):
            best, best_sign = Place(link, "href"), sign
    return best


def _is_related_as_next(link: Element) -> bool:
    return (rel := link.attr("rel")) is not None and "next" in rel.lower().split()


def _sign(link: Element, is_named_next: bool) -> _Sign:
    if _is_related_as_next(link):
        return _Sign.REL
    text = link.text.strip()
    if len(text) > 4 * _LONGEST_LABEL or len(text := " ".join(text.split())) > _LONGEST_LABEL:
        return _Sign.NONE
    label = text.strip(_AROUND_A_LABEL)
    if label.isdecimal():
        return _Sign.NUMBER
    if not label:
        picture = link.select_one("img[alt]")
        label = link.attr("aria-label") or link.attr("title") or (picture and picture.attr("alt")) or ""
    if found := _LABEL.fullmatch(fold(label[: 2 * _LONGEST_LABEL])):
        return _Sign.WORD if found[1] or "more" not in found[0] else _Sign.MORE
    if is_named_next or _PREVIOUS.match(label):
        return _Sign.NAME
    return (
        _Sign.ARROW
        if _ARROW.fullmatch(text)
        else _Sign.DOUBLE_ARROW
        if _DOUBLE_ARROW.fullmatch(text)
        else _Sign.NONE
    )


def _named_next(tree: Document) -> set[Node]:
    """By their own names, or by the class of an element that holds little else."""
    named: set[Node] = set()
    for element in tree.select(_MAY_BE_NAMED_NEXT):
        if _NAMED_NEXT.search(element.attr("class") or ""):
            children = list(islice(element, _MOST_BESIDE + 2))
            named.update([element, *children] if len(children) <= _MOST_BESIDE + 1 else [element])
        elif _NAMED_NEXT.search(element.attr("id") or ""):
            named.add(element)
    return named


def _leads_on(link: Element, sign: _Sign, here: ListAddress, there: ListAddress) -> bool:
    if (
        not there.may_follow(here)
        or _is_within(link, _NOT_A_PAGER)
        or _is_within(link, ".disabled", levels=2)
    ):
        return False
    if not there.is_of_the_list(here):
        # A list's first page often has a shorter address than the rest.
        is_sure = sign >= _Sign.WORD or _is_within(link, _PAGER)
        if not (
            is_sure and there.is_paged and not here.is_paged and (link.tag == "link" or there.is_below(here))
        ):
            return False
    if sign is _Sign.NUMBER:
        return _follows_the_current(link) or (
            there.is_just_after(here) and link.text.strip(_AROUND_A_LABEL) == str(there.number)
        )
    if sign is _Sign.DOUBLE_ARROW or _PREVIOUS.match(link.text.strip(_AROUND_A_LABEL)):
        return there.is_just_after(here)
    return sign >= _Sign.WORD or there.is_paged or _is_within(link, _PAGER)


def _is_within(link: Element, selector: str, levels: int = 5) -> bool:
    near = (link, *islice(link.ancestors, levels - 1))
    return any(
        isinstance(each, Element) and each.tag not in ("body", "html") and each.matches(selector)
        for each in near
    )


def _follows_the_current(link: Element) -> bool:
    """In a pager, the number of the page itself is marked, or is no link."""
    number = link.text.strip(_AROUND_A_LABEL)
    texts = (node for node in islice(link.preceding, 12) if isinstance(node, Text))
    before = next((text for text in texts if text.data.strip().strip(_AROUND_A_LABEL + ",")), None)
    if not (before and number.isdecimal() and isinstance(element := before.parent, Element)):
        return False
    if re.findall(r"\d+", before.data)[-1:] != [str(int(number) - 1)]:
        return False
    return not element.closest("a[href]:not([href='#'])") or _is_within(element, _CURRENT, levels=3)
