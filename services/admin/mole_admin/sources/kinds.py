"""Checking a page kind that a person has named, as in `--page`."""

from mole.errors import BadInput, did_you_mean
from mole.spec.model import Source


def with_kind(sources: list[Source], kind: str | None, option: str = "--page") -> list[Source]:
    """Those that have the kind, of which there must be one."""
    if found := [source for source in sources if kind is None or source.has_kind(kind)]:
        return found
    kinds = [name for source in sources for name in source.pages]
    known = f" The kinds are: {', '.join(kinds)}." if kinds else " An automatic source has none."
    raise BadInput(f'{option}: there is no page kind "{kind}".{did_you_mean(kind or "", kinds) or known}')


def kind_to_submit(source: Source, kind: str | None, option: str = "--page") -> str:
    with_kind([source], kind, option)
    return kind or source.page_kinds[0]
