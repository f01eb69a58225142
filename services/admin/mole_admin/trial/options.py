"""What a person has asked of a trial, by the command, the API or an assistant."""

from collections.abc import Callable
from contextlib import aclosing

from msgspec import structs

from mole.errors import BadInput, MoleError
from mole.settings import Settings
from mole.spec.model import Backend, Source
from mole.spec.node import Node
from mole.spec.reader import with_read_as
from mole.urls import origin_of, parse_source_url
from mole_admin.sources.add import check_fetch
from mole_admin.trial.fetch import TrialFetcher
from mole_admin.trial.report import TrialReport
from mole_admin.trial.trial import NoSuchPage, extraction_pool, try_page


def read_url_option(text: str) -> str:
    return Node(text, "url", "--url").parsed(parse_source_url)


def source_for_url(text: str, fetch: Backend = "http") -> Source:
    url = parse_source_url(text)
    return Source(origin_of(url).site, url, fetch=fetch).with_credentials_hidden()


def with_options(source: Source, read_as: str | None, fetch: str | None = None) -> Source:
    if read_as is not None:
        source = with_read_as(source, Node(read_as, "read_as", "--read-as"))
    return source if fetch is None else structs.replace(source, fetch=check_fetch(fetch))


def check_screenshot(source: Source, page: str | None) -> None:
    if source.backend(page or source.first_kind) != "browser":
        raise BadInput('--screenshot needs a page with "fetch: browser".')


async def run_trial(
    settings: Settings,
    source: Source,
    page: str | None = None,
    url: str | None = None,
    on_screenshot: Callable[[bytes], None] | None = None,
) -> TrialReport:
    kind = page or source.first_kind
    if not (url or source.url):
        raise BadInput(f'give --url, with a page for "{page or source.name}" to read.')
    if url and (needs := source.needs(kind)):
        raise BadInput(f'"{kind}" needs "${{{needs[0]}}}" from the page that leads to it. Leave --url out.')
    async with (
        extraction_pool(settings) as pool,
        aclosing(TrialFetcher(settings, source, on_screenshot)) as fetcher,
    ):
        try:
            return TrialReport(source, *await try_page(pool, fetcher.body, source, kind, url))
        except NoSuchPage as error:
            raise MoleError(f"{error} Give one with --url.") from None
