"""A page that gives one document, or a part of one. No I/O."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from mole.messages import MOST_PAGES_OF_AN_ARTICLE, Body, Job, Offer, PageCursor
from mole.rows import CUT_MARK, Row, anchor_of, cut_long_text, relative_fields
from mole.units import format_time
from mole_processor.article.fragments import own_part
from mole_processor.article.next_page import is_a_list_of_teasers, next_page_of
from mole_processor.content.content import Content
from mole_processor.crawling.directives import canonical_link
from mole_processor.documents.merging import build_document, merge
from mole_processor.documents.multi_page import PageFields
from mole_processor.error_pages.detection import ErrorPageCheck, refuse_in_place_of_a_list
from mole_processor.error_pages.similarity import are_similar_titles
from mole_processor.page_reader import PageResult
from mole_processor.pages.pagination import hash_offers, next_page
from mole_processor.rules.rule_run import RuleRun
from mole_processor.workers.protocol import Extracted, Limits, PageSignature


class DocumentPage:
    def __init__(
        self,
        job: Job,
        row: Row,
        body: Body,
        page: Content,
        rule_run: RuleRun,
        result: PageResult,
        links: Sequence[Offer],
        limits: Limits,
    ) -> None:
        """`links` are those that a crawl has found on it."""
        self._job, self._row, self._body, self._page = job, row, body, page
        self._rule_run, self._kind, self._cursor = rule_run, rule_run.kind, job.page_cursor or PageCursor()
        self._result, self._links, self._limits = result, links, limits

    @property
    def _offered(self) -> int | None:
        return hash_offers(self._result.offers) if self._result.offers else None

    def read(self) -> Extracted:
        whole, rule = self._result.fields or PageFields({}, {}), self._kind.next
        fields = self._own_part(whole)
        earlier = PageFields.unpack(self._cursor.gathered) if self._cursor.gathered else None
        if earlier and self._has_ended(fields, earlier):
            return self._with_document(earlier)
        check = self._check_of(fields)
        if check and check.is_only_a_call_for_scripts():
            fields.guessed.pop("text", None)
            check = replace(check, text=fields.by_rules.get("text", ""))
        if check:
            check.refuse_an_error_page()
        fields.guessed["url"] = self._page.url
        link = self._next_of_an_article(earlier or fields) if fields is whole else None
        if not (rule or link or earlier):
            return self._with_document(fields, check)
        content = fields.added_content_hash(earlier or fields, self._offered)
        fields = fields.joined_to(earlier) if earlier else fields
        result = self._with_document(fields, check)
        if result.document and CUT_MARK in result.document.fields:
            return result
        if not (cursor := next_page(self._job, self._page, self._rule_run, self._result, link, content or 0)):
            return result
        # It is written once, when it is whole.
        depth = cursor.depth or (rule.most_pages() if rule else MOST_PAGES_OF_AN_ARTICLE)
        is_last = self._job.is_trial or cursor.page > depth
        return structs.replace(
            result if is_last else Extracted(), next=structs.replace(cursor, gathered=fields.pack())
        )

    def _has_ended(self, fields: PageFields, earlier: PageFields) -> bool:
        """Whether this further page is none of the document's."""
        content = fields.added_content_hash(earlier, self._offered)
        titles = [each.guessed.get("title", "") for each in (earlier, fields)]
        is_another_article = not self._kind.next and not are_similar_titles(*titles)
        if content is None or content in self._cursor.visited:
            return True
        if self._page.format == "html":
            refuse_in_place_of_a_list(
                self._page, titles[1] or self._result.html_title, has_offers=not is_another_article
            )
        return is_another_article

    @property
    def _reads_an_article(self) -> bool:
        page = self._page
        return (
            self._kind.format == "article"
            and page.has_tree
            and not (self._rule_run.source.crawls_with(self._job.kind) or self._body.parts)
        )

    def _own_part(self, whole: PageFields) -> PageFields:
        if not ((fragment := anchor_of(self._row.fields)) and self._reads_an_article):
            return whole
        part = own_part(self._page.tree, fragment, self._row.fields.get("title", ""), whole.guessed)
        return whole if part is whole.guessed else PageFields(whole.by_rules, part)

    def _next_of_an_article(self, first: PageFields) -> str | None:
        if self._kind.next or not (
            self._reads_an_article and self._body.fetched_at and "text" in first.guessed
        ):
            return None
        tree, guessed = self._page.tree, first.guessed
        link = next_page_of(tree, self._page.context, guessed["url"])
        if not link or self._row.fields or self._cursor.page > 1:
            return link
        # With no row to say that it is one item, it may be a category of a sitemap.
        return None if is_a_list_of_teasers(tree, guessed) else link

    def _check_of(self, fields: PageFields) -> ErrorPageCheck | None:
        """A further page is known by the first, and need not repeat its title."""
        if self._body.parts or self._cursor.page > 1:
            return None
        return ErrorPageCheck.of(self._job, self._page, self._rule_run, fields, self._result.html_title)

    def _signature(self, check: ErrorPageCheck | None) -> PageSignature | None:
        if not check:
            return None
        named = canonical_link(self._page, None) if self._reads_an_article else None
        links = (*self._result.offers, *self._links)
        return check.signature(named, hash_offers(links) if links else None)

    def _with_document(self, fields: PageFields, check: ErrorPageCheck | None = None) -> Extracted:
        by_rules, guessed = fields
        merged = merge(by_rules, self._row, guessed)
        own = [name for name, value in merged.items() if name in by_rules or guessed.get(name) is value]
        fetched_at = format_time(self._body.fetched_at) if self._body.fetched_at else None
        document = build_document(self._job, cut_long_text(merged, self._limits.max_text), fetched_at)
        page_fields = "\n".join(own) if self._job.row else None
        is_only_captured = self._rule_run.source.only_listens(
            self._job.kind
        )  # so there can be no second look
        return Extracted(
            document,
            page_fields=page_fields,
            relative=relative_fields(merged),
            signature=self._signature(check),
            missing=()
            if is_only_captured
            else tuple(name for name in self._kind.fields if name not in by_rules),
        )
