"""`mole suggest`: getting a page, having its rules written, and showing them as a source file."""

from collections.abc import Iterator, Mapping
from contextlib import aclosing
from typing import TypeVar

from msgspec import structs

from mole.database.sources import StoredSource
from mole.errors import BadInput, MoleError, PageError
from mole.messages import Body
from mole.secrets.url_credentials import PREFIX
from mole.settings import Settings
from mole.spec.model import Source
from mole.text import one_line
from mole.units import count_of
from mole_admin.sources.add import check_options, name_for
from mole_admin.sources.as_yaml import as_yaml
from mole_admin.trial.fetch import TrialFetcher
from mole_admin.trial.trial import trial_job
from mole_processor.suggesting.request import Comparison, Refresh, StatedUrl, Suggestion, SuggestRules
from mole_processor.workers.analysis import analyze
from mole_processor.workers.protocol import Analysis

T = TypeVar("T")
SavedPage = tuple[str, bytes]  # its file's name, and its content


def source_to_start_from(url: str, options: dict[str, str], stored: Mapping[str, StoredSource]) -> Source:
    """In automatic mode. A stored source keeps its other keys, since `mole apply` replaces them all."""
    given = check_options(url, options)
    assert given.written_url is not None
    name = options.get("name") or name_for(given.written_url, stored)
    if not (old := stored[name].source if name in stored else None):
        return structs.replace(given, name=name)
    if old.url != given.url:
        old = structs.replace(
            old, url=given.url, login=given.login, credentials=old.credentials | given.credentials
        )
    fetch = given.fetch if "fetch" in options else old.backend(old.first_kind)
    return structs.replace(old, fetch=fetch, pages={}, crawl=None, topic=(), read_as=None, enabled=None)


async def url_stated_in(saved: SavedPage, settings: Settings) -> str:
    place, content = saved
    if not (url := await _analyze(StatedUrl(Body("https://localhost/", content)), settings, place)):
        raise BadInput(f"{_file(place)} does not state its URL. Give the one that it came from with --url.")
    return url


async def suggest_source(
    source: Source, saved: SavedPage | None, settings: Settings, *, is_stored: bool
) -> str:
    assert source.url is not None
    if saved:
        found = await _analyze(SuggestRules(source, Body(source.url, saved[1])), settings, saved[0])
        if isinstance(found, Refresh):
            raise MoleError(f"{_file(saved[0])}: it has no list, and only leads to {found.redirects.url}.")
    else:
        found = await _from_the_site(source, source.url, settings)
    notes = "".join(f"# {one_line(note)}\n" for note in _notes(found, source, is_stored=is_stored))
    return notes + as_yaml(found.source.to_public_data())


async def _from_the_site(source: Source, url: str, settings: Settings) -> Suggestion:
    job = trial_job(source, source.first_kind, url)
    async with aclosing(TrialFetcher(settings, source)) as fetcher:
        body = await fetcher.body(job)
        while isinstance(found := await _analyze(SuggestRules(source, body), settings, url), Refresh):
            body = await fetcher.body(structs.replace(job, url=found.redirects.url))
            body = structs.replace(body, redirects=found.redirects)
    return found


async def _analyze(analysis: Analysis[T], settings: Settings, place: str) -> T:
    try:
        return await analyze(analysis, settings)
    except PageError as error:
        raise MoleError(f"{_file(place)}: {error}.") from None


def _file(place: str) -> str:
    return "standard input" if place == "-" else place


def _notes(found: Suggestion, before: Source, *, is_stored: bool) -> Iterator[str]:
    rows, differences = count_of(found.comparison.rows, "row"), list(describe_differences(found.comparison))
    if differences:
        yield f"Check these rules. Automatic mode finds {rows} on this page, and they differ from it:"
        yield from (f"- {difference}" for difference in differences)
    else:
        yield f"These rules give the same {rows} as automatic mode."
    if found.feed:
        yield f"The page also names a feed, which they do not read: {found.feed}"
    if before.match and not found.source.pages[found.source.first_kind].fields["url"].regex:
        yield f'They do not hold the source\'s "match" ({before.match}), so they may take other links later.'
    if is_stored:
        yield f'Applying them replaces the source "{before.name}".'
    elif before.credentials:
        yield f"The URL's credentials are not shown. Write them in place of each ${{{PREFIX}...}}."


def describe_differences(comparison: Comparison) -> Iterator[str]:
    if comparison.missing:
        yield f"they miss {count_of(comparison.missing, 'row')}"
    if others := comparison.extra - comparison.repeated:
        yield f"they give {count_of(others, 'more row')}"
    if comparison.repeated:
        yield f"they give {count_of(comparison.repeated, 'more row')}, since one link has two titles"
    if comparison.is_reordered:
        yield "they give the rows in another order"
    for name, count in comparison.other_values.items():
        yield f'"{name}" differs in {count_of(count, "row")}'
    if comparison.misses_next_page:
        yield 'they do not find the next page, which needs a rule "next"'
