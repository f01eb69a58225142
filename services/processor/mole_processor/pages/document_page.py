"""A page that gives one document, or a part of one. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from mole.messages import MOST_PAGES_OF_AN_ARTICLE, Body, Offer
from mole.rows import CUT_MARK, NO_TEXT, anchor_of, cut_long_text, relative_fields
from mole.units import format_time
from mole_processor.article.fragments import own_part
from mole_processor.article.next_page import is_a_list_of_teasers, next_page_of
from mole_processor.content.content import Content
from mole_processor.crawling.directives import canonical_link
from mole_processor.documents.merging import build_document, merge
from mole_processor.documents.multi_page import PageFields
from mole_processor.error_pages.detection import ErrorPageCheck, refuse_in_place_of_a_list
from mole_processor.error_pages.similarity import are_similar_titles
from mole_processor.files.properties import title_of_plain_text
from mole_processor.page_reader import PageResult
from mole_processor.pages.pagination import hash_offers, next_page
from mole_processor.rules.rule_run import RuleRun
from mole_processor.workers.protocol import Extracted, PageSignature


@dataclass
class DocumentPage:
    page: Content
    body: Body
    run: RuleRun
    result: PageResult
    links: Sequence[Offer]  # that a crawl has found on it

    def read(self) -> Extracted:
        whole, rule = self.result.fields or PageFields({}, {}), self.run.kind.next
        fields = self._own_part(whole)
        earlier = PageFields.unpack(self.run.cursor.gathered) if self.run.cursor.gathered else None
        offered = hash_offers(self.result.offers) if self.result.offers else None
        if earlier and self._has_ended(fields, earlier, offered):
            return self._with_document(earlier)
        check = self._check_of(fields)
        if check and check.is_only_a_call_for_scripts():
            fields.guessed.pop("text", None)
            check = replace(check, text=fields.by_rules.get("text", ""))
        if check:
            check.refuse_an_error_page()
        fields.guessed["url"] = self.page.url
        if self.page.is_binary:
            return self._with_document(fields)
        if (
            self.run.kind.format == "article"
            and self.page.is_plain_text
            and "title" not in self.run.row.fields
        ):
            fields.guessed.update(title_of_plain_text(fields.guessed.get("text", ""), self.page.url))
        link = self._next_of_an_article(earlier or fields) if fields is whole else None
        if not (rule or link or earlier):
            return self._with_document(fields, check)
        content = fields.added_content_hash(earlier or fields, offered)
        fields = fields.joined_to(earlier) if earlier else fields
        result = self._with_document(fields, check)
        if result.document and CUT_MARK in result.document.fields:
            return result
        if not (cursor := next_page(self.page, self.run, self.result, link, content or 0)):
            return result
        # It is written once, when it is whole.
        depth = cursor.depth or (rule.most_pages() if rule else MOST_PAGES_OF_AN_ARTICLE)
        is_last = self.run.job.is_trial or cursor.page > depth
        return structs.replace(
            result if is_last else Extracted(), next=structs.replace(cursor, gathered=fields.pack())
        )

    def _has_ended(self, fields: PageFields, earlier: PageFields, offered: int | None) -> bool:
        """Whether this further page is none of the document's."""
        content = fields.added_content_hash(earlier, offered)
        titles = [each.guessed.get("title", "") for each in (earlier, fields)]
        is_another_article = not self.run.kind.next and not are_similar_titles(*titles)
        if content is None or content in self.run.cursor.visited:
            return True
        if self.page.format == "html":
            title = titles[1] or self.result.html_title
            refuse_in_place_of_a_list(self.page, title, has_offers=not is_another_article)
        return is_another_article

    @property
    def _reads_an_article(self) -> bool:
        is_an_article = self.run.kind.format == "article" and self.page.has_tree
        return is_an_article and not (self.run.is_crawled or self.body.parts)

    def _own_part(self, whole: PageFields) -> PageFields:
        if not ((fragment := anchor_of(self.run.row.fields)) and self._reads_an_article):
            return whole
        part = own_part(self.page.tree, fragment, self.run.row.fields.get("title", ""), whole.guessed)
        return whole if part is whole.guessed else PageFields(whole.by_rules, part)

    def _next_of_an_article(self, first: PageFields) -> str | None:
        may_go_on = self._reads_an_article and self.body.fetched_at and "text" in first.guessed
        if self.run.kind.next or not may_go_on:
            return None
        tree, guessed = self.page.tree, first.guessed
        link = next_page_of(tree, self.page.context, guessed["url"])
        if not link or self.run.row.fields or self.run.cursor.page > 1:
            return link
        # With no row to say that it is one item, it may be a category of a sitemap.
        return None if is_a_list_of_teasers(tree, guessed) else link

    def _check_of(self, fields: PageFields) -> ErrorPageCheck | None:
        """A further page is known by the first, and need not repeat its title."""
        if self.body.parts or self.run.cursor.page > 1:
            return None
        return ErrorPageCheck.of(self.page, self.run, fields, self.result.html_title)

    def _signature(self, check: ErrorPageCheck | None) -> PageSignature | None:
        if not check:
            return None
        named = canonical_link(self.page, None) if self._reads_an_article else None
        links = (*self.result.offers, *self.links)
        return check.signature(named, hash_offers(links) if links else None)

    def _with_document(self, fields: PageFields, check: ErrorPageCheck | None = None) -> Extracted:
        by_rules, guessed = fields
        merged = merge(by_rules, self.run.row, guessed)
        own = [name for name, value in merged.items() if name in by_rules or guessed.get(name) is value]
        own += ["enclosures"] if "enclosures" in guessed and "enclosures" not in own else []  # and the row's
        fetched_at = format_time(self.body.fetched_at) if self.body.fetched_at else None
        document = build_document(self.run.job, cut_long_text(merged, self.run.limits.max_text), fetched_at)
        found = by_rules | guessed if self.page.is_binary else by_rules
        missing = tuple(name for name in self.run.kind.fields if name not in found)
        is_only_captured = self.run.source.only_listens(self.run.job.kind)  # so there can be no second look
        return Extracted(
            document,
            page_fields="\n".join(own) if self.run.job.row else None,
            relative=relative_fields(merged),
            signature=self._signature(check),
            missing=() if is_only_captured else missing,
            no_text=guessed.get(NO_TEXT, "it is not text")
            if self.page.is_binary and "text" not in found
            else None,
        )
