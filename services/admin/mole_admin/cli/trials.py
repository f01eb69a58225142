"""Commands that show what Mole would make of a page, and store nothing."""

import re
import shlex
import sys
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
    from mole_admin.trial.options import read_url_option, run_trial, with_options

    url = url and read_url_option(url)
    sources = with_kind(_sources_named_by(target, "browser" if screenshot else "http"), page)
    sources = [with_options(source, read_as, fetch) for source in sources]
    if screenshot:
        _check_screenshot(screenshot, sources, page)
    for source in sources:
        screenshots: list[bytes] = []
        try:
            on_screenshot = screenshots.append if screenshot else None
            print_trial(asyncio.run(run_trial(load_settings(), source, page, url, on_screenshot)))
        finally:  # it is of most use when the page has failed
            if screenshot:
                _save_screenshot(screenshot, screenshots)


def show_findings(source: "Source") -> None:
    """For a source that has been added, and that stays so whatever comes of this."""
    import asyncio

    from mole_admin.trial.display import print_findings
    from mole_admin.trial.options import run_trial

    seconds = _FINDINGS_WITHIN * (3 if source.fetch == "browser" else 1)
    again = f"mole try {shlex.quote(source.name)}"
    try:
        print_findings(asyncio.run(asyncio.wait_for(run_trial(load_settings(), source), seconds)))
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
    from mole_admin.trial.options import check_screenshot

    if len(sources) > 1:
        raise BadInput("--screenshot takes one source. Use --page to name a kind that only one has.")
    check_screenshot(sources[0], page)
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

    from mole.spec.files import read_bytes
    from mole.spec.model import Source
    from mole_admin.documents.export import write_json_lines
    from mole_admin.documents.structured_text import StructuredTexts
    from mole_admin.sources.kinds import with_kind
    from mole_admin.trial.options import read_url_option, with_options
    from mole_admin.trial.saved_pages import SavedPages
    from mole_admin.trial.trial import extraction_pool

    settings, url = load_settings(), read_url_option(url)
    given = _sources_in(source_file) if source_file else [Source("", url).with_credentials_hidden()]
    source, *others = with_kind(given, page)
    if others:
        raise BadInput(
            f"{source_file}: it holds several sources. Use --page to name a kind that only one has."
        )
    for path in files:
        if not (path.exists() or str(path) == "-"):
            raise BadInput(f"{path}: there is no such file.")
    saved = SavedPages(settings, with_options(source, read_as), page, url, content_type)

    async def extract_all() -> int:
        failures = 0
        async with extraction_pool(settings) as pool, aclosing(StructuredTexts(settings)) as texts:
            for path in files:
                content = read_bytes(path)
                try:
                    documents, offers = await saved.read(
                        pool, texts if markdown else None, content, str(path)
                    )
                    write_json_lines(documents, sys.stdout)
                    if not documents:
                        links = f", only {count_of(offers, 'link')}" if offers else ""
                        click.echo(f"{path} gives no document{links}.", err=True)
                except MoleError as error:
                    click.echo(f"mole: {error}", err=True)
                    failures += 1
        return failures

    sys.exit(1 if asyncio.run(extract_all()) else 0)


def _sources_in(path: Path) -> list["Source"]:
    from mole.spec.files import SourceFiles

    given = SourceFiles([path])
    for warning in given.warnings:
        click.echo(f"warning: {warning}", err=True)
    return given.sources({})


def _sources_named_by(target: str, for_a_url: "Backend") -> list["Source"]:
    from mole_admin.trial.options import source_for_url

    if "://" in target:
        return [source_for_url(target, for_a_url)]
    if target == "-" or "/" in target or Path(target).is_file():
        return _sources_in(Path(target))
    from mole.database.sources import source_names, usable_source

    with transaction(read_only=True) as connection:
        if re.search(r"\.(ya?ml|json|opml|csv|txt)$", target) and target not in source_names(connection):
            return _sources_in(Path(target))  # for its error
        return [usable_source(connection, target)]


@click.command()
@click.argument("socket", type=click.Path(dir_okay=False, path_type=Path))
def previewer(socket: Path) -> None:
    """Run the browser for previews and trials, on a Unix socket that their MOLE_PREVIEWER names."""
    import asyncio

    from mole_admin.trial.previewer import run_previewer

    asyncio.run(run_previewer(socket, load_settings()))
