"""Which of a source's rules have stopped matching, and since when. No I/O."""

import math
from collections.abc import Collection, Sequence
from itertools import pairwise

from mole.archive.responses import KeptSummary
from mole.database.repairs import SourceState
from mole.messages import PAGE
from mole.source_history.drift import Collapse, RuleStats, name_of, rule_of
from mole.spec.model import Source


def flagged_kinds(source: Source, state: SourceState) -> set[str]:
    failing = {source.first_kind} if state.poll_error else set()
    return (alarming_kinds(source, state) | failing) & source.pages.keys()


def alarming_kinds(source: Source, state: SourceState) -> set[str]:
    """Not for a rule that has never matched: no known item can show what it was meant to find."""
    alarms = state.history.alarms(source, is_settled=not state.pending)
    return {alarm.kind for alarm in alarms if isinstance(alarm, Collapse) or alarm.hits}


def failing_rules(source: Source, state: SourceState, kind: str) -> list[str]:
    """The names of those that alarm, or that seldom miss and did so last time."""
    failing: list[RuleStats | Collapse] = [
        *state.history.alarms(source, is_settled=not state.pending),
        *(each for each in _stats_of(source, state, kind) if each.run and _seldom_misses(each)),
    ]
    return sorted(
        {
            name_of(each)
            for each in failing
            if each.kind == kind
            and (rule_of(each, source) if isinstance(each, RuleStats) else _stands(each, source))
        }
    )


def missing_paths(source: Source, state: SourceState, kind: str) -> set[str]:
    """Of the rules that missed last time."""
    return {each.path for each in _stats_of(source, state, kind) if each.run and each.path != PAGE}


def last_worked_at(source: Source, state: SourceState, kind: str, paths: Collection[str]) -> float:
    """When these rules last matched. 0 if they never have.

    What was fetched before then may be of another design, in which new rules would find wrong values.
    """
    rule_stats = _stats_of(source, state, kind)
    if not paths:  # a page that fails as a whole is not counted against any rule
        return max((each.matched_at for each in rule_stats), default=0)
    broken = [each for each in rule_stats if each.path in paths and each.matched_at]
    # A rule that often misses may have last matched long before the site changed.
    telling = [each.matched_at for each in broken if _seldom_misses(each)]
    return min(telling) if telling else max((each.matched_at for each in broken), default=0)


def shrank_at(kept: Sequence[KeptSummary]) -> float:
    """When a list lost most of its rows, which its rule's statistics may take for a short list.

    `kept` has the newest first.
    """
    later = (page for page, before in pairwise(kept) if before.rows > 2 * kept[0].rows)
    return next((page.fetched_at for page in later), math.inf)


def _stats_of(source: Source, state: SourceState, kind: str) -> list[RuleStats]:
    """Those of the polled page, if the kind reads that too."""
    rule_stats = [each for each in state.history.current_rule_stats(source) if each.kind == kind]
    return [each for each in rule_stats if each.own] or rule_stats


def _seldom_misses(stats: RuleStats) -> bool:
    return stats.misses <= stats.hits / 10 and stats.usual >= 0.5


def _stands(collapse: Collapse, source: Source) -> bool:
    """Its rule has not been edited since."""
    kind = source.pages.get(collapse.kind)
    return kind is not None and collapse.rule == str(kind.fields.get(collapse.field))
