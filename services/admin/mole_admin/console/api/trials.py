"""The routes that show what Mole would make of a page, and store nothing."""

from collections.abc import Iterator
from contextlib import aclosing, contextmanager

from mole.database.sources import sources_by_name, usable_source
from mole.documents import Document
from mole.errors import BadInput, MoleError, Outage
from mole.spec.files import source_nodes
from mole.spec.model import Source
from mole.spec.reader import read_source
from mole_admin.console.api.handler import Api
from mole_admin.console.api.operation import operation
from mole_admin.documents.structured_text import StructuredTexts
from mole_admin.sources.kinds import with_kind
from mole_admin.sources.suggest import source_to_start_from, suggest_source, url_stated_in
from mole_admin.trial.options import (
    check_screenshot,
    read_url_option,
    run_trial,
    source_for_url,
    with_options,
)
from mole_admin.trial.report import TrialReport
from mole_admin.trial.saved_pages import SavedPages
from mole_admin.trial.trial import extraction_pool
from mole_admin.web.base_handler import Denied


@contextmanager
def _reading_a_page() -> Iterator[None]:
    """A page that cannot be fetched or read is no fault of the server's."""
    try:
        yield
    except (BadInput, Outage):
        raise
    except MoleError as error:
        raise Denied(422, str(error)) from None


class Try(Api):
    @operation(
        "What a URL, a stored source or the source in the body would give",
        "target page read_as fetch url screenshot",
        command="try",
        body="source?",
        answer={
            "request": str,
            "choice": str | None,
            "items": [Document],
            "rules": [{"rule": str, "reads": str, "matched": int, "out_of": int | None}],
            "next_requests": [{"kind": str, "request": str}],
            "warnings": [str],
        },
        other_types=("image/png",),
        connects=True,
    )
    async def post(self) -> None:
        page, url, read_as, fetch = (
            self.query_value(each) or None for each in ("page", "url", "read_as", "fetch")
        )
        wants_screenshot, screenshots = self.query_flag("screenshot"), list[bytes]()
        [source] = with_kind([await self._source(wants_screenshot)], page, "page")
        source = with_options(source, read_as, fetch)
        if wants_screenshot:
            check_screenshot(source, page)
        on_screenshot = screenshots.append if wants_screenshot else None
        with _reading_a_page():
            try:
                report = await run_trial(
                    self.storage.settings, source, page, url and read_url_option(url), on_screenshot
                )
            except MoleError:
                if not screenshots:  # one is of most use when the page has failed
                    raise
        if screenshots:
            self.set_header("Content-Type", "image/png")
            self.finish(screenshots[-1])
        else:
            self.write_json(_described(report))

    async def _source(self, in_the_browser: bool) -> Source:
        if bool(target := self.query_value("target")) == bool(self.request.body):
            raise BadInput('give either "target", a URL or the name of a source, or a source in the body.')
        if "://" in target:
            return source_for_url(target, "browser" if in_the_browser else "http")
        if target:
            return await self.storage.read(usable_source, target)
        if len(nodes := source_nodes(self.text(), self.body_path).nodes) != 1:
            raise BadInput("the body must hold one source.")
        return read_source(nodes[0])


def _described(report: TrialReport) -> dict[str, object]:
    rules = [
        {
            "rule": f"{report.job.kind}.{each.path}",
            "reads": str(each.rule),
            "matched": each.matched,
            "out_of": each.out_of,
        }
        for each in report.rule_counts()
    ]
    return {
        "request": report.request,
        "choice": report.choice,
        "items": report.items,
        "rules": rules,
        "next_requests": [each._asdict() for each in report.next_requests()],
        "warnings": list(report.warnings()),
    }


class Suggest(Api):
    @operation(
        "A source in YAML, with the rules for a URL, a stored source's URL or the page in the body",
        "target url name fetch",
        command="suggest",
        body="page?",
        other_types=("application/yaml",),
        connects=True,
    )
    async def post(self) -> None:
        target, url = self.query_value("target"), self.query_value("url")
        saved = ("the body", self.request.body) if self.request.body else None
        given, settings = self.query_options("name", "fetch"), self.storage.settings
        if bool(target) == bool(saved):
            raise BadInput('give either "target", a URL or the name of a source, or a page in the body.')
        with _reading_a_page():
            if saved:
                url = url or await url_stated_in(saved, settings)
            elif "://" in target:
                if url:
                    raise BadInput('"url" says where a saved page came from, and does nothing beside a URL.')
                url = target
            else:
                old = await self.storage.read(usable_source, target)
                if not (url := url or old.written_url or ""):
                    raise BadInput(f'give "url", with a list page of "{target}".')
                given.setdefault("name", target)
            stored = await self.storage.read(sources_by_name)
            source = source_to_start_from(url, given, stored)
            text = await suggest_source(source, saved, settings, is_stored=source.name in stored)
        self.set_header("Content-Type", "application/yaml")
        self.finish(text)


class Extract(Api):
    @operation(
        "The documents in the page in the body",
        "url! content_type source page read_as markdown",
        command="extract",
        body="page",
        answer={"documents": [Document]},
    )
    async def post(self) -> None:
        url, name = read_url_option(self.query_value("url")), self.query_value("source")
        page, markdown = self.query_value("page") or None, self.query_flag("markdown")
        if not self.request.body:
            raise BadInput("the body is empty.")
        source = (
            await self.storage.read(usable_source, name)
            if name
            else Source("", url).with_credentials_hidden()
        )
        source = with_options(with_kind([source], page, "page")[0], self.query_value("read_as") or None)
        settings = self.storage.settings
        saved = SavedPages(settings, source, page, url, self.query_value("content_type"))
        with _reading_a_page():
            async with extraction_pool(settings) as pool, aclosing(StructuredTexts(settings)) as texts:
                documents, _ = await saved.read(
                    pool, texts if markdown else None, self.request.body, "the body"
                )
        self.write_json({"documents": documents})
