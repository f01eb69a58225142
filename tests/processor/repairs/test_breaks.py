"""Since when a rule has been broken, and when a repair may be applied without a person."""

import math

from mole.archive.responses import KeptSummary
from mole.database.repairs import SourceState
from mole.repairs import Repair, RuleChange
from mole.source_history.drift import RuleStats
from mole.source_history.history import History, hash_rule
from mole.source_history.proposals import AppliedRepair, repaired, why_not_automatic
from mole.spec.model import Kind, Source, Value
from mole_processor.repairs.breaks import last_worked_at, shrank_at

FIELDS = {name: Value(f".{name}") for name in ("title", "date", "badge")}
SOURCE = Source("town", "http://town.test/", pages={"list": Kind(each=Value("li"), fields=FIELDS)})
DAY = 86_400


def stats(path, matched_at, misses=0):
    rule = hash_rule(SOURCE, "list", path)
    return RuleStats(
        "list", path, True, rule, 0, usual=1, hits=50, misses=misses, run=2, matched_at=matched_at
    )


def repair_to(selector):
    change = RuleChange("each", Value("li"), Value(selector), True, "known", ("A crawled title",))
    return Repair("list", Kind(each=Value(selector), fields=FIELDS), (change,))


def test_a_reread_starts_where_the_first_reliable_rule_broke():
    rules = [stats("fields.title", 300), stats("fields.date", 200), stats("fields.badge", 100, misses=30)]
    state = SourceState(History(rule_stats=[*rules, stats("each", 400)]))
    assert last_worked_at(SOURCE, state, "list", [each.path for each in rules]) == 200
    assert last_worked_at(SOURCE, state, "list", ["fields.badge"]) == 100
    assert last_worked_at(SOURCE, state, "list", ["each", "fields.badge"]) == 400


def test_a_dismissed_alarm_still_tells_when_its_rule_broke():
    history = History(rule_stats=[stats("each", 400)])
    history.forget_alarms()
    assert last_worked_at(SOURCE, SourceState(history), "list", ["each"]) == 400


def test_a_list_shrank_at_the_first_of_its_short_responses():
    def kept(*rows):
        return [KeptSummary(0, b"", 100 - age, True, False, count) for age, count in enumerate(rows)]

    assert shrank_at(kept(1, 2, 1, 20, 20)) == 98
    assert shrank_at(kept(15, 20, 18)) == math.inf


def test_a_site_that_never_stops_changing_gets_five_automatic_repairs_a_week():
    source, applied = SOURCE, []
    for day in range(5):
        repairs = [repair_to(f".row{day}")]
        assert why_not_automatic(source, repairs, applied, day * DAY) is None
        applied.append(AppliedRepair.of(source, repairs, day * DAY, is_automatic=True))
        source = repaired(source, repairs)
    assert "5 automatic repairs" in why_not_automatic(source, [repair_to(".next")], applied, 6 * DAY)
    assert why_not_automatic(source, [repair_to(".next")], applied, 8 * DAY) is None
    assert "crawled" not in repr(applied)
