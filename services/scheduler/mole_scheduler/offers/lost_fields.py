"""Fields that vanish from most of a source's items at once, as after a redesign. Stored values stay."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence

from mole.documents import STANDARD_FIELDS, Fields
from mole.keys import url_hash
from mole.messages import FIELD, Done, Offer
from mole.requests.templates import names_in
from mole.rows import hash_fields, unpack_row, with_fields
from mole.source_history.drift import Collapse, RuleStats, describe_collapse
from mole.source_history.history import History
from mole.spec.model import Kind
from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import Task

log = logging.getLogger(__name__)

_LEAST_ROWS, _LEAST_PAGES = 2, 3
_LEAST_RECALLED = 200


class LostFields:
    def __init__(self, stores: Stores) -> None:
        self._tasks, self._sources, self._stats = stores.tasks, stores.sources, stores.stats
        self._of_a_reread: tuple[Task | None, History] = None, History()

    def identifiable(self, page: Task, report: Done, now: float, *, was_read: bool) -> Sequence[Offer]:
        """The offers without the rows that have lost what they are known by, and so would be stored again."""
        kind = self._sources.kind_of(page)
        offers: Sequence[Offer] = report.offers
        if not (kind and kind.each):
            return offers
        shares = report.matches.by_rule if report.matches else {}
        names, is_by_content = _identifying_fields(kind)
        stand_in = _link_of_most(offers) if names == {"url"} and (page.is_poll or was_read) else None
        present = {name for name in kind.fields if shares.get(FIELD + name, 0) > 0.5}
        self._end(page, present - names if stand_in else present)
        if stand_in and self._were_known_with(names, page, offers):
            self._begin(page, names, now)
        rule_stats = [self._stats_of_field(page, name) for name in names if FIELD + name in shares]
        vanished = [each for each in rule_stats if each and each.hits and shares[each.path] < each.usual / 2]
        if vanished and shares["each"] >= _LEAST_ROWS and (page.is_poll or was_read):
            lost = {
                stats.path.removeprefix(FIELD) for stats in vanished if is_by_content or stats.usual > 0.5
            }
            if not is_by_content or self._were_known_with(lost, page, offers):
                self._begin(page, lost, now)
        if not (lost := self._kept(page) & names):
            return offers
        page.distrust_validators(now)
        offers = [each for each in offers if not (stand_in and each.row and _link_of(each) == stand_in)]
        return [each for each in offers if not each.row or lost <= unpack_row(each.row).fields.keys()]

    def with_kept_values(
        self, page: Task, offers: Sequence[Offer], known: Sequence[Task | None], now: float
    ) -> Sequence[Offer]:
        """`known` has each offer's task."""
        pairs = [
            (place, offer, task)
            for place, (offer, task) in enumerate(zip(offers, known, strict=True))
            if task and task.row and offer.row and task.source == page.source
        ]
        if not (kind := self._sources.kind_of(page)):
            return offers
        names = STANDARD_FIELDS.keys() if kind.is_feed else kind.fields.keys()
        lost = {
            place: {name: value for name, value in _lost(task, offer).items() if name in names}
            for place, offer, task in pairs
            if offer.row_hash != task.row_hash
        }
        counts = Counter(name for fields in lost.values() for name in fields)
        self._begin(
            page, (name for name, n in counts.items() if n >= _LEAST_ROWS and n > len(pairs) / 2), now
        )
        if (
            kind.is_feed and page.is_poll and not page.is_past_first_page
        ):  # rules have their statistics for this
            self._end(page, names - counts.keys())
        if not (kept := self._kept(page) & counts.keys()):
            return offers
        page.distrust_validators(now)
        restored = list(offers)
        for place, fields in lost.items():
            if values := {name: fields[name] for name in kept & fields.keys()}:
                restored[place] = with_fields(offers[place], values, kind.detail)
        return restored

    def note_document(self, page: Task, report: Done, now: float) -> None:
        """For a page that gives one document, by its rules' statistics with it counted."""
        if not (report.doubt or self._stats.get(page.source).history.collapses):
            return
        if not (kind := self._sources.kind_of(page)) or kind.lists_items:
            return
        shares = report.matches.by_rule if report.matches else {}
        self._end(page, (name for name in kind.fields if shares.get(FIELD + name)))
        lost = report.doubt.lost_fields if report.doubt else ()
        has_lost_all = page.is_poll and not any(
            shares.get(FIELD + name) for name, rule in kind.fields.items() if rule.reads_the_page
        )
        self._begin(
            page,
            (name for name in lost if has_lost_all or _has_stopped(self._stats_of_field(page, name))),
            now,
        )

    def _were_known_with(self, lost: set[str], page: Task, offers: Sequence[Offer]) -> bool:
        """Whether rows that are known by their content are stored ones, but for these fields."""

        def without_them(rows: Iterable[bytes | None]) -> set[int]:
            unpacked = (unpack_row(row).fields for row in rows if row)
            return {hash_fields({name: each[name] for name in each.keys() - lost}) for each in unpacked}

        tasks = self._tasks.find([offer.key for offer in offers])
        unknown = [offer.row for offer in offers if offer.key not in tasks]
        recent = self._tasks.rows.latest_of_source(page.source, max(_LEAST_RECALLED, 4 * len(offers)))
        return len(without_them(unknown) & without_them(task.row for task in recent)) >= _LEAST_ROWS

    def _stats_of_field(self, page: Task, name: str) -> RuleStats | None:
        wanted = page.kind, FIELD + name, page.is_poll
        rule_stats = self._stats.get(page.source).history.rule_stats
        return next((each for each in rule_stats if (each.kind, each.path, each.own) == wanted), None)

    def _kept(self, page: Task) -> set[str]:
        return set(self._history(page).kept_fields(page.kind))

    def _history(self, page: Task) -> History:
        """What an old page lacks holds for that page alone."""
        if not page.is_rereading:
            return self._stats.get(page.source).history
        if self._of_a_reread[0] is not page:
            self._of_a_reread = page, History()
        return self._of_a_reread[1]

    def _begin(self, page: Task, names: Iterable[str], now: float) -> None:
        for name in names:
            history, kind = self._history(page), self._sources.kind_of(page)
            known = any((each.kind, each.field) == (page.kind, name) for each in history.collapses)
            if kind and not known and (source := self._sources.source(page.source)):
                its_list, rule = page.as_parent if kind.lists_items else None, str(kind.fields.get(name))
                collapse = Collapse(page.kind, name, page.is_poll, now, page.url or "", its_list, rule)
                history.collapses.append(collapse)
                if not page.is_rereading:
                    self._stats.edit(page.source)
                    log.warning("%s: %s", page.source, describe_collapse(collapse, source))

    def _end(self, page: Task, names: Iterable[str]) -> None:
        """The page has these fields."""
        if page.is_rereading or not (
            (collapses := self._stats.get(page.source).history.collapses)
            and (kind := self._sources.kind_of(page))
        ):
            return
        present = {(page.kind, name) for name in names}

        def is_over(each: Collapse) -> bool:
            is_its_page = each.page in (None, page.as_parent) or (each.own and page.is_poll)
            return (each.kind, each.field) in present and (
                is_its_page or each.rule != str(kind.fields.get(each.field))
            )

        self._stats.edit(page.source).history.collapses = [each for each in collapses if not is_over(each)]


def _identifying_fields(kind: Kind) -> tuple[set[str], bool]:
    """And whether they are simply all of them."""
    for name in "id", "url":
        if name in kind.fields:
            return {name}, False
    in_its_request = kind.fields.keys() & names_in((kind.detail and kind.detail.template) or "")
    return in_its_request or set(kind.fields), not in_its_request


def _link_of(offer: Offer) -> int | None:
    return offer.link_hash or (url_hash(offer.url) if offer.url else None)


def _link_of_most(offers: Sequence[Offer]) -> int | None:
    """Such as the "#" that scripts leave in a link's place. Rows that share a link carry its hash."""
    for link, count in Counter(each.link_hash for each in offers if each.link_hash).most_common(1):
        if count >= max(_LEAST_ROWS, len(offers) / 2):
            return link
    return None


def _lost(task: Task, offer: Offer) -> Fields:
    old, new = unpack_row(task.row).fields, unpack_row(offer.row).fields
    return {name: old[name] for name in old.keys() - new.keys()}


def _has_stopped(stats: RuleStats | None) -> bool:
    if not stats or stats.own or stats.hits <= stats.misses:
        return False
    return stats.run >= min(_LEAST_PAGES, max(2, stats.hits))
