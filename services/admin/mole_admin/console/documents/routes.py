"""Where these pages are."""

from typing import Any

from mole_admin.console.documents import document, export, new, search

ROUTES: list[Any] = [
    ("/", new.New),
    ("/mark-read", new.MarkRead),
    ("/changed", new.Changed),
    ("/search", search.SearchPage),
    ("/search/export", export.Export),
    ("/document", document.OneDocument),
    ("/document/changes", document.Changes),
    ("/document/kept", document.KeptPage),
]
