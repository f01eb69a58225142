"""All the alerts as they were last saved, and which of them a document matches."""

from collections import defaultdict
from collections.abc import Sequence

from mole.database.alerts import StoredAlert
from mole.documents import Document
from mole.index.conditions import parse_conditions
from mole.index.matcher import Matcher
from mole.index.query import EVERYTHING, Query
from mole.index.query_parser import parse_query
from mole.index.terms import all_terms


class AlertSet:
    def __init__(self, stored: Sequence[StoredAlert]) -> None:
        self.stored = {each.alert.name: each for each in stored}
        self.alerts = {each.alert.name: each.alert for each in stored}
        self.with_a_digest = {name for name, alert in self.alerts.items() if alert.digest}
        self.of_problems = [alert for alert in self.alerts.values() if "problem" in alert.when]
        self._conditions = {name: parse_conditions(alert.where) for name, alert in self.alerts.items()}
        # By query, and then by source, where None stands for any.
        self._names: dict[Query, defaultdict[str | None, list[str]]] = {}
        for name, alert in self.alerts.items():
            if alert.when != ("problem",):
                by_source = self._names.setdefault(parse_query(alert.query), defaultdict(list))
                for source in alert.sources or [None]:
                    by_source[source].append(name)
        self._queries = [query for query in self._names if query != EVERYTHING]
        self._matcher = Matcher(dict(enumerate(self._queries)))

    def match(self, documents: Sequence[Document]) -> list[list[str]]:
        """For each document, the alerts whose query, sources and conditions it meets."""
        hits = self._matcher.match(documents) if self._queries else {}
        queries: list[list[Query]] = [[EVERYTHING] if EVERYTHING in self._names else [] for _ in documents]
        for number, places in hits.items():
            for place in places:
                queries[place].append(self._queries[number])
        return list(map(self._admitting, documents, queries))

    def _admitting(self, document: Document, queries: Sequence[Query]) -> list[str]:
        sources = None, *document.sources
        found = (self._names[query].get(source, ()) for query in queries for source in sources)
        names = dict.fromkeys(name for each in found for name in each)
        terms = all_terms(document) if any(self._conditions[name] for name in names) else ()
        return [name for name in names if all(each.holds(terms) for each in self._conditions[name])]

    def close(self) -> None:
        self._matcher.close()
