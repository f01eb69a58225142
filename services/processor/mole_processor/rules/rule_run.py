"""One run of a kind's rules over a page: what they need to know, and how often each has matched."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from msgspec import structs

from mole.documents import Fields
from mole.errors import PageError
from mole.messages import Body, Job, PageCursor
from mole.requests.templates import as_text
from mole.rows import Row
from mole.spec.model import Kind, Source, Value
from mole.units import count_of
from mole_processor.content.content import Content
from mole_processor.content.markup import hash_without_markup
from mole_processor.normalizing.page_context import PageContext
from mole_processor.normalizing.page_wide_formats import read_in_two_passes
from mole_processor.rules.empty_lists import finds_an_empty_list
from mole_processor.rules.scope import Scope
from mole_processor.rules.values import read_fields, read_values
from mole_processor.workers.protocol import Limits


@dataclass
class RuleRun:
    job: Job
    source: Source
    kind: Kind
    row: Row  # of the item whose page this is
    cursor: PageCursor
    limits: Limits
    # Every response's context adds to these three. See PageContext.
    notations: dict[str, str]
    literal_urls: dict[str, str] = field(default_factory=dict)
    zoneless: dict[str, str] | None = None
    matches: Counter[str] = field(default_factory=Counter)  # by each rule's path in the kind
    dropped: Counter[str] = field(default_factory=Counter)  # rows, by the required field that they lacked
    dropped_hash: int = 0  # of the text of all rows that gave nothing
    empty: list[str] = field(default_factory=list)  # the paths of rules whose list holds nothing
    near_misses: dict[str, str] | None = None  # if wanted: by path, a match that gave no value
    skipped: list[str] = field(default_factory=list)  # why captured responses could not be read

    @property
    def gives_a_document(self) -> bool:
        return self.kind.gives_a_document(has_row=bool(self.row.fields))

    @property
    def is_crawled(self) -> bool:
        return self.source.crawls_with(self.job.kind)

    def open(self, body: Body) -> Content:
        page = Content(body, self.source, self.limits.max_body)
        page.context = structs.replace(
            page.context,
            page=self.cursor.page,
            zoneless=self.zoneless,
            notations=self.notations,
            literal_urls=self.literal_urls,
        )
        return page

    def afresh(self) -> "RuleRun":
        """A copy that has matched nothing yet."""
        return replace(self, matches=Counter(), dropped=Counter(), dropped_hash=0, empty=[])

    def add(self, other: "RuleRun") -> None:
        """Takes in what another response of the same page has matched."""
        for path, count in other.matches.items():
            is_once = path == "unwrap" or (path.startswith("fields.") and not self.kind.each)
            self.matches[path] = max(self.matches[path], count) if is_once else self.matches[path] + count
        self.dropped += other.dropped
        self.dropped_hash ^= other.dropped_hash
        self.empty = [path for path in dict.fromkeys(self.empty + other.empty) if not self.matches[path]]

    def fields(self, scope: Scope, context: PageContext) -> Fields:
        fields = read_in_two_passes(partial(self.read, scope), context).value if self.kind.fields else {}
        self._count(fields, scope, context)
        return fields

    def read(self, scope: Scope, context: PageContext) -> Fields:
        return read_fields(scope, self.kind.typed_fields, self.row.fields, context)

    def _count(self, fields: Fields, scope: Scope, context: PageContext) -> None:
        for name in fields:
            self.matches[f"fields.{name}"] += 1
        if self.near_misses is not None:
            for name, rule in self.kind.fields.items():
                if name not in fields and (rule.select or rule.xpath):
                    for text in islice(read_values(scope, Value(rule.select, rule.xpath), {}, context), 1):
                        self.near_misses.setdefault(f"fields.{name}", as_text(text)[:60])

    def items(self, scope: Scope, each: Value, context: PageContext) -> Sequence[Scope]:
        items = scope.items(each)
        self.matches["each"] = len(items)
        if each.required and not items and context.page == 1:
            raise PageError(f"the required rule {describe_rule(self.job.kind, 'each', each)} matched nothing")
        self.note_if_empty(scope, "each", each)
        return items

    def keeps(self, row: Fields, item: Scope, context: PageContext) -> bool:
        """Counts what the row has matched."""
        self._count(row, item, context)
        if lacking := self.lacking(row):
            self.dropped[lacking] += 1
        if lacking or not row:
            self.dropped_hash ^= hash_without_markup(
                as_text(next(item.matches(Value()), "")).encode(errors="replace")
            )
        return bool(row) and not lacking

    def note_if_empty(self, scope: Scope, path: str, rule: Value) -> None:
        if not self.matches[path] and finds_an_empty_list(scope, rule):
            self.empty.append(path)

    def lacking(self, fields: Fields) -> str | None:
        """The first required field that is not among these."""
        return next(
            (name for name, rule in self.kind.fields.items() if rule.required and name not in fields), None
        )

    def warnings(self) -> Iterator[str]:
        if self.skipped:
            yield f"passed over {count_of(len(self.skipped), 'captured response')}: {self.skipped[0]}"
        for name, count in self.dropped.items():
            yield f"dropped {count_of(count, 'row')}: {self.missing_field(name)}"
        if (rule := self.kind.unwrap) and self.kind.each and not rule.many and self.matches["unwrap"] > 1:
            described = describe_rule(self.job.kind, "unwrap", rule)
            yield f'{described} has several matches, and only the first is read. For all, add "many: true"'

    def missing(self, path: str, rule: Value) -> str:
        return f"the required rule {describe_rule(self.job.kind, path, rule)} gave no {rule.type or 'value'}"

    def missing_field(self, name: str) -> str:
        return self.missing(f"fields.{name}", self.kind.fields[name])


def describe_rule(kind: str, path: str, rule: Value) -> str:
    return f'{kind}.{path} ("{rule}")'


def script_hint(source: Source, kind: str) -> str:
    """Goes before the last full stop of a message that says what a page lacks."""
    hints = {
        "http": '. If a script builds it, set "fetch: browser"',
        "browser": '. See it with "mole try --screenshot FILE", and if it is slow, add a "wait"',
    }
    return hints.get(source.backend(kind), "")
