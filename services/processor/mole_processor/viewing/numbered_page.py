"""A page whose parts have numbers, by which a view of it and a later reading mean the same part."""

import re

from turbohtml import Element, Text

from mole.errors import PageError
from mole.messages import Body
from mole.spec.model import Source
from mole_processor.content.content import Content
from mole_processor.content.html_tree import root_of
from mole_processor.lists.found import Place
from mole_processor.pages.captured_responses import bodies_in
from mole_processor.viewing.request import PartId
from mole_processor.workers.protocol import Limits


class NumberedPage:
    def __init__(self, body: Body, source: Source, limits: Limits) -> None:
        """Of several captured responses, it takes the first. Raises PageError if that is not HTML."""
        self.content = Content(next(bodies_in(body), body), source, limits.max_body)
        if self.content.is_binary or self.content.format != "html":
            raise PageError("it is not a web page")
        self.tree = self.content.tree
        self.root = root_of(self.tree)
        self._elements = self.tree.select("*")
        self._numbers = {element: number for number, element in enumerate(self._elements)}

    def id_of(self, element: Element, text: Text | None = None) -> PartId:
        number = self._numbers[element]
        return str(number) if text is None else f"{number}.{list(element).index(text)}"

    def place_of(self, part: PartId) -> Place:
        found = re.fullmatch(r"([0-9]{1,9})(?:\.([0-9]{1,9}))?", part)
        for element in self._elements[int(found[1]) :][:1] if found else ():
            if not (found and found[2]):
                return Place(element)
            for text in list(element)[int(found[2]) :][:1]:
                if isinstance(text, Text):
                    return Place(element, own_text=text)
        raise PageError("the page has no such part")
