"""Finding a line of text among a tree's text nodes."""

from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple

from turbohtml import Element, Node, Text

from mole.text import printable, visible
from mole_processor.content.formulas import find_formulas
from mole_processor.content.html_text import UNSEEN_TAGS
from mole_processor.normalizing.page_context import PageContext

_UNSEEN = frozenset(UNSEEN_TAGS) - {"noscript"}
_START = 12  # characters, by which a piece is looked up
_MOST_TRIED, _MOST_SKIPPED, _NEAR = 30, 8, 3  # pieces


class Piece(NamedTuple):
    key: str
    element: Element


def key_of(text: str) -> str:
    """Readers differ in their spaces, and agree in the rest."""
    return visible(printable("".join(text.split())))


def _lineage(element: Element) -> list[Element]:
    return [element, *(each for each in element.ancestors if isinstance(each, Element))]


class PageIndex:
    def __init__(self, root: Element, context: PageContext) -> None:
        self.context = context
        self.pieces: list[Piece] = []
        self._starting: defaultdict[str, list[int]] = defaultdict(list)
        waiting: list[tuple[Node, Element]] = [(root, root)]
        formulas = find_formulas(root)
        while waiting:
            node, parent = waiting.pop()
            if isinstance(node, Element) and node in formulas:
                self._add(formulas[node], parent)
            elif isinstance(node, Element) and node.tag not in _UNSEEN:
                waiting += [(child, node) for child in reversed(list(node))]
            elif isinstance(node, Text):
                self._add(node.data, parent)

    def _add(self, text: str, parent: Element) -> None:
        for key in filter(None, map(key_of, text.split("\n"))):  # code keeps its lines
            self._starting[key[:_START]].append(len(self.pieces))
            self.pieces.append(Piece(key, parent))

    def find(self, key: str, following: str, after: int) -> list[int]:
        """The places of a line's pieces. A table of contents has it too, but not with the following line."""
        starts: list[int] = []
        for size in range(1, min(_START, len(key)) + 1):
            places = self._starting.get(key[:size], [])
            first = bisect_left(places, after)
            starts += [*places[first : first + _MOST_TRIED], *places[: min(first, _MOST_TRIED)]]
        best: tuple[tuple[bool, int, bool, int], list[int]] | None = None
        for start in sorted(starts, key=lambda start: (start < after, start)):
            if places := self._match(key, start):
                end = places[-1] + 1
                gap = next((gap for gap in range(_NEAR) if self._match(following, end + gap)), _NEAR)
                skipped = end - start - len(places)
                rank = skipped > 0, 0 if 0 < after == start else gap, start < after, skipped
                best = (rank, places) if not best or rank < best[0] else best
                if not any(rank):
                    break
        return best[1] if best else []

    def start_of_row(self, title: str, key: str) -> int:
        """Where the smallest element with both the title and the line starts."""
        if not (places := self.find(title, key, 0)):
            return 0
        start = places[0]
        row = next((each for each in _lineage(self.pieces[start].element) if key in key_of(each.text)), None)
        while row and start and row in _lineage(self.pieces[start - 1].element):
            start -= 1
        return start if row else 0

    def _match(self, key: str, start: int) -> list[int]:
        """A reader may have left out some pieces, such as hidden ones."""
        places: list[int] = []
        done = skipped = 0
        for place in range(start, len(self.pieces)):
            if key.startswith(piece := self.pieces[place].key, done):
                places.append(place)
                done, skipped = done + len(piece), 0
                if done == len(key):
                    return places
            elif not places or (skipped := skipped + 1) > _MOST_SKIPPED:
                break
        return []
