"""A repair: the rules that would replace those which have stopped matching, and the evidence for them."""

from msgspec import Struct

from mole.documents import Fields
from mole.messages import Body
from mole.spec.model import Kind, Value


class KeptPage(Struct, frozen=True):
    """A response in which a repair is looked for."""

    body: Body  # not compressed
    known: Fields = {}  # if the page is one document: its stored fields, with the standard ones among them
    row: Fields = {}  # what it inherits from the list that led to it


class RuleChange(Struct, frozen=True):
    path: str  # within the kind: "each", "fields.title", "follow", "follow[1]" or "next"
    old: Value
    new: Value
    is_confirmed: bool
    evidence: str  # a phrase with counts, such as "gives 12 of 12 known items their known values"
    examples: tuple[str, ...] = ()  # crawled text, each a short line: what the new rule gives


class Repair(Struct, frozen=True):
    kind: str
    rules: Kind  # all of the kind, with the changes made
    changes: tuple[RuleChange, ...]
    not_found: tuple[str, ...] = ()  # the paths of rules that match nothing, and stay as they are

    @property
    def is_confirmed(self) -> bool:
        """Known items have confirmed every change."""
        return all(change.is_confirmed for change in self.changes)
