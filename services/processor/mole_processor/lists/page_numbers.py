"""What the address of a list's page says: which list it is, and how far into it."""

import re
from functools import cached_property

from mole.url_variants import bare_host, bare_path, split_address
from mole_processor.article.next_page import PAGE_WORDS

_NUMBERS = rf"(?:\w*[_.\[-]|cur|current)?(?:{PAGE_WORDS}|paged|page_?(?:number|index)|p)\]?"
_OFFSETS = r"\w*(?:start|offset|skip)\w*|from|first|count|st|b_start\S*"
_CURSORS = r"after|before|\w*cursor|next|\w*token|max_?id|until|updated-max|max-results|continue"
_PARAMETER = re.compile(
    rf"(?:(?P<number>{_NUMBERS})|(?P<offset>{_OFFSETS}))=(?P<value>\d{{1,9}})|(?:{_CURSORS})=.+"
)
_IN_THE_PATH = re.compile(
    rf"[/_,.-](?:(?:{PAGE_WORDS}|p)[/_:-]?|(?:index|default|list)[_-])(?P<value>\d{{1,5}})$"
)
_UNTELLING = re.compile(rf"\b(?:{PAGE_WORDS}|[a-z]|index|default|list|s?html?|php|aspx?|jsp)\b")
_PERIOD = re.compile(r"(?<![\da-z])(?:19|20)\d\d(?:[/-]?[01]?\d(?:[/-]?[0-3]?\d)?)?(?![\da-z])")
_NAMES_A_PERIOD = re.compile(r"[\w-]*(?:year|month|week|day|date)=\d|(?:m|y|ym|cal\w*)=(?:19|20)\d\d")
_MAY_BE_PAGED = re.compile(r"[\d?]|/[a-z](?![a-z])")  # by a number, a query or a letter
_SUBJECT = re.compile(r"(?:id|f|fid|forum|board|cat|category|tag|section|topic|t|q)=.+")


class ListAddress:
    def __init__(self, url: str) -> None:
        self._host, path = bare_host(url), bare_path(url).lower()
        query = set(filter(None, split_address(url)[1][1:].partition("#")[0].lower().split("&")))
        self._whole = path, query
        self.number: int | None = None
        self._offset, self._has_a_cursor = 0, False
        self._others = set(query)  # the parameters that are not for paging
        for parameter in sorted(query):
            if found := _PARAMETER.fullmatch(parameter.replace("%5b", "[").replace("%5d", "]")):
                self._others.remove(parameter)
                if found["number"]:
                    self.number = int(found["value"])
                elif found["offset"]:
                    self._offset = int(found["value"])
                else:
                    self._has_a_cursor = True
        if found := _IN_THE_PATH.search(path):
            path, self.number = path[: found.start()], int(found["value"])
        self._path = re.sub(r"/(?:index|default)$", "", path)
        self.is_paged = self.number is not None or self._others != query

    def may_lead_on(self, href: str) -> bool:
        """A quick look at a link as it is written, which rules out most of a page's."""
        if not href.startswith(("/", "http://", "https://")) or not href.isascii():
            return True
        href = href.lower()
        return (self._longest_word in href or "%" in href) and bool(_MAY_BE_PAGED.search(href))

    @cached_property
    def _longest_word(self) -> str:
        return "" if "%" in self._path else max(self._words(), key=len, default="")

    def may_follow(self, here: "ListAddress") -> bool:
        """Not the same page or an earlier one, another site's, or that of another month."""
        if self._host != here._host or self._whole == here._whole or self._periods() - here._periods():
            return False
        if here.number is not None and self.number is not None and self.number != here.number:
            return self.number > here.number
        if self._offset != here._offset:
            return self._offset > here._offset
        is_the_second = self.number is not None and here.number is None and not here.is_paged
        return self._has_a_cursor or is_the_second or not (self.is_paged or here.is_paged)

    def is_of_the_list(self, here: "ListAddress") -> bool:
        """The addresses differ in their paging, or else in no more than one number."""
        if self._words() != here._words():
            return False
        if self.is_paged:
            subjects = {
                each.partition("=")[0] for each in here._others - self._others if _SUBJECT.fullmatch(each)
            }
            is_another = any(each.partition("=")[0] in subjects for each in self._others)
            return not is_another and self._numbers()[: len(here._numbers())] == here._numbers()
        return len(set(enumerate(self._numbers())) - set(enumerate(here._numbers()))) <= 1

    def is_below(self, here: "ListAddress") -> bool:
        return set(here._words()) < set(self._words())

    def is_just_after(self, here: "ListAddress") -> bool:
        is_the_same_list = self._path == here._path and self._others == here._others
        return is_the_same_list and self.number == (1 if here.number is None else here.number) + 1

    def _words(self) -> list[str]:
        return _UNTELLING.sub(" ", re.sub(r"[\W\d_]+", " ", self._path)).split()

    def _numbers(self) -> list[str]:
        return re.findall(r"\d+", self._path)

    def _periods(self) -> set[str]:
        named = (each for each in self._others if _NAMES_A_PERIOD.match(each))
        return {*_PERIOD.findall(self._path), *named}
