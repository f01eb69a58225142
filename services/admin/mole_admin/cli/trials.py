"""Commands that show what Mole would make of a page, and store nothing."""

import re
import shlex
import sys
from collections.abc import Callable
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mole.errors import BadInput, MoleError
from mole.text import one_line
from mole.units import count_of
from mole_admin.cli.shared import FILE, load_settings, markdown_option, transaction

if TYPE_CHECKING:
    from mole.spec.model import Backend, Source
    from mole_admin.trial.report import TrialReport

_FINDINGS_WITHIN = 10

_page_option = click.option("--page", metavar="KIND", help="The kind that reads it. By default, the first.")
_read_as_option = click.option(
    "--read-as", metavar="feed|list|page", help="Read it as a feed, as a list of items, or as one whole page."
)


@click.command("try")
@click.argument("target", metavar="URL|FILE|NAME")
@_page_option
@_read_as_option
@click.option("--fetch", metavar="BACKEND", help="http, or browser for a site that scripts build.")
@click.option("--url", help="A page to read in place of the source's own.")
@click.option(
    "--screenshot",
    metavar="FILE",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Save what the browser saw, as a PNG. With it, a bare URL is opened in the browser.",
)
def try_source(
    target: str,
    page: str | None,
    read_as: str | None,
    fetch: str | None,
    url: str | None,
    screenshot: Path | None,
) -> None:
    """Show what a source would give: its items, how often each rule matches, and the next requests.

    With --page and no --url, it reads the first page of that kind that the source leads to.
    """
    import asyncio

    from mole_admin.sources.kinds import with_kind
    from mole_admin.trial.display import print_trial

    url = url and _url_option(url)
    sources = with_kind(_sources_named_by(target, "browser" if screenshot else "http"), page)
    sources = [_fetched_by(_read_as(source, read_as), fetch) for source in sources]
    if screenshot:
        _check_screenshot(screenshot, sources, page)
    for source in sources:
        kind = page or source.first_kind
        if not (url or source.url):
            raise BadInput(f'give --url, with a page for "{page or source.name}" to read.')
        if url and (needs := source.needs(kind)):
            raise BadInput(
                f'"{kind}" needs "${{{needs[0]}}}" from the page that leads to it. Leave --url out.'
            )
        screenshots: list[bytes] = []
        try:
            print_trial(asyncio.run(_try(source, kind, url, screenshots.append if screenshot else None)))
        finally:  # it is of most use when the page has failed
            if screenshot:
                _save_screenshot(screenshot, screenshots)


def show_findings(source: "Source") -> None:
    """For a source that has been added, and that stays so whatever comes of this."""
    import asyncio

    from mole_admin.trial.display import print_findings

    seconds = _FINDINGS_WITHIN * (3 if source.fetch == "browser" else 1)
    again = f"mole try {shlex.quote(source.name)}"
    try:
        print_findings(asyncio.run(asyncio.wait_for(_try(source, source.first_kind, None, None), seconds)))
    except TimeoutError:
        click.echo(f"It has not been read within {seconds} s. To wait for it: {again}")
    except MoleError as error:
        click.echo(
            one_line(f"Found nothing at {error}" if "://" in str(error)[:8] else f"Found nothing: {error}")
        )
        click.echo(f"It is polled all the same. To undo that: mole remove {shlex.quote(source.name)}")
    except KeyboardInterrupt:
        click.echo(f"\nIt has been added. To see what it gives: {again}")


def _check_screenshot(path: Path, sources: list["Source"], page: str | None) -> None:
    if len(sources) > 1:
        raise BadInput("--screenshot takes one source. Use --page to name a kind that only one has.")
    if sources[0].backend(page or sources[0].first_kind) != "browser":
        raise BadInput('--screenshot needs a page with "fetch: browser".')
    if not path.parent.is_dir():
        raise BadInput(f"--screenshot: there is no folder {path.parent}.")


def _save_screenshot(path: Path, screenshots: list[bytes]) -> None:
    if not screenshots:
        click.echo("There is no screenshot, since the browser showed no page.", err=True)
        return
    try:
        path.write_bytes(screenshots[-1])
    except OSError as error:
        raise MoleError(f"{path}: {error.strerror}.") from None
    click.echo(f"Saved the screenshot as {path}.", err=True)


async def _try(
    source: "Source", kind: str, url: str | None, on_screenshot: Callable[[bytes], None] | None
) -> "TrialReport":
    from mole_admin.trial.fetch import TrialFetcher
    from mole_admin.trial.report import TrialReport
    from mole_admin.trial.trial import NoSuchPage, extraction_pool, try_page

    settings = load_settings()
    async with (
        extraction_pool(settings) as pool,
        aclosing(TrialFetcher(settings, source, on_screenshot)) as fetcher,
    ):
        try:
            return TrialReport(source, *await try_page(pool, fetcher.body, source, kind, url))
        except NoSuchPage as error:
            raise MoleError(f"{error} Give one with --url.") from None


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=FILE)
@click.option("--url", required=True, help="Where the bytes came from, for relative links.")
@click.option("--content-type", default="", help="The Content-Type that they came with.")
@click.option("--source", "source_file", metavar="FILE", type=FILE, help="A source file, whose rules to use.")
@_page_option
@_read_as_option
@markdown_option
def extract(
    files: tuple[Path, ...],
    url: str,
    content_type: str,
    source_file: Path | None,
    page: str | None,
    read_as: str | None,
    markdown: bool,
) -> None:
    """Print the documents in saved pages, as JSON lines.

    Without --source or --read-as, a feed gives its entries, and a web page gives itself as one article.
    """
    import asyncio

    from msgspec.structs import asdict

    from mole.messages import Body
    from mole.spec.files import read_bytes
    from mole.spec.model import Source
    from mole_admin.documents.export import write_json_lines
    from mole_admin.documents.structured_text import StructuredTexts
    from mole_admin.sources.kinds import with_kind
    from mole_admin.trial.trial import automatic_kind, documents_of, extraction_pool, read_page, trial_job

    settings, url = load_settings(), _url_option(url)
    given = _sources_in(source_file) if source_file else [Source("", url).with_credentials_hidden()]
    source, *others = with_kind(given, page)
    if others:
        raise BadInput(
            f"{source_file}: it holds several sources. Use --page to name a kind that only one has."
        )
    for path in files:
        if not (path.exists() or str(path) == "-"):
            raise BadInput(f"{path}: there is no such file.")
    source = _read_as(source, read_as)
    kind = page or (source.first_kind if source.pages or source.crawling or source.read_as else None)

    async def extract_all() -> int:
        failures = 0
        async with extraction_pool(settings) as pool, aclosing(StructuredTexts(settings)) as texts:
            for path in files:
                body = Body(source.hide(url), read_bytes(path), content_type)
                job = trial_job(source, kind or automatic_kind(body, settings.max_body), url)
                try:
                    found = await read_page(pool, job, body, str(path))
                    documents = [each for each, _ in documents_of(job, found)]
                    for each in documents:
                        more = {"markdown": await texts.read_from(each, [body])} if markdown else {}
                        write_json_lines([asdict(each) | more], sys.stdout)
                    if not documents:
                        links = f", only {count_of(len(found.offers), 'link')}" if found.offers else ""
                        click.echo(f"{path} gives no document{links}.", err=True)
                except MoleError as error:
                    click.echo(f"mole: {error}", err=True)
                    failures += 1
        return failures

    sys.exit(1 if asyncio.run(extract_all()) else 0)


def _read_as(source: "Source", option: str | None) -> "Source":
    from mole.spec.node import Node
    from mole.spec.reader import with_read_as

    return source if option is None else with_read_as(source, Node(option, "read_as", "--read-as"))


def _fetched_by(source: "Source", option: str | None) -> "Source":
    from msgspec import structs

    from mole_admin.sources.add import check_fetch

    return source if option is None else structs.replace(source, fetch=check_fetch(option))


def _url_option(text: str) -> str:
    from mole.spec.node import Node
    from mole.urls import parse_source_url

    return Node(text, "url", "--url").parsed(parse_source_url)


def _sources_in(path: Path) -> list["Source"]:
    from mole.spec.files import SourceFiles

    given = SourceFiles([path])
    for warning in given.warnings:
        click.echo(f"warning: {warning}", err=True)
    return given.sources({})


def _sources_named_by(target: str, for_a_url: "Backend") -> list["Source"]:
    from mole.spec.model import Source
    from mole.urls import origin_of, parse_source_url

    if "://" in target:
        url = parse_source_url(target)
        return [Source(origin_of(url).site, url, fetch=for_a_url).with_credentials_hidden()]
    if target == "-" or "/" in target or Path(target).is_file():
        return _sources_in(Path(target))
    from mole.database.sources import source_names, usable_source

    with transaction(read_only=True) as connection:
        if re.search(r"\.(ya?ml|json|opml|csv|txt)$", target) and target not in source_names(connection):
            return _sources_in(Path(target))  # for its error
        return [usable_source(connection, target)]
