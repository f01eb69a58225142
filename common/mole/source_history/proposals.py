"""What is remembered of a source's repairs: the one that is proposed, and those that were applied. No I/O."""

import math
from collections.abc import Iterable, Sequence

from msgspec import Struct, json, structs, to_builtins

from mole.clock import is_recent
from mole.keys import fingerprint
from mole.repairs import Repair
from mole.spec.model import Source, Value
from mole.text import one_line

_WEEK = 7 * 86_400
_MOST_IN_A_WEEK = 5


class ProposedRepair(Struct, frozen=True):
    repair: Repair
    since: float  # the responses from then on are read again
    new_items: int = 0
    new_examples: tuple[str, ...] = ()  # crawled text
    may_bring_more: bool = False  # not all of those responses were counted
    broken_at: float = math.inf  # when the newest response was fetched, which the old rules do not fit


class Proposal(Struct, frozen=True):
    rules: int  # a hash of those that it would replace
    basis: int = 0  # a hash of what it was worked out from
    repairs: tuple[ProposedRepair, ...] = ()  # one for each kind
    problem: str | None = None  # why a broken rule has none
    held_back: str | None = None  # why `repair: auto` has not applied it
    made_at: float = 0

    @property
    def id(self) -> str:
        """It stays the same while only the evidence grows."""
        changed = json.encode([self.rules, *(each.repair.rules for each in self.repairs)])
        return f"{fingerprint(changed) % 2**64:016x}"


class AppliedRepair(Struct, frozen=True):
    """It holds no crawled text, so deleting documents leaves it as it is."""

    at: float
    is_automatic: bool
    repairs: tuple[Repair, ...]
    old_rules: int
    new_rules: int
    broken_at: dict[str, float] = {}  # by kind. Before then, a replaced rule may still have worked

    @classmethod
    def of(
        cls, source: Source, repairs: Sequence[Repair], at: float, *, is_automatic: bool
    ) -> "AppliedRepair":
        bare = tuple(map(without_examples, repairs))
        return cls(at, is_automatic, bare, hash_rules(source), hash_rules(repaired(source, repairs)))

    def is_recent(self, now: float) -> bool:
        return is_recent(self.at, _WEEK, now)


def hash_rules(source: Source) -> int:
    """It outlasts a rename, and an edit of the pace."""
    return fingerprint(json.encode((source.url, source.pages), order="deterministic"))


def repaired(source: Source, repairs: Iterable[Repair]) -> Source:
    return structs.replace(source, pages=source.pages | {repair.kind: repair.rules for repair in repairs})


def without_examples(repair: Repair) -> Repair:
    return structs.replace(
        repair, changes=tuple(structs.replace(each, examples=()) for each in repair.changes)
    )


def why_not_automatic(
    source: Source, confirmed: Sequence[Repair], applied: Sequence[AppliedRepair], now: float
) -> str | None:
    if not confirmed:
        return "known items have not confirmed all of it"
    # A site may alternate between two designs, or make up new class names for each response.
    recent = [each for each in applied if each.is_recent(now)]
    if any(each.old_rules == hash_rules(repaired(source, confirmed)) for each in recent):
        return "it would bring back rules that a repair replaced within the last week"
    if sum(each.is_automatic for each in recent) >= _MOST_IN_A_WEEK:
        return f"the source has had {_MOST_IN_A_WEEK} automatic repairs within the last week"
    return None


def as_written(rule: Value) -> str:
    """On one line, as a source file may hold it."""
    data = to_builtins(rule)
    return (
        rule.select if rule.select and len(data) == 1 else json.format(json.encode(data), indent=0).decode()
    )


def summarize(repairs: Iterable[Repair]) -> str:
    changes = ((repair.kind, change) for repair in repairs for change in repair.changes)
    return one_line(", ".join(f'{kind}.{each.path} "{each.old}" → "{each.new}"' for kind, each in changes))
